//! Exceptions that end soon and are still in use.
//!
//! Those that were granted together are announced together: a rollout's, a waiver's, or others
//! with the same reason and end.

use chrono::{DateTime, NaiveDate, TimeDelta, Utc};
use serde::Serialize;
use sqlx::FromRow;
use uuid::Uuid;

use crate::{Change, Event, EventType, Result, Store};

const FIRST_NOTICE_DAYS: i32 = 7;
const LAST_NOTICE_DAYS: i32 = 1;
/// An exception is in use if it let a download through this lately.
const IN_USE_FOR: TimeDelta = TimeDelta::days(30);

/// The exceptions of one group that are in use.
#[derive(Debug, Serialize, FromRow)]
#[serde(rename_all = "camelCase")]
pub struct EndingExceptions {
    #[serde(skip)]
    group_key: String,
    #[sqlx(try_from = "String")]
    expires_at: End,
    pub reason: String,
    pub rollout_id: Option<String>,
    /// The first 1,000.
    pub exception_ids: Vec<Uuid>,
    /// The first 20, each as `ecosystem name@version`.
    pub releases: Vec<String>,
    pub releases_total: i64,
    /// The UTC day of the latest download.
    pub last_used_on: NaiveDate,
    /// Who asked for the waiver that made them, if one did.
    pub requester: Option<String>,
    pub approver: Option<String>,
}

/// The end of an unreadable exception is taken to be long past.
#[derive(Debug, Serialize)]
struct End(DateTime<Utc>);

impl From<String> for End {
    fn from(stored: String) -> Self {
        Self(stored.parse().unwrap_or_default())
    }
}

impl EndingExceptions {
    pub fn expires_at(&self) -> DateTime<Utc> {
        self.expires_at.0
    }

    /// The first release, and how many others there are.
    pub fn label(&self) -> String {
        let first = self.releases.first().map_or("", String::as_str);
        match self.releases_total {
            ..=1 => first.to_owned(),
            total => format!("{first} and {} more", total - 1),
        }
    }

    /// Which of its notices is due, if one is.
    fn days_ahead(&self, now: DateTime<Utc>) -> Option<i32> {
        let left = self.expires_at() - now;
        [LAST_NOTICE_DAYS, FIRST_NOTICE_DAYS]
            .into_iter()
            .find(|&days| TimeDelta::zero() < left && left <= TimeDelta::days(days.into()))
    }
}

impl Store {
    /// The groups that end within a week, whether announced already or not.
    pub async fn ending_exceptions(&self) -> Result<Vec<EndingExceptions>> {
        let now = Utc::now();
        let day = |ahead: i32| {
            (now + TimeDelta::days(ahead.into()))
                .date_naive()
                .to_string()
        };
        // Ends are compared as text, since a cast would fail on an unreadable exception.
        let mut groups: Vec<EndingExceptions> = sqlx::query_as(
            r#"WITH used AS (
                 SELECT exception_id AS id, max(last_used) AS last_used FROM ledger_outcomes
                 WHERE exception_id IS NOT NULL AND status < 400 AND last_used >= $1 GROUP BY 1
             ), waived AS (
                 SELECT unnest(exception_ids) AS id, waiver.id AS waiver_id,
                     email AS requester, decided_by AS approver
                 FROM waiver_requests AS waiver LEFT JOIN users ON users.id = requester_id
             ), ending AS (
                 SELECT id, last_used, waiver_id, requester, approver,
                     spec ->> 'expiresAt' AS expires_at, spec ->> 'rolloutId' AS rollout_id,
                     coalesce(spec ->> 'reason', '') AS reason,
                     concat(spec ->> 'ecosystem', ' ', label) AS release
                 FROM used JOIN exceptions USING (id) LEFT JOIN waived USING (id)
                 WHERE left(spec ->> 'expiresAt', 10) COLLATE "C" BETWEEN $2 AND $3
             )
             SELECT coalesce(rollout_id, waiver_id::text,
                     encode(sha256(convert_to(reason, 'UTF8')), 'hex')) AS group_key,
                 expires_at, rollout_id, requester, approver,
                 min(reason) AS reason, max(last_used) AS last_used_on,
                 (array_agg(id ORDER BY id))[:1000] AS exception_ids,
                 (array_agg(DISTINCT release))[:20] AS releases,
                 count(DISTINCT release) AS releases_total
             FROM ending GROUP BY 1, 2, 3, 4, 5"#,
        )
        .bind((now - IN_USE_FOR).date_naive())
        .bind(day(-1))
        .bind(day(FIRST_NOTICE_DAYS + 1))
        .fetch_all(self.read().await?.sql())
        .await?;
        groups.retain(|group| group.days_ahead(now).is_some());
        Ok(groups)
    }
}

impl Change {
    /// Raises `exception.expiring`, unless any replica has given this notice. Says whether it did.
    pub async fn announce_end(&mut self, group: &EndingExceptions) -> Result<bool> {
        let Some(days_ahead) = group.days_ahead(Utc::now()) else {
            return Ok(false);
        };
        let noted = sqlx::query(
            "WITH pruned AS (DELETE FROM expiry_notices WHERE expires_at < now() - interval '1 day')
             INSERT INTO expiry_notices VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
        )
        .bind(&group.group_key)
        .bind(group.expires_at())
        .bind(days_ahead)
        .execute(self.sql())
        .await?;
        if noted.rows_affected() == 0 {
            return Ok(false);
        }
        let event = Event::new(EventType::ExceptionExpiring, group.label());
        self.audit(event.after(group)).await?;
        Ok(true)
    }
}
