//! Moves entries from the queue and the spool into the database.

use std::{panic::resume_unwind, pin::pin, sync::Arc, time::Duration};

use anyhow::anyhow;
use gateway_model::LedgerEntry;
use gateway_store::Store;
use parking_lot::Mutex;
use tokio::{
    task::spawn_blocking,
    time::{Instant, sleep},
};
use tokio_util::sync::CancellationToken;

use super::{
    arrivals::Arrivals,
    metrics::Metrics,
    queue::{Batch, Queue},
    spool::Spool,
};

/// How long a write may take before its entries are also saved to the spool.
const SPILL_AFTER: Duration = Duration::from_secs(1);
/// Ends a write whose connection was cut off without a reset.
const WRITE_TIMEOUT: Duration = Duration::from_secs(30);
const RETRY_DELAY: Duration = Duration::from_secs(1);
/// How long the database gets once the gateway is stopping. The rest goes to the spool.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(8);

pub(super) struct Writer {
    store: Store,
    queue: Arc<Queue>,
    spool: Arc<Mutex<Spool>>,
    metrics: Metrics,
    pub arrivals: Arc<Arrivals>,
    /// Set from a failed write until the next that succeeds.
    retry_at: Option<Instant>,
    out_of_time: CancellationToken,
}

impl Writer {
    pub fn new(store: Store, queue: Arc<Queue>, spool: Spool, metrics: Metrics) -> Self {
        Self {
            store,
            queue,
            spool: Arc::new(Mutex::new(spool)),
            metrics,
            arrivals: Arc::default(),
            retry_at: None,
            out_of_time: CancellationToken::new(),
        }
    }

    pub async fn run(mut self, shutdown: CancellationToken) {
        let (stopping, out_of_time) = (shutdown.clone(), self.out_of_time.clone());
        tokio::spawn(async move {
            stopping.cancelled().await;
            sleep(SHUTDOWN_GRACE).await;
            out_of_time.cancel();
        });
        while !shutdown.is_cancelled() {
            self.write_queued().await;
            if !self.replay_segment().await {
                shutdown.run_until_cancelled(self.queue.due()).await;
            }
        }

        // A pod's disk may go with it, so the database is worth one more try.
        self.retry_at = self.retry_at.map(|_| Instant::now());
        self.write_queued().await;
        while self.replay_segment().await {}
        self.spill(self.queue.take()).await;
        let bytes = self.with_spool(|spool| spool.bytes()).await;
        if bytes > 0 {
            tracing::warn!(
                bytes,
                "ledger entries stay in the spool until the next start"
            );
        }
    }

    fn is_backing_off(&self) -> bool {
        self.retry_at.is_some_and(|at| Instant::now() < at)
    }

    async fn write_queued(&mut self) {
        let batch = Arc::new(self.queue.take());
        if batch.entries.is_empty() {
            return;
        }
        let mut only_in_memory = Some(Arc::clone(&batch));
        if !self.is_backing_off() && self.send(&batch.entries, &mut only_in_memory).await {
            return;
        }
        if let Some(batch) = only_in_memory {
            self.spill(batch).await;
        }
    }

    /// Whether a segment went into the database.
    async fn replay_segment(&mut self) -> bool {
        if self.is_backing_off() {
            return false;
        }
        // Reading a segment closes it to appends, so first check that the database is back.
        if self.retry_at.is_some() {
            let ping = self.wait_or_spill(self.store.ping(), &mut None).await;
            if ping.is_err() {
                return self.record_outcome(&ping);
            }
        }
        let sent = match self.with_spool(Spool::oldest).await {
            None => {
                self.retry_at = None;
                return false;
            }
            Some(Ok(entries)) => self.send(&entries, &mut None).await,
            Some(Err(error)) => {
                self.record_outcome(&Err(anyhow!(error).context("cannot read the spool")))
            }
        };
        if sent {
            self.with_spool(Spool::remove_oldest).await;
        } else {
            self.with_spool(Spool::postpone_oldest).await;
        }
        sent
    }

    async fn send(&mut self, entries: &[LedgerEntry], unsaved: &mut Option<Arc<Batch>>) -> bool {
        let appending = self.store.append_to_ledger(entries);
        let outcome = self.wait_or_spill(appending, unsaved).await;
        if outcome.is_ok() {
            self.metrics.written.inc_by(entries.len() as u64);
            self.arrivals.note(entries);
        }
        self.record_outcome(&outcome)
    }

    /// Waits for the database. If that takes long, `unsaved` and all that is recorded meanwhile
    /// go to the spool, where a crash cannot lose them.
    async fn wait_or_spill(
        &self,
        work: impl Future<Output = gateway_store::Result<()>>,
        unsaved: &mut Option<Arc<Batch>>,
    ) -> anyhow::Result<()> {
        let mut work = pin!(work);
        let deadline = Instant::now() + WRITE_TIMEOUT;
        while Instant::now() < deadline {
            tokio::select! {
                biased;
                () = self.out_of_time.cancelled() => break,
                outcome = &mut work => return Ok(outcome?),
                () = sleep(SPILL_AFTER) => {}
            }
            if let Some(batch) = unsaved.take() {
                self.spill(batch).await;
            }
            self.spill(self.queue.take()).await;
        }
        Err(anyhow!("the database did not answer in time"))
    }

    /// Logs the start and the end of an outage, and says whether `outcome` is a success.
    fn record_outcome(&mut self, outcome: &anyhow::Result<()>) -> bool {
        match (outcome, self.retry_at) {
            (Ok(()), Some(_)) => tracing::info!("the ledger is being written again"),
            (Err(error), None) => tracing::error!(
                error = format!("{error:#}"),
                "cannot write the ledger; spooling its entries to disk"
            ),
            _ => {}
        }
        self.retry_at = outcome.is_err().then(|| Instant::now() + RETRY_DELAY);
        outcome.is_ok()
    }

    async fn spill(&self, batch: impl Into<Arc<Batch>>) {
        let batch = batch.into();
        self.with_spool(move |spool| spool.add(&batch.entries))
            .await;
    }

    async fn with_spool<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Spool) -> T + Send + 'static,
    ) -> T {
        let spool = Arc::clone(&self.spool);
        let done = spawn_blocking(move || work(&mut spool.lock())).await;
        done.unwrap_or_else(|error| resume_unwind(error.into_panic()))
    }
}
