//! A policy's matches as CSV, streamed a batch at a time.

use std::sync::Arc;

use axum::{extract::State, response::Response};
use chrono::SecondsFormat;
use futures::stream;
use gateway_model::Policy;
use gateway_store::{Days, DownloadScope, MonitorGroup, MonitorMatch, Store, StoreError};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;
use uuid::Uuid;

use super::lead_limits::require_managed;
use crate::{
    Gateway, Problem,
    api::{
        csv,
        extract::{Path, Query},
        routes::Routes,
        visible_downloads::VisibleDownloads,
    },
    auth::Access,
};

const COLUMNS: [&str; 11] = [
    "policy",
    "ecosystem",
    "packageName",
    "version",
    "repository",
    "actor",
    "project",
    "downloads",
    "firstSeenAt",
    "lastSeenAt",
    "reasons",
];

pub fn routes() -> Routes {
    Routes::new().route(Access::AuditorOrLead, routes!(export_matches))
}

/// The report's search.
#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
struct Search {
    /// Which name `search` looks in. The lines are the same for all.
    #[param(inline)]
    group_by: Option<MonitorGroup>,
    /// Only lines in which that name contains this text.
    search: Option<String>,
}

impl Search {
    fn finds(&self, row: &MonitorMatch) -> bool {
        let Some(wanted) = &self.search else {
            return true;
        };
        let name = match self.group_by.unwrap_or_default() {
            MonitorGroup::Package => row.package_name.to_lowercase(),
            MonitorGroup::Repository => row.repository.to_lowercase(),
            MonitorGroup::Consumer => {
                let project = row.project.as_deref().unwrap_or_default();
                format!("{} {project}", row.actor).to_lowercase()
            }
        };
        name.contains(&wanted.trim().to_lowercase())
    }
}

/// Export a policy's matches as CSV
///
/// A line for each version, repository and consumer. A cell that a spreadsheet would run as a
/// formula, or a name or version that begins with a digit, starts with an apostrophe.
#[utoipa::path(get, path = "/api/admin/monitor/{policyId}/export", tag = "Monitoring",
    params(("policyId" = Uuid, Path), Days, Search),
    responses((status = 200, body = String, content_type = "text/csv")))]
async fn export_matches(
    State(gateway): State<Arc<Gateway>>,
    visible: VisibleDownloads,
    Path(policy_id): Path<Uuid>,
    Query(days): Query<Days>,
    Query(search): Query<Search>,
) -> Result<Response, Problem> {
    gateway.ledger.flush().await;
    let stored = gateway.store.stored(policy_id).await?;
    require_managed(&visible.authority(), &stored)?;
    let export = Export {
        policy: stored.require()?,
        scope: visible.0,
        store: gateway.store.clone(),
        days,
        search,
        after: String::new(),
    };
    let batches = stream::try_unfold(export, Export::next);
    csv::attachment(&format!("monitor-{policy_id}.csv"), &COLUMNS, batches).await
}

struct Export {
    store: Store,
    policy: Policy,
    days: Days,
    scope: Option<DownloadScope>,
    search: Search,
    after: String,
}

impl Export {
    async fn next(mut self) -> Result<Option<(String, Self)>, StoreError> {
        let batch = (self.store)
            .monitor_matches(self.policy.id, self.days, self.scope.as_ref(), &self.after)
            .await?;
        let Some(last) = batch.last() else {
            return Ok(None);
        };
        self.after.clone_from(&last.key);
        let mut lines = String::new();
        for row in batch.iter().filter(|row| self.search.finds(row)) {
            self.push_line(&mut lines, row);
        }
        Ok(Some((lines, self)))
    }

    fn push_line(&self, lines: &mut String, row: &MonitorMatch) {
        let cells: [&str; COLUMNS.len()] = [
            &csv::verbatim(&self.policy.spec.name),
            &row.ecosystem,
            &csv::verbatim(&row.package_name),
            &csv::verbatim(&row.version),
            &csv::verbatim(&row.repository),
            &csv::verbatim(&row.actor),
            &csv::verbatim(row.project.as_deref().unwrap_or_default()),
            &row.downloads.to_string(),
            &row.first_seen_at.to_rfc3339_opts(SecondsFormat::Secs, true),
            &row.last_seen_at.to_rfc3339_opts(SecondsFormat::Secs, true),
            &row.reasons.join("; "),
        ];
        csv::push_line(lines, cells);
    }
}
