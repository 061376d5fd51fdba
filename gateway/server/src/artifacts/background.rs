//! The cache's background work: opening the directory, evicting, following the database's settings
//! and purges, and sampling the counters.

use std::{sync::Arc, time::Duration};

use anyhow::Context;
use chrono::Utc;
use futures::future::join;
use gateway_cache::Cache;
use gateway_store::{Store, StoreError, Topic};
use tokio::{
    sync::oneshot,
    task::spawn_blocking,
    time::{sleep, timeout},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{hit_share::SAMPLE_INTERVAL, state::Artifacts};
use crate::snapshots::{Follower, Snapshots};

/// How long start-up waits for a slow volume. After that, downloads bypass it until it is open.
const OPEN_TIMEOUT: Duration = Duration::from_secs(10);
const REOPEN_PAUSE: Duration = Duration::from_secs(2);
/// Also how soon the cache notices that other programs have filled its disk.
const MAINTENANCE_INTERVAL: Duration = Duration::from_secs(2);

struct Background {
    artifacts: Arc<Artifacts>,
    store: Store,
    report_changed: Box<dyn Fn() + Send + Sync>,
}

/// Reads the stored settings and opens the directory. A directory that can't be used leaves the
/// cache off, and is tried again until it can.
///
/// `report_changed` is called when the cache's state or settings may have changed.
pub async fn start(
    artifacts: &Arc<Artifacts>,
    store: &Store,
    snapshots: &Snapshots,
    tasks: &TaskTracker,
    shutdown: &CancellationToken,
    report_changed: impl Fn() + Send + Sync + 'static,
) -> Result<(), StoreError> {
    let follower = snapshots.follow(Topic::ARTIFACT_CACHE);
    artifacts.catch_up(store).await?;
    let background = Arc::new(Background {
        artifacts: Arc::clone(artifacts),
        store: store.clone(),
        report_changed: Box::new(report_changed),
    });
    let (attempted, first_attempt) = oneshot::channel();
    let (this, stop) = (Arc::clone(&background), shutdown.clone());
    tasks.spawn(async move {
        let opening = this.open_with_retries(attempted);
        if let Some(cache) = stop.run_until_cancelled(opening).await {
            maintain(cache, &stop).await;
        }
    });
    tasks.spawn(shutdown.clone().run_until_cancelled_owned(async move {
        join(background.follow(follower), background.sample_counters()).await;
    }));
    timeout(OPEN_TIMEOUT, first_attempt).await.ok();
    Ok(())
}

impl Background {
    /// Drops `attempted` after the first attempt.
    async fn open_with_retries(&self, attempted: oneshot::Sender<()>) -> Arc<Cache> {
        let mut attempted = Some(attempted);
        loop {
            let outcome = self.open().await;
            let error = outcome.as_ref().err().map(|error| format!("{error:#}"));
            if self.artifacts.set_unavailable_reason(error.as_deref()) {
                (self.report_changed)();
                if let Some(error) = error {
                    tracing::warn!(error, "the artifact cache is off");
                }
            }
            drop(attempted.take());
            match outcome {
                Ok(cache) => return cache,
                Err(_) => sleep(REOPEN_PAUSE).await,
            }
        }
    }

    async fn open(&self) -> anyhow::Result<Arc<Cache>> {
        let artifacts = Arc::clone(&self.artifacts);
        let (cache, bookmark) = spawn_blocking(move || {
            let cache = artifacts.open_directory()?;
            let bookmark = cache.saved_bookmark().and_then(|text| text.parse().ok());
            anyhow::Ok((cache, bookmark.unwrap_or(0)))
        })
        .await??;
        let activated = self.artifacts.activate(&self.store, &cache, bookmark).await;
        activated.context("the list of purges cannot be read from the database")?;
        let stored = cache.usage().stored;
        let on = self.artifacts.is_on();
        tracing::info!(on, stored.files, stored.bytes, "opened the artifact cache");
        Ok(cache)
    }

    async fn follow(&self, mut follower: Follower) {
        loop {
            follower.changed().await;
            if let Err(error) = self.artifacts.catch_up(&self.store).await {
                tracing::warn!(%error, "could not read the cache's settings and purges");
                follower.retry();
            }
            (self.report_changed)();
        }
    }

    async fn sample_counters(&self) {
        loop {
            sleep(SAMPLE_INTERVAL).await;
            self.artifacts.sample_counters();
        }
    }
}

/// Runs once more after `shutdown`, and then saves when each file was last used.
async fn maintain(cache: Arc<Cache>, shutdown: &CancellationToken) {
    loop {
        let (target, is_last) = (Arc::clone(&cache), shutdown.is_cancelled());
        let maintained = spawn_blocking(move || {
            target.maintain(Utc::now());
            if is_last {
                target.save_last_uses();
            }
        });
        if let Err(error) = maintained.await {
            tracing::error!(%error, "maintenance of the artifact cache failed");
        }
        if is_last {
            return;
        }
        let due = timeout(MAINTENANCE_INTERVAL, cache.maintenance_needed());
        shutdown.run_until_cancelled(due).await;
    }
}
