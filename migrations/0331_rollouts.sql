-- A group of exceptions that keep what projects used when a policy was enforced. Each of them has
-- the group's id as `rolloutId`, and its end.
CREATE TABLE rollouts (
    id uuid PRIMARY KEY,
    policy_id uuid NOT NULL,
    reason text NOT NULL,
    expires_at timestamptz NOT NULL,
    created_by text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now()
);

-- Who built each project, and the teams that those accounts were in when its versions were kept.
CREATE TABLE rollout_projects (
    rollout_id uuid REFERENCES rollouts ON DELETE CASCADE,
    project text,
    service_account_ids uuid[] NOT NULL,
    team_ids uuid[] NOT NULL,
    PRIMARY KEY (rollout_id, project)
);

CREATE INDEX exceptions_by_rollout ON exceptions ((spec ->> 'rolloutId'), (spec -> 'projects' ->> 0))
    WHERE spec ? 'rolloutId';
