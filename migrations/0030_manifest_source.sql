-- The PackageGateway, as namespace/name, whose manifests this database follows. Two
-- that shared a database would each prune the other's rows.
CREATE TABLE manifest_source (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    gateway text NOT NULL
);
