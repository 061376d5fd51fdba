//! Gets every download decision into the Decision Ledger once, without making a download wait for
//! the database.
//!
//! ```text
//! record ──▶ spool ──▶ writer ──▶ PostgreSQL
//!              │          ▲
//!              ▼          │  from a replica that stops while the database is away
//!            Redis ──▶ another replica
//! ```
//!
//! An entry is in the spool before its download is answered, so a crash loses none. It may be sent
//! twice, such as after a crash or a commit that was never answered. The store ignores the second
//! copy.

mod arrivals;
mod background;
mod blocking;
mod deferred;
mod format;
mod handover;
mod leftover;
mod metrics;
mod spool;
mod writer;

use std::{path::Path, sync::Arc, time::Duration};

use futures::future::BoxFuture;
use gateway_model::LedgerEntry;
use gateway_outbound::RedisClient;
use gateway_pipeline::ports;
use gateway_store::Store;
use prometheus::Registry;
use tokio::time::timeout;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use self::{
    arrivals::Arrivals, background::Background, deferred::Deferred, handover::Handover,
    metrics::Metrics, spool::Spool, writer::Writer,
};
pub use self::{arrivals::Arrived, leftover::hand_over_leftover};
use crate::settings::LedgerSettings;

const FLUSH_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Ledger {
    deferred: Arc<Deferred>,
    spool: Arc<Spool>,
    arrivals: Arc<Arrivals>,
    metrics: Arc<Metrics>,
    task: TaskTracker,
}

impl Ledger {
    /// Starts the writer, which finishes up at `shutdown`.
    pub async fn start(
        store: Store,
        redis: Option<RedisClient>,
        settings: &LedgerSettings,
        memory_bytes: u64,
        data_dir: &Path,
        metrics: &Registry,
        shutdown: &CancellationToken,
    ) -> anyhow::Result<Self> {
        let metrics = Metrics::register(metrics)?;
        let spool = Spool::open_in(data_dir, settings, memory_bytes, metrics.clone())?;
        let spool = Arc::new(spool);
        let installation = store.installation_id().await?;
        leftover::save_installation_id(data_dir, installation);
        let ledger = Self {
            deferred: Arc::new(Deferred::new(Arc::clone(&spool))),
            spool: Arc::clone(&spool),
            arrivals: Arc::default(),
            metrics: Arc::new(metrics.clone()),
            task: TaskTracker::new(),
        };
        let background = Background {
            writer: Writer {
                store,
                spool,
                metrics,
                arrivals: Arc::clone(&ledger.arrivals),
            },
            deferred: Arc::clone(&ledger.deferred),
            handover: redis.map(|client| Handover::new(client, installation)),
            shutdown_timeout: settings.ledger_shutdown_timeout,
        };
        ledger.task.spawn(background.run(shutdown.clone()));
        ledger.task.close();
        Ok(ledger)
    }

    /// Waits briefly until what was recorded so far is in the database, so that someone who reads
    /// the ledger right after a download finds it there.
    pub async fn flush(&self) {
        self.deferred.released_or_late().await;
        let _ = timeout(FLUSH_TIMEOUT, self.spool.flushed()).await;
    }

    /// Returns after `shutdown`, once the last entries are written or handed over, or
    /// `LEDGER_SHUTDOWN_TIMEOUT` has passed.
    pub async fn stopped(&self) {
        self.task.wait().await;
    }

    /// The versions that were served in the entries which this replica has written since it was
    /// last asked.
    pub fn take_arrivals(&self) -> Arrived {
        self.arrivals.take()
    }
}

impl ports::Ledger for Ledger {
    fn record(&self, entry: LedgerEntry) {
        self.metrics.count(&entry);
        self.spool.append(entry);
    }

    fn record_later(
        &self,
        entry: LedgerEntry,
        lacks: ports::Lacks,
        complete: BoxFuture<'static, LedgerEntry>,
    ) {
        self.metrics.count(&entry);
        let Some(number) = self.deferred.add(entry, lacks) else {
            tracing::warn!(
                "recording a download without its digest or the facts of monitor policies"
            );
            return;
        };
        let (deferred, gathering) = (Arc::clone(&self.deferred), tokio::spawn(complete));
        // The entry is recorded even if that task has panicked.
        tokio::spawn(async move { deferred.release(number, gathering.await.ok()) });
    }
}
