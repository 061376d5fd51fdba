//! Names, versions, policies, advisories and the decision itself.

mod ecosystem;
mod name;
mod version;

pub use ecosystem::{Ecosystem, UnknownEcosystem};
pub use name::{InvalidName, NamePattern, PackageName};
pub use version::{InvalidVersion, ReleaseType, Version, VersionRange};
