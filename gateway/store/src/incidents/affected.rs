//! The people, projects and builds of an incident. A project is cleaned when all its builds are.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::{AssertSqlSafe, FromRow};
use utoipa::ToSchema;
use uuid::Uuid;

use super::record::{Incident, IncidentStatus};
use crate::{Change, EventType, Page, PageRequest, Result, Store, StoreError, page::Listing};

const MAX_RELEASES_LISTED: u32 = 20;
const MAX_AUDITED: usize = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum AffectedKind {
    Person,
    /// `repository` in the metadata of CI tokens.
    Project,
    /// One CI token name with its metadata.
    Build,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "text", rename_all = "lowercase")]
pub enum CleanupStatus {
    Open,
    Cleaned,
}

/// A person, a project or a build that was served something on an incident's list.
#[derive(Debug, Clone, Serialize, ToSchema, FromRow)]
#[serde(rename_all = "camelCase")]
pub struct AffectedParty {
    /// Names it when it is marked as cleaned.
    pub key: String,
    /// An e-mail address, a project, or a CI token's name.
    pub name: String,
    /// The service accounts, or the person.
    pub actors: Vec<String>,
    /// Of a build.
    #[sqlx(json(nullable))]
    pub metadata: Option<BTreeMap<String, String>>,
    pub builds: i64,
    #[sqlx(json)]
    pub served: Served,
    pub status: CleanupStatus,
    /// Who cleaned it, or the last of its builds.
    pub cleaned_by: Option<String>,
    pub cleaned_at: Option<DateTime<Utc>>,
    pub tokens_revoked_at: Option<DateTime<Utc>>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = AffectedDownloads)]
pub struct Served {
    /// Up to 20, each as `name@version`.
    pub releases: Vec<String>,
    pub releases_total: i64,
    pub first_at: DateTime<Utc>,
    pub last_at: DateTime<Utc>,
}

impl AffectedKind {
    /// SQL for `incident_consumers`: its key, which is null in the rows of other kinds.
    fn key(self) -> &'static str {
        match self {
            Self::Person => "CASE WHEN metadata IS NULL THEN actor END",
            Self::Project => "project",
            Self::Build => "CASE WHEN metadata IS NOT NULL THEN consumer_id::text END",
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Person => "actor",
            Self::Project => "project",
            Self::Build => "coalesce(token_name, actor)",
        }
    }
}

impl Store {
    /// By name, so that a row stays in its place when it is cleaned.
    pub async fn affected_by(
        &self,
        id: Uuid,
        kind: AffectedKind,
        status: Option<CleanupStatus>,
        request: &PageRequest,
    ) -> Result<Page<AffectedParty>> {
        let mut transaction = self.read().await?;
        transaction.incident(id).await?;
        let (key, name, is_build) = (kind.key(), kind.name(), kind == AffectedKind::Build);
        let having = match status {
            None => "true",
            Some(CleanupStatus::Open) => "bool_or(cleaned_at IS NULL)",
            Some(CleanupStatus::Cleaned) => "every(cleaned_at IS NOT NULL)",
        };
        let rows = format!(
            "SELECT *, (
                 SELECT json_build_object(
                     'releases', (array_agg(DISTINCT package || '@' || version))[:{MAX_RELEASES_LISTED}],
                     'releasesTotal', count(DISTINCT release_id),
                     'firstAt', min(first_at), 'lastAt', max(last_at))
                 FROM incident_downloads WHERE incident_id = '{id}' AND consumer_id = ANY(consumers)
             ) AS served
             FROM (
                 SELECT {key} AS key, min({name}) AS name, array_agg(consumer_id) AS consumers,
                     array_agg(DISTINCT actor) AS actors, count(metadata) AS builds,
                     (array_agg(metadata) FILTER (WHERE {is_build}))[1] AS metadata,
                     CASE WHEN every(cleaned_at IS NOT NULL) THEN 'cleaned' ELSE 'open' END AS status,
                     (array_agg(cleaned_by ORDER BY cleaned_at DESC))[1] AS cleaned_by,
                     (array_agg(cleaned_at ORDER BY cleaned_at DESC))[1] AS cleaned_at,
                     (array_agg(tokens_revoked_at ORDER BY tokens_revoked_at DESC))[1] AS tokens_revoked_at
                 FROM incident_consumers WHERE incident_id = '{id}' AND {key} IS NOT NULL
                 GROUP BY 1 HAVING {having}
             ) party"
        );
        let listing = Listing {
            rows: &rows,
            searched: "concat_ws(' ', name, array_to_string(actors, ' '), metadata)",
            order: "name, key",
        };
        transaction.page(&listing, request).await
    }
}

impl Change {
    /// `only` is a kind with keys of it. `None` is everyone.
    pub async fn mark_affected(
        &mut self,
        id: Uuid,
        only: Option<(AffectedKind, &[String])>,
        status: CleanupStatus,
    ) -> Result<Incident> {
        let incident = self.transaction.incident(id).await?;
        incident.require(&[IncidentStatus::Open], "changed")?;
        let (kind, keys) = only.unzip();
        let key = kind.map_or("NULL", AffectedKind::key);
        let query = sqlx::query_scalar(AssertSqlSafe(format!(
            "SELECT unnest($2::text[]) EXCEPT SELECT {key} FROM incident_consumers WHERE incident_id = $1"
        )));
        let unknown: Option<String> = query.bind(id).bind(keys).fetch_optional(self.sql()).await?;
        if let Some(unknown) = unknown {
            let why = format!("{unknown:?} is not among those that the incident affects");
            return Err(StoreError::invalid("keys", why));
        }

        let name = kind.unwrap_or(AffectedKind::Build).name();
        let query = sqlx::query_scalar(AssertSqlSafe(format!(
            "WITH marked AS (
                 UPDATE incident_consumers
                 SET cleaned_at = CASE WHEN $3 THEN now() END, cleaned_by = CASE WHEN $3 THEN $4 END
                 WHERE incident_id = $1 AND ($2::text[] IS NULL OR {key} = ANY($2))
                   AND (cleaned_at IS NULL) = $3
                 RETURNING {name} AS name
             )
             SELECT DISTINCT name FROM marked ORDER BY name"
        )))
        .bind(id)
        .bind(keys)
        .bind(status == CleanupStatus::Cleaned)
        .bind(self.actor().name.clone());
        let marked: Vec<String> = query.fetch_all(self.sql()).await?;
        if !marked.is_empty() {
            let outline = json!({
                "status": status,
                "kind": kind,
                "names": marked[..marked.len().min(MAX_AUDITED)],
                "namesTotal": marked.len(),
            });
            let event = incident.event(EventType::IncidentCleanupRecorded);
            self.audit(event.after(&outline)).await?;
        }
        self.transaction.incident(id).await
    }
}
