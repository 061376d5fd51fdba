-- Three digests stand for a ledger row's text in two narrow indexes, from which
-- filters, exposure and replay are answered without reading the table. Two small
-- tables say what the digests mean. See ledger/row.rs in the store, which computes
-- the same values for new rows.

-- Each version that the ledger mentions; `version_key` is empty for a row without one.
CREATE TABLE ledger_releases (
    package_key text COLLATE "C" NOT NULL,
    ecosystem text COLLATE "C" NOT NULL,
    version_key text COLLATE "C" NOT NULL,
    id bigint NOT NULL,
    package_name text NOT NULL,
    version text NOT NULL,
    PRIMARY KEY (package_key, ecosystem, version_key)
);
CREATE INDEX ON ledger_releases (version_key);

-- Each combination of route, outcome and actor that the ledger has.
CREATE TABLE ledger_facets (
    id bigint PRIMARY KEY,
    ecosystem text NOT NULL,
    repository text NOT NULL,
    remote text,
    decision text NOT NULL,
    feature text NOT NULL,
    actor text COLLATE "C" NOT NULL,
    project text,
    served boolean NOT NULL,
    descriptor boolean NOT NULL
);

CREATE FUNCTION ledger_digest(VARIADIC parts text[]) RETURNS bigint LANGUAGE sql AS $$
    SELECT ('x' || left(encode(sha256(convert_to(
        array_to_string(parts, E'\x1f', '') || E'\x1f', 'UTF8')), 'hex'), 16))::bit(64)::bigint
$$;

CREATE FUNCTION ledger_descriptor(ecosystem text, version text, file text) RETURNS boolean
LANGUAGE sql AS $$
    SELECT coalesce(CASE ecosystem
        WHEN 'go' THEN file LIKE '%.mod'
        WHEN 'maven' THEN (
            SELECT right(stem, length(version)) = version OR stem IS NOT NULL AND version LIKE '%-SNAPSHOT'
            FROM substring(file FROM '^(.*)\.(?:pom|module)(?:\.asc)?(?:\.(?:md5|sha1|sha256|sha512))?$') stem)
    END, false)
$$;

DROP INDEX IF EXISTS ledger_package_key_at_idx, ledger_lower_at_idx, ledger_at_id_idx;
ALTER TABLE ledger ADD release_id bigint, ADD facet_id bigint, ADD consumer_id bigint;

-- Unlike an UPDATE, this leaves no dead copy of each row behind.
ALTER TABLE ledger
    ALTER release_id TYPE bigint USING (ledger_digest(version_key) & (-1::bigint << 48))
        | (ledger_digest(ecosystem, package_key, version_key) & ~(-1::bigint << 48)),
    ALTER facet_id TYPE bigint USING (ledger_digest(
            ecosystem, repository, remote, decision, feature, actor, metadata ->> 'repository') & -4)
        | ((decision <> 'BLOCK' AND status < 400)::int << 1)
        | ledger_descriptor(ecosystem, version, file)::int,
    ALTER consumer_id TYPE bigint USING ledger_digest(actor, token_name, metadata::text);
ALTER TABLE ledger
    ALTER release_id SET NOT NULL, ALTER facet_id SET NOT NULL, ALTER consumer_id SET NOT NULL;
DROP FUNCTION ledger_digest, ledger_descriptor;

CREATE INDEX ON ledger (release_id, at) INCLUDE (facet_id, consumer_id);
CREATE INDEX ON ledger (facet_id, at);

INSERT INTO ledger_releases
SELECT package_key, ecosystem, coalesce(version_key, ''), min(release_id), min(package_name),
       coalesce(min(version), '')
FROM ledger GROUP BY 1, 2, 3;

INSERT INTO ledger_facets
SELECT DISTINCT facet_id, ecosystem, repository, remote, decision, feature, actor,
       metadata ->> 'repository', facet_id & 2 = 2, facet_id & 1 = 1
FROM ledger ON CONFLICT DO NOTHING;
