//! The Decision Ledger and the Audit Log.

use std::sync::Arc;

use axum::extract::State;
use gateway_model::LedgerEntry;
use gateway_store::{AuditEvent, EventFilter, EventPage, EventType, Page};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::ledger_query::LedgerQuery;
use crate::{
    Gateway, Problem,
    api::{extract::Json, routes::Routes, visible_downloads::VisibleDownloads},
    auth::Access,
};

pub fn routes() -> Routes {
    Routes::new()
        .route(Access::AuditorOrLead, routes!(list_decisions))
        .route(Access::Auditor, routes!(list_audit_events))
        .route(Access::Auditor, routes!(list_event_types))
}

/// Read the Decision Ledger
///
/// A lead gets the downloads that were made as a member of their teams.
#[utoipa::path(get, path = "/api/admin/decision-ledger", tag = "Events", params(EventFilter),
    responses((status = 200, body = EventPage<LedgerEntry>)))]
async fn list_decisions(
    State(gateway): State<Arc<Gateway>>,
    visible: VisibleDownloads,
    LedgerQuery(mut filter, _): LedgerQuery,
) -> Result<Json<EventPage<LedgerEntry>>, Problem> {
    filter.scope = visible.for_filter(filter.team_id)?;
    gateway.ledger.flush().await;
    Ok(Json(gateway.store.ledger_entries(&filter).await?))
}

/// Read the Audit Log
#[utoipa::path(get, path = "/api/admin/audit-events", tag = "Events", params(EventFilter),
    responses((status = 200, body = EventPage<AuditEvent>)))]
async fn list_audit_events(
    State(gateway): State<Arc<Gateway>>,
    LedgerQuery(filter, _): LedgerQuery,
) -> Result<Json<EventPage<AuditEvent>>, Problem> {
    let mut page = gateway.store.audit_events(&filter).await?;
    gateway.store.name_ids_in(&mut page.items).await?;
    Ok(Json(page))
}

#[derive(Serialize, ToSchema)]
struct CatalogEntry {
    /// What the `type` filter takes.
    #[serde(rename = "type")]
    name: &'static str,
    title: &'static str,
    /// What the `feature` filter takes.
    feature: &'static str,
}

/// List the event types
#[utoipa::path(get, path = "/api/admin/events/catalog", tag = "Events",
    responses((status = 200, body = Page<CatalogEntry>)))]
async fn list_event_types() -> Json<Page<CatalogEntry>> {
    let entries = EventType::ALL.iter().map(|event_type| CatalogEntry {
        name: event_type.name(),
        title: event_type.title(),
        feature: event_type.feature(),
    });
    Json(Page::whole(entries.collect()))
}
