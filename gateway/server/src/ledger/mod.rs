//! Gets every download decision into the Decision Ledger once, without making a download wait.
//!
//! ```text
//! record ──▶ queue in memory ──▶ writer ──▶ PostgreSQL
//!                                 │  ▲
//!                                 ▼  │  while the database is away or slow
//!                               spool on disk
//! ```
//!
//! An entry whose monitor policies lack a fact joins the queue once that has been fetched.
//!
//! An entry may be sent twice, such as after a commit that was never answered. The store ignores
//! the second copy.

mod arrivals;
mod deferred;
mod metrics;
mod queue;
mod segment;
mod spool;
mod writer;

use std::{path::Path, sync::Arc, time::Duration};

use clap::Args;
use futures::future::BoxFuture;
use gateway_model::{LedgerEntry, Monitored};
use gateway_pipeline::ports;
use gateway_store::Store;
use prometheus::Registry;
use tokio::time::timeout;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

pub use self::arrivals::Arrived;
use self::{
    arrivals::Arrivals, deferred::Deferred, metrics::Metrics, queue::Queue, spool::Spool,
    writer::Writer,
};
use crate::InvalidSetting;

const FLUSH_TIMEOUT: Duration = Duration::from_secs(2);
/// How long a flush, or the end of the process, waits for the facts of monitor policies.
const DEFERRED_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Debug, Args)]
pub struct LedgerSettings {
    /// Disk space for ledger entries that wait for the database, in MB.
    #[arg(long, env, default_value = "1024", value_parser = clap::value_parser!(u32).range(1..))]
    pub ledger_spool_max_mb: u32,
}

#[derive(Clone)]
pub struct Ledger {
    deferred: Arc<Deferred>,
    queue: Arc<Queue>,
    arrivals: Arc<Arrivals>,
    metrics: Arc<Metrics>,
}

impl Ledger {
    /// Starts the writer. At `shutdown` it puts all that is queued into the database or the spool.
    pub fn start(
        store: Store,
        settings: &LedgerSettings,
        data_dir: &Path,
        metrics: &Registry,
        tasks: &TaskTracker,
        shutdown: &CancellationToken,
    ) -> anyhow::Result<Self> {
        let metrics = Metrics::register(metrics)?;
        let directory = data_dir.join("spool");
        let capacity = u64::from(settings.ledger_spool_max_mb) << 20;
        let spool = Spool::open(&directory, capacity, metrics.clone()).map_err(|error| {
            let reason = format!("cannot use {}: {error}", directory.display());
            InvalidSetting::new("DATA_DIR", reason)
        })?;
        let queue = Arc::new(Queue::default());
        let writer = Writer::new(store, Arc::clone(&queue), spool, metrics.clone());
        let arrivals = Arc::clone(&writer.arrivals);
        let ledger = Self {
            deferred: Arc::default(),
            queue,
            arrivals,
            metrics: Arc::new(metrics),
        };
        let stop_writer = CancellationToken::new();
        tasks.spawn(writer.run(stop_writer.clone()));
        tasks.spawn(ledger.clone().stop_at(shutdown.clone(), stop_writer));
        Ok(ledger)
    }

    /// Waits briefly until what was recorded so far has left the queue, so that someone who reads
    /// the ledger right after a download finds it there.
    pub async fn flush(&self) {
        let _ = timeout(DEFERRED_TIMEOUT, self.deferred.released()).await;
        let _ = timeout(FLUSH_TIMEOUT, self.queue.flushed()).await;
    }

    /// The versions that were served in the entries which this replica has written since it was
    /// last asked.
    pub fn take_arrivals(&self) -> Arrived {
        self.arrivals.take()
    }

    /// Entries that still lack facts at the end are recorded without them.
    async fn stop_at(self, shutdown: CancellationToken, stop_writer: CancellationToken) {
        shutdown.cancelled().await;
        let _ = timeout(DEFERRED_TIMEOUT, self.deferred.released()).await;
        self.deferred.release_all(|entry| self.enqueue(entry));
        stop_writer.cancel();
    }

    fn enqueue(&self, entry: LedgerEntry) {
        if !self.queue.push(entry) {
            self.metrics.dropped_from_queue.inc();
        }
    }
}

impl ports::Ledger for Ledger {
    fn record(&self, entry: LedgerEntry) {
        self.metrics.count(&entry);
        self.enqueue(entry);
    }

    fn record_later(&self, entry: LedgerEntry, monitored: BoxFuture<'static, Vec<Monitored>>) {
        self.metrics.count(&entry);
        let number = match self.deferred.add(entry) {
            Ok(number) => number,
            Err(entry) => {
                tracing::warn!("recording a download without the facts of monitor policies");
                return self.enqueue(*entry);
            }
        };
        let (ledger, gathering) = (self.clone(), tokio::spawn(monitored));
        tokio::spawn(async move {
            // The entry is recorded even if that task has panicked.
            let monitored = gathering.await;
            ledger.deferred.release(number, |mut entry| {
                if let Ok(monitored) = monitored {
                    entry.monitored = monitored;
                }
                ledger.enqueue(entry);
            });
        });
    }
}
