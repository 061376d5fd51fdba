//! The versions that one entry of a published list names.

use std::{fmt, ops::Bound};

use super::{Affected, AffectedRange};
use crate::Version;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum ListedVersions {
    All,
    Exact(Version),
    /// Made by [`Self::range`]. `from` is inside.
    Range {
        from: Option<Version>,
        end: Bound<Version>,
    },
}

impl ListedVersions {
    /// Refuses a range that would cover nothing, or whose bounds cannot be ordered.
    pub fn range(from: Option<Version>, end: Bound<Version>) -> Result<Self, &'static str> {
        let last = match &end {
            Bound::Included(last) | Bound::Excluded(last) => Some(last),
            Bound::Unbounded => None,
        };
        if !from.iter().chain(last).all(Version::is_comparable) {
            return Err("a bound of the range has no place in the order of releases");
        }
        match (from, end) {
            (None, Bound::Unbounded) => Ok(Self::All),
            (Some(from), Bound::Included(last)) if from == last => Ok(Self::Exact(from)),
            (Some(from), Bound::Included(end) | Bound::Excluded(end)) if from >= end => {
                Err("the range ends before it starts")
            }
            (from, end) => Ok(Self::Range { from, end }),
        }
    }

    pub fn exact(&self) -> Option<&Version> {
        match self {
            Self::Exact(version) => Some(version),
            Self::All | Self::Range { .. } => None,
        }
    }

    pub fn affected(&self) -> Affected {
        match self {
            Self::All => Affected::all(),
            Self::Exact(version) => Affected::only(version.as_str()),
            Self::Range { from, end } => {
                let (fixed, last_affected) = match end.as_ref().map(Version::to_string) {
                    Bound::Excluded(fixed) => (Some(fixed), None),
                    Bound::Included(last) => (None, Some(last)),
                    Bound::Unbounded => (None, None),
                };
                Affected::from(AffectedRange {
                    introduced: from.as_ref().map(Version::to_string),
                    fixed,
                    last_affected,
                })
            }
        }
    }

    /// A spelling that equivalent entries share.
    pub fn canonical(&self) -> String {
        self.spelled(Version::canonical)
    }

    fn spelled(&self, spell: fn(&Version) -> String) -> String {
        match self {
            Self::All => "*".to_owned(),
            Self::Exact(version) => spell(version),
            Self::Range { from, end } => {
                let from = from.as_ref().map(|it| format!(">={}", spell(it)));
                let end = match end {
                    Bound::Excluded(fixed) => Some(format!("<{}", spell(fixed))),
                    Bound::Included(last) => Some(format!("<={}", spell(last))),
                    Bound::Unbounded => None,
                };
                from.into_iter().chain(end).collect::<Vec<_>>().join(" ")
            }
        }
    }
}

/// `*`, `1.2.3` or `>=1.2.0 <1.3.0`.
impl fmt::Display for ListedVersions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelled(Version::to_string))
    }
}
