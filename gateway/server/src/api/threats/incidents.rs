//! Working through an incident.

use std::sync::Arc;

use axum::extract::State;
use gateway_store::{
    AffectedKind, AffectedParty, CleanupStatus, Incident, IncidentPackage, IncidentStatus, Page,
    PageRequest, Revocation,
};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;
use uuid::Uuid;

use super::malware::commit;
use crate::{
    Gateway, Problem,
    api::{
        extract::{Caller, Json, Path, Query},
        routes::Routes,
    },
    auth::Access,
};

pub fn routes() -> Routes {
    Routes::new()
        .route(Access::Auditor, routes!(list_incidents))
        .route(Access::Auditor, routes!(show_incident))
        .route(Access::Auditor, routes!(list_incident_packages))
        .route(Access::Auditor, routes!(list_affected))
        .route(Access::Security, routes!(mark_affected))
        .route(Access::Security, routes!(revoke_incident_tokens))
        .route(Access::Security, routes!(close_incident))
        .route(Access::Security, routes!(reopen_incident))
        .route(Access::Security, routes!(withdraw_incident))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Window {
    #[param(minimum = 1, maximum = 200, default = 50)]
    limit: Option<u32>,
    offset: Option<u32>,
    /// Only items that hold this text, in any letter case.
    search: Option<String>,
}

impl From<Window> for PageRequest {
    fn from(window: Window) -> Self {
        Self {
            limit: window.limit,
            offset: window.offset,
            search: window.search,
        }
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct IncidentQuery {
    #[param(inline)]
    status: Option<IncidentStatus>,
}

/// List incidents
///
/// Open ones first, then newest first. `search` also looks through their packages.
#[utoipa::path(get, path = "/api/admin/incidents", tag = "Incidents",
    params(IncidentQuery, Window), responses((status = 200, body = Page<Incident>)))]
async fn list_incidents(
    State(gateway): State<Arc<Gateway>>,
    Query(query): Query<IncidentQuery>,
    Query(window): Query<Window>,
) -> Result<Json<Page<Incident>>, Problem> {
    let page = window.into();
    Ok(Json(gateway.store.incidents(query.status, &page).await?))
}

/// Show an incident
#[utoipa::path(get, path = "/api/admin/incidents/{id}", tag = "Incidents",
    params(("id" = Uuid, Path)), responses((status = 200, body = Incident)))]
async fn show_incident(
    State(gateway): State<Arc<Gateway>>,
    Path(id): Path<Uuid>,
) -> Result<Json<Incident>, Problem> {
    Ok(Json(gateway.store.incident(id).await?))
}

/// List an incident's packages
///
/// To take one off the list, delete the malware entry that has its id.
#[utoipa::path(get, path = "/api/admin/incidents/{id}/packages", tag = "Incidents",
    params(("id" = Uuid, Path), Window), responses((status = 200, body = Page<IncidentPackage>)))]
async fn list_incident_packages(
    State(gateway): State<Arc<Gateway>>,
    Path(id): Path<Uuid>,
    Query(window): Query<Window>,
) -> Result<Json<Page<IncidentPackage>>, Problem> {
    let page = window.into();
    Ok(Json(gateway.store.incident_packages(id, &page).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct AffectedQuery {
    #[param(inline)]
    kind: AffectedKind,
    #[param(inline)]
    status: Option<CleanupStatus>,
}

/// List an incident's people, projects or builds
#[utoipa::path(get, path = "/api/admin/incidents/{id}/affected", tag = "Incidents",
    params(("id" = Uuid, Path), AffectedQuery, Window),
    responses((status = 200, body = Page<AffectedParty>)))]
async fn list_affected(
    State(gateway): State<Arc<Gateway>>,
    Path(id): Path<Uuid>,
    Query(AffectedQuery { kind, status }): Query<AffectedQuery>,
    Query(window): Query<Window>,
) -> Result<Json<Page<AffectedParty>>, Problem> {
    let page = window.into();
    Ok(Json(
        gateway.store.affected_by(id, kind, status, &page).await?,
    ))
}

/// Give `kind` and `keys`, or neither for everyone.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Cleanup {
    status: CleanupStatus,
    kind: Option<AffectedKind>,
    keys: Option<Vec<String>>,
}

