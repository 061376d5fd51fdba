//! What the artifact cache may keep, in one table for all ecosystems.

use gateway_model::Ecosystem::{self, Cargo, Go, Maven, Npm, Nuget, Pypi};

use crate::{Route, protocol, testing::classify};

const STORED: &[(Ecosystem, &str)] = &[
    (Npm, "@acme/lib/-/lib-1.0.0.tgz"),
    (Pypi, "files/lib/lib-1.0-py3-none-any.whl"),
    (Pypi, "files/lib/lib-1.0-py3-none-any.whl.metadata"),
    (Pypi, "files/lib/lib-1.0.tar.gz"),
    (Go, "example.com/lib/@v/v1.0.0.zip"),
    (Go, "example.com/lib/@v/v1.0.0.mod"),
    (Go, "example.com/lib/@v/v1.0.0.info"),
    (Maven, "com/acme/lib/1.0/lib-1.0.jar"),
    (Maven, "com/acme/lib/1.0/lib-1.0.war"),
    (Maven, "com/acme/lib/1.0/lib-1.0.aar"),
    (Maven, "com/acme/lib/1.0/lib-1.0.pom"),
    (Maven, "com/acme/lib/1.0/lib-1.0.module"),
    (Maven, "com/acme/lib/1.0/lib-1.0-sources.jar.sha1"),
    (Maven, "com/acme/lib/1.0/lib-1.0.pom.asc"),
    (Nuget, "v3/flatcontainer/lib/1.0.0/lib.1.0.0.nupkg"),
    (Nuget, "v3/flatcontainer/lib/1.0.0/lib.nuspec"),
    (Cargo, "api/v1/crates/lib/1.0.0/download"),
];

const NEVER_STORED: &[(Ecosystem, &str)] = &[
    (Npm, "@acme/lib"),
    (Pypi, "simple/lib/"),
    (Go, "example.com/lib/@v/list"),
    (Go, "example.com/lib/@latest"),
    (Go, "example.com/lib/@v/main.info"),
    (Go, "example.com/lib/@v/v1.2.info"),
    (Maven, "com/acme/lib/maven-metadata.xml"),
    (Maven, "com/acme/lib/1.0-SNAPSHOT/lib-1.0-SNAPSHOT.jar"),
    (
        Maven,
        "com/acme/lib/1.0-SNAPSHOT/lib-1.0-20200101.120000-1.jar",
    ),
    (Nuget, "v3/index.json"),
    (Nuget, "v3/registration/lib/index.json"),
    (Nuget, "v3/query?q=lib"),
    (Cargo, "3/l/lib"),
];

#[test]
fn stores_table_only_files_that_never_change_may_be_cached() {
    for (paths, expected) in [(STORED, true), (NEVER_STORED, false)] {
        for &(ecosystem, path) in paths {
            let route = classify(protocol(ecosystem), path, &[]);
            let route = route.unwrap_or_else(|error| panic!("{path}: {error}"));
            let cacheable = matches!(route, Route::File(file) if file.immutable);
            assert_eq!(cacheable, expected, "{ecosystem} {path}");
        }
    }
}
