-- One counter for each kind of state that replicas hold in memory. A writer
-- bumps it in its own transaction, and replicas reload when it differs.
CREATE TABLE generations (
    topic text PRIMARY KEY,
    generation bigint NOT NULL
);

-- Changes take turns, so `id` follows commit order and can serve as a reader's
-- position in the log.
CREATE TABLE audit_events (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT clock_timestamp(),
    actor text NOT NULL,
    actor_kind text NOT NULL,
    feature text NOT NULL,
    type text NOT NULL,
    target text NOT NULL,
    target_id uuid,
    before json,
    after json
);
CREATE INDEX ON audit_events (at);
CREATE INDEX ON audit_events (lower(actor), id);
CREATE INDEX ON audit_events (feature, id);
CREATE INDEX ON audit_events (type, id);
CREATE INDEX ON audit_events (target, id);
CREATE INDEX ON audit_events (target_id, id);

-- Everything encrypted under SECRET_KEY is in this one table, keyed by the id of
-- the record that it belongs to, so that a rotation can miss nothing.
CREATE TABLE secrets (
    owner uuid PRIMARY KEY,
    sealed bytea NOT NULL
);
