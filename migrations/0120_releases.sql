-- What cannot change about a release of a public registry, so that no replica has to ask twice.
-- In both tables `id` is the SHA-256 of the columns that name the row, which can be too long for
-- an index.
CREATE TABLE release_facts (
    id bytea PRIMARY KEY,
    registry text NOT NULL,
    ecosystem text NOT NULL,
    package_key text NOT NULL,
    version text NOT NULL,
    -- A digest of the release's list of files. The facts are dropped when that list changes.
    files bytea NOT NULL,
    -- The facts. Each is null until it has been read.
    published_at timestamptz,
    declares_license boolean,
    license text,
    install_scripts boolean
);

-- The public files that we have served, each with the digest that it had the first time.
CREATE TABLE file_digests (
    id bytea PRIMARY KEY,
    registry text NOT NULL,
    ecosystem text NOT NULL,
    package_key text NOT NULL,
    version text NOT NULL,
    file_name text NOT NULL,
    sha256 bytea NOT NULL,
    first_served_at timestamptz NOT NULL DEFAULT now()
);
