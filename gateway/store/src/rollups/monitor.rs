//! What policies in monitor mode would have done.

use chrono::{DateTime, NaiveDate, Utc};
use serde::{Deserialize, Serialize};
use sqlx::{AssertSqlSafe, FromRow};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use crate::{DownloadScope, Page, PageRequest, Result, Store, StoreError, page::Listing};

const DEFAULT_DAYS: u64 = 30;
const EXPORT_BATCH: u32 = 1000;

const TOTALS: &str = "
    sum(downloads)::bigint AS downloads,
    count(DISTINCT (ecosystem, package_key, version_key)) AS releases,
    count(DISTINCT (actor, project)) AS consumers,
    min(first_seen_at) AS first_seen_at,
    max(last_seen_at) AS last_seen_at";
const RELEASE: &str = "
    min(ecosystem) AS ecosystem, min(package_name) AS package_name, min(version) AS version,
    (array_agg(reasons ORDER BY last_seen_at DESC))[1] AS reasons";

/// The UTC days that a report covers.
#[derive(Debug, Clone, Copy, Default, Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub struct Days {
    /// The first day, such as 2026-01-31. By default the report covers 30 days.
    pub from: Option<NaiveDate>,
    /// The last day. Default: today.
    pub to: Option<NaiveDate>,
    /// Leaves out the matches from before the policy's rule or scope was last changed.
    pub current_rule: Option<bool>,
}

#[derive(Debug, Clone, Copy, Default, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum MonitorGroup {
    /// A row for each version of a package.
    #[default]
    Package,
    Repository,
    /// A row for each person, and for each project of a service account.
    Consumer,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, ToSchema, FromRow)]
#[serde(rename_all = "camelCase")]
pub struct MonitorTotals {
    /// How many downloads the policy matched.
    pub downloads: i64,
    /// How many different package versions those were.
    pub releases: i64,
    pub consumers: i64,
    pub first_seen_at: Option<DateTime<Utc>>,
    pub last_seen_at: Option<DateTime<Utc>>,
}

/// One group of a report. It has the fields that it is grouped by.
#[derive(Debug, Clone, Serialize, ToSchema, FromRow)]
#[serde(rename_all = "camelCase")]
pub struct MonitorRow {
    #[serde(skip_serializing_if = "Option::is_none")]
    #[sqlx(default)]
    pub ecosystem: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[sqlx(default)]
    pub package_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[sqlx(default)]
    pub version: Option<String>,
    /// Why the policy matched, the last time that it did.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Vec<String>>)]
    #[sqlx(default)]
    pub reasons: Option<serde_json::Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[sqlx(default)]
    pub repository: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[sqlx(default)]
    pub actor: Option<String>,
    /// `repository` in the metadata of the CI token.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[sqlx(default)]
    pub project: Option<String>,
    #[serde(flatten)]
    #[sqlx(flatten)]
    pub totals: MonitorTotals,
}

/// One consumer's downloads of one version through one repository, while in the same teams.
#[derive(Debug, Clone, FromRow)]
pub struct MonitorMatch {
    /// Its place in an export.
    pub key: String,
    pub ecosystem: String,
    pub package_name: String,
    pub version: String,
    #[sqlx(json)]
    pub reasons: Vec<String>,
    pub repository: String,
    pub actor: String,
    pub project: Option<String>,
    pub downloads: i64,
    pub first_seen_at: DateTime<Utc>,
    pub last_seen_at: DateTime<Utc>,
}

#[derive(FromRow)]
struct PolicyTotals {
    policy_id: Uuid,
    #[sqlx(flatten)]
    totals: MonitorTotals,
}

