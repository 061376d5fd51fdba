-- Sums of the ledger, added to in the transaction that writes its rows. Reports
-- read these, so their cost does not grow with the number of downloads.

CREATE TABLE download_counts (
    hour timestamptz NOT NULL,
    ecosystem text NOT NULL,
    allowed bigint NOT NULL,
    warned bigint NOT NULL,
    blocked bigint NOT NULL,
    undecided bigint NOT NULL,
    would_block bigint NOT NULL,
    PRIMARY KEY (hour, ecosystem)
);

CREATE TABLE block_counts (
    hour timestamptz NOT NULL,
    ecosystem text NOT NULL,
    package_key text NOT NULL,
    policy_name text NOT NULL,
    package_name text NOT NULL,
    blocks bigint NOT NULL,
    PRIMARY KEY (hour, ecosystem, package_key, policy_name)
);

-- What policies in monitor mode matched. `key` is a digest of the columns from
-- `ecosystem` to `project`, which together could be too long for an index.
CREATE TABLE monitor_matches (
    policy_id uuid NOT NULL,
    key text COLLATE "C" NOT NULL,
    day date NOT NULL,
    ecosystem text NOT NULL,
    package_key text NOT NULL,
    version_key text NOT NULL,
    repository text NOT NULL,
    actor text NOT NULL,
    project text,
    package_name text NOT NULL,
    version text NOT NULL,
    reasons jsonb NOT NULL,
    downloads bigint NOT NULL,
    first_seen_at timestamptz NOT NULL,
    last_seen_at timestamptz NOT NULL,
    PRIMARY KEY (policy_id, key, day)
);
CREATE INDEX ON monitor_matches (day);
