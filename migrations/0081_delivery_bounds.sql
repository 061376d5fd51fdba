-- Events that were given up because the receiver's queue was full.
ALTER TABLE receivers ADD overflowed bigint NOT NULL DEFAULT 0;

-- An address's path may be its credential. The whole address is in `secrets`.
UPDATE receivers SET
    spec = spec || jsonb_build_object('url', shown),
    label = coalesce(spec ->> 'name', shown)
FROM (
    SELECT id, regexp_replace(spec ->> 'url', '^([^/]*//[^/?#]*)(/.+|[?#].*)$', '\1/…') AS shown
    FROM receivers
) addresses
WHERE addresses.id = receivers.id AND shown IS NOT NULL;
