//! The cache's background work: opening the directory, evicting, and reading the counters.

use std::{fs, sync::Arc, time::Duration};

use anyhow::Context;
use chrono::Utc;
use futures::future::join;
use gateway_cache::Cache;
use gateway_store::Topic;
use tokio::{
    sync::oneshot,
    task::spawn_blocking,
    time::{sleep, timeout},
};

use super::{follow::keep_following, hit_share::READING_INTERVAL};
use crate::Gateway;

/// How long the start waits for a slow volume. After that, downloads bypass it until it is read.
const START_PATIENCE: Duration = Duration::from_secs(10);
const REOPEN_PAUSE: Duration = Duration::from_secs(2);
/// How soon others' use of the disk is noticed.
const TIDY_INTERVAL: Duration = Duration::from_secs(2);

/// Reads the stored settings and opens the directory. A directory that can't be used leaves the
/// cache off, and is tried again until it can.
pub async fn start(gateway: &Arc<Gateway>) -> anyhow::Result<()> {
    let follower = gateway.snapshots.follow(Topic::ARTIFACT_CACHE);
    gateway.artifacts.catch_up(&gateway.store).await?;
    *gateway.artifacts.obstacle.lock() = Some("the cache directory is being read".to_owned());
    let (tried, first_try) = oneshot::channel();
    let owner = Arc::clone(gateway);
    gateway.tasks.spawn(async move {
        let opening = open_when_possible(&owner, tried);
        if let Some(cache) = owner.shutdown.run_until_cancelled(opening).await {
            keep_tidy(&owner, cache).await;
        }
    });
    let owner = Arc::clone(gateway);
    gateway.tasks.spawn(async move {
        let work = join(keep_following(&owner, follower), keep_history(&owner));
        owner.shutdown.run_until_cancelled(work).await;
    });
    timeout(START_PATIENCE, first_try).await.ok();
    Ok(())
}

/// Drops `tried` after the first attempt.
async fn open_when_possible(gateway: &Gateway, tried: oneshot::Sender<()>) -> Arc<Cache> {
    let mut tried = Some(tried);
    loop {
        let outcome = open(gateway).await;
        let obstacle = outcome.as_ref().err().map(ToString::to_string);
        let previous = std::mem::replace(&mut *gateway.artifacts.obstacle.lock(), obstacle.clone());
        if previous != obstacle {
            gateway.peers.report_soon();
            if let Some(error) = obstacle {
                tracing::warn!(error, "the artifact cache is off");
            }
        }
        drop(tried.take());
        match outcome {
            Ok(cache) => return cache,
            Err(_) => sleep(REOPEN_PAUSE).await,
        }
    }
}

async fn open(gateway: &Gateway) -> anyhow::Result<Arc<Cache>> {
    let (settings, artifacts) = (&gateway.settings.artifacts, &gateway.artifacts);
    let (limits, memory_bytes) = (artifacts.limits(), settings.memory_bytes());
    let given = settings.dir.clone();
    let fallback = gateway.settings.data_dir.join("artifacts");
    let (cache, bookmark) = spawn_blocking(move || {
        // One that was given is never created: its absence means that a volume is not mounted.
        let path = given.unwrap_or_else(|| {
            fs::create_dir(&fallback).ok();
            fallback
        });
        let cache = Cache::open(&path, limits, memory_bytes)?;
        let bookmark = cache.saved_bookmark().and_then(|text| text.parse().ok());
        anyhow::Ok((cache, bookmark.unwrap_or(0)))
    })
    .await??;
    let adopted = artifacts.adopt(&gateway.store, &cache, bookmark).await;
    adopted.context("the list of purges cannot be read from the database")?;
    let stored = cache.usage().stored;
    let on = artifacts.is_on();
    tracing::info!(on, stored.files, stored.bytes, "opened the artifact cache");
    Ok(cache)
}

async fn keep_tidy(gateway: &Gateway, cache: Arc<Cache>) {
    loop {
        let (cache_now, last) = (Arc::clone(&cache), gateway.shutdown.is_cancelled());
        let tidied = spawn_blocking(move || {
            cache_now.tidy(Utc::now());
            if last {
                cache_now.save_last_uses();
            }
        });
        if let Err(error) = tidied.await {
            tracing::error!(%error, "tidying the artifact cache failed");
        }
        if last {
            return;
        }
        let due = timeout(TIDY_INTERVAL, cache.needs_tidying());
        gateway.shutdown.run_until_cancelled(due).await;
    }
}

async fn keep_history(gateway: &Gateway) {
    let artifacts = &gateway.artifacts;
    loop {
        sleep(READING_INTERVAL).await;
        artifacts.history.lock().record(artifacts.requests.totals());
    }
}
