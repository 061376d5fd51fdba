CREATE TABLE feeds (
    feed text PRIMARY KEY,
    -- Rises when the content changes, so that replicas reload only this feed.
    generation bigint NOT NULL DEFAULT 0,
    source text,
    -- Identifies the file last read whole, for a conditional request.
    validator text,
    synced_at timestamptz,
    read_whole_at timestamptz,
    published_at timestamptz,
    records bigint NOT NULL DEFAULT 0,
    skipped bigint NOT NULL DEFAULT 0,
    error text,
    failed_at timestamptz
);

-- Every record, withdrawn ones too, so that a sync can tell what changed.
CREATE TABLE osv_records (
    id text COLLATE "C",
    ecosystem text COLLATE "C",
    modified timestamptz NOT NULL,
    digest bigint NOT NULL,
    PRIMARY KEY (id, ecosystem)
);

-- What a record says about each package that it names.
CREATE TABLE osv_entries (
    id text COLLATE "C" NOT NULL,
    ecosystem text COLLATE "C" NOT NULL,
    package text COLLATE "C" NOT NULL,
    package_key text COLLATE "C" NOT NULL,
    -- Derived from the id, ecosystem and package, so it is the same after every sync.
    entry_id uuid NOT NULL,
    vulnerability boolean NOT NULL,
    malware boolean NOT NULL,
    published timestamptz NOT NULL,
    -- JSON: the affected versions, the aliases and the score.
    affected text NOT NULL,
    aliases text NOT NULL,
    severity text NOT NULL,
    summary text NOT NULL
);
CREATE INDEX ON osv_entries (id);
CREATE INDEX ON osv_entries (entry_id) WHERE malware;

-- EPSS and KEV are replaced whole and read whole, so each is a single row.
CREATE TABLE exploitation (
    feed text PRIMARY KEY,
    cves text[] NOT NULL,
    probabilities double precision[] NOT NULL
);

CREATE TABLE malware_entries (
    id uuid PRIMARY KEY,
    ecosystem text NOT NULL,
    package text NOT NULL,
    package_key text NOT NULL,
    version text,
    version_key text NOT NULL,
    affected text NOT NULL,
    reason text NOT NULL,
    created_by text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (ecosystem, package_key, version_key)
);

-- No foreign key: an override outlasts a sync that rewrites its entry.
CREATE TABLE malware_overrides (
    entry_id uuid PRIMARY KEY,
    -- The OSV id, or the id of an added entry.
    record text NOT NULL,
    ecosystem text NOT NULL,
    package text NOT NULL,
    affected text NOT NULL,
    reason text NOT NULL,
    created_by text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
