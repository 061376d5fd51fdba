//! Gathers how the remotes answer, from this replica and through Redis from the others.

use std::{sync::Arc, time::Duration};

use chrono::Utc;
use gateway_model::{Configuration, Repository};
use gateway_upstream::RemoteStats;

use crate::{
    Gateway,
    peers::{RedisState, RemoteError, RemoteReport},
};

const REPORT_INTERVAL: Duration = Duration::from_secs(3);

/// Keeps the other replicas informed, until shutdown.
pub fn start(gateway: &Arc<Gateway>) {
    if gateway.peers.redis_state() == RedisState::NotConfigured {
        return;
    }
    let (own, shutdown) = (Arc::clone(gateway), gateway.shutdown.clone());
    let reporting = async move {
        loop {
            tokio::time::sleep(REPORT_INTERVAL).await;
            own.peers.publish_remotes(&own_reports(&own)).await;
        }
    };
    (gateway.tasks).spawn(shutdown.run_until_cancelled_owned(reporting));
}

/// A report for each remote and replica. This replica's are current.
pub async fn reports(gateway: &Gateway) -> Vec<RemoteReport> {
    let mut reports = gateway.peers.remotes_elsewhere().await;
    reports.extend(own_reports(gateway));
    reports
}

/// The enabled remotes that have an address, each with this replica's counts.
pub fn each_remote<'a>(
    gateway: &'a Gateway,
    configuration: &'a Configuration,
) -> impl Iterator<Item = (&'a Repository, RemoteStats)> {
    let upstreams = gateway.pipeline.upstreams();
    (configuration.repositories.iter())
        .filter(|it| it.spec.enabled && it.spec.url.is_some())
        .map(move |it| (it, upstreams.stats(it.id)))
}

fn own_reports(gateway: &Gateway) -> Vec<RemoteReport> {
    let rulebook = gateway.snapshots.configuration();
    let report = |(repository, stats): (&Repository, RemoteStats)| RemoteReport {
        repository_id: repository.id,
        replica: gateway.peers.replica_name().to_owned(),
        recent: stats.recent,
        paused_until: stats.paused_for.map(|left| Utc::now() + left),
        last_error: stats.last_error.map(|(at, text)| RemoteError {
            at,
            message: format!("The registry {text}"),
        }),
        saved_requests: stats.saved_requests.iter().sum(),
        saved_bytes: stats.saved_bytes.iter().sum(),
    };
    each_remote(gateway, rulebook.configuration())
        .map(report)
        .collect()
}
