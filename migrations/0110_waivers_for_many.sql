-- A request can cover many packages, and its approval makes an exception for each.
ALTER TABLE waiver_requests ADD COLUMN exception_ids uuid[] NOT NULL DEFAULT '{}';
UPDATE waiver_requests SET exception_ids = ARRAY[exception_id] WHERE exception_id IS NOT NULL;
