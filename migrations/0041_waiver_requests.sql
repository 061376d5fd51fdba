-- People are named by value, and `exception_id` is no foreign key, so that the
-- history outlives both.
CREATE TABLE waiver_requests (
    id uuid PRIMARY KEY,
    requester_id uuid NOT NULL,
    requester text NOT NULL,
    spec jsonb NOT NULL,
    status text NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'approved', 'rejected')),
    decided_by text,
    decided_at timestamptz,
    decision_reason text,
    exception_id uuid,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON waiver_requests (requester_id, status);
CREATE INDEX ON waiver_requests (status, id);
