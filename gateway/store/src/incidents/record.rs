//! An incident, as the API shows it.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sqlx::{AssertSqlSafe, FromRow};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    Event, EventType, Page, PageRequest, Result, Store, StoreError, Transaction, page::Listing,
};

const ROWS: &str = "
    SELECT *,
        (SELECT count(*) FROM incident_packages WHERE incident_id = incidents.id) AS listed,
        (SELECT count(*) FROM malware_entries WHERE incident_id = incidents.id) AS entries,
        (SELECT json_build_object(
             'people', json_build_object(
                 'total', count(DISTINCT actor) FILTER (WHERE metadata IS NULL),
                 'open', count(DISTINCT actor) FILTER (WHERE metadata IS NULL AND cleaned_at IS NULL)),
             'projects', json_build_object(
                 'total', count(DISTINCT project),
                 'open', count(DISTINCT project) FILTER (WHERE cleaned_at IS NULL)),
             'builds', json_build_object(
                 'total', count(metadata),
                 'open', count(metadata) FILTER (WHERE cleaned_at IS NULL)),
             'notRevoked', count(*) FILTER (WHERE tokens_revoked_at IS NULL))
         FROM incident_consumers WHERE incident_id = incidents.id) AS affected
    FROM incidents";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "text", rename_all = "lowercase")]
pub enum IncidentStatus {
    Open,
    /// Dealt with. Its list still blocks.
    Closed,
    /// A false alarm. Its list blocks nothing.
    Withdrawn,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "text", rename_all = "lowercase")]
pub enum IncidentSource {
    /// Someone imported a list.
    List,
    /// A feed or a registry reported versions that had been served.
    Feed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = CleanupProgress)]
pub struct Progress {
    pub total: i64,
    /// How many are not cleaned yet.
    pub open: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct AffectedCounts {
    pub people: Progress,
    pub projects: Progress,
    pub builds: Progress,
    /// How many people and builds have not had their tokens revoked through the incident.
    pub not_revoked: i64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema, FromRow)]
#[serde(rename_all = "camelCase")]
pub struct Incident {
    pub id: Uuid,
    pub name: String,
    pub source: IncidentSource,
    pub status: IncidentStatus,
    /// How many versions and ranges are on its list.
    pub listed: i64,
    /// How many of those it has malware entries for. A feed has its own.
    pub entries: i64,
    #[sqlx(json)]
    pub affected: AffectedCounts,
    pub created_by: String,
    pub created_at: DateTime<Utc>,
    /// Who closed or withdrew it.
    pub ended_by: Option<String>,
    pub ended_at: Option<DateTime<Utc>>,
    pub note: Option<String>,
}

impl Incident {
    pub(super) fn event(&self, kind: EventType) -> Event {
        Event::new(kind, &self.name).id(self.id)
    }

    /// `action` completes "so it cannot be …".
    pub(super) fn require(&self, allowed: &[IncidentStatus], action: &str) -> Result<()> {
        if allowed.contains(&self.status) {
            return Ok(());
        }
        let status = match self.status {
            IncidentStatus::Open => "open",
            IncidentStatus::Closed => "closed",
            IncidentStatus::Withdrawn => "withdrawn",
        };
        Err(StoreError::Conflict(format!(
            "the incident {:?} is {status}, so it cannot be {action}",
            self.name
        )))
    }
}

impl Store {
    pub async fn incident(&self, id: Uuid) -> Result<Incident> {
        self.read().await?.incident(id).await
    }

    /// The one that an import under this name would add to.
    pub async fn incident_named(&self, name: &str) -> Result<Option<Incident>> {
        self.read().await?.incident_named(name).await
    }

    /// Open ones first, then newest first. The search also looks through their lists.
    pub async fn incidents(
        &self,
        status: Option<IncidentStatus>,
        request: &PageRequest,
    ) -> Result<Page<Incident>> {
        let condition = match status {
            None => "true",
            Some(IncidentStatus::Open) => "status = 'open'",
            Some(IncidentStatus::Closed) => "status = 'closed'",
            Some(IncidentStatus::Withdrawn) => "status = 'withdrawn'",
        };
        let listing = Listing {
            rows: &format!("{ROWS} WHERE {condition}"),
            searched: "concat_ws(' ', name, (
                SELECT string_agg(concat_ws(' ', package, advisory), ' ') FROM incident_packages
                WHERE incident_id = listed.id AND $1 <> ''))",
            order: "status <> 'open', id DESC",
        };
        self.read().await?.page(&listing, request).await
    }
}

impl Transaction {
    pub(super) async fn incident(&mut self, id: Uuid) -> Result<Incident> {
        let query = sqlx::query_as(AssertSqlSafe(format!("{ROWS} WHERE id = $1")));
        let found = query.bind(id).fetch_optional(self.sql()).await?;
        found.ok_or_else(|| StoreError::not_found("incident", id))
    }

    pub(super) async fn incident_named(&mut self, name: &str) -> Result<Option<Incident>> {
        let query = format!("{ROWS} WHERE lower(name) = lower($1) AND status <> 'withdrawn'");
        let query = sqlx::query_as(AssertSqlSafe(query)).bind(name.trim());
        Ok(query.fetch_optional(self.sql()).await?)
    }
}
