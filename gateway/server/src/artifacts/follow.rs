//! Keeps the cache in step with the settings and the list of purges in the database.
//!
//! Purges are numbered. The cache's directory remembers the last one applied, so a replica that
//! was down applies the ones it missed before it serves its first hit.

use std::sync::Arc;

use gateway_cache::{Amount, Cache};
use gateway_model::PurgeScope;
use gateway_store::{Actor, Store, StoreError};
use tokio::task::spawn_blocking;

use super::Artifacts;
use crate::{Gateway, Problem, snapshots::Follower};

pub(super) async fn keep_following(gateway: &Gateway, mut follower: Follower) {
    loop {
        follower.changed().await;
        if let Err(error) = gateway.artifacts.catch_up(&gateway.store).await {
            tracing::warn!(%error, "could not read the cache's settings and purges");
            follower.retry();
        }
        gateway.peers.report_soon();
    }
}

/// Records a purge for every replica, applies it here, and says what it removed here.
pub async fn purge(
    gateway: &Gateway,
    actor: &Actor,
    scope: &PurgeScope,
) -> Result<Amount, Problem> {
    let (artifacts, store) = (&gateway.artifacts, &gateway.store);
    // Held from the start, so that the background task does not get to the files first.
    let mut position = artifacts.purged_through.lock().await;
    let mut change = store.change(actor).await?;
    let purge = change.purge_cache(scope).await?;
    gateway.commit(change).await?;
    let applied = artifacts
        .follow(store, artifacts.cache.get(), &mut position)
        .await?;
    let own = applied
        .into_iter()
        .find(|(number, _)| *number == purge.number);
    Ok(own.map(|(_, removed)| removed).unwrap_or_default())
}

impl Artifacts {
    /// Takes up the stored settings and any new purges.
    pub async fn catch_up(&self, store: &Store) -> Result<(), StoreError> {
        let mut position = self.purged_through.lock().await;
        let applied = self.follow(store, self.cache.get(), &mut position).await;
        applied.map(drop)
    }

    /// Puts a newly opened cache into service.
    pub(super) async fn adopt(
        &self,
        store: &Store,
        cache: &Arc<Cache>,
        bookmark: i64,
    ) -> Result<(), StoreError> {
        let mut position = self.purged_through.lock().await;
        *position = bookmark;
        self.follow(store, Some(cache), &mut position).await?;
        self.cache.get_or_init(|| Arc::clone(cache));
        Ok(())
    }

    /// Returns what each purge removed, by its number.
    async fn follow(
        &self,
        store: &Store,
        cache: Option<&Arc<Cache>>,
        position: &mut i64,
    ) -> Result<Vec<(i64, Amount)>, StoreError> {
        let state = store.cache_state(*position).await?;
        *self.overrides.lock() = state.settings;
        let Some(cache) = cache else {
            return Ok(Vec::new());
        };
        // Purges come first: switching the cache on must not expose a purged file for a moment.
        let purging = Arc::clone(cache);
        let applied = spawn_blocking(move || {
            let purges = state.purges.iter();
            let removed = purges.map(|purge| (purge.number, purging.purge(&purge.scope)));
            removed.collect::<Vec<_>>()
        });
        let applied = applied.await.expect("purging does not panic");
        if let Some(&(number, _)) = applied.last() {
            *position = number;
            cache.set_bookmark(number.to_string());
        }
        cache.set_limits(self.limits());
        Ok(applied)
    }
}
