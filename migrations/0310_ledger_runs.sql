-- One caller's downloads share almost every column, so they are stored together, and
-- their text is stored once. `ledger` stays as it is, and is not locked: it holds what
-- release 0.1.0 wrote or still writes. See ledger/mod.rs in the store.

-- A token, as used from one address by one program.
CREATE TABLE ledger_callers (
    id bigint PRIMARY KEY,
    -- Stands for the actor, the token's name and its metadata: a person, or one build.
    consumer_id bigint NOT NULL,
    -- The UTC day of its latest entry.
    last_used date NOT NULL,
    actor text COLLATE "C" NOT NULL,
    token_id uuid,
    token_name text,
    metadata jsonb,
    client_address text,
    user_agent text
);
CREATE INDEX ON ledger_callers (consumer_id);
CREATE INDEX ON ledger_callers (token_id);
CREATE INDEX ON ledger_callers USING gin (metadata jsonb_path_ops) WITH (fastupdate = off);

-- A file, and the answer that a request for it got.
CREATE TABLE ledger_outcomes (
    id bigint PRIMARY KEY,
    release_id bigint NOT NULL,
    -- The UTC day of its latest entry.
    last_used date NOT NULL,
    status smallint NOT NULL,
    package_name text NOT NULL,
    version text,
    file text,
    sha256 text,
    policy_id uuid,
    policy_name text,
    reasons json,
    exception_id uuid,
    monitored json
) WITH (fillfactor = 80);
CREATE INDEX ON ledger_outcomes (release_id);
CREATE INDEX ON ledger_outcomes (exception_id) WHERE exception_id IS NOT NULL;

-- Entries of one caller and one facet, from one second of the clock. The arrays have an
-- element for each, oldest first. A run is short enough to need no compression.
CREATE TABLE ledger_runs (
    -- The time of its last entry.
    at timestamptz NOT NULL,
    facet_id bigint NOT NULL,
    caller_id bigint NOT NULL,
    count integer NOT NULL,
    times timestamptz[] NOT NULL,
    ids uuid[] NOT NULL,
    outcome_ids bigint[] NOT NULL
) PARTITION BY RANGE (at);
ALTER TABLE ledger_runs
    ALTER times SET STORAGE PLAIN, ALTER ids SET STORAGE PLAIN, ALTER outcome_ids SET STORAGE PLAIN;
CREATE INDEX ON ledger_runs (at);
CREATE INDEX ON ledger_runs (facet_id, at) INCLUDE (caller_id, count);
CREATE INDEX ON ledger_runs (caller_id, at) INCLUDE (facet_id, count);

-- The runs' entries by release. Those of one caller, facet and second may share a row.
CREATE TABLE ledger_postings (
    release_id bigint NOT NULL,
    -- The time of the last of them.
    at timestamptz NOT NULL,
    first_at timestamptz NOT NULL,
    facet_id bigint NOT NULL,
    consumer_id bigint NOT NULL,
    caller_id bigint NOT NULL,
    count integer NOT NULL
) PARTITION BY RANGE (at);
CREATE INDEX ON ledger_postings (release_id, at)
    INCLUDE (first_at, facet_id, consumer_id, caller_id, count);

-- All downloads, for queries by `release_id`, which read indexes alone.
CREATE VIEW ledger_downloads AS
SELECT release_id, at, first_at, facet_id, consumer_id, caller_id, count FROM ledger_postings
UNION ALL
SELECT release_id, at, at, facet_id, consumer_id, NULL::bigint, 1 FROM ledger;

-- Names the consumer of a row of `ledger_downloads`.
CREATE FUNCTION ledger_consumer(wanted_id bigint, wanted_at timestamptz)
RETURNS TABLE (actor text, token_name text, metadata jsonb) LANGUAGE sql STABLE AS $$
    SELECT actor, token_name, metadata FROM ledger_callers WHERE consumer_id = wanted_id
    UNION ALL
    SELECT actor, token_name, metadata::jsonb FROM ledger
    WHERE at = wanted_at AND consumer_id = wanted_id
    LIMIT 1
$$;

-- A row for each entry, for people who query the database themselves.
CREATE VIEW ledger_entries AS
SELECT entry.at, entry.id, status, ecosystem, repository, remote, package_name, version, file,
       sha256, decision, coalesce(guard, feature) AS feature, policy_id, policy_name, reasons,
       exception_id, monitored, caller.actor, token_id, token_name, metadata, client_address,
       user_agent
FROM ledger_runs
CROSS JOIN unnest(times, ids, outcome_ids) AS entry (at, id, outcome_id)
LEFT JOIN ledger_facets AS facet ON facet.id = facet_id
LEFT JOIN ledger_callers AS caller ON caller.id = caller_id
LEFT JOIN ledger_outcomes AS outcome ON outcome.id = outcome_id
UNION ALL
SELECT at, id, status, ecosystem, repository, remote, package_name, version, file,
       NULL, decision, coalesce(guard, feature), policy_id, policy_name, reasons,
       exception_id, monitored, actor, NULL, token_name, metadata::jsonb, NULL, NULL
FROM ledger;

-- Release 0.1.0 deletes the releases and facets that `ledger` does not mention.
CREATE FUNCTION ledger_keep_used() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_TABLE_NAME = 'ledger_releases' THEN
        PERFORM FROM ledger_postings WHERE release_id = OLD.id LIMIT 1;
    ELSE
        PERFORM FROM ledger_runs WHERE facet_id = OLD.id LIMIT 1;
    END IF;
    RETURN CASE WHEN NOT FOUND THEN OLD END;
END
$$;

-- Writers queue behind a lock that waits, so each attempt gives up soon.
SET LOCAL lock_timeout = '200ms';
DO $$
BEGIN
    LOOP
        BEGIN
            CREATE TRIGGER keep_used BEFORE DELETE ON ledger_releases
                FOR EACH ROW EXECUTE FUNCTION ledger_keep_used();
            CREATE TRIGGER keep_used BEFORE DELETE ON ledger_facets
                FOR EACH ROW EXECUTE FUNCTION ledger_keep_used();
            RETURN;
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            PERFORM pg_sleep(1);
        END;
    END LOOP;
END
$$;
SET LOCAL lock_timeout TO DEFAULT;
