//! An incident's report, as CSV.

use std::sync::Arc;

use axum::{extract::State, response::Response};
use chrono::{DateTime, SecondsFormat, Utc};
use futures::stream;
use gateway_store::ReportRow;
use utoipa_axum::routes;
use uuid::Uuid;

use crate::{
    Gateway, Problem,
    api::{csv, extract::Path, routes::Routes},
    auth::Access,
};

#[rustfmt::skip]
const COLUMNS: [&str; 16] = [
    "incident", "kind", "actor", "project", "tokenName", "metadata", "ecosystem", "packageName",
    "version", "count", "firstAt", "lastAt", "status", "cleanedBy", "cleanedAt", "tokensRevokedAt",
];

pub fn routes() -> Routes {
    Routes::new().route(Access::Auditor, routes!(export_incident))
}

/// Export an incident's report as CSV
///
/// A line for each version and each person or build, with what has been done about it.
#[utoipa::path(get, path = "/api/admin/incidents/{id}/export", tag = "Incidents",
    params(("id" = Uuid, Path)),
    responses((status = 200, body = String, content_type = "text/csv")))]
async fn export_incident(
    State(gateway): State<Arc<Gateway>>,
    Path(id): Path<Uuid>,
) -> Result<Response, Problem> {
    let store = gateway.store.clone();
    let name = csv::verbatim(&store.incident(id).await?.name);
    let batches = stream::try_unfold(None, move |last: Option<ReportRow>| {
        let (store, name) = (store.clone(), name.clone());
        async move {
            let mut rows = store.incident_report(id, last.as_ref()).await?;
            let mut lines = String::new();
            for row in &rows {
                push_line(&mut lines, &name, row);
            }
            Ok(rows.pop().map(|last| (lines, Some(last))))
        }
    });
    csv::attachment("incident.csv", &COLUMNS, batches).await
}

fn push_line(lines: &mut String, incident: &str, row: &ReportRow) {
    let text = |cell: Option<&str>| csv::verbatim(cell.unwrap_or_default());
    let time = |at: DateTime<Utc>| at.to_rfc3339_opts(SecondsFormat::Secs, true);
    let cells: [&str; COLUMNS.len()] = [
        incident,
        row.metadata.as_ref().map_or("person", |_| "build"),
        &csv::verbatim(&row.actor),
        &text(row.project.as_deref()),
        &text(row.token_name.as_deref()),
        &text(row.metadata.as_deref()),
        &row.ecosystem,
        &csv::verbatim(&row.package),
        &csv::verbatim(&row.version),
        &row.count.to_string(),
        &time(row.first_at),
        &time(row.last_at),
        row.cleaned_at.map_or("open", |_| "cleaned"),
        &text(row.cleaned_by.as_deref()),
        &row.cleaned_at.map(time).unwrap_or_default(),
        &row.tokens_revoked_at.map(time).unwrap_or_default(),
    ];
    csv::push_line(lines, cells);
}
