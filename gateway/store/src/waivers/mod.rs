//! Requests for an exception. One is pending until Security or a team's lead decides it, and can
//! be edited or withdrawn by its requester until then.

mod changes;
mod outgrown;

use std::{
    collections::{HashMap, HashSet},
    iter,
};

use chrono::{DateTime, TimeDelta, Utc};
use gateway_model::{Ecosystem, ExceptionSpec, Invalid, PackageName, TeamSet, Version};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::{AssertSqlSafe, FromRow};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    Event, EventType, Page, PageRequest, Result, Store, StoreError, Stored, Transaction,
    page::Listing,
};

const DEFAULT_LIFETIME: TimeDelta = TimeDelta::days(30);
const MAX_FURTHER_PACKAGES: usize = 999;

const ROWS: &str = "SELECT *, spec ->> 'packageName' AS label FROM waiver_requests";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct WaiverSpec {
    pub ecosystem: Ecosystem,
    pub package_name: String,
    /// An exact version, or `*` for all.
    pub version: String,
    /// Further packages, such as the rest of a lockfile's blocks. All are decided together.
    #[serde(default)]
    #[schema(max_items = 999)]
    pub also_covers: Vec<WaivedPackage>,
    pub reason: String,
    /// Until when it is needed. Default: 30 days from its approval.
    #[serde(default)]
    pub expires_at: Option<DateTime<Utc>>,
    /// The policies to lift. Empty means all.
    #[serde(default)]
    pub policy_ids: Vec<Uuid>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct WaivedPackage {
    pub ecosystem: Ecosystem,
    pub package_name: String,
    /// An exact version, or `*` for all.
    pub version: String,
}

/// A package and a version of it, or `None` for all. Equivalent spellings are equal.
pub type WaivedRelease = (PackageName, Option<Version>);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "text", rename_all = "lowercase")]
pub enum WaiverStatus {
    Pending,
    Approved,
    Rejected,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema, FromRow)]
#[serde(rename_all = "camelCase")]
#[schema(as = WaiverRecord)]
pub struct WaiverRequest {
    pub id: Uuid,
    /// Once approved, `expiresAt` and `policyIds` are what was granted.
    #[serde(flatten)]
    #[sqlx(json)]
    pub spec: WaiverSpec,
    pub status: WaiverStatus,
    pub requester: String,
    pub requester_id: Uuid,
    pub decided_by: Option<String>,
    pub decided_at: Option<DateTime<Utc>>,
    pub decision_reason: Option<String>,
    /// The first of `exceptionIds`.
    pub exception_id: Option<Uuid>,
    /// The exceptions that its approval made, one for each package.
    pub exception_ids: Vec<Uuid>,
    /// If a lead approved it: the teams for which its exceptions hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub team_ids: Vec<Uuid>,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
}

/// What is left out is granted as it was asked for.
#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct WaiverApproval {
    pub expires_at: Option<DateTime<Utc>>,
    pub policy_ids: Option<Vec<Uuid>>,
    /// A note for the requester.
    pub reason: Option<String>,
    /// The `updatedAt` of the request as you read it. If it was edited since, the answer is 409.
    pub updated_at: Option<DateTime<Utc>>,
}

/// Whose requests a reader sees. The others do not exist for them.
#[derive(Debug, Clone)]
pub enum WaiverScope {
    All,
    /// Those of this requester.
    Own(Uuid),
    /// The lead's own, those that name only these policies, and those approved for these teams.
    Lead {
        user_id: Uuid,
        policy_ids: Vec<Uuid>,
        teams: TeamSet,
    },
}

impl WaiverScope {
    /// SQL that holds no text but UUIDs.
    fn condition(&self) -> String {
        match self {
            Self::All => "true".to_owned(),
            Self::Own(user_id) => format!("requester_id = '{user_id}'"),
            Self::Lead {
                user_id,
                policy_ids,
                teams,
            } => format!(
                "(requester_id = '{user_id}'
                  OR spec -> 'policyIds' <> '[]' AND spec -> 'policyIds' <@ '{}'
                  OR team_ids <> '{{}}' AND to_jsonb(team_ids) <@ '{}')",
                json!(policy_ids),
                json!(teams)
            ),
        }
    }
}

impl WaiverSpec {
    /// What it covers, in the order given.
    pub fn releases(&self) -> Result<Vec<WaivedRelease>, Invalid> {
        Invalid::check_count("alsoCovers", self.also_covers.len(), MAX_FURTHER_PACKAGES)?;
        let release = |(position, exception): (usize, ExceptionSpec)| {
            let release = (exception.package()).and_then(|it| Ok((it, exception.exact_version()?)));
            release.map_err(|invalid| Self::blame(position, invalid))
        };
        self.exceptions().enumerate().map(release).collect()
    }

