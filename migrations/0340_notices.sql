-- Mail that the mail server has yet to take. It holds no secret: password links are never queued.
CREATE TABLE mail_outbox (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    recipient text NOT NULL,
    subject text NOT NULL,
    body text NOT NULL,
    attempts integer NOT NULL DEFAULT 0,
    next_attempt_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON mail_outbox (next_attempt_at);

-- The groups of exceptions whose end has been announced, and how many days ahead.
CREATE TABLE expiry_notices (
    group_key text,
    expires_at timestamptz,
    days_ahead integer,
    PRIMARY KEY (group_key, expires_at, days_ahead)
);
