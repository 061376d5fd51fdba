mod capabilities;
#[cfg(test)]
mod tests;

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::capabilities::Capabilities;

/// A family of package managers that share one registry protocol.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Ecosystem {
    Npm,
    Pypi,
    Go,
    Maven,
    Nuget,
    Cargo,
    Composer,
    Rubygems,
}

impl Ecosystem {
    pub const ALL: [Self; 8] = [
        Self::Npm,
        Self::Pypi,
        Self::Go,
        Self::Maven,
        Self::Nuget,
        Self::Cargo,
        Self::Composer,
        Self::Rubygems,
    ];

    /// The spelling used in addresses, JSON and the database.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Npm => "npm",
            Self::Pypi => "pypi",
            Self::Go => "go",
            Self::Maven => "maven",
            Self::Nuget => "nuget",
            Self::Cargo => "cargo",
            Self::Composer => "composer",
            Self::Rubygems => "rubygems",
        }
    }

    /// Its position in [`Self::ALL`], for tables with one slot per ecosystem.
    pub const fn index(self) -> usize {
        self as usize
    }
}

impl fmt::Display for Ecosystem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not an ecosystem; use one of {all}", all = Ecosystem::ALL.map(Ecosystem::as_str).join(", "))]
pub struct UnknownEcosystem(String);

impl FromStr for Ecosystem {
    type Err = UnknownEcosystem;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::ALL
            .into_iter()
            .find(|ecosystem| ecosystem.as_str() == text)
            .ok_or_else(|| UnknownEcosystem(text.to_owned()))
    }
}
