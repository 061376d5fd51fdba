use std::{collections::BTreeMap, net::IpAddr, sync::Arc};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{Action, Caller, Ecosystem, PackageName, Sha256, TeamSet, Version};

/// One download decision.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct LedgerEntry {
    /// Also the request's id in the log and in `X-Request-Id`.
    pub id: Uuid,
    pub at: DateTime<Utc>,
    pub ecosystem: Ecosystem,
    /// Key of the repository that the client asked.
    pub repository: Arc<str>,
    /// Key of the remote that the file came from, or would have.
    pub remote: Option<Arc<str>>,
    pub package_name: Arc<str>,
    /// Absent when a reserved name was refused before any version was asked for.
    pub version: Option<Arc<str>>,
    pub file: Option<Arc<str>>,
    /// Of the file, in hexadecimal. Null if it was refused, or its transfer did not end.
    #[schema(value_type = Option<String>)]
    pub sha256: Option<Sha256>,
    pub decision: Action,
    /// Which check decided.
    pub feature: Guard,
    pub policy_id: Option<Uuid>,
    pub policy_name: Option<Arc<str>>,
    pub reasons: Vec<String>,
    /// The exception that lifted a policy, if one did.
    pub exception_id: Option<Uuid>,
    /// What policies in monitor mode would have done.
    pub monitored: Vec<Monitored>,
    /// The HTTP status that the client got. 503 with `BLOCK` means that data was missing.
    pub status: u16,
    /// A person's e-mail address or a service account's name.
    pub actor: Arc<str>,
    /// Of the CI token, the registry token or the session. A service account's key has none.
    pub token_id: Option<Uuid>,
    pub token_name: Option<Arc<str>>,
    /// `repository` in the CI token's metadata.
    pub project: Option<Arc<str>>,
    /// The CI token's build metadata.
    pub metadata: Option<Arc<BTreeMap<String, String>>>,
    /// The teams that the caller was in at the time.
    #[serde(default, skip_serializing_if = "TeamSet::is_empty")]
    #[schema(value_type = Vec<Uuid>, required = false)]
    pub team_ids: TeamSet,
    /// The connection's peer, or whom a trusted proxy names.
    #[schema(value_type = Option<String>)]
    pub client_address: Option<IpAddr>,
    /// The first 256 bytes of the client's `User-Agent`.
    pub user_agent: Option<Arc<str>>,
}

impl LedgerEntry {
    /// For an entry that was stored without `project`, which only repeats its metadata.
    #[must_use]
    pub fn with_project(mut self) -> Self {
        let project = self
            .metadata
            .as_ref()
            .and_then(|it| it.get(Caller::PROJECT_KEY));
        self.project = project.map(|it| it.as_str().into());
        self
    }
}

/// The checks that a download passes, in order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Guard {
    /// The caller is in none of the teams that may read the repository.
    Repository,
    Namespace,
    Malware,
    /// A public file is not what was first served under its name.
    Content,
    Policy,
}

impl Guard {
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Repository => "repository",
            Self::Namespace => "namespace",
            Self::Malware => "malware",
            Self::Content => "content",
            Self::Policy => "policy",
        }
    }
}

/// What a policy in monitor mode would have done.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Monitored {
    pub policy_id: Uuid,
    pub policy_name: Arc<str>,
    pub decision: Action,
    pub reasons: Vec<String>,
}

/// A version that the ledger mentions, as it was first spelled there.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RecordedRelease {
    /// The ledger's own number for it.
    pub id: i64,
    pub name: PackageName,
    pub version: Version,
}

/// What many ledger entries have in common: all but their time, their release and their build.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Facet {
    pub id: i64,
    pub ecosystem: Ecosystem,
    pub repository: String,
    pub remote: Option<String>,
    pub decision: Action,
    pub feature: Guard,
    pub actor: String,
    /// `repository` in the metadata of the CI token.
    pub project: Option<String>,
    /// The teams that the caller was in at the time.
    #[serde(default, skip_serializing_if = "TeamSet::is_empty")]
    pub team_ids: TeamSet,
    /// The file was allowed, and the registry or the cache had it.
    pub served: bool,
    /// The file was a graph descriptor, such as a POM.
    pub descriptor: bool,
}

/// One ledger entry of a known release.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PastDownload {
    pub at: DateTime<Utc>,
    /// The id of its [`Facet`].
    pub facet_id: i64,
}
