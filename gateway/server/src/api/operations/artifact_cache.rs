//! The artifact cache's status, settings and purges.

use std::sync::Arc;

use axum::extract::State;
use gateway_model::{CacheSettings, PurgeRequest, ReplicaReport};
use gateway_store::StoredCacheSettings;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use crate::{
    Gateway, Problem,
    api::{
        extract::{Caller, Json},
        routes::Routes,
        subset::Subset,
    },
    auth::Access,
    peers::RedisState,
};

pub fn routes() -> Routes {
    Routes::new()
        .route(Access::Auditor, routes!(show_cache_status))
        .route(Access::Auditor, routes!(show_cache_settings))
        .route(Access::Security, routes!(update_cache_settings))
        .route(Access::Security, routes!(purge_cache))
}

/// The settings in force, and where they come from.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct CacheSettingsInForce {
    #[serde(flatten)]
    in_force: CacheSettings,
    /// What was set through the API or by a manifest. Null where the default applies.
    overrides: CacheSettings,
    /// From the environment of the replica that answers, or built in.
    defaults: CacheSettings,
    /// The manifest that owns the overrides, if one does.
    managed_by: Option<String>,
    /// Why some of the stored overrides cannot be read, if so. The next change drops those.
    unreadable: Option<String>,
}

impl CacheSettingsInForce {
    fn new(stored: StoredCacheSettings, defaults: &CacheSettings) -> Self {
        Self {
            in_force: stored.settings.or(defaults),
            overrides: stored.settings,
            defaults: *defaults,
            managed_by: stored.managed_by,
            unreadable: stored.unreadable,
        }
    }
}

#[derive(Serialize, ToSchema)]
struct CacheStatus {
    #[serde(flatten)]
    settings: CacheSettingsInForce,
    /// Unless this is `connected`, `replicas` holds only the replica that answers.
    redis: RedisState,
    replicas: Vec<ReplicaReport>,
}

/// Show the cache's settings and each replica's state
#[utoipa::path(get, path = "/api/artifact-cache/status", tag = "Artifact cache",
    responses((status = 200, body = CacheStatus)))]
async fn show_cache_status(State(gateway): State<Arc<Gateway>>) -> Json<CacheStatus> {
    let artifacts = &gateway.artifacts;
    Json(CacheStatus {
        settings: CacheSettingsInForce::new(artifacts.overrides(), artifacts.defaults()),
        redis: gateway.peers.redis_state(),
        replicas: gateway.peers.replicas().await,
    })
}

/// Show the cache's settings
#[utoipa::path(get, path = "/api/artifact-cache/settings", tag = "Artifact cache",
    responses((status = 200, body = CacheSettingsInForce)))]
async fn show_cache_settings(
    State(gateway): State<Arc<Gateway>>,
) -> Result<Json<CacheSettingsInForce>, Problem> {
    // This replica's copy could be older than the answer's ETag.
    let stored = gateway.store.cache_state(i64::MAX).await?.settings;
    let defaults = gateway.artifacts.defaults();
    Ok(Json(CacheSettingsInForce::new(stored, defaults)))
}

/// Change the cache's settings
///
/// A field that is left out keeps its value, and null returns it to its default.
#[utoipa::path(put, path = "/api/artifact-cache/settings", tag = "Artifact cache",
    request_body = CacheSettings, responses((status = 200, body = CacheSettingsInForce)))]
async fn update_cache_settings(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Json(changes): Json<Subset<CacheSettings>>,
) -> Result<Json<CacheSettingsInForce>, Problem> {
    let artifacts = &gateway.artifacts;
    let mut change = gateway.store.change(&caller.actor()).await?;
    let mut stored = change.cache_settings().await?;
    stored.settings = changes.apply_to(&stored.settings)?;
    stored.unreadable = None;
    change.set_cache_settings(&stored.settings).await?;
    let answer = CacheSettingsInForce::new(stored, artifacts.defaults());
    if answer.in_force.lacks_size() {
        let reason = "is required while the cache is on, as ARTIFACT_CACHE_MAX_SIZE_GB is not set";
        return Err(Problem::invalid("maxSizeGb", reason));
    }
    gateway.commit(change).await?;
    if let Err(error) = artifacts.catch_up(&gateway.store).await {
        tracing::warn!(%error, "the new cache settings will apply here at the next poll");
    }
    Ok(Json(answer))
}

#[derive(Serialize, ToSchema)]
struct Purged {
    #[serde(flatten)]
    scope: PurgeRequest,
    /// Files removed from the replica that answers. The others remove theirs within two seconds.
    files: u64,
    /// The size of those files.
    bytes: u64,
}

/// Remove a version, a package or everything from every replica's cache
///
/// A replica that is down does so when it next starts, before it serves from its cache.
#[utoipa::path(post, path = "/api/artifact-cache/purge", tag = "Artifact cache",
    request_body = PurgeRequest, responses((status = 200, body = Purged)))]
async fn purge_cache(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Json(request): Json<PurgeRequest>,
) -> Result<Json<Purged>, Problem> {
    let scope = request.scope()?;
    let record = async {
        let mut change = gateway.store.change(&caller.actor()).await?;
        let purge = change.purge_cache(&scope).await?;
        gateway.commit(change).await?;
        Ok::<_, Problem>(purge.number)
    };
    let removed = gateway.artifacts.purge(&gateway.store, record).await?;
    Ok(Json(Purged {
        scope: PurgeRequest::from(&scope),
        files: removed.files,
        bytes: removed.bytes,
    }))
}
