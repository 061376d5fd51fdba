CREATE TABLE users (
    id uuid PRIMARY KEY,
    email text NOT NULL UNIQUE,
    password_hash text,
    role text NOT NULL CHECK (role IN ('security', 'auditor', 'developer')),
    disabled boolean NOT NULL DEFAULT false,
    token_epoch integer NOT NULL DEFAULT 0,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE service_accounts (
    id uuid PRIMARY KEY,
    name text NOT NULL UNIQUE,
    created_by text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE service_account_keys (
    sha256 bytea PRIMARY KEY,
    service_account_id uuid NOT NULL REFERENCES service_accounts ON DELETE CASCADE
);
CREATE INDEX ON service_account_keys (service_account_id);

-- The tokens themselves are signed and never stored. A row exists so that an
-- active token can be listed and revoked.
CREATE TABLE ci_tokens (
    id uuid PRIMARY KEY,
    service_account_id uuid NOT NULL REFERENCES service_accounts ON DELETE CASCADE,
    name text NOT NULL,
    metadata jsonb NOT NULL,
    created_at timestamptz NOT NULL,
    expires_at timestamptz NOT NULL
);
CREATE INDEX ON ci_tokens (service_account_id);
CREATE INDEX ON ci_tokens (expires_at);

-- The id of a token or an account whose signed tokens no longer count. `until`
-- is when the last of them expires by itself, if that is known.
CREATE TABLE revocations (
    id uuid PRIMARY KEY,
    until timestamptz
);
