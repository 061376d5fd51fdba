//! What replicas share through Redis: nudges, rate limits and the replica table.
//!
//! Redis is optional and may come and go. One task keeps the connection; everything else uses it
//! if it is there, never waits for it, and otherwise does what a lone replica would.

mod link;
mod rate_limit;
mod replicas;

use std::sync::Arc;

use arc_swap::ArcSwapOption;
use gateway_model::RedisKeys;
use gateway_outbound::{Outbound, redis_client};
use prometheus::{IntGauge, Registry};
use serde::Serialize;
use tokio::sync::Notify;
use utoipa::ToSchema;

pub use self::replicas::replicas;
use self::{link::Link, rate_limit::LocalWindows, replicas::Identity};
use crate::{
    Gateway,
    settings::{InvalidSetting, Settings},
};

pub struct Peers {
    client: Option<redis::Client>,
    link: ArcSwapOption<Link>,
    connected: IntGauge,
    identity: Identity,
    windows: LocalWindows,
    report_wanted: Notify,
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
        metrics: &Registry,
    ) -> anyhow::Result<Self> {
        let client = (settings.redis_url.as_ref())
            .map(|url| redis_client(url.expose(), outbound.trust_roots()))
            .transpose()
            .map_err(|error| InvalidSetting::new("REDIS_URL", error))?;
        let connected = IntGauge::new("gateway_redis_connected", "1 while Redis answers.")?;
        if client.is_some() {
            metrics.register(Box::new(connected.clone()))?;
        }
        Ok(Self {
            client,
            link: ArcSwapOption::empty(),
            connected,
            identity: Identity::new(settings.replica_name.clone(), port),
            windows: LocalWindows::new(),
            report_wanted: Notify::new(),
        })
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

/// Connects in the background, if there is a Redis to connect to.
pub async fn start(gateway: &Arc<Gateway>) -> anyhow::Result<()> {
    let Some(client) = gateway.peers.client.clone() else {
        return Ok(());
    };
    let keys = RedisKeys::new(gateway.store.installation_id().await?);
    let owner = Arc::clone(gateway);
    gateway.tasks.spawn(async move {
        tokio::select! {
            never = link::keep_connected(&owner, &client, &keys) => match never {},
            () = replicas::keep_reporting(&owner) => {}
        }
    });
    Ok(())
}
