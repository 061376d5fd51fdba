use std::fmt;

use chrono::{DateTime, SecondsFormat, Utc};

use crate::Ecosystem;

/// A source of threat data that syncs, fails and goes stale by itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Feed {
    Osv(Ecosystem),
    Epss,
    Kev,
}

impl Feed {
    pub const COUNT: usize = Ecosystem::ALL.len() + 2;

    pub fn all() -> impl Iterator<Item = Self> {
        Self::osv().chain([Self::Epss, Self::Kev])
    }

    /// The OSV feed of each ecosystem.
    pub fn osv() -> impl Iterator<Item = Self> {
        Ecosystem::ALL.into_iter().map(Self::Osv)
    }

    /// The spelling used in JSON, metrics and the database, such as `osv-npm`.
    pub fn key(self) -> String {
        match self {
            Self::Osv(ecosystem) => format!("osv-{ecosystem}"),
            Self::Epss => "epss".to_owned(),
            Self::Kev => "kev".to_owned(),
        }
    }

    pub fn from_key(key: &str) -> Option<Self> {
        Self::all().find(|feed| feed.key() == key)
    }

    /// Its position in [`Self::all`], for tables with one slot per feed.
    pub const fn index(self) -> usize {
        match self {
            Self::Osv(ecosystem) => ecosystem.index(),
            Self::Epss => Ecosystem::ALL.len(),
            Self::Kev => Ecosystem::ALL.len() + 1,
        }
    }
}

impl fmt::Display for Feed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Osv(ecosystem) => write!(f, "the OSV feed for {ecosystem}"),
            Self::Epss => f.write_str("the EPSS feed"),
            Self::Kev => f.write_str("the KEV feed"),
        }
    }
}

/// Why a feed's silence about a version does not mean that the version is clean.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum FeedGap {
    #[error("{0} has never loaded")]
    NeverLoaded(Feed),
    #[error("{feed} is stale: it last synced at {}", synced_at.to_rfc3339_opts(SecondsFormat::Secs, true))]
    Stale {
        feed: Feed,
        synced_at: DateTime<Utc>,
    },
}