    /// Points `invalid` at the package in that position of [`Self::releases`].
    pub fn blame(position: usize, mut invalid: Invalid) -> Invalid {
        if let Some(index) = position.checked_sub(1) {
            invalid.field = format!("alsoCovers[{index}].{}", invalid.field);
        }
        invalid
    }

    /// The exceptions that approving it now would make: one for each release, however spelled.
    fn distinct_exceptions(&self) -> Result<Vec<ExceptionSpec>, Invalid> {
        let mut seen = HashSet::new();
        let paired = self.exceptions().zip(self.releases()?);
        Ok(paired
            .filter_map(|(exception, release)| seen.insert(release).then_some(exception))
            .collect())
    }

    fn exceptions(&self) -> impl Iterator<Item = ExceptionSpec> {
        let expires_at = (self.expires_at).unwrap_or_else(|| Utc::now() + DEFAULT_LIFETIME);
        let further = self.also_covers.iter();
        iter::once((self.ecosystem, &self.package_name, &self.version))
            .chain(further.map(|it| (it.ecosystem, &it.package_name, &it.version)))
            .map(move |(ecosystem, package_name, version)| ExceptionSpec {
                policy_ids: self.policy_ids.clone(),
                ..ExceptionSpec::new(
                    ecosystem,
                    package_name.clone(),
                    version.clone(),
                    expires_at,
                    self.reason.clone(),
                )
            })
    }
}

impl WaiverRequest {
    /// The first package, and how many others there are.
    pub fn label(&self) -> String {
        let first = format!("{}@{}", self.spec.package_name, self.spec.version);
        match self.spec.also_covers.len() {
            0 => first,
            further => format!("{first} and {further} more"),
        }
    }

    fn event(&self, kind: EventType) -> Event {
        Event::new(kind, self.label()).id(self.id)
    }

    fn require_pending(&self) -> Result<()> {
        match &self.decided_by {
            None => Ok(()),
            Some(by) => Err(StoreError::Conflict(format!(
                "{by} has decided this request already"
            ))),
        }
    }
}

impl Transaction {
    async fn waiver_request(
        &mut self,
        id: Uuid,
        scope: &WaiverScope,
    ) -> Result<Stored<WaiverRequest>> {
        let query = format!("{ROWS} WHERE id = $1 AND {}", scope.condition());
        sqlx::query_as(AssertSqlSafe(query))
            .bind(id)
            .fetch_optional(self.sql())
            .await?
            .ok_or_else(|| StoreError::not_found("waiver request", id))
    }
}

impl Store {
    pub async fn waiver_request(
        &self,
        id: Uuid,
        scope: &WaiverScope,
    ) -> Result<Stored<WaiverRequest>> {
        self.read().await?.waiver_request(id, scope).await
    }

    /// When each of these exceptions ends. One that is deleted or unreadable is left out.
    pub async fn exception_ends(&self, ids: &[Uuid]) -> Result<HashMap<Uuid, DateTime<Utc>>> {
        let rows: Vec<(Uuid, Option<String>)> =
            sqlx::query_as("SELECT id, spec ->> 'expiresAt' FROM exceptions WHERE id = ANY($1)")
                .bind(ids)
                .fetch_all(self.read().await?.sql())
                .await?;
        let rows = rows.into_iter();
        Ok(rows
            .filter_map(|(id, end)| Some((id, end?.parse().ok()?)))
            .collect())
    }

    /// Newest first.
    pub async fn waiver_requests(
        &self,
        scope: &WaiverScope,
        status: Option<WaiverStatus>,
        request: &PageRequest,
    ) -> Result<Page<Stored<WaiverRequest>>> {
        let scope = scope.condition();
        let status = match status {
            None => "true",
            Some(WaiverStatus::Pending) => "status = 'pending'",
            Some(WaiverStatus::Approved) => "status = 'approved'",
            Some(WaiverStatus::Rejected) => "status = 'rejected'",
        };
        let listing = Listing {
            rows: &format!("{ROWS} WHERE {scope} AND {status}"),
            searched: "concat_ws(' ', spec ->> 'packageName', requester,
                (SELECT string_agg(it ->> 'packageName', ' ')
                 FROM jsonb_path_query(spec, '$.alsoCovers[*]') it))",
            order: "id DESC",
        };
        self.read().await?.page(&listing, request).await
    }
}
