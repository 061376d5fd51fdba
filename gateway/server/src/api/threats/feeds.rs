//! The threat feeds' status, and syncs on request.

use std::sync::Arc;

use axum::extract::State;
use gateway_model::Feed;
use gateway_store::{Job, Page};
use http::StatusCode;
use serde_json::json;
use utoipa_axum::routes;

use crate::{
    Gateway, Problem,
    api::{
        extract::{Caller, Json, Query},
        operations::request_job,
        routes::Routes,
    },
    auth::Access,
    threats::{FeedGroup, FeedStatus, SyncArguments},
};

pub fn routes() -> Routes {
    Routes::new()
        .route(Access::Auditor, routes!(list_feeds))
        .route(Access::Security, routes!(sync_osv))
        .route(Access::Auditor, routes!(show_epss))
        .route(Access::Security, routes!(sync_epss))
        .route(Access::Auditor, routes!(show_kev))
        .route(Access::Security, routes!(sync_kev))
}

type Accepted = (StatusCode, Json<Job>);

async fn request_sync(
    gateway: &Gateway,
    caller: &Caller,
    group: FeedGroup,
    arguments: &SyncArguments,
) -> Result<Accepted, Problem> {
    let definition = gateway.jobs.definition(group.job_kind()).ok_or_else(|| {
        let message = format!("There is nothing to sync: {} is off.", group.url_variable());
        Problem::new(StatusCode::CONFLICT, "feed_off", message)
    })?;
    let job = request_job(gateway, caller, &definition, &json!(arguments)).await?;
    Ok((StatusCode::ACCEPTED, Json(job)))
}

/// List every feed's status
#[utoipa::path(get, path = "/api/admin/feeds", tag = "Feeds",
    responses((status = 200, body = Page<FeedStatus>)))]
async fn list_feeds(State(gateway): State<Arc<Gateway>>) -> Json<Page<FeedStatus>> {
    let statuses = Feed::all().map(|feed| gateway.threats.status(feed));
    Json(Page::whole(statuses.collect()))
}

/// Sync OSV: its malware records and its advisories
///
/// Answers with the job, or 409 while a sync is running.
#[utoipa::path(post, path = "/api/admin/malicious-packages/sync", tag = "Malware",
    params(SyncArguments), responses((status = 202, body = Job)))]
async fn sync_osv(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Query(arguments): Query<SyncArguments>,
) -> Result<Accepted, Problem> {
    request_sync(&gateway, &caller, FeedGroup::Osv, &arguments).await
}

/// Show the EPSS feed's status
#[utoipa::path(get, path = "/api/admin/epss", tag = "Feeds",
    responses((status = 200, body = FeedStatus)))]
async fn show_epss(State(gateway): State<Arc<Gateway>>) -> Json<FeedStatus> {
    Json(gateway.threats.status(Feed::Epss))
}

/// Sync EPSS
///
/// Answers with the job, or 409 while a sync is running.
#[utoipa::path(post, path = "/api/admin/epss/sync", tag = "Feeds", params(SyncArguments),
    responses((status = 202, body = Job)))]
async fn sync_epss(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Query(arguments): Query<SyncArguments>,
) -> Result<Accepted, Problem> {
    request_sync(&gateway, &caller, FeedGroup::Epss, &arguments).await
}

/// Show the KEV feed's status
#[utoipa::path(get, path = "/api/admin/kev", tag = "Feeds",
    responses((status = 200, body = FeedStatus)))]
async fn show_kev(State(gateway): State<Arc<Gateway>>) -> Json<FeedStatus> {
    Json(gateway.threats.status(Feed::Kev))
}

/// Sync KEV
///
/// Answers with the job, or 409 while a sync is running.
#[utoipa::path(post, path = "/api/admin/kev/sync", tag = "Feeds", params(SyncArguments),
    responses((status = 202, body = Job)))]
async fn sync_kev(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Query(arguments): Query<SyncArguments>,
) -> Result<Accepted, Problem> {
    request_sync(&gateway, &caller, FeedGroup::Kev, &arguments).await
}
