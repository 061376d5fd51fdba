-- Webhooks and stream destinations. Their whole address and their credentials
-- are in `secrets`. One replica at a time, the holder of the lease, sends to each.
CREATE TABLE receivers (
    id uuid PRIMARY KEY,
    kind text NOT NULL,
    label text NOT NULL,
    spec jsonb NOT NULL,
    has_auth boolean NOT NULL,
    enabled boolean GENERATED ALWAYS AS ((spec -> 'enabled')::boolean) STORED,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now(),
    lease uuid,
    leased_until timestamptz NOT NULL DEFAULT now(),
    retry_at timestamptz,
    failures integer NOT NULL DEFAULT 0,
    last_error text,
    last_success_at timestamptz,
    delivered bigint NOT NULL DEFAULT 0,
    dropped bigint NOT NULL DEFAULT 0
);

-- The two queues have no foreign key. Deleting a receiver would otherwise hold up
-- the ledger for as long as its queue takes to empty; retention removes the rows.

-- A webhook's outbox and, once a row is no longer pending, its history.
CREATE TABLE webhook_deliveries (
    id uuid PRIMARY KEY,
    receiver_id uuid NOT NULL,
    type text NOT NULL,
    event json NOT NULL,
    state text NOT NULL DEFAULT 'pending',
    failures integer NOT NULL DEFAULT 0,
    attempts jsonb NOT NULL DEFAULT '[]',
    queued_at timestamptz NOT NULL DEFAULT now(),
    next_attempt_at timestamptz DEFAULT now()
);
CREATE INDEX ON webhook_deliveries (receiver_id, id);
CREATE INDEX ON webhook_deliveries (receiver_id, next_attempt_at, id) WHERE state = 'pending';

-- What a stream destination has yet to confirm: up to 500 events a row, one a
-- line. Its position is what is left here, not a time or a number, so an event
-- that commits late cannot fall behind it.
CREATE TABLE stream_backlog (
    receiver_id uuid NOT NULL,
    id bigint GENERATED ALWAYS AS IDENTITY,
    events integer NOT NULL,
    lines text NOT NULL,
    queued_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (receiver_id, id)
);

-- When a webhook was last told that one client was refused one file.
CREATE TABLE announced_blocks (
    fingerprint bytea PRIMARY KEY,
    at timestamptz NOT NULL
);
