//! Leases receivers that have something due, and gives each a turn of its own.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use gateway_store::{Lease, ReceiverKind, Result, Store, StoreError};
use tokio::{
    task::JoinSet,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use crate::{Network, Retries, StreamSender, WebhookSender, metrics::Metrics};

const POLL: Duration = Duration::from_secs(1);
const QUEUE_POLL: Duration = Duration::from_secs(10);
const LEASE: Duration = Duration::from_secs(10);
/// A busy receiver gives way to the others after this long.
const TURN: Duration = Duration::from_secs(30);
/// A turn that has not ended by now never will, and must not hold its lease for ever.
const STUCK: Duration = Duration::from_mins(10);
const RECEIVERS_AT_ONCE: usize = 16;
/// What is not confirmed this long into a shutdown is sent again later.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(4);
/// Ends a query whose connection was cut off without a reset.
const QUERY_TIMEOUT: Duration = Duration::from_secs(30);

pub struct DeliveryWorker {
    pub network: Arc<Network>,
    pub webhooks: WebhookSender,
    pub streams: StreamSender,
    store: Store,
    metrics: Metrics,
}

impl DeliveryWorker {
    pub fn new(
        store: Store,
        network: Network,
        retries: Retries,
        registry: &prometheus::Registry,
    ) -> prometheus::Result<Arc<Self>> {
        let network = Arc::new(network);
        Ok(Arc::new(Self {
            webhooks: WebhookSender::new(store.clone(), Arc::clone(&network), retries),
            streams: StreamSender::new(store.clone(), Arc::clone(&network)),
            network,
            store,
            metrics: Metrics::register(registry)?,
        }))
    }

    pub async fn run(self: Arc<Self>, shutdown: CancellationToken) {
        let mut turns = JoinSet::new();
        tokio::select! {
            () = shutdown.cancelled() => {}
            () = self.hand_out_turns(&mut turns, &shutdown) => {}
            () = self.watch_queues() => {}
        }
        let _ = timeout(SHUTDOWN_GRACE, turns.join_all()).await;
    }

    async fn hand_out_turns(
        self: &Arc<Self>,
        turns: &mut JoinSet<()>,
        shutdown: &CancellationToken,
    ) {
        loop {
            sleep(POLL).await;
            while turns.try_join_next().is_some() {}
            let free = RECEIVERS_AT_ONCE - turns.len();
            let leases = ask(self.store.lease_receivers(free, LEASE)).await;
            for lease in leases.unwrap_or_default() {
                turns.spawn(Arc::clone(self).take_turn(lease, shutdown.clone()));
            }
        }
    }

    async fn watch_queues(&self) {
        loop {
            sleep(QUEUE_POLL).await;
            let Some(queues) = ask(self.store.delivery_queues()).await else {
                continue;
            };
            self.metrics.show(&queues);
            for queue in queues.iter().filter(|it| it.pending > it.queue_limit) {
                if let Some(events @ 1..) = ask(self.store.trim_queue(queue)).await {
                    let (kind, id) = (queue.kind.as_str(), queue.id);
                    tracing::error!(kind, %id, events, "gave up the oldest events of a full queue");
                    self.metrics.count_overflow(queue.kind, events);
                }
            }
        }
    }

    async fn take_turn(self: Arc<Self>, lease: Lease, shutdown: CancellationToken) {
        tokio::select! {
            sent = self.send_rounds(lease, &shutdown) => sent.unwrap_or_else(|error| report(&error)),
            _ = timeout(STUCK, self.keep(lease)) => return,
        }
        ask(self.store.renew_lease(lease, Duration::ZERO)).await;
    }

    /// Returns when the lease is lost, or may be.
    async fn keep(&self, lease: Lease) {
        loop {
            sleep(LEASE / 3).await;
            if ask(self.store.renew_lease(lease, LEASE)).await != Some(true) {
                return;
            }
        }
    }

    async fn send_rounds(&self, mut lease: Lease, shutdown: &CancellationToken) -> Result<()> {
        let started = Instant::now();
        let (kind, id) = (lease.kind.as_str(), lease.receiver);
        while started.elapsed() < TURN && !shutdown.is_cancelled() {
            let progress = match lease.kind {
                ReceiverKind::Webhook => self.webhooks.send_round(lease).await?,
                ReceiverKind::Stream => self.streams.send_round(lease).await?,
            };
            let Some(progress) = progress else { break };
            self.metrics.count(lease.kind, &progress);
            let error = progress.error.as_deref();
            if progress.dropped > 0 {
                tracing::error!(kind, %id, events = progress.dropped, error, "gave up events");
            }
            match (progress.pause, lease.failures) {
                (Some(_), 0) => tracing::warn!(kind, %id, error, "a receiver is failing"),
                (None, 1..) => tracing::info!(kind, %id, "a receiver takes events again"),
                _ => {}
            }
            if progress.pause.is_some() {
                break;
            }
            lease.failures = 0;
        }
        Ok(())
    }
}

async fn ask<T>(query: impl Future<Output = Result<T>>) -> Option<T> {
    let answer = timeout(QUERY_TIMEOUT, query).await.ok()?;
    answer.inspect_err(report).ok()
}

fn report(error: &StoreError) {
    // Others report an outage, and a receiver may be deleted during its turn.
    if !matches!(
        error,
        StoreError::Unavailable(_) | StoreError::NotFound { .. }
    ) {
        tracing::error!(?error, "cannot deliver events");
    }
}
