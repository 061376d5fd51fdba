-- An outbreak of malware: a pasted list, or what a feed reported of the versions that we served.
CREATE TABLE incidents (
    id uuid PRIMARY KEY,
    name text NOT NULL,
    source text NOT NULL,
    status text NOT NULL DEFAULT 'open',
    created_by text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    ended_by text,
    ended_at timestamptz,
    note text
);
CREATE UNIQUE INDEX ON incidents (lower(name)) WHERE status <> 'withdrawn';

-- An incident's list, which outlasts a withdrawal. A row without an advisory blocks through the
-- row of `malware_entries` that has its id.
CREATE TABLE incident_packages (
    id uuid PRIMARY KEY,
    incident_id uuid NOT NULL REFERENCES incidents,
    ecosystem text NOT NULL,
    package_key text COLLATE "C" NOT NULL,
    version_key text NOT NULL,
    package text NOT NULL,
    versions text NOT NULL,
    is_exact boolean NOT NULL,
    affected text NOT NULL,
    advisory text,
    UNIQUE (incident_id, ecosystem, package_key, version_key)
);
CREATE INDEX ON incident_packages (package_key);

-- A person or a build that was served something on the list. It is copied from the ledger, which
-- an incident outlives.
CREATE TABLE incident_consumers (
    incident_id uuid NOT NULL,
    consumer_id bigint NOT NULL,
    actor text NOT NULL,
    token_name text,
    -- Null for a person.
    metadata jsonb,
    project text,
    cleaned_by text,
    cleaned_at timestamptz,
    tokens_revoked_at timestamptz,
    PRIMARY KEY (incident_id, consumer_id)
);

CREATE TABLE incident_downloads (
    incident_id uuid NOT NULL,
    consumer_id bigint NOT NULL,
    release_id bigint NOT NULL,
    ecosystem text NOT NULL,
    package text NOT NULL,
    version text NOT NULL,
    count bigint NOT NULL,
    first_at timestamptz NOT NULL,
    last_at timestamptz NOT NULL,
    PRIMARY KEY (incident_id, consumer_id, release_id)
);

-- Each incident has entries of its own, so withdrawing one unblocks nothing that another lists.
ALTER TABLE malware_entries
    ADD incident_id uuid,
    DROP CONSTRAINT malware_entries_ecosystem_package_key_version_key_key;
CREATE UNIQUE INDEX ON malware_entries (ecosystem, package_key, version_key)
    WHERE incident_id IS NULL;
CREATE INDEX ON malware_entries (incident_id) WHERE incident_id IS NOT NULL;

ALTER TABLE exposure_alerts ADD incident_id uuid;
-- An incident's alert is about several packages. Null: as in the alert.
ALTER TABLE exposure_alert_members ADD package text, ADD advisory text, ADD summary text;