/// Mark people, projects or builds as cleaned or open
#[utoipa::path(post, path = "/api/admin/incidents/{id}/affected", tag = "Incidents",
    params(("id" = Uuid, Path)), request_body = Cleanup, responses((status = 200, body = Incident)))]
async fn mark_affected(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Path(id): Path<Uuid>,
    Json(cleanup): Json<Cleanup>,
) -> Result<Json<Incident>, Problem> {
    let only = match (cleanup.kind, cleanup.keys.as_deref()) {
        (None, None) => None,
        (None, Some(_)) => return Err(Problem::invalid("kind", "is required with keys")),
        (Some(_), None | Some([])) => {
            return Err(Problem::invalid("keys", "must name at least one"));
        }
        (Some(kind), Some(keys)) => Some((kind, keys)),
    };
    let mut change = gateway.store.change(&caller.actor()).await?;
    let incident = change.mark_affected(id, only, cleanup.status).await?;
    change.commit().await?;
    Ok(Json(incident))
}

/// Revoke the tokens of an incident's people and builds
///
/// Every registry token of each person, and each build's CI token. Those who are cleaned and have
/// had theirs revoked before keep their new ones.
#[utoipa::path(post, path = "/api/admin/incidents/{id}/revoke-tokens", tag = "Incidents",
    params(("id" = Uuid, Path)), responses((status = 200, body = Revocation)))]
async fn revoke_incident_tokens(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Path(id): Path<Uuid>,
) -> Result<Json<Revocation>, Problem> {
    let mut change = gateway.store.change(&caller.actor()).await?;
    let revocation = change.revoke_incident_tokens(id).await?;
    gateway.commit(change).await?;
    Ok(Json(revocation))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct IncidentNote {
    /// What was done, or why it was a false alarm.
    note: Option<String>,
}

/// Close an incident
///
/// Its list goes on blocking. While anyone is not cleaned, it takes a `note`.
#[utoipa::path(post, path = "/api/admin/incidents/{id}/close", tag = "Incidents",
    params(("id" = Uuid, Path)), request_body = Option<IncidentNote>,
    responses((status = 200, body = Incident)))]
async fn close_incident(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Path(id): Path<Uuid>,
    body: Option<Json<IncidentNote>>,
) -> Result<Json<Incident>, Problem> {
    let note = body.and_then(|body| body.0.note);
    let mut change = gateway.store.change(&caller.actor()).await?;
    let incident = change.close_incident(id, note.as_deref()).await?;
    change.commit().await?;
    Ok(Json(incident))
}

/// Reopen a closed incident
#[utoipa::path(post, path = "/api/admin/incidents/{id}/reopen", tag = "Incidents",
    params(("id" = Uuid, Path)), responses((status = 200, body = Incident)))]
async fn reopen_incident(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Path(id): Path<Uuid>,
) -> Result<Json<Incident>, Problem> {
    let mut change = gateway.store.change(&caller.actor()).await?;
    let incident = change.reopen_incident(id).await?;
    change.commit().await?;
    Ok(Json(incident))
}

/// Withdraw an incident
///
/// Its packages are served again, unless something else blocks them. Its record stays.
#[utoipa::path(post, path = "/api/admin/incidents/{id}/withdraw", tag = "Incidents",
    params(("id" = Uuid, Path)), request_body = Option<IncidentNote>,
    responses((status = 200, body = Incident)))]
async fn withdraw_incident(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Path(id): Path<Uuid>,
    body: Option<Json<IncidentNote>>,
) -> Result<Json<Incident>, Problem> {
    let note = body.and_then(|body| body.0.note);
    let mut change = gateway.store.change(&caller.actor()).await?;
    let incident = change.withdraw_incident(id, note.as_deref()).await?;
    commit(&gateway, change).await?;
    Ok(Json(incident))
}
