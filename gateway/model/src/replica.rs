//! What replicas tell each other, and the operator, through Redis.

use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

/// One row of the replica table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReplicaReport {
    /// The pod's name, or the host name and port.
    pub name: String,
    /// The release that it runs.
    pub version: String,
    pub started_at: DateTime<Utc>,
    pub reported_at: DateTime<Utc>,
    /// The generation of the configuration that it enforces.
    pub generation: i64,
    /// All that it decides from. Null from release 0.1.0.
    pub loaded: Option<RuleGenerations>,
    #[serde(flatten)]
    pub cache: CacheReport,
}

impl ReplicaReport {
    pub const INTERVAL: Duration = Duration::from_secs(15);
    /// A replica that has been silent this long leaves the table.
    pub const LIFETIME: Duration = Duration::from_mins(1);
}

/// How current a replica is in each part of what it decides from.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct RuleGenerations {
    /// Tells the database that it last read from a copy of it. It changes when PostgreSQL restarts.
    pub database: String,
    pub revocations: LoadedGeneration,
    pub configuration: LoadedGeneration,
    pub malware: LoadedGeneration,
    pub feeds: LoadedGeneration,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct LoadedGeneration {
    pub generation: i64,
    /// When the database last had this generation, by the database's clock.
    pub confirmed_at: DateTime<Utc>,
}

impl RuleGenerations {
    /// The most urgent part first.
    pub fn parts(&self) -> [LoadedGeneration; 4] {
        [
            self.revocations,
            self.configuration,
            self.malware,
            self.feeds,
        ]
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct CacheReport {
    pub state: CacheState,
    /// Why the cache is off, or why the last file could not be stored.
    pub error: Option<String>,
    pub size_bytes: u64,
    pub files: u64,
    /// The most that this replica will store.
    pub max_size_bytes: Option<u64>,
    /// `disk` when the disk has less room than the size setting.
    pub limited_by: Option<SizeLimit>,
    /// Package files served in the last 24 hours, and how many of them came from the cache.
    pub downloads: u64,
    pub hits: u64,
    /// `hits` over `downloads`, from 0 to 1. Null without downloads.
    pub hit_share: Option<f64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum CacheState {
    On,
    #[default]
    Off,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum SizeLimit {
    Setting,
    Disk,
}

/// The names that one installation uses in Redis, which it may share with others.
#[derive(Debug, Clone)]
pub struct RedisKeys {
    prefix: String,
}

impl RedisKeys {
    /// In a cluster the names share a hash tag, which puts them all on one node.
    pub fn new(installation: Uuid, is_clustered: bool) -> Self {
        let prefix = if is_clustered {
            format!("package-gateway:{{{installation}}}")
        } else {
            format!("package-gateway:{installation}")
        };
        Self { prefix }
    }

    /// A key that is never set. Where it would be stored, all the others are.
    pub fn probe(installation: Uuid) -> String {
        format!("{}:probe", Self::new(installation, true).prefix)
    }

    /// The channel on which a change to the database is announced.
    pub fn changes(&self) -> String {
        format!("{}:changes", self.prefix)
    }

    /// The set of replica names. A member whose [`Self::replica`] has expired is gone.
    pub fn replicas(&self) -> String {
        format!("{}:replicas", self.prefix)
    }

    /// A [`ReplicaReport`] as JSON, which expires after [`ReplicaReport::LIFETIME`].
    pub fn replica(&self, name: &str) -> String {
        format!("{}:replica:{name}", self.prefix)
    }

    /// How the remotes have answered a replica lately. It expires as [`Self::replica`] does.
    pub fn remotes(&self, replica: &str) -> String {
        format!("{}:remotes:{replica}", self.prefix)
    }

    /// A hash of spool files, by name, that stopping replicas have handed over.
    pub fn ledger_spool(&self) -> String {
        format!("{}:ledger-spool", self.prefix)
    }

    pub fn rate_limit(&self, key: &str) -> String {
        format!("{}:rate-limit:{key}", self.prefix)
    }
}
