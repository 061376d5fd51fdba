-- Which exceptions changed in each of the last 1,000 generations of the configuration, so that a
-- replica loads only those. A null id stands for all of them. Triggers write it, so it also has the
-- writes of older releases.
CREATE TABLE exception_changes (
    generation bigint NOT NULL,
    exception_id uuid
);
CREATE INDEX ON exception_changes (generation);

CREATE FUNCTION note_exception_changes() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    coming bigint;
    ids uuid[];
BEGIN
    IF TG_OP <> 'TRUNCATE' THEN
        ids := ARRAY(SELECT id FROM changed LIMIT 5001);
    END IF;
    IF cardinality(ids) = 0 THEN
        RETURN NULL;
    ELSIF ids IS NULL OR cardinality(ids) > 5000 THEN
        ids := '{NULL}';
    END IF;
    -- The lock keeps others from committing that generation without these rows.
    SELECT generation + 1 INTO coming FROM generations WHERE topic = 'configuration' FOR UPDATE;
    coming := coalesce(coming, 1);
    INSERT INTO exception_changes SELECT coming, unnest(ids);
    DELETE FROM exception_changes WHERE generation <= coming - 1000;
    RETURN NULL;
END
$$;

CREATE TRIGGER inserted AFTER INSERT ON exceptions REFERENCING NEW TABLE AS changed
    EXECUTE FUNCTION note_exception_changes();
CREATE TRIGGER updated AFTER UPDATE ON exceptions REFERENCING NEW TABLE AS changed
    EXECUTE FUNCTION note_exception_changes();
CREATE TRIGGER deleted AFTER DELETE ON exceptions REFERENCING OLD TABLE AS changed
    EXECUTE FUNCTION note_exception_changes();
CREATE TRIGGER truncated AFTER TRUNCATE ON exceptions
    EXECUTE FUNCTION note_exception_changes();
