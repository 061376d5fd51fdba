-- A provider's client secret is in `secrets`.
CREATE TABLE sso_providers (
    id uuid PRIMARY KEY,
    spec jsonb NOT NULL,
    key text GENERATED ALWAYS AS (spec ->> 'key') STORED UNIQUE,
    enabled boolean GENERATED ALWAYS AS ((spec -> 'enabled')::boolean) STORED,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now()
);

-- Who a user is at a provider. `email` is the address that it gave last.
CREATE TABLE sso_identities (
    provider_id uuid NOT NULL REFERENCES sso_providers ON DELETE CASCADE,
    subject text NOT NULL,
    user_id uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    email text NOT NULL,
    linked_at timestamptz NOT NULL DEFAULT now(),
    last_sign_in_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (provider_id, subject),
    UNIQUE (user_id, provider_id)
);

-- SAML assertions that have verified, so that none counts twice. `vouched` waits
-- here until the browser that began the sign-in collects it with its ticket.
CREATE TABLE saml_assertions (
    id_sha256 bytea PRIMARY KEY,
    ticket_sha256 bytea UNIQUE,
    vouched jsonb NOT NULL,
    received_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON saml_assertions (received_at);

CREATE TABLE signin_settings (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    allowed_domains text[] NOT NULL DEFAULT '{}',
    password_sign_in boolean NOT NULL DEFAULT true,
    break_glass_user_id uuid REFERENCES users ON DELETE SET NULL
);
INSERT INTO signin_settings DEFAULT VALUES;

CREATE FUNCTION may_use_password(user_id uuid) RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT password_sign_in OR break_glass_user_id IS NOT DISTINCT FROM user_id
    FROM signin_settings
$$;
