//! Everything that the gateway keeps in PostgreSQL.
//!
//! Reads are methods of [`Store`]. Administrative writes are methods of [`Change`], a
//! transaction in which a write, its audit entry and the signal that makes replicas reload
//! commit together.

mod accounts;
mod actor;
mod cache;
mod change;
mod configuration;
mod connection;
mod deliveries;
mod download_scope;
mod error;
mod events;
mod exposure;
mod fact_coverage;
mod incidents;
mod jobs;
mod keys;
mod leads;
mod ledger;
mod manifests;
mod notices;
mod ownership;
mod page;
mod pins;
mod precondition;
mod releases;
mod rollouts;
mod rollups;
mod scim;
mod scopes;
mod secrets;
mod sightings;
mod sso;
mod store;
mod stored;
mod teams;
mod threats;
mod transaction;
mod waivers;

pub use accounts::{
    ApiToken, CiToken, Credentials, KeyHash, LinkHash, LinkPurpose, LoginDecision, LoginOutcome,
    LoginRequest, NewApiToken, NewCiToken, NewLink, NewLoginRequest, NewRegistryToken, NewUser,
    PasswordLink, RegistryToken, RenewalRules, RenewingToken, Revocations, Role, ServiceAccount,
    ServiceAccountKey, SignInHistory, SignInSource, TokenCreator, TrustRule, TrustRuleSpec, User,
    UserState, UserUpdate,
};
pub use actor::{Actor, ActorKind};
pub use cache::{CachePurge, CacheState, StoredCacheSettings};
pub use change::Change;
pub use configuration::{Record, Revision};
pub use deliveries::{
    Attempt, AuthChange, Backlog, Delivery, DeliveryFilter, DeliveryState, Envelope, Health, Lease,
    Outcome, Progress, Queue, Receiver, ReceiverAuth, ReceiverKind, ReceiverSecrets, ReceiverSpec,
    StreamSpec, StreamType, WebhookFormat, WebhookSpec,
};
pub use download_scope::DownloadScope;
pub use error::{Result, StoreError};
pub use events::{AuditEvent, Event, EventFilter, EventPage, EventType, first_moment};
pub use exposure::{
    AlertStatus, Coverage, Covered, Exposure, ExposureAlert, ExposureCause, ExposureFinding,
    ExposureRow,
};
pub use fact_coverage::WithheldFact;
pub use incidents::{
    AffectedKind, AffectedParty, CleanupStatus, ImportedExposure, Incident, IncidentPackage,
    IncidentStatus, ListEntry, ReportRow, Revocation,
};
pub use jobs::{
    Job, JobDefinition, JobFilter, JobLease, JobOutcome, JobProgress, JobQueue, JobRun,
    JobRunFilter, JobRunState, JobSchedule, JobState,
};
pub use keys::KeyRing;
pub use ledger::ServedFile;
pub use notices::{EndingExceptions, QueuedMail};
pub use page::{Page, PageRequest};
pub use pins::{ChangeFinding, ChangeStatus, ContentChange};
pub use precondition::{Editable, Precondition};
pub use rollouts::{KeptProject, KeptTeam, KeptVersion, ProjectVersions, Rollout, RolloutTerms};
pub use rollups::{
    Activity, Days, DownloadCounts, MonitorGroup, MonitorMatch, MonitorRow, MonitorTotals,
};
pub use scim::ScimError;
pub use scopes::Scopes;
pub use sqlx::postgres::PgConnectOptions;
pub use sso::{
    AssertedIdentity, ClientSecretChange, Denial, GroupRole, OidcSpec, SamlSpec, SignInSettings,
    SsoIdentity, SsoProtocol, SsoProvider, SsoProviderSpec, StoredSignInSettings,
};
pub use store::{Store, database_options, within};
pub use stored::Stored;
pub use teams::{Account, AccountKind, Contact, GroupSource, MemberNames, TeamMember};
pub use threats::{
    FeedRecord, FeedSummary, FeedUpdate, MalwareFilter, MalwareOverride, MalwareOverrideSpec,
    MalwareRecord, MalwareSource, MalwareSpec, MalwareStatus, OsvRecord, OsvStamp, OverrideRow,
};
pub use transaction::{Generations, Topic, Transaction};
pub use waivers::{
    WaivedPackage, WaivedRelease, WaiverApproval, WaiverRequest, WaiverScope, WaiverSpec,
    WaiverStatus,
};
