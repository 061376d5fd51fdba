//! Names, versions, policies, advisories and the decision itself.

mod ecosystem;
mod name;
mod threats;
mod version;

pub use ecosystem::{Ecosystem, UnknownEcosystem};
pub use name::{InvalidName, NamePattern, PackageName};
pub use threats::{
    Advisory, Affected, AffectedRange, CveId, EpssScores, Feed, FeedContent, FeedGap, InvalidCveId,
    KevCatalog, MalwareEntry, MalwareList, MalwareListing, OsvEntry, OsvIndex, OsvIndexBuilder,
    OsvKind, RangeEvent, Severity, SeverityBasis, ThreatData,
};
pub use version::{InvalidVersion, ReleaseType, Version, VersionRange};