impl Days {
    /// The SQL condition. It holds nothing but two dates, in a form that we chose.
    fn condition(self) -> Result<String> {
        let known =
            DateTime::UNIX_EPOCH.date_naive()..=NaiveDate::from_yo_opt(9999, 1).expect("a date");
        for (field, day) in [("from", self.from), ("to", self.to)] {
            if day.is_some_and(|day| !known.contains(&day)) {
                return Err(StoreError::invalid(field, "must be a date like 2026-01-31"));
            }
        }
        let to = self.to.unwrap_or_else(|| Utc::now().date_naive());
        let from = (self.from).unwrap_or_else(|| to - chrono::Days::new(DEFAULT_DAYS - 1));
        if from > to {
            return Err(StoreError::invalid(
                "from",
                format!("must not be after {to}"),
            ));
        }
        let rule = if self.current_rule == Some(true) {
            "NOT EXISTS (
                 SELECT FROM policy_rule_changes AS rule
                 WHERE rule.policy_id = monitor_matches.policy_id AND changed_at > last_seen_at
             )"
        } else {
            "true"
        };
        Ok(format!("day BETWEEN '{from}' AND '{to}' AND {rule}"))
    }
}

impl Store {
    /// The totals of every policy that matched anything.
    pub async fn monitor_totals(
        &self,
        days: Days,
        scope: Option<&DownloadScope>,
    ) -> Result<Vec<(Uuid, MonitorTotals)>> {
        let (days, scope) = (days.condition()?, DownloadScope::condition(scope));
        let query = format!(
            "SELECT policy_id, {TOTALS} FROM monitor_matches WHERE {days} AND {scope} GROUP BY 1"
        );
        let rows: Vec<PolicyTotals> = sqlx::query_as(AssertSqlSafe(query))
            .fetch_all(self.read().await?.sql())
            .await?;
        Ok(rows
            .into_iter()
            .map(|row| (row.policy_id, row.totals))
            .collect())
    }

    /// One policy's matches, the group with the most downloads first.
    pub async fn monitor_report(
        &self,
        policy_id: Uuid,
        days: Days,
        scope: Option<&DownloadScope>,
        group: MonitorGroup,
        request: &PageRequest,
    ) -> Result<Page<MonitorRow>> {
        let (columns, keys, searched, order) = match group {
            MonitorGroup::Package => (
                RELEASE,
                "ecosystem, package_key, version_key",
                "package_name",
                "downloads DESC, package_name, version, ecosystem",
            ),
            MonitorGroup::Repository => (
                "ecosystem, repository",
                "ecosystem, repository",
                "repository",
                "downloads DESC, repository, ecosystem",
            ),
            MonitorGroup::Consumer => (
                "actor, project",
                "actor, project",
                "concat(actor, ' ', project)",
                "downloads DESC, actor, project",
            ),
        };
        let (days, scope) = (days.condition()?, DownloadScope::condition(scope));
        let rows = &format!(
            "SELECT {columns}, {TOTALS} FROM monitor_matches
             WHERE policy_id = '{policy_id}' AND {days} AND {scope} GROUP BY {keys}"
        );
        let listing = Listing {
            rows,
            searched,
            order,
        };
        self.read().await?.page(&listing, request).await
    }

    /// The next batch of one policy's matches after the key `after`, which is empty at first. No
    /// transaction stays open between batches, so a slow reader holds nothing up.
    pub async fn monitor_matches(
        &self,
        policy_id: Uuid,
        days: Days,
        scope: Option<&DownloadScope>,
        after: &str,
    ) -> Result<Vec<MonitorMatch>> {
        let (days, scope) = (days.condition()?, DownloadScope::condition(scope));
        let query = format!(
            "SELECT key, {RELEASE}, min(repository) AS repository, min(actor) AS actor,
                    min(project) AS project, sum(downloads)::bigint AS downloads,
                    min(first_seen_at) AS first_seen_at, max(last_seen_at) AS last_seen_at
             FROM monitor_matches WHERE policy_id = $1 AND key > $2 AND {days} AND {scope}
             GROUP BY key ORDER BY key LIMIT {EXPORT_BATCH}"
        );
        let query = sqlx::query_as(AssertSqlSafe(query))
            .bind(policy_id)
            .bind(after);
        Ok(query.fetch_all(self.read().await?.sql()).await?)
    }
}
