//! Runs this replica's share of the background jobs.
//!
//! Each second a replica queues what the schedules say is due and claims what it can run. Which
//! replica gets a job, and that only one does, is settled in PostgreSQL.

mod attempt;
mod retention;
mod settings;

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use gateway_store::{JobDefinition, JobProgress, Store, StoreError};
use parking_lot::Mutex;
use prometheus::{IntCounterVec, Opts, Registry};
use serde_json::Value;
use tokio::{sync::Notify, time::timeout};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use self::retention::Retention;
pub use self::settings::JobSettings;

const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// Ends a poll whose connection was cut off without a reset.
const POLL_TIMEOUT: Duration = Duration::from_secs(30);

/// One kind of job. A run may be dropped at any `await`, and repeated on another replica.
#[async_trait]
pub trait Worker: Send + Sync {
    fn definition(&self) -> JobDefinition;

    /// Returns what the history shows as the result.
    async fn run(&self, arguments: &Value, progress: &Progress) -> anyhow::Result<Value>;
}

/// Where a run says how far it is. Reporting is cheap: only the latest is saved, once a second.
#[derive(Debug, Default)]
pub struct Progress(Mutex<Option<JobProgress>>);

impl Progress {
    pub fn report(&self, step: &str, done: u64, total: Option<u64>) {
        let step = step.to_owned();
        *self.0.lock() = Some(JobProgress { step, done, total });
    }

    fn latest(&self) -> Option<JobProgress> {
        self.0.lock().clone()
    }
}

pub struct Jobs {
    store: Store,
    settings: JobSettings,
    replica: String,
    workers: Vec<Arc<dyn Worker>>,
    runs: IntCounterVec,
    wake: Notify,
}

impl Jobs {
    /// Runs `workers`, and the job that applies the retention settings.
    pub fn new(
        store: Store,
        settings: JobSettings,
        replica: String,
        mut workers: Vec<Arc<dyn Worker>>,
        metrics: &Registry,
    ) -> prometheus::Result<Arc<Self>> {
        workers.push(Arc::new(Retention::new(store.clone(), settings.retention)));
        let runs = Opts::new(
            "gateway_job_runs_total",
            "Attempts at jobs that ended here.",
        );
        let runs = IntCounterVec::new(runs, &["kind", "result"])?;
        metrics.register(Box::new(runs.clone()))?;
        Ok(Arc::new(Self {
            store,
            settings,
            replica,
            workers,
            runs,
            wake: Notify::new(),
        }))
    }

    /// Makes every schedule due, and works until `shutdown`.
    pub async fn start(
        self: &Arc<Self>,
        tasks: &TaskTracker,
        shutdown: &CancellationToken,
    ) -> Result<(), StoreError> {
        let definitions: Vec<_> = self.workers.iter().map(|it| it.definition()).collect();
        self.store.start_schedules(&definitions).await?;
        let work = Arc::clone(self).work(tasks.clone(), shutdown.clone());
        tasks.spawn(work);
        Ok(())
    }

    /// The kinds of job that this replica runs.
    pub fn kinds(&self) -> Vec<&'static str> {
        self.workers.iter().map(|it| it.definition().kind).collect()
    }

    pub fn definition(&self, kind: &str) -> Option<JobDefinition> {
        self.worker(kind).map(|worker| worker.definition())
    }

    /// Looks for work now, rather than at the next poll.
    pub fn wake(&self) {
        self.wake.notify_one();
    }

    fn worker(&self, kind: &str) -> Option<&Arc<dyn Worker>> {
        self.workers.iter().find(|it| it.definition().kind == kind)
    }

    async fn work(self: Arc<Self>, tasks: TaskTracker, shutdown: CancellationToken) {
        let mut failing = false;
        while !shutdown.is_cancelled() {
            // Not cancelled midway: a job claimed and then forgotten would wait out its lease.
            let started = timeout(POLL_TIMEOUT, self.start_due_jobs(&tasks, &shutdown)).await;
            let started = started.unwrap_or_else(|elapsed| Err(elapsed.into()));
            if let (Err(error), false) = (&started, failing) {
                tracing::warn!(%error, "cannot look for jobs");
            }
            failing = started.is_err();
            let pause = timeout(POLL_INTERVAL, self.wake.notified());
            shutdown.run_until_cancelled(pause).await;
        }
    }

    async fn start_due_jobs(
        self: &Arc<Self>,
        tasks: &TaskTracker,
        shutdown: &CancellationToken,
    ) -> anyhow::Result<()> {
        let (kinds, settings) = (self.kinds(), &self.settings);
        let lease_time = settings.job_lease.to_duration();
        (self.store.advance_jobs(&kinds, settings.job_max_attempts)).await?;
        while !shutdown.is_cancelled()
            && let Some(lease) = (self.store.claim_job(&kinds, &self.replica, lease_time)).await?
        {
            tasks.spawn(Arc::clone(self).attempt(lease, shutdown.clone()));
        }
        Ok(())
    }
}
