-- Tells this installation's keys from those of others in a shared Redis.
CREATE TABLE installation (
    id uuid NOT NULL,
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row)
);
INSERT INTO installation (id) VALUES (gen_random_uuid());

-- What overrides the replicas' ARTIFACT_CACHE_* variables.
CREATE TABLE cache_settings (
    settings jsonb NOT NULL,
    managed_by text,
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row)
);
INSERT INTO cache_settings (settings) VALUES ('{}');

-- Replicas follow this list, each remembering the last number it has applied.
-- Numbers have no gaps, so a replica can tell when rows that it needs are gone.
CREATE TABLE cache_purges (
    number bigint PRIMARY KEY,
    request jsonb NOT NULL
);
