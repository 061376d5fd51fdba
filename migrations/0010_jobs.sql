CREATE TABLE jobs (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    kind text NOT NULL,
    queue text NOT NULL,
    arguments jsonb NOT NULL DEFAULT '{}',
    state text NOT NULL DEFAULT 'queued',
    requested_by text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    run_at timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz,
    attempts integer NOT NULL DEFAULT 0,
    -- While it runs: the run that holds it, and until when unless that renews.
    run_id bigint,
    lease_until timestamptz,
    progress jsonb,
    result jsonb,
    error text
);
-- This is what makes a job run once, however many replicas ask for it.
CREATE UNIQUE INDEX jobs_live ON jobs (kind) WHERE state IN ('queued', 'running');
CREATE INDEX ON jobs (created_at);

-- One row for each attempt. It outlives a job that is discarded.
CREATE TABLE job_runs (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    job_id uuid NOT NULL,
    kind text NOT NULL,
    attempt integer NOT NULL,
    replica text NOT NULL,
    state text NOT NULL DEFAULT 'running',
    started_at timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz,
    result jsonb,
    error text
);
CREATE INDEX ON job_runs (job_id);

CREATE TABLE job_schedules (
    kind text PRIMARY KEY,
    queue text NOT NULL,
    every_seconds bigint NOT NULL,
    paused boolean NOT NULL DEFAULT false,
    next_run_at timestamptz NOT NULL
);
