//! One release of an inventory.

use chrono::{DateTime, Utc};
use gateway_model::{Ecosystem, KnownVulnerability, PackageName, Version};
use gateway_pipeline::License;
use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use utoipa::ToSchema;

const ESCAPED_IN_PURLS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'~');

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct InventoryItem {
    pub ecosystem: Ecosystem,
    pub package_name: String,
    pub version: String,
    /// Its package URL.
    pub purl: String,
    /// Null when none is declared; absent when the registry did not say in time.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub license: Option<License>,
    /// The digest, if all files that have a known one agree. Otherwise see `files`.
    #[schema(required)]
    pub sha256: Option<String>,
    pub files: Vec<InventoryFile>,
    /// The keys of the remotes that supplied it.
    pub remotes: Vec<String>,
    pub downloads: i64,
    pub first_at: DateTime<Utc>,
    pub last_at: DateTime<Utc>,
    /// The entry of the malware list that covers it now.
    #[schema(required)]
    pub malware: Option<InventoryMalware>,
    /// The worst first.
    pub vulnerabilities: Vec<KnownVulnerability>,
    /// False while its ecosystem's advisory feed is missing or stale, so more may be known.
    pub advisories_current: bool,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, ToSchema)]
pub struct InventoryFile {
    pub name: String,
    /// Null where the ledger has none.
    #[schema(required)]
    pub sha256: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct InventoryMalware {
    pub id: String,
    pub reason: String,
}

impl InventoryItem {
    pub fn digests(&self) -> impl Iterator<Item = &str> {
        (self.files.iter().filter_map(|it| it.sha256.as_deref())).unique()
    }
}

/// Written here because the `packageurl` crate lowers the case of npm's and Go's names, which
/// makes them other packages.
pub fn purl(name: &PackageName, version: &Version) -> String {
    let ecosystem = name.ecosystem();
    let spelled = match ecosystem {
        Ecosystem::Pypi | Ecosystem::Composer => name.key(),
        _ => name.as_str(),
    };
    let escape = |text| utf8_percent_encode(text, ESCAPED_IN_PURLS);
    let path = spelled.split(['/', ':']).map(escape).join("/");
    let kind = ecosystem.capabilities().purl_type;
    format!("pkg:{kind}/{path}@{}", escape(version.as_str()))
}

#[cfg(test)]
mod tests {
    use Ecosystem::{Composer, Go, Maven, Npm, Pypi, Rubygems};

    use super::*;

    #[test]
    fn a_package_url_keeps_what_tells_packages_apart() {
        for (ecosystem, name, version, expected) in [
            (Npm, "@acme/ui", "1.0.0+a", "npm/%40acme/ui@1.0.0%2Ba"),
            (Npm, "JSONFlow", "1.0.0", "npm/JSONFlow@1.0.0"),
            (Pypi, "Acme_Lib", "1!2.0", "pypi/acme-lib@1%212.0"),
            (
                Go,
                "example.com/Acme/a/v2",
                "v2.0.0",
                "golang/example.com/Acme/a/v2@v2.0.0",
            ),
            (Maven, "com.acme:a", "1.0", "maven/com.acme/a@1.0"),
            (
                Composer,
                "acme/a",
                "dev-fix/b",
                "composer/acme/a@dev-fix%2Fb",
            ),
            (Rubygems, "a", "1.0", "gem/a@1.0"),
        ] {
            let name = PackageName::parse(ecosystem, name).unwrap();
            let version = Version::parse(ecosystem, version).unwrap();
            assert_eq!(purl(&name, &version), format!("pkg:{expected}"));
        }
    }
}
