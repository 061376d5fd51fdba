use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Ecosystem, Invalid, PackageName, Version};

/// What to remove from the artifact cache: `{"all": true}`, a package, or one version of it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PurgeRequest {
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub all: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ecosystem: Option<Ecosystem>,
    /// As the ecosystem spells it: `group:artifact` for Maven, `vendor/name` for Composer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    /// Left out or empty: every version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PurgeScope {
    All,
    Package(PackageName),
    Version(PackageName, Version),
}

impl PurgeRequest {
    pub fn scope(&self) -> Result<PurgeScope, Invalid> {
        let [package, version] = [&self.package, &self.version]
            .map(|text| text.as_deref().map(str::trim).filter(|t| !t.is_empty()));
        if self.all {
            return match (self.ecosystem, package, version) {
                (None, None, None) => Ok(PurgeScope::All),
                _ => Err(Invalid::new(
                    "all",
                    "can't be combined with ecosystem, package or version",
                )),
            };
        }
        let required = |field| Invalid::new(field, "is required unless \"all\" is true");
        let ecosystem = self.ecosystem.ok_or_else(|| required("ecosystem"))?;
        let package = PackageName::parse(ecosystem, package.ok_or_else(|| required("package"))?)
            .map_err(|error| Invalid::new("package", error))?;
        match version.map(|version| Version::parse(ecosystem, version)) {
            None => Ok(PurgeScope::Package(package)),
            Some(Ok(version)) => Ok(PurgeScope::Version(package, version)),
            Some(Err(error)) => Err(Invalid::new("version", error)),
        }
    }
}

impl PurgeScope {
    pub fn package(&self) -> Option<&PackageName> {
        match self {
            Self::All => None,
            Self::Package(package) | Self::Version(package, _) => Some(package),
        }
    }

    pub fn version(&self) -> Option<&Version> {
        match self {
            Self::Version(_, version) => Some(version),
            Self::All | Self::Package(_) => None,
        }
    }
}

impl From<&PurgeScope> for PurgeRequest {
    fn from(scope: &PurgeScope) -> Self {
        Self {
            all: *scope == PurgeScope::All,
            ecosystem: scope.package().map(PackageName::ecosystem),
            package: scope.package().map(ToString::to_string),
            version: scope.version().map(ToString::to_string),
        }
    }
}

impl fmt::Display for PurgeScope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => f.write_str("all files"),
            Self::Package(package) => write!(f, "{} {package}", package.ecosystem()),
            Self::Version(package, version) => {
                write!(f, "{} {package}@{version}", package.ecosystem())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn scope(request: Value) -> Result<String, String> {
        let request: PurgeRequest = serde_json::from_value(request).unwrap();
        let scope = request.scope().map_err(|invalid| invalid.field)?;
        assert_eq!(PurgeRequest::from(&scope).scope().as_ref(), Ok(&scope));
        Ok(scope.to_string())
    }

    #[test]
    fn a_purge_names_everything_a_package_or_a_version() {
        let npm = |version| json!({"ecosystem": "npm", "package": "ms", "version": version});
        assert_eq!(scope(json!({"all": true})).unwrap(), "all files");
        assert_eq!(scope(npm(None)).unwrap(), "npm ms");
        assert_eq!(scope(npm(Some(""))).unwrap(), "npm ms");
        assert_eq!(scope(npm(Some("2.1.3"))).unwrap(), "npm ms@2.1.3");
    }

    #[test]
    fn an_unclear_purge_is_refused_and_never_widened() {
        for (request, field) in [
            (json!({}), "ecosystem"),
            (json!({"all": false}), "ecosystem"),
            (json!({"all": true, "ecosystem": "npm"}), "all"),
            (json!({"ecosystem": "npm", "package": " "}), "package"),
            (json!({"ecosystem": "maven", "package": "junit"}), "package"),
            (
                json!({"ecosystem": "npm", "package": "ms", "version": "../1"}),
                "version",
            ),
        ] {
            assert_eq!(scope(request).unwrap_err(), field);
        }
    }
}
