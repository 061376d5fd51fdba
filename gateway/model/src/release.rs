//! What replicas learn about a registry's releases, and share through the database.

use std::sync::Arc;

use chrono::{DateTime, TimeDelta, Utc};
use serde::Serialize;
use url::Url;

use crate::{Ecosystem, Fact, FactKind, Facts, PackageName, ReleaseType, Sha256, Version};

/// One version in one registry.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ReleaseId {
    /// The remote's address.
    pub registry: Url,
    pub name: PackageName,
    pub version: Version,
}

/// The facts of a release, or of one of its builds, that cannot change while its files stay the same.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SettledFacts {
    /// The build's file name. `None` for facts of the whole release.
    pub build: Option<Arc<str>>,
    /// Stands for the files that they are about, since a file can be added or replaced.
    pub files: Sha256,
    pub facts: Facts,
}

impl Facts {
    /// Those that cannot change, if there are any. A branch or a snapshot never has any.
    pub fn settled(&self, version: &Version) -> Option<Self> {
        fn answered<T: Clone>(fact: &Fact<T>) -> Fact<T> {
            match fact {
                Fact::Unavailable(_) => Fact::Unread,
                fact => fact.clone(),
            }
        }
        let settled = Self {
            published_at: answered(&self.published_at),
            license: answered(&self.license),
            install_scripts: answered(&self.install_scripts),
            startup_code: answered(&self.startup_code),
            newcomer: answered(&self.newcomer),
            ..Self::default()
        };
        let can_change = matches!(
            version.release_type(),
            ReleaseType::Dev | ReleaseType::Snapshot
        );
        (!can_change && settled != Self::default()).then_some(settled)
    }
}

/// Whether a registry gave a fact for a release that was judged.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct FactCoverage {
    pub ecosystem: Ecosystem,
    /// The remote's address.
    pub registry: Url,
    pub fact: FactKind,
    pub is_given: bool,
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

impl Sighting {
    /// For a name that has never had a version.
    pub const EMPTY_KEPT_FOR: TimeDelta = TimeDelta::days(30);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_cannot_change_is_settled() {
        let settled = |facts: &Facts, version| {
            let version = Version::parse(Ecosystem::Maven, version).unwrap();
            facts.settled(&version)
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
