-- A version in the ledger that a threat covers, and who has been reported to have it.
CREATE TABLE exposure_watches (
    release_id bigint NOT NULL,
    -- `malware`, or the id of a known exploited vulnerability.
    threat text NOT NULL,
    -- Later downloads are not reported. Null: all are.
    served_until timestamptz,
    -- Values of `ledger.consumer_id`.
    reported bigint[] NOT NULL DEFAULT '{}',
    PRIMARY KEY (release_id, threat)
);

CREATE TABLE exposure_alerts (
    id uuid PRIMARY KEY,
    detected_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    finding json NOT NULL,
    acknowledged_at timestamptz,
    acknowledged_by text,
    note text
);
CREATE INDEX ON exposure_alerts (id) WHERE acknowledged_at IS NULL;
