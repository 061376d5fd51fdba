//! How each remote has answered lately, across all replicas.

use std::{sync::Arc, time::Duration};

use axum::extract::State;
use chrono::{DateTime, Utc};
use gateway_model::{Ecosystem, Repository};
use gateway_upstream::RecentRequests;
use itertools::Itertools;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;
use uuid::Uuid;

use crate::{
    Gateway,
    api::{extract::Json, routes::Routes},
    auth::Access,
    peers::{RedisState, RemoteError, RemoteReport},
    remote_health,
};

const FAILING_PERCENT: u64 = 50;
const DEGRADED_PERCENT: u64 = 5;
const SLOW: Duration = Duration::from_secs(2);

pub fn routes() -> Routes {
    Routes::new().route(Access::Auditor, routes!(list_remote_health))
}

#[derive(Serialize, ToSchema)]
struct RemoteHealthList {
    items: Vec<RemoteHealth>,
    total: usize,
    /// Unless it is `connected`, the figures are those of the replica that answered.
    redis: RedisState,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct RemoteHealth {
    repository_id: Uuid,
    ecosystem: Ecosystem,
    key: String,
    #[serde(flatten)]
    all: RemoteFigures,
    /// The same for each replica, by name.
    replicas: Vec<RemoteAtReplica>,
}

#[derive(Serialize, ToSchema)]
struct RemoteAtReplica {
    name: String,
    #[serde(flatten)]
    figures: RemoteFigures,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct RemoteFigures {
    status: RemoteStatus,
    /// Requests to the registry in the last five minutes.
    requests: u64,
    errors: u64,
    /// Their mean time to the answer's headers.
    mean_seconds: Option<f64>,
    slowest_seconds: Option<f64>,
    paused_until: Option<DateTime<Utc>>,
    /// It may be older than five minutes.
    last_error: Option<RemoteError>,
    /// Answers for which the registry was not asked, since the replica started or the remote was
    /// edited.
    saved_requests: u64,
    saved_bytes: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
enum RemoteStatus {
    Idle,
    Healthy,
    Slow,
    Degraded,
    Failing,
    Paused,
}

/// Show the health of each remote
///
/// A remote is `paused` if any replica has paused it. Otherwise it is `failing` if half of the last
/// five minutes' requests failed, `degraded` if 5 % did, `slow` if they took over 2 s on average,
/// and `idle` if there were none. Disabled remotes and those without an address are left out.
#[utoipa::path(get, path = "/api/admin/repositories/health", tag = "Repositories",
    responses((status = 200, body = RemoteHealthList)))]
async fn list_remote_health(State(gateway): State<Arc<Gateway>>) -> Json<RemoteHealthList> {
    let reports = remote_health::reports(&gateway).await.into_iter();
    let mut by_remote = reports.into_group_map_by(|report| report.repository_id);
    let rulebook = gateway.snapshots.configuration();
    let items: Vec<_> = remote_health::each_remote(&gateway, rulebook.configuration())
        .map(|(it, _)| RemoteHealth::new(it, by_remote.remove(&it.id).unwrap_or_default()))
        .collect();
    Json(RemoteHealthList {
        total: items.len(),
        items,
        redis: gateway.peers.redis_state(),
    })
}

impl RemoteHealth {
    fn new(repository: &Repository, mut reports: Vec<RemoteReport>) -> Self {
        reports.sort_by(|one, other| one.replica.cmp(&other.replica));
        let at_replica = |report: &RemoteReport| RemoteAtReplica {
            name: report.replica.clone(),
            figures: RemoteFigures::of(std::slice::from_ref(report)),
        };
        Self {
            repository_id: repository.id,
            ecosystem: repository.spec.ecosystem,
            key: repository.spec.key.clone(),
            all: RemoteFigures::of(&reports),
            replicas: reports.iter().map(at_replica).collect(),
        }
    }
}

impl RemoteFigures {
    fn of(reports: &[RemoteReport]) -> Self {
        let recent: RecentRequests = reports.iter().map(|it| it.recent).sum();
        let pauses = reports.iter().filter_map(|it| it.paused_until);
        let paused_until = pauses.max().filter(|until| Utc::now() < *until);
        let errors = reports.iter().filter_map(|it| it.last_error.as_ref());
        let mean = recent.mean_latency();
        Self {
            status: paused_until.map_or(RemoteStatus::of(&recent), |_| RemoteStatus::Paused),
            requests: recent.requests,
            errors: recent.errors,
            mean_seconds: mean.map(|it| it.as_secs_f64()),
            slowest_seconds: mean.map(|_| recent.slowest.as_secs_f64()),
            paused_until,
            last_error: errors.max_by_key(|it| it.at).cloned(),
            saved_requests: reports.iter().map(|it| it.saved_requests).sum(),
            saved_bytes: reports.iter().map(|it| it.saved_bytes).sum(),
        }
    }
}

impl RemoteStatus {
    fn of(recent: &RecentRequests) -> Self {
        let fails = |percent| recent.errors > 0 && recent.errors * 100 >= recent.requests * percent;
        match recent.mean_latency() {
            _ if fails(FAILING_PERCENT) => Self::Failing,
            _ if fails(DEGRADED_PERCENT) => Self::Degraded,
            Some(mean) if mean > SLOW => Self::Slow,
            Some(_) => Self::Healthy,
            None => Self::Idle,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_count_before_slowness() {
        for (requests, errors, seconds, status) in [
            (0, 0, 0, RemoteStatus::Idle),
            (100, 4, 200, RemoteStatus::Healthy),
            (100, 4, 201, RemoteStatus::Slow),
            (100, 5, 900, RemoteStatus::Degraded),
            (100, 50, 1, RemoteStatus::Failing),
            // A missing token file fails before any request is sent.
            (0, 1, 0, RemoteStatus::Failing),
        ] {
            let recent = RecentRequests {
                requests,
                errors,
                latency: Duration::from_secs(seconds),
                slowest: Duration::ZERO,
            };
            assert_eq!(RemoteStatus::of(&recent), status, "{recent:?}");
        }
    }
}
