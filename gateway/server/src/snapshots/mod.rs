//! What this replica holds in memory, so that a download never waits on the database.
//!
//! A writer bumps a [`Topic`]'s generation in its own transaction. Each replica reads the
//! generations every second, or sooner when woken, and reloads what has changed. While that fails,
//! the last snapshots stay in use.

mod follower;
mod metrics;

use std::{sync::Arc, time::Duration};

use anyhow::Context;
use arc_swap::ArcSwap;
use gateway_model::Rulebook;
use gateway_store::{Generations, Revocations, Store, Topic};
use http::StatusCode;
use prometheus::Registry;
use tokio::{
    sync::{Mutex, Notify, watch},
    task::spawn_blocking,
    time::{Instant, timeout},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

pub use self::follower::Follower;
use self::metrics::Metrics;
use crate::Problem;

const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// Ends a reload whose connection was cut off without a reset.
const RELOAD_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Snapshots {
    store: Store,
    configuration: ArcSwap<Compiled>,
    revocations: ArcSwap<Revocations>,
    generations: watch::Sender<Generations>,
    /// When the last reload that succeeded began.
    confirmed_at: ArcSwap<Instant>,
    /// Held during a reload, so that an older snapshot never replaces a newer one.
    reloading: Mutex<()>,
    woken: Notify,
    written: Notify,
    metrics: Metrics,
}

struct Compiled {
    generation: i64,
    rulebook: Arc<Rulebook>,
}

impl Compiled {
    async fn load(store: &Store) -> anyhow::Result<Self> {
        let loaded = store.configuration().await;
        let (generation, configuration) = loaded.context("could not load the configuration")?;
        let rulebook = spawn_blocking(|| Rulebook::compile(configuration)).await?;
        Ok(Self {
            generation,
            rulebook: Arc::new(rulebook),
        })
    }
}

impl Snapshots {
    /// Loads the first snapshots, and keeps them current until `shutdown`.
    pub async fn start(
        store: Store,
        metrics: &Registry,
        tasks: &TaskTracker,
        shutdown: &CancellationToken,
    ) -> anyhow::Result<Arc<Self>> {
        let snapshots = Arc::new(Self {
            confirmed_at: ArcSwap::from_pointee(Instant::now()),
            generations: watch::Sender::new(store.generations().await?),
            configuration: ArcSwap::from_pointee(Compiled::load(&store).await?),
            revocations: ArcSwap::from_pointee(store.revocations().await?),
            reloading: Mutex::new(()),
            woken: Notify::new(),
            written: Notify::new(),
            metrics: Metrics::register(metrics)?,
            store,
        });
        snapshots.metrics.observe(&snapshots);
        let polling = Arc::clone(&snapshots).poll();
        tasks.spawn(shutdown.clone().run_until_cancelled_owned(polling));
        Ok(snapshots)
    }

    pub fn configuration(&self) -> Arc<Rulebook> {
        Arc::clone(&self.configuration.load().rulebook)
    }

    pub fn configuration_generation(&self) -> i64 {
        self.configuration.load().generation
    }

    pub fn revocations(&self) -> Arc<Revocations> {
        self.revocations.load_full()
    }

    /// How long ago the snapshots were last known to be current.
    pub fn age(&self) -> Duration {
        self.confirmed_at.load().elapsed()
    }

    /// Refuses to decide from snapshots that may have missed a revocation or a new policy.
    pub fn require_within(&self, max_age: Duration) -> Result<(), Problem> {
        if self.age() <= max_age {
            return Ok(());
        }
        let message = "The gateway has been unable to load its policies for longer than \
                       SNAPSHOT_MAX_AGE allows.";
        let problem = Problem::new(StatusCode::SERVICE_UNAVAILABLE, "snapshot_too_old", message);
        Err(problem.with_retry_after(POLL_INTERVAL * 5))
    }

    /// For a part of the gateway that keeps a snapshot of its own.
    pub fn follow(&self, topic: Topic) -> Follower {
        Follower::new(topic, self.generations.subscribe())
    }

    /// Reloads after a write that this replica has just committed, and notifies the other replicas.
    ///
    /// If the reload fails, the write is still committed and a later poll loads it.
    pub async fn refresh(&self) {
        self.written.notify_one();
        if let Err(error) = self.reload().await {
            tracing::warn!(
                error = format!("{error:#}"),
                "could not reload after a write"
            );
        }
    }

    /// Waits for a [`Self::refresh`] since the last call. For one caller only.
    pub async fn written(&self) {
        self.written.notified().await;
    }

    /// Polls now, because another replica says that something has changed.
    pub fn wake(&self) {
        self.woken.notify_one();
    }

    async fn poll(self: Arc<Self>) {
        let mut failing = false;
        loop {
            let _ = timeout(POLL_INTERVAL, self.woken.notified()).await;
            let outcome = self.reload().await;
            match &outcome {
                Ok(()) if failing => tracing::info!("following the database again"),
                Err(error) if !failing => tracing::error!(
                    error = format!("{error:#}"),
                    "cannot follow the database; deciding from the last snapshot"
                ),
                _ => {}
            }
            failing = outcome.is_err();
        }
    }

    async fn reload(&self) -> anyhow::Result<()> {
        let outcome = timeout(RELOAD_TIMEOUT, self.reload_changed()).await;
        self.metrics.observe(self);
        outcome.context("the database did not answer")?
    }

    async fn reload_changed(&self) -> anyhow::Result<()> {
        let _reloading = self.reloading.lock().await;
        let began = Instant::now();
        let generations = self.store.generations().await?;
        self.generations.send_replace(generations.clone());
        // Not `>`: a database restored from a backup counts from further back.
        if generations.of(Topic::REVOCATIONS) != self.revocations.load().generation {
            let revocations = self.store.revocations().await?;
            self.revocations.store(Arc::new(revocations));
        }
        if generations.of(Topic::CONFIGURATION) != self.configuration_generation() {
            let compiled = Compiled::load(&self.store).await?;
            self.configuration.store(Arc::new(compiled));
        }
        self.confirmed_at.store(Arc::new(began));
        Ok(())
    }
}
