//! The Decision Ledger and the Audit Log as CSV, streamed a page at a time.

use std::sync::Arc;

use axum::{extract::State, response::Response};
use chrono::SecondsFormat;
use futures::stream;
use gateway_model::LedgerEntry;
use gateway_store::{AuditEvent, EventFilter, EventPage, Store, StoreError};
use serde::Serialize;
use serde_json::{Value, json};
use utoipa_axum::routes;

use super::ledger_query::LedgerQuery;
use crate::{
    Gateway, Problem,
    api::{csv, routes::Routes, visible_downloads::VisibleDownloads},
    auth::Access,
};

const PAGE_SIZE: u32 = 1000;

pub fn routes() -> Routes {
    Routes::new()
        .route(Access::AuditorOrLead, routes!(export_decisions))
        .route(Access::Auditor, routes!(export_audit_events))
}

/// Export the Decision Ledger as CSV
///
/// Has every entry that matches, newest first. `limit` sets only how many are read at a time.
#[utoipa::path(get, path = "/api/admin/decision-ledger/export", tag = "Events", params(EventFilter),
    responses((status = 200, body = String, content_type = "text/csv")))]
async fn export_decisions(
    State(gateway): State<Arc<Gateway>>,
    visible: VisibleDownloads,
    LedgerQuery(mut filter, _): LedgerQuery,
) -> Result<Response, Problem> {
    filter.scope = visible.for_filter(filter.team_id)?;
    gateway.ledger.flush().await;
    export::<LedgerEntry>(gateway.store.clone(), filter).await
}

/// Export the Audit Log as CSV
///
/// Has every entry that matches, newest first. `limit` sets only how many are read at a time.
#[utoipa::path(get, path = "/api/admin/audit-events/export", tag = "Events", params(EventFilter),
    responses((status = 200, body = String, content_type = "text/csv")))]
async fn export_audit_events(
    State(gateway): State<Arc<Gateway>>,
    LedgerQuery(filter, _): LedgerQuery,
) -> Result<Response, Problem> {
    export::<AuditEvent>(gateway.store.clone(), filter).await
}

trait LogEntry: Sized + Send + 'static {
    const FILE: &str;
    const COLUMNS: &[&str];

    fn read(
        store: &Store,
        filter: &EventFilter,
    ) -> impl Future<Output = Result<EventPage<Self>, StoreError>> + Send;

    /// One for each of the columns.
    fn cells(&self) -> Vec<String>;
}

async fn export<Entry: LogEntry>(
    store: Store,
    mut filter: EventFilter,
) -> Result<Response, Problem> {
    filter.limit.get_or_insert(PAGE_SIZE);
    let pages = stream::try_unfold(Some(filter), move |filter| {
        next_lines::<Entry>(store.clone(), filter)
    });
    csv::attachment(Entry::FILE, Entry::COLUMNS, pages).await
}

/// The lines of the page that `filter` asks for, and the filter for the page after it.
async fn next_lines<Entry: LogEntry>(
    store: Store,
    filter: Option<EventFilter>,
) -> Result<Option<(String, Option<EventFilter>)>, StoreError> {
    let Some(mut filter) = filter else {
        return Ok(None);
    };
    let page = Entry::read(&store, &filter).await?;
    let mut lines = String::new();
    for entry in &page.items {
        csv::push_line(&mut lines, entry.cells().iter().map(String::as_str));
    }
    filter.cursor = page.next_cursor;
    Ok(Some((lines, filter.cursor.is_some().then_some(filter))))
}

/// A value as the API gives it: text without its quotes, nothing for null, and the rest as JSON.
fn cell(value: &impl Serialize) -> String {
    match json!(value) {
        Value::Null => String::new(),
        Value::String(text) => csv::verbatim(&text),
        other => other.to_string(),
    }
}

impl LogEntry for LedgerEntry {
    const FILE: &str = "decision-ledger.csv";
    const COLUMNS: &[&str] = &[
        "at",
        "decision",
        "status",
        "ecosystem",
        "repository",
        "packageName",
        "version",
        "file",
        "feature",
        "policyName",
        "reasons",
        "monitored",
        "actor",
        "tokenName",
        "metadata",
        "id",
        "teamIds",
        "sha256",
        "tokenId",
        "project",
        "clientAddress",
        "userAgent",
    ];

    async fn read(store: &Store, filter: &EventFilter) -> Result<EventPage<Self>, StoreError> {
        store.ledger_entries(filter).await
    }

    fn cells(&self) -> Vec<String> {
        let monitored: Vec<_> = self.monitored.iter().map(|it| &*it.policy_name).collect();
        let teams: Vec<_> = self.team_ids.iter().map(ToString::to_string).collect();
        vec![
            self.at.to_rfc3339_opts(SecondsFormat::Millis, true),
            cell(&self.decision),
            cell(&self.status),
            cell(&self.ecosystem),
            cell(&self.repository),
            cell(&self.package_name),
            cell(&self.version),
            cell(&self.file),
            cell(&self.feature),
            cell(&self.policy_name),
            self.reasons.join("; "),
            monitored.join("; "),
            cell(&self.actor),
            cell(&self.token_name),
            cell(&self.metadata),
            self.id.to_string(),
            teams.join("; "),
            cell(&self.sha256),
            cell(&self.token_id),
            cell(&self.project),
            cell(&self.client_address),
            cell(&self.user_agent),
        ]
    }
}

impl LogEntry for AuditEvent {
    const FILE: &str = "audit-log.csv";
    const COLUMNS: &[&str] = &[
        "at",
        "type",
        "actor",
        "actorKind",
        "feature",
        "target",
        "before",
        "after",
        "id",
    ];

    async fn read(store: &Store, filter: &EventFilter) -> Result<EventPage<Self>, StoreError> {
        store.audit_events(filter).await
    }

    fn cells(&self) -> Vec<String> {
        vec![
            self.at.to_rfc3339_opts(SecondsFormat::Millis, true),
            cell(&self.event_type),
            cell(&self.actor),
            cell(&self.actor_kind),
            cell(&self.feature),
            cell(&self.target),
            cell(&self.before),
            cell(&self.after),
            self.id.clone(),
        ]
    }
}
