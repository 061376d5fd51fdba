//! What this replica holds in memory, so that a download never waits on the database.
//!
//! A writer bumps a [`Topic`]'s generation in its own transaction. Each replica reads the
//! generations every second, or sooner when woken, and reloads what has changed. While that fails,
//! the last snapshots stay in use, unless the replica learns that they are [`OutOfDate`].

mod follower;
mod loading;
mod metrics;
mod out_of_date;
mod progress;

use std::{sync::Arc, time::Duration};

use arc_swap::ArcSwap;
use gateway_model::{Rulebook, TeamSet, UnreadableRecords};
use gateway_store::{Generations, Revision, Revocations, Store, Topic};
use http::StatusCode;
use prometheus::Registry;
use tokio::{
    sync::{Mutex, Notify, watch},
    time::Instant,
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use uuid::Uuid;

pub use self::{follower::Follower, out_of_date::OutOfDate};
use self::{metrics::Metrics, out_of_date::OutOfDateFlag, progress::Progress};
use crate::Problem;

const POLL_INTERVAL: Duration = Duration::from_secs(1);

pub struct Snapshots {
    store: Store,
    configuration: ArcSwap<Compiled>,
    revocations: ArcSwap<Revocations>,
    polls: watch::Sender<Poll>,
    progress: Arc<Progress>,
    out_of_date: OutOfDateFlag,
    /// When the last poll was asked for whose configuration and revocations have been loaded.
    confirmed_at: ArcSwap<Instant>,
    /// Held during a load, so that an older snapshot never replaces a newer one.
    loading: Mutex<()>,
    woken: Notify,
    written: Notify,
    metrics: Metrics,
}

struct Compiled {
    revision: Revision,
    rulebook: Arc<Rulebook>,
}

/// One reading of the generations.
#[derive(Clone)]
struct Poll {
    generations: Generations,
    asked_at: Instant,
    answered_at: Instant,
}

impl Snapshots {
    /// Loads the first snapshots, and keeps them current until `shutdown`.
    pub async fn start(
        store: Store,
        metrics: &Registry,
        tasks: &TaskTracker,
        shutdown: &CancellationToken,
    ) -> anyhow::Result<Arc<Self>> {
        let first = Poll::read(&store).await?;
        let snapshots = Arc::new(Self {
            confirmed_at: ArcSwap::from_pointee(first.asked_at),
            progress: Arc::new(Progress::new(&first.generations)),
            polls: watch::Sender::new(first),
            configuration: ArcSwap::from_pointee(Compiled::load(&store, None).await?),
            revocations: ArcSwap::from_pointee(store.revocations().await?),
            out_of_date: OutOfDateFlag::default(),
            loading: Mutex::new(()),
            woken: Notify::new(),
            written: Notify::new(),
            metrics: Metrics::register(metrics)?,
            store,
        });
        snapshots.metrics.observe(&snapshots);
        snapshots.report_unreadable(&UnreadableRecords::default());
        let this = Arc::clone(&snapshots);
        tasks.spawn(shutdown.clone().run_until_cancelled_owned(async move {
            tokio::join!(this.keep_polling(), this.keep_loading())
        }));
        Ok(snapshots)
    }

    pub fn configuration(&self) -> Arc<Rulebook> {
        Arc::clone(&self.configuration.load().rulebook)
    }

    /// Every download asks this, so it does not clone the rulebook's `Arc`.
    pub fn teams_of(&self, account_id: Uuid) -> TeamSet {
        self.configuration.load().rulebook.teams_of(account_id)
    }

    pub fn configuration_generation(&self) -> i64 {
        self.configuration.load().revision.generation
    }

    pub fn revocations(&self) -> Arc<Revocations> {
        self.revocations.load_full()
    }

    /// How long ago the snapshots were last known to be current.
    pub fn age(&self) -> Duration {
        self.confirmed_at.load().elapsed()
    }

    pub fn database_answered_at(&self) -> Instant {
        self.polls.borrow().answered_at
    }

    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    pub fn set_out_of_date(&self, reason: Option<OutOfDate>) {
        self.metrics.out_of_date.set(reason.is_some().into());
        self.out_of_date.set(reason);
    }

    /// Refuses to decide from snapshots that are out of date. It costs one atomic load.
    pub fn require_current(&self) -> Result<(), OutOfDate> {
        self.out_of_date.get().map_or(Ok(()), Err)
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
        Follower::new(topic, self.polls.subscribe(), Arc::clone(&self.progress))
    }

    /// Reloads after a write that this replica has just committed, and notifies the other replicas.
    ///
    /// If the reload fails, the write is still committed and a later poll loads it.
    pub async fn refresh(&self) {
        self.written.notify_one();
        let reloading = async {
            self.poll().await?;
            self.load_changed().await
        };
        if let Err(error) = Box::pin(reloading).await {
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
}
