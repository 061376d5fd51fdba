//! Names, versions, policies, advisories and the decision itself.

mod agent;
mod baseline;
mod bom;
mod cache_purge;
mod cache_settings;
mod caller;
pub mod composer_archive;
mod configuration;
mod content;
mod decision;
mod digest;
mod ecosystem;
mod exception;
mod exception_entry;
mod exception_index;
mod facts;
mod file_name;
mod held_fix;
mod invalid;
mod ledger;
mod lookalike;
mod membership;
mod name;
mod namespace;
mod nullable;
mod pin;
mod policy;
mod profile;
pub mod python_distribution;
mod readers;
mod release;
mod replica;
mod repository;
mod rule;
mod secret;
mod span;
mod team;
mod threats;
mod unreadable;
mod version;

pub use agent::{
    AgentRoutes, AgentView, EcosystemRoutes, KnownRegistry, REFUSAL_HEADER, SteeredVersions,
    cargo_archive_in, is_same_address, refusal_from_header, refusal_to_header, registry_root,
};
pub use baseline::baseline;
pub use bom::WithoutBom;
pub use cache_purge::{PurgeRequest, PurgeScope};
pub use cache_settings::CacheSettings;
pub use caller::{Audience, Caller};
pub use configuration::{Configuration, Source};
pub use content::FileContent;
pub use decision::{
    Decision, FileRole, Finding, Knowledge, Rulebook, Subject, TeamEffect, Verdict,
};
pub use digest::{Digest, DigestAlgorithm, Sha256};
pub use ecosystem::{Capabilities, Ecosystem, UnknownEcosystem};
pub use exception::{Exception, ExceptionSpec};
pub use exception_entry::{ExceptionEntry, ExceptionScope};
pub use exception_index::{Exceptions, ExceptionsBuilder};
pub use facts::{Evidence, Fact, FactKind, Facts, Newcomer, Relative};
pub use file_name::is_graph_descriptor;
pub use held_fix::HeldFix;
pub use invalid::Invalid;
pub use ledger::{Facet, Guard, LedgerEntry, Monitored, PastDownload, RecordedRelease};
pub use lookalike::{NamesInUse, ServedPackage};
pub use name::{InvalidName, NamePattern, PackageName};
pub use namespace::{Namespace, NamespaceSpec};
pub use pin::{FileKey, FilePin, Observation, Seen};
pub use policy::{Action, Mode, OnUnknown, Policy, PolicySpec};
pub use profile::{Habits, Meaning, Profile, RegistryAnswer, TokenScheme};
pub use readers::Readers;
pub use release::{FactCoverage, ReleaseId, SettledFacts, Sighting};
pub use replica::{
    CacheReport, CacheState, LoadedGeneration, RedisKeys, ReplicaReport, RuleGenerations, SizeLimit,
};
pub use repository::{
    BlockedVersions, DEFAULT_REPOSITORY, HostCredentials, Repository, RepositoryKind,
    RepositorySpec, TokenFile, UpstreamAuth, Visibility,
};
pub use rule::{InstallScripts, LicenseList, Lookalike, PackageSelector, Rule};
pub use secret::Secret;
pub use span::{InvalidSpan, Span};
pub use team::{MAX_TEAM_IDS, Team, TeamSet, TeamSpec};
pub use threats::{
    Advisory, Affected, AffectedRange, CveId, EpssScores, Feed, FeedContent, FeedGap, InvalidCveId,
    KevCatalog, KnownVulnerability, ListedVersions, MalwareEntry, MalwareList, MalwareListing,
    MalwareReport, OsvEntry, OsvIndex, OsvIndexBuilder, OsvKind, RangeEvent, RegistryReports,
    ReportedMalware, Severity, SeverityBasis, ThreatData,
};
pub use unreadable::{Unreadable, UnreadableRecords, salvage};
pub use version::{InvalidVersion, ReleaseType, Version, VersionRange};
