-- A rule lets a workload's OIDC token stand in for a service account's key.
CREATE TABLE trust_rules (
    id uuid PRIMARY KEY,
    service_account_id uuid NOT NULL REFERENCES service_accounts ON DELETE CASCADE,
    name text NOT NULL,
    issuer text NOT NULL,
    audience text NOT NULL,
    claims jsonb NOT NULL,
    jwks jsonb,
    enabled boolean NOT NULL,
    created_by text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (service_account_id, name)
);
CREATE INDEX ON trust_rules (issuer);
