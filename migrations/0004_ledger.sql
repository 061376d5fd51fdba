-- One row for each download decision. The writer adds a partition for each week
-- (UTC, from Monday) when its first row arrives, and retention drops whole ones.
--
-- `package_key` and `version_key` are the forms that equivalent spellings share.
-- Every index costs each download, so there are few.
CREATE TABLE ledger (
    at timestamptz NOT NULL,
    id uuid NOT NULL,
    status smallint NOT NULL,
    ecosystem text NOT NULL,
    repository text NOT NULL,
    remote text,
    package_name text NOT NULL,
    package_key text COLLATE "C" NOT NULL,
    version text,
    version_key text,
    file text,
    decision text NOT NULL,
    feature text NOT NULL,
    policy_id uuid,
    policy_name text,
    reasons json,
    exception_id uuid,
    monitored json,
    actor text COLLATE "C" NOT NULL,
    token_name text,
    metadata json,
    PRIMARY KEY (at, id)
) PARTITION BY RANGE (at);
CREATE INDEX ON ledger (package_key, at);
CREATE INDEX ON ledger (lower(actor), at);
CREATE INDEX ON ledger (at, id) WHERE decision <> 'ALLOW';
