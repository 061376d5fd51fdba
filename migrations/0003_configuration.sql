-- The four kinds of record that bear on a download share one shape. Replicas read
-- them whole and decide in memory, so the fields stay together in `spec`, under
-- their REST names. `identity` is what no two records of a kind may share, `label`
-- is what people call the record, and `managed_by` is the manifest that owns it.
CREATE TABLE repositories (
    id uuid PRIMARY KEY,
    identity text UNIQUE,
    label text NOT NULL,
    spec jsonb NOT NULL,
    managed_by text,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now()
);
CREATE TABLE policies (LIKE repositories INCLUDING ALL);
CREATE TABLE exceptions (LIKE repositories INCLUDING ALL);
CREATE TABLE namespaces (LIKE repositories INCLUDING ALL);

-- What a `default` repository was before a manifest took it over. `id` owns its
-- credentials in `secrets`.
CREATE TABLE displaced_defaults (
    repository_id uuid PRIMARY KEY REFERENCES repositories ON DELETE CASCADE,
    id uuid NOT NULL,
    spec jsonb NOT NULL
);
