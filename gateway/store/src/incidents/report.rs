//! An incident's report: a row for each version and each person or build.

use chrono::{DateTime, Utc};
use sqlx::FromRow;
use uuid::Uuid;

use crate::{Result, Store};

const BATCH: i64 = 1000;

#[derive(Debug, Clone, FromRow)]
pub struct ReportRow {
    consumer_id: i64,
    release_id: i64,
    pub actor: String,
    pub project: Option<String>,
    pub token_name: Option<String>,
    /// As JSON. `None` for a person.
    pub metadata: Option<String>,
    pub ecosystem: String,
    pub package: String,
    pub version: String,
    pub count: i64,
    pub first_at: DateTime<Utc>,
    pub last_at: DateTime<Utc>,
    pub cleaned_by: Option<String>,
    pub cleaned_at: Option<DateTime<Utc>>,
    pub tokens_revoked_at: Option<DateTime<Utc>>,
}

impl Store {
    /// The next rows after `last`, with those of one person or build together. None at the end.
    pub async fn incident_report(
        &self,
        id: Uuid,
        last: Option<&ReportRow>,
    ) -> Result<Vec<ReportRow>> {
        let query = sqlx::query_as(
            "SELECT consumer_id, release_id, actor, project, token_name, metadata::text, ecosystem,
                    package, version, count, first_at, last_at, cleaned_by, cleaned_at, tokens_revoked_at
             FROM incident_downloads JOIN incident_consumers USING (incident_id, consumer_id)
             WHERE incident_id = $1 AND (consumer_id, release_id) > ($2, $3)
             ORDER BY consumer_id, release_id LIMIT $4",
        )
        .bind(id)
        .bind(last.map_or(i64::MIN, |it| it.consumer_id))
        .bind(last.map_or(i64::MIN, |it| it.release_id))
        .bind(BATCH);
        Ok(query.fetch_all(self.read().await?.sql()).await?)
    }
}
