//! Exceptions, which lift policies from one package for a time.

use std::sync::Arc;

use axum::{extract::State, response::NoContent};
use chrono::Utc;
use gateway_model::{Exception, ExceptionSpec, Invalid, Visibility};
use gateway_store::{Page, PageRequest, Stored};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;
use uuid::Uuid;

use crate::{
    Gateway, Problem,
    api::{
        extract::{Caller, Created, Json, Path, Query},
        routes::Routes,
        subset::{Subset, subset_schema},
    },
    auth::Access,
};

const MOST_OVERLAPS: usize = 100;

pub fn routes() -> Routes {
    Routes::new()
        .route(Access::Auditor, routes!(list_exceptions))
        .route(Access::Security, routes!(create_exception))
        .route(Access::Auditor, routes!(show_exception))
        .route(Access::Auditor, routes!(list_overlapping_exceptions))
        .route(
            Access::Security,
            routes!(update_exception, delete_exception),
        )
}

subset_schema!(ExceptionChanges of ExceptionSpec);

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
struct ExceptionsQuery {
    /// Lists the exceptions of this rollout, which are otherwise left out.
    rollout_id: Option<Uuid>,
    /// Default: all, or 1000 of a rollout's.
    #[param(minimum = 1, maximum = 1000)]
    limit: Option<u32>,
    /// How many to skip.
    offset: Option<u32>,
    /// Only those whose `name@version` contains this text, in any letter case.
    search: Option<String>,
}

/// Refuses an exception that could lift nothing, as its version is known malware.
pub(super) fn refuse_malware(gateway: &Gateway, spec: &ExceptionSpec) -> Result<(), Invalid> {
    let (name, Some(version)) = (spec.package()?, spec.exact_version()?) else {
        return Ok(());
    };
    let (rulebook, threats) = (gateway.snapshots.configuration(), gateway.threats.current());
    // A reserved name can come only from an internal remote, and for others it is all the same.
    let entry = rulebook.malware(&threats, (&name, &version), Visibility::Internal);
    entry.map_or(Ok(()), |entry| {
        let reason = format!(
            "is known malware ({}), which no exception lifts; if that entry is wrong, override it",
            entry.id
        );
        Err(Invalid::new("version", reason))
    })
}

/// List exceptions, expired ones included
#[utoipa::path(get, path = "/api/admin/exceptions", tag = "Exceptions", params(ExceptionsQuery),
    responses((status = 200, body = Page<Stored<Exception>>)))]
async fn list_exceptions(
    State(gateway): State<Arc<Gateway>>,
    Query(query): Query<ExceptionsQuery>,
) -> Result<Json<Page<Stored<Exception>>>, Problem> {
    let page = PageRequest {
        limit: query.limit,
        offset: query.offset,
        search: query.search,
    };
    Ok(Json(match query.rollout_id {
        Some(id) => gateway.store.rollout_exceptions(id, &page).await?,
        None => gateway.store.list(&page).await?,
    }))
}

/// Add an exception
#[utoipa::path(post, path = "/api/admin/exceptions", tag = "Exceptions",
    request_body = ExceptionSpec, responses((status = 201, body = Exception)))]
async fn create_exception(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Json(spec): Json<ExceptionSpec>,
) -> Result<Created<Exception>, Problem> {
    refuse_malware(&gateway, &spec)?;
    let mut change = gateway.store.change(&caller.actor()).await?;
    let exception = change.create::<Exception>(spec).await?;
    gateway.commit(change).await?;
    Ok(Created(exception))
}

/// Show an exception
#[utoipa::path(get, path = "/api/admin/exceptions/{id}", tag = "Exceptions",
    params(("id" = Uuid, Path)), responses((status = 200, body = Stored<Exception>)))]
async fn show_exception(
    State(gateway): State<Arc<Gateway>>,
    Path(id): Path<Uuid>,
) -> Result<Json<Stored<Exception>>, Problem> {
    Ok(Json(gateway.store.stored(id).await?))
}

/// List the exceptions that overlap one
///
/// Up to 100 others that are in force for the same package, and for a version and a policy that this
/// one covers.
#[utoipa::path(get, path = "/api/admin/exceptions/{id}/overlapping", tag = "Exceptions",
    params(("id" = Uuid, Path)), responses((status = 200, body = Page<Stored<Exception>>)))]
async fn list_overlapping_exceptions(
    State(gateway): State<Arc<Gateway>>,
    Path(id): Path<Uuid>,
) -> Result<Json<Page<Stored<Exception>>>, Problem> {
    let spec = gateway.store.get::<Exception>(id).await?.spec;
    let (name, version, now) = (spec.package()?, spec.exact_version()?, Utc::now());
    let shares_a_policy = |others: &[Uuid]| {
        let own = &spec.policy_ids;
        own.is_empty() || others.is_empty() || others.iter().any(|it| own.contains(it))
    };
    let rulebook = gateway.snapshots.configuration();
    let ids: Vec<_> = (rulebook.exceptions().naming(&name))
        .filter(|it| it.id != id && now < it.expires_at && shares_a_policy(&it.scope.policies))
        .filter(|it| version.is_none() || it.version.is_none() || it.version == version)
        .map(|it| it.id)
        .collect();
    let listed = &ids[..ids.len().min(MOST_OVERLAPS)];
    let page = (gateway.store.list_among(listed, &PageRequest::default())).await?;
    Ok(Json(Page {
        total: i64::try_from(ids.len()).unwrap_or(i64::MAX),
        items: page.items,
    }))
}

/// Change an exception
///
/// An `expiresAt` in the past ends it and keeps the record.
#[utoipa::path(put, path = "/api/admin/exceptions/{id}", tag = "Exceptions",
    params(("id" = Uuid, Path)), request_body = ExceptionChanges,
    responses((status = 200, body = Exception)))]
async fn update_exception(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Path(id): Path<Uuid>,
    Json(changes): Json<Subset<ExceptionSpec>>,
) -> Result<Json<Exception>, Problem> {
    let mut change = gateway.store.change(&caller.actor()).await?;
    let current = change.stored::<Exception>(id).await?;
    let spec = changes.apply_to_readable(current.as_readable().map(|it| &it.spec))?;
    // One whose version has since become malware can still be ended.
    if spec.expires_at > Utc::now() {
        refuse_malware(&gateway, &spec)?;
    }
    let exception = change.update::<Exception>(id, spec).await?;
    gateway.commit(change).await?;
    Ok(Json(exception))
}

/// Delete an exception
#[utoipa::path(delete, path = "/api/admin/exceptions/{id}", tag = "Exceptions",
    params(("id" = Uuid, Path)), responses((status = 204)))]
async fn delete_exception(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Path(id): Path<Uuid>,
) -> Result<NoContent, Problem> {
    let mut change = gateway.store.change(&caller.actor()).await?;
    change.delete::<Exception>(id).await?;
    gateway.commit(change).await?;
    Ok(NoContent)
}
