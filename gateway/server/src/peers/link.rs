//! The connection to Redis, made again whenever it is lost.

use std::{convert::Infallible, sync::Arc, time::Duration};

use anyhow::{Context, anyhow};
use futures::StreamExt;
use gateway_model::RedisKeys;
use redis::{
    AsyncCommands, AsyncConnectionConfig, Client,
    aio::{MultiplexedConnection, PubSub},
};
use tokio::time::{MissedTickBehavior, interval, sleep, timeout};

use super::Peers;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// The longest that a request can be held up by a Redis that has stopped answering.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(2);
const PING_INTERVAL: Duration = Duration::from_secs(2);
const RETRY_PAUSE: Duration = Duration::from_secs(1);

pub(super) struct Link {
    connection: MultiplexedConnection,
    pub keys: RedisKeys,
}

impl Link {
    pub fn connection(&self) -> MultiplexedConnection {
        self.connection.clone()
    }
}

pub(super) async fn keep_connected(peers: &Peers, client: &Client, keys: &RedisKeys) -> Infallible {
    let mut last_error = None;
    loop {
        let Err(error) = connect_and_relay(peers, client, keys.clone()).await;
        let was_connected = peers.link().is_some();
        peers.set_link(None);
        let error = error.to_string();
        if was_connected || last_error.as_ref() != Some(&error) {
            tracing::warn!(error, "Redis is unreachable; downloads are not affected");
        }
        last_error = Some(error);
        sleep(RETRY_PAUSE).await;
    }
}

async fn connect_and_relay(
    peers: &Peers,
    client: &Client,
    keys: RedisKeys,
) -> anyhow::Result<Infallible> {
    let connecting = timeout(CONNECT_TIMEOUT, connect(client, keys));
    let (link, subscription) = connecting.await.context("connecting timed out")??;
    let link = Arc::new(link);
    peers.set_link(Some(Arc::clone(&link)));
    peers.report_soon();
    tracing::info!("connected to Redis");

    let (mut listener, mut nudges) = subscription.split();
    let mut connection = link.connection();
    let mut pings = interval(PING_INTERVAL);
    pings.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            nudge = nudges.next() => {
                let nudge = nudge.ok_or_else(|| anyhow!("the server closed the connection"))?;
                if nudge.get_payload_bytes() != peers.identity.name.as_bytes() {
                    peers.snapshots.wake();
                }
            }
            () = peers.snapshots.written() => {
                let () = connection.publish(link.keys.changes(), &peers.identity.name).await?;
            }
            // Only a ping detects a connection that was cut off without a reset.
            _ = pings.tick() => {
                let () = connection.ping().await?;
                let () = timeout(RESPONSE_TIMEOUT, listener.ping()).await.context("timed out")??;
            }
        }
    }
}

async fn connect(client: &Client, keys: RedisKeys) -> anyhow::Result<(Link, PubSub)> {
    let timeouts = AsyncConnectionConfig::new()
        .set_connection_timeout(None)
        .set_response_timeout(Some(RESPONSE_TIMEOUT));
    let mut connection = client
        .get_multiplexed_async_connection_with_config(&timeouts)
        .await?;
    // A server that wants a password accepts the connection, and says so at the first command.
    let () = connection.ping().await?;
    let mut subscription = client.get_async_pubsub().await?;
    subscription.subscribe(keys.changes()).await?;
    Ok((Link { connection, keys }, subscription))
}
