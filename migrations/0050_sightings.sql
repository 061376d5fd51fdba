-- When versions were first seen in a registry whose dates are their authors' to
-- choose. A package's earliest row holds what it had when we came to know it.
-- Replicas may report one version twice; the earliest time counts.
CREATE TABLE sightings (
    generation bigint NOT NULL,
    registry text NOT NULL,
    package_key text NOT NULL,
    seen_at timestamptz NOT NULL,
    versions text[] NOT NULL
);
CREATE INDEX ON sightings (generation);
