//! Exposure that the gateway found by itself. An alert is open until Security acknowledges it.

use chrono::{DateTime, NaiveDate, NaiveTime, Utc};
use gateway_model::{Ecosystem, Invalid};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::{AssertSqlSafe, FromRow, types::Json};
use utoipa::ToSchema;
use uuid::Uuid;

use super::Exposure;
use crate::{
    Change, DownloadScope, Event, EventType, Page, PageRequest, Result, Store, StoreError, Stored,
    Transaction, page::Listing,
};

const MAX_NOTE_CHARS: usize = 4000;

const ROWS: &str = "
    SELECT *, finding ->> 'packageName' AS label, finding AS spec, detected_at AS created_at
    FROM exposure_alerts";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum ExposureCause {
    /// An entry of the malware list.
    Malware,
    /// A vulnerability in CISA's catalogue of known exploited ones.
    Kev,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum AlertStatus {
    Open,
    Acknowledged,
}

/// Who had been served a package when a threat came to cover it. An incident's alert may be about
/// several packages, and then names the one that was served last.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExposureFinding {
    pub cause: ExposureCause,
    /// The CVE, or the id of the malware entry or the incident. `GET /api/admin/exposure` takes it.
    pub advisory: String,
    pub summary: String,
    pub ecosystem: Ecosystem,
    pub package_name: String,
    pub versions: Vec<String>,
    /// The people and service accounts, up to 1,000.
    pub actors: Vec<String>,
    /// The people and builds, the latest first, up to 100.
    pub consumers: Vec<Exposure>,
    pub consumers_total: usize,
    /// How many packages were served besides `packageName`.
    #[serde(default)]
    pub other_packages: usize,
    pub incident_id: Option<Uuid>,
    pub incident_name: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema, FromRow)]
#[serde(rename_all = "camelCase")]
pub struct ExposureAlert {
    pub id: Uuid,
    pub detected_at: DateTime<Utc>,
    #[serde(flatten)]
    #[sqlx(json)]
    pub finding: ExposureFinding,
    pub acknowledged_at: Option<DateTime<Utc>>,
    pub acknowledged_by: Option<String>,
    pub note: Option<String>,
}

impl ExposureAlert {
    fn event(&self, kind: EventType) -> Event {
        let finding = &self.finding;
        let target = finding.incident_name.as_ref();
        Event::new(kind, target.unwrap_or(&finding.package_name)).id(self.id)
    }
}

impl Store {
    /// Newest first. With a `scope`, only the alerts about downloads in it, and only that part.
    pub async fn exposure_alerts(
        &self,
        status: Option<AlertStatus>,
        scope: Option<&DownloadScope>,
        request: &PageRequest,
    ) -> Result<Page<Stored<ExposureAlert>>> {
        let condition = match status {
            None => "true",
            Some(AlertStatus::Open) => "acknowledged_at IS NULL",
            Some(AlertStatus::Acknowledged) => "acknowledged_at IS NOT NULL",
        };
        let listing = Listing {
            rows: &format!("{ROWS} WHERE {condition} AND {}", concerning(scope)),
            searched: "''",
            order: "id DESC",
        };
        let mut transaction = self.read().await?;
        let mut page: Page<Stored<ExposureAlert>> = transaction.page(&listing, request).await?;
        if let Some(scope) = scope {
            // An unreadable alert is shown as it is stored, with every consumer.
            page.items.retain(|it| it.as_readable().is_some());
            for stored in &mut page.items {
                if let Stored::Readable(alert) = stored {
                    transaction.narrow_alert(alert, scope).await?;
                }
            }
        }
        Ok(page)
    }

    pub async fn exposure_alert(
        &self,
        id: Uuid,
        scope: Option<&DownloadScope>,
    ) -> Result<Stored<ExposureAlert>> {
        let mut transaction = self.read().await?;
        let stored = transaction.exposure_alert(id, scope).await?;
        let Some(scope) = scope else {
            return Ok(stored);
        };
        let mut alert = stored.readable().ok_or_else(|| not_found(id))?;
        transaction.narrow_alert(&mut alert, scope).await?;
        Ok(Stored::Readable(alert))
    }
}

/// SQL: the alert is about a download in `scope`.
fn concerning(scope: Option<&DownloadScope>) -> String {
    if scope.is_none() {
        return "true".to_owned();
    }
    let scope = DownloadScope::condition(scope);
    format!("id IN (SELECT alert_id FROM exposure_alert_members WHERE {scope})")
}

pub(super) fn not_found(id: Uuid) -> StoreError {
    StoreError::not_found("exposure alert", id)
}

impl Change {
    pub(super) async fn add_alert(&mut self, finding: &ExposureFinding) -> Result<ExposureAlert> {
        let alert: ExposureAlert = sqlx::query_as(
            "INSERT INTO exposure_alerts (id, finding, incident_id) VALUES ($1, $2::json, $3)
             RETURNING *",
        )
        .bind(Uuid::now_v7())
        .bind(Json(finding))
        .bind(finding.incident_id)
        .fetch_one(self.sql())
        .await?;
        self.audit(alert.event(EventType::ExposureDetected).after(&alert))
            .await?;
        Ok(alert)
    }

    pub async fn acknowledge_exposure(
        &mut self,
        id: Uuid,
        note: Option<&str>,
    ) -> Result<ExposureAlert> {
        let note = note.map(str::trim).filter(|note| !note.is_empty());
        Invalid::check_prose("note", note.unwrap_or_default(), MAX_NOTE_CHARS)?;
        let before = self.transaction.exposure_alert(id, None).await?.require()?;
        if let Some(person) = before.acknowledged_by {
            let message = format!("{person} has acknowledged this alert already");
            return Err(StoreError::Conflict(message));
        }
        let alert: ExposureAlert = sqlx::query_as(
            "UPDATE exposure_alerts SET acknowledged_at = now(), acknowledged_by = $2, note = $3
             WHERE id = $1 RETURNING *",
        )
        .bind(id)
        .bind(self.actor().name.clone())
        .bind(note)
        .fetch_one(self.sql())
        .await?;
        let finding = &alert.finding;
        let outline = json!({
            "advisory": finding.advisory,
            "ecosystem": finding.ecosystem,
            "packageName": finding.package_name,
            "note": note,
        });
        self.audit(alert.event(EventType::ExposureAcknowledged).after(&outline))
            .await?;
        Ok(alert)
    }
}

impl Transaction {
    pub(super) async fn exposure_alert(
        &mut self,
        id: Uuid,
        scope: Option<&DownloadScope>,
    ) -> Result<Stored<ExposureAlert>> {
        let query = format!("{ROWS} WHERE id = $1 AND {}", concerning(scope));
        let query = sqlx::query_as(AssertSqlSafe(query)).bind(id);
        let alert = query.fetch_optional(self.sql()).await?;
        alert.ok_or_else(|| not_found(id))
    }

    /// Follows the ledger's retention, except that an open alert stays.
    pub(crate) async fn prune_exposures(&mut self, before: NaiveDate) -> Result<()> {
        sqlx::query(
            "WITH alerts AS (DELETE FROM exposure_alerts WHERE acknowledged_at < $1)
             DELETE FROM exposure_watches
             WHERE NOT EXISTS (SELECT FROM ledger_releases WHERE id = release_id)",
        )
        .bind(before.and_time(NaiveTime::MIN).and_utc())
        .execute(self.sql())
        .await?;
        Ok(())
    }
}
