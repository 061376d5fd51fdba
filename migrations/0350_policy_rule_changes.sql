-- When each policy last changed what it matches, so that its report can leave out earlier matches.
CREATE TABLE policy_rule_changes (
    policy_id uuid PRIMARY KEY REFERENCES policies ON DELETE CASCADE,
    changed_at timestamptz NOT NULL
);
