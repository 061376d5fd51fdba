//! What replicas learn about a registry's releases, and share through the database.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use serde::Serialize;
use url::Url;

use crate::{Fact, Facts, PackageName, ReleaseType, Sha256, Version};

/// One version in one registry.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ReleaseId {
    /// The remote's address.
    pub registry: Url,
    pub name: PackageName,
    pub version: Version,
}

/// The facts of a release that cannot change while its files stay the same.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct SettledFacts {
    /// Stands for the files that the release had, since a wheel can be added to an old release.
    pub files: Sha256,
    pub published_at: Option<DateTime<Utc>>,
    /// `Some(None)` when the release is known to declare none.
    pub license: Option<Option<Arc<str>>>,
    pub install_scripts: Option<bool>,
}

impl SettledFacts {
    /// `None` if there are none among `facts`. A branch or a snapshot never has any.
    pub fn among(facts: &Facts, version: &Version, files: Sha256) -> Option<Self> {
        let settled = Self {
            files,
            published_at: facts.published_at.known().copied(),
            license: facts.license.known().cloned(),
            install_scripts: facts.install_scripts.known().copied(),
        };
        let can_change = matches!(
            version.release_type(),
            ReleaseType::Dev | ReleaseType::Snapshot
        );
        (!can_change && settled.to_facts() != Facts::default()).then_some(settled)
    }

    pub fn to_facts(&self) -> Facts {
        Facts {
            published_at: self.published_at.map_or(Fact::Unread, Fact::Known),
            license: self.license.clone().map_or(Fact::Unread, Fact::Known),
            install_scripts: self.install_scripts.map_or(Fact::Unread, Fact::Known),
            ..Facts::default()
        }
    }
}

/// The digest that a public file had when we first served it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileDigest {
    pub release: ReleaseId,
    pub file_name: String,
    pub sha256: Sha256,
}

/// Versions that a replica met in a registry for the first time.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Sighting {
    /// The remote's address.
    pub registry: String,
    pub package_key: String,
    pub seen_at: DateTime<Utc>,
    pub versions: Vec<String>,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Ecosystem;

    #[test]
    fn only_what_cannot_change_is_settled() {
        let settled = |facts: &Facts, version| {
            let version = Version::parse(Ecosystem::Maven, version).unwrap();
            SettledFacts::among(facts, &version, Sha256::default()).map(|it| it.to_facts())
        };
        let lasting = Facts {
            license: Fact::Known(None),
            ..Facts::default()
        };
        let mut facts = Facts {
            published_at: Fact::unavailable("the registry is away"),
            deprecation: Fact::Known(None),
            ..Facts::default()
        };
        assert_eq!(settled(&facts, "1.0"), None);
        facts.fill(lasting.clone());
        assert_eq!(settled(&facts, "1.0"), Some(lasting));
        assert_eq!(settled(&facts, "1.0-SNAPSHOT"), None);
    }
}
