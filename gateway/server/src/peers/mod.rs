//! What replicas share through Redis: nudges, rate limits and the replica table, from which a
//! replica learns that it is out of date.
//!
//! Redis is optional and may come and go. One task keeps the connection; everything else uses it
//! if it is there, never waits for it, and otherwise does what a lone replica would.

mod freshness;
mod link;
mod rate_limit;
mod remotes;
mod replicas;
mod watchdog;

use std::sync::Arc;

use arc_swap::ArcSwapOption;
use gateway_model::ReplicaReport;
use gateway_outbound::{Outbound, RedisClient};
use gateway_store::{Store, StoreError};
use prometheus::{IntGauge, Registry};
use serde::Serialize;
use tokio::sync::Notify;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use utoipa::ToSchema;

pub use self::remotes::{RemoteError, RemoteReport};
use self::{link::Link, rate_limit::LocalWindows, replicas::Identity};
use crate::{InvalidSetting, artifacts::Artifacts, settings::Settings, snapshots::Snapshots};

pub struct Peers {
    client: Option<RedisClient>,
    link: ArcSwapOption<Link>,
    connected: IntGauge,
    identity: Identity,
    windows: LocalWindows,
    report_wanted: Notify,
    snapshots: Arc<Snapshots>,
    artifacts: Arc<Artifacts>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum RedisState {
    NotConfigured,
    Connected,
    Unreachable,
}

impl Peers {
    /// Checks the address, and connects to nothing.
    pub fn new(
        settings: &Settings,
        outbound: &Outbound,
        port: u16,
        snapshots: &Arc<Snapshots>,
        artifacts: &Arc<Artifacts>,
        metrics: &Registry,
    ) -> anyhow::Result<Arc<Self>> {
        let client = (settings.redis_url.as_ref())
            .map(|url| RedisClient::new(url.expose(), outbound))
            .transpose()
            .map_err(|error| InvalidSetting::new("REDIS_URL", error))?;
        let connected = IntGauge::new("gateway_redis_connected", "1 while Redis answers.")?;
        if client.is_some() {
            metrics.register(Box::new(connected.clone()))?;
        }
        Ok(Arc::new(Self {
            client,
            link: ArcSwapOption::empty(),
            connected,
            identity: Identity::new(settings.replica_name.clone(), port),
            windows: LocalWindows::new(),
            report_wanted: Notify::new(),
            snapshots: Arc::clone(snapshots),
            artifacts: Arc::clone(artifacts),
        }))
    }

    /// Connects in the background, if there is a Redis to connect to.
    pub async fn start(
        self: &Arc<Self>,
        store: &Store,
        tasks: &TaskTracker,
        shutdown: &CancellationToken,
    ) -> Result<(), StoreError> {
        let Some(client) = self.client.clone() else {
            return Ok(());
        };
        let installation = store.installation_id().await?;
        let (peers, shutdown) = (Arc::clone(self), shutdown.clone());
        tasks.spawn(async move {
            tokio::select! {
                never = link::keep_connected(&peers, &client, installation) => match never {},
                never = watchdog::keep_watching(&peers) => match never {},
                never = watchdog::keep_announcing(&peers) => match never {},
                () = replicas::keep_reporting(&peers, &shutdown) => {}
            }
        });
        Ok(())
    }

    /// Every running replica, by name. This one's row is current; without Redis it is the only one.
    pub async fn replicas(&self) -> Vec<ReplicaReport> {
        replicas::list(self).await
    }

    /// Brings this replica's row up to date ahead of its next regular report.
    pub fn report_soon(&self) {
        self.report_wanted.notify_one();
    }

    pub fn replica_name(&self) -> &str {
        &self.identity.name
    }

    pub fn redis_state(&self) -> RedisState {
        match (&self.client, self.link()) {
            (None, _) => RedisState::NotConfigured,
            (Some(_), Some(_)) => RedisState::Connected,
            (Some(_), None) => RedisState::Unreachable,
        }
    }

    fn link(&self) -> Option<Arc<Link>> {
        self.link.load_full()
    }

    fn set_link(&self, link: Option<Arc<Link>>) {
        self.connected.set(link.is_some().into());
        self.link.store(link);
    }
}
