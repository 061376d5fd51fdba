//! Versions, each in its ecosystem's order.
//!
//! Parsing turns a version into a sort key: a string whose plain byte order is the ecosystem's
//! order. Comparing is then one `memcmp`, and the order is total and agrees with equality by
//! construction, even for Maven, whose own comparison is not transitive.

mod composer;
mod key;
mod maven;
mod pypi;
mod range;
mod rubygems;
mod semantic;
#[cfg(test)]
mod tests;

use std::{
    cmp::Ordering,
    fmt,
    hash::{Hash, Hasher},
    sync::Arc,
};

use serde::{Deserialize, Serialize, Serializer};
use utoipa::ToSchema;

use self::key::SortKey;
pub use self::range::VersionRange;
use crate::{Ecosystem, name::excerpt};

const MAX_LENGTH: usize = 256;

/// What setuptools calls the version of a project that gives none.
const UNKNOWN: &str = "unknown";

/// How finished a version says it is.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum ReleaseType {
    Stable,
    /// An alpha, beta, release candidate or the like.
    Prerelease,
    /// A PyPI `.dev` release, or a Composer branch or `-dev` version.
    Dev,
    /// A Maven snapshot.
    Snapshot,
    /// A Go pseudo-version, which names an untagged commit.
    Pseudo,
}

impl ReleaseType {
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Stable => "stable",
            Self::Prerelease => "prerelease",
            Self::Dev => "dev",
            Self::Snapshot => "snapshot",
            Self::Pseudo => "pseudo",
        }
    }
}

impl fmt::Display for ReleaseType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// A valid version. Equivalent spellings, such as `1.0` and `v1.0.0+build`, are equal.
///
/// Equal versions get the same decision, yet a registry may hold different files for them, so
/// files are told apart by [`Self::as_str`]. That text is never a dot segment, and has no backslash
/// or `?`. In Maven and Composer it may hold punctuation and letters beyond ASCII, so it needs
/// escaping in an address. Only a Composer branch may hold `/`, `%`, `;` or `#`.
#[derive(Clone)]
pub struct Version {
    /// The spelling followed by the sort key, in one allocation.
    text: Arc<str>,
    key_start: u16,
    ecosystem: Ecosystem,
    release_type: ReleaseType,
    comparable: bool,
}

/// A version taken apart by its ecosystem's rules. It displays in canonical form.
trait Parsed: fmt::Display {
    fn write_key(&self, key: &mut SortKey);

    fn release_type(&self) -> ReleaseType;

    fn is_comparable(&self) -> bool {
        true
    }
}

/// Parses `text` and lends the result to `read`, or says what a version should look like.
fn with_parsed<T>(
    ecosystem: Ecosystem,
    text: &str,
    read: impl FnOnce(&dyn Parsed) -> T,
) -> Result<T, &'static str> {
    match ecosystem {
        Ecosystem::Npm | Ecosystem::Cargo | Ecosystem::Go | Ecosystem::Nuget => {
            semantic::parse(ecosystem, text).map(|parsed| read(&parsed))
        }
        Ecosystem::Pypi => pypi::parse(text).map(|parsed| read(&parsed)),
        Ecosystem::Maven => maven::parse(text).map(|parsed| read(&parsed)),
        Ecosystem::Composer => composer::parse(text).map(|parsed| read(&parsed)),
        Ecosystem::Rubygems => rubygems::parse(text).map(|parsed| read(&parsed)),
    }
}

impl Version {
    pub fn parse(ecosystem: Ecosystem, text: &str) -> Result<Self, InvalidVersion> {
        let invalid = |reason: String| InvalidVersion::new(ecosystem, "version", text, reason);
        let key_start = u16::try_from(text.len())
            .ok()
            .filter(|&length| usize::from(length) <= MAX_LENGTH)
            .ok_or_else(|| invalid(format!("it is longer than {MAX_LENGTH} characters")))?;
        with_parsed(ecosystem, text, |parsed| {
            let mut key = SortKey::after(text);
            parsed.write_key(&mut key);
            Self {
                text: key.finish(),
                key_start,
                ecosystem,
                release_type: parsed.release_type(),
                comparable: parsed.is_comparable(),
            }
        })
        .map_err(|reason| invalid(reason.to_owned()))
    }

    /// For an entry that a person makes for one version. Maven, PyPI and RubyGems would take `2.x`
    /// for a version, but whoever types it means a range, and the entry would cover nothing.
    pub fn parse_entered(ecosystem: Ecosystem, text: &str) -> Result<Self, InvalidVersion> {
        let Some(shorthand) = range::shorthand(text) else {
            return Self::parse(ecosystem, text);
        };
        let reason = format!("{shorthand} are not supported; write one exact version");
        Err(InvalidVersion::new(ecosystem, "version", text, reason))
    }

    /// The version of a PyPI file whose name gives none.
    pub fn unknown() -> Self {
        Self::parse(Ecosystem::Pypi, UNKNOWN).expect("any word is a PyPI version")
    }

    /// Such a file may belong to any release, so not even a list of versions can clear it.
    pub fn is_unknown(&self) -> bool {
        self.ecosystem == Ecosystem::Pypi && self.as_str().eq_ignore_ascii_case(UNKNOWN)
    }

    pub fn ecosystem(&self) -> Ecosystem {
        self.ecosystem
    }

    /// The version as it was spelled.
    pub fn as_str(&self) -> &str {
        &self.text[..usize::from(self.key_start)]
    }

    pub fn release_type(&self) -> ReleaseType {
        self.release_type
    }

    /// False for a Composer branch or a version from before PEP 440 or npm's SemVer. These sort,
    /// but their place says nothing about what they contain, so no range can clear them.
    pub fn is_comparable(&self) -> bool {
        self.comparable
    }

    /// A spelling that equivalent versions share, and no others. It parses to an equal version
    /// wherever it fits the length limit.
    pub fn canonical(&self) -> String {
        with_parsed(self.ecosystem, self.as_str(), |parsed| format!("{parsed}"))
            .expect("a version that parsed once parses again")
    }

    fn identity(&self) -> (Ecosystem, &[u8]) {
        let key = &self.text.as_bytes()[usize::from(self.key_start)..];
        (self.ecosystem, key)
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Version {}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        self.identity().cmp(&other.identity())
    }
}

impl Hash for Version {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{self}", self.ecosystem)
    }
}

impl Serialize for Version {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} is not a valid {ecosystem} {expected}: {reason}")]
pub struct InvalidVersion {
    ecosystem: Ecosystem,
    expected: &'static str,
    text: String,
    reason: String,
}

impl InvalidVersion {
    fn new(ecosystem: Ecosystem, expected: &'static str, text: &str, reason: String) -> Self {
        Self {
            ecosystem,
            expected,
            text: excerpt(text),
            reason,
        }
    }
}
