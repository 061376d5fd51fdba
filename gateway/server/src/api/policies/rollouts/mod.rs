//! Rollouts, which enforce a policy and keep what each project already uses until a date.

mod left;
mod lockfile;
mod plan;
mod start;

use std::sync::Arc;

use axum::{extract::State, response::NoContent};
use gateway_store::{Page, PageRequest, Rollout, RolloutTerms};
use utoipa_axum::routes;
use uuid::Uuid;

use crate::{
    Gateway, Problem,
    api::{
        extract::{Caller, Json, Path, Query},
        routes::Routes,
        subset::{Subset, subset_schema},
    },
    auth::Access,
};

const READ_ONLY: [&str; 5] = [
    "policyId",
    "policyName",
    "projects",
    "versions",
    "createdBy",
];

pub fn routes() -> Routes {
    Routes::new()
        .route(Access::Auditor, routes!(list_rollouts))
        .route(Access::Auditor, routes!(show_rollout))
        .route(Access::Security, routes!(update_rollout, delete_rollout))
        .merge(start::routes())
        .merge(lockfile::routes())
        .merge(left::routes())
}

subset_schema!(RolloutChanges of RolloutTerms);

/// List rollouts, ended ones included
#[utoipa::path(get, path = "/api/admin/rollouts", tag = "Rollouts", params(PageRequest),
    responses((status = 200, body = Page<Rollout>)))]
async fn list_rollouts(
    State(gateway): State<Arc<Gateway>>,
    Query(page): Query<PageRequest>,
) -> Result<Json<Page<Rollout>>, Problem> {
    Ok(Json(gateway.store.rollouts(&page).await?))
}

/// Show a rollout
#[utoipa::path(get, path = "/api/admin/rollouts/{id}", tag = "Rollouts",
    params(("id" = Uuid, Path)), responses((status = 200, body = Rollout)))]
async fn show_rollout(
    State(gateway): State<Arc<Gateway>>,
    Path(id): Path<Uuid>,
) -> Result<Json<Rollout>, Problem> {
    Ok(Json(gateway.store.rollout(id).await?))
}

/// Extend or end a rollout
///
/// An `expiresAt` in the past ends it and keeps the record.
#[utoipa::path(put, path = "/api/admin/rollouts/{id}", tag = "Rollouts",
    params(("id" = Uuid, Path)), request_body = RolloutChanges,
    responses((status = 200, body = Rollout)))]
async fn update_rollout(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Path(id): Path<Uuid>,
    Json(changes): Json<Subset<RolloutTerms>>,
) -> Result<Json<Rollout>, Problem> {
    let mut change = gateway.store.change(&caller.actor()).await?;
    let current = change.rollout(id).await?;
    let terms = changes.ignoring(&READ_ONLY).apply_to(&current.terms)?;
    let rollout = change.update_rollout(current, terms).await?;
    gateway.commit(change).await?;
    Ok(Json(rollout))
}

/// Delete a rollout, with its exceptions
#[utoipa::path(delete, path = "/api/admin/rollouts/{id}", tag = "Rollouts",
    params(("id" = Uuid, Path)), responses((status = 204)))]
async fn delete_rollout(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Path(id): Path<Uuid>,
) -> Result<NoContent, Problem> {
    let mut change = gateway.store.change(&caller.actor()).await?;
    change.delete_rollout(id).await?;
    gateway.commit(change).await?;
    Ok(NoContent)
}
