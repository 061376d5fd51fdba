-- True until an invited person has chosen a password.
ALTER TABLE users ADD invited boolean NOT NULL DEFAULT false;

-- Invitations and password resets. A link is known only by the hash of its token.
CREATE TABLE password_links (
    sha256 bytea PRIMARY KEY,
    user_id uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    purpose text NOT NULL CHECK (purpose IN ('invitation', 'reset')),
    expires_at timestamptz NOT NULL
);
CREATE INDEX ON password_links (user_id);

-- As with CI tokens, a row exists so that a signed token can be listed and revoked.
CREATE TABLE registry_tokens (
    id uuid PRIMARY KEY,
    user_id uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    token_epoch integer NOT NULL,
    name text NOT NULL,
    automatic boolean NOT NULL,
    created_at timestamptz NOT NULL,
    expires_at timestamptz NOT NULL
);
CREATE INDEX ON registry_tokens (user_id, expires_at);

-- Null for an account's current key.
ALTER TABLE service_account_keys ADD expires_at timestamptz;
ALTER TABLE service_accounts ADD key_rotated_at timestamptz, ADD previous_key_expires_at timestamptz;
