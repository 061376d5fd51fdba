//! A byte-bounded cache whose entries each have their own lifetime, and are made only once
//! however many ask at the same time.

use std::{
    hash::Hash,
    sync::Arc,
    time::{Duration, Instant},
};

use moka::{Expiry, future::Cache, policy::EvictionPolicy};

use crate::{Lifetime, Workers};

/// Covers the key and the cache's own bookkeeping.
const ENTRY_OVERHEAD: usize = 400;
const SWEEP_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Debug, Clone)]
pub struct Dated<V> {
    pub value: V,
    pub lifetime: Lifetime,
}

impl<V> Dated<V> {
    pub fn lasting(length: Duration, value: V) -> Self {
        Self {
            value,
            lifetime: Lifetime::from_now(length),
        }
    }

    fn is_older_than(&self, moment: Option<Instant>) -> bool {
        moment.is_some_and(|moment| self.lifetime.fetched < moment)
    }
}

pub struct Memo<K, V> {
    cache: Arc<Cache<K, Dated<V>>>,
    workers: Workers,
}

impl<K, V> Memo<K, V>
where
    K: Hash + Eq + Send + Sync + 'static,
    V: Clone + Send + Sync + 'static,
{
    pub fn new(capacity: u64, workers: Workers, weight: fn(&V) -> usize) -> Self {
        let cache = Cache::builder()
            .max_capacity(capacity)
            // What was just fetched is about to be read again, however rarely it was before.
            .eviction_policy(EvictionPolicy::lru())
            .weigher(move |_, dated: &Dated<V>| {
                u32::try_from(weight(&dated.value) + ENTRY_OVERHEAD).unwrap_or(u32::MAX)
            })
            .expire_after(OwnLifetime)
            .build();
        let cache = Arc::new(cache);
        // Left alone, an idle cache would keep the memory of its expired entries.
        let weak = Arc::downgrade(&cache);
        workers.detach(async move {
            while let Some(cache) = weak.upgrade() {
                cache.run_pending_tasks().await;
                drop(cache);
                tokio::time::sleep(SWEEP_INTERVAL).await;
            }
        });
        Self { cache, workers }
    }

    /// The entry, if there is one that was not fetched before `fetched_since`.
    pub(crate) async fn peek(&self, key: &K, fetched_since: Option<Instant>) -> Option<Dated<V>> {
        let found = self.cache.get(key).await;
        found.filter(|dated| !dated.is_older_than(fetched_since))
    }

    /// Calls `make` only when there is no entry, or one fetched before `fetched_since`. A result
    /// with no lifetime still reaches all who were waiting for it.
    pub async fn get<F>(
        &self,
        key: K,
        fetched_since: Option<Instant>,
        make: impl FnOnce() -> F,
    ) -> Dated<V>
    where
        F: Future<Output = Dated<V>> + Send + 'static,
    {
        if let Some(dated) = self.peek(&key, fetched_since).await {
            return dated;
        }
        let is_too_old = move |dated: &Dated<V>| dated.is_older_than(fetched_since);
        let (cache, work) = (Arc::clone(&self.cache), Box::pin(make()));
        let fill = async move { cache.entry(key).or_insert_with_if(work, is_too_old).await };
        self.workers.run(Box::pin(fill)).await.into_value()
    }
}

struct OwnLifetime;

impl<K, V> Expiry<K, Dated<V>> for OwnLifetime {
    fn expire_after_create(&self, _: &K, dated: &Dated<V>, now: Instant) -> Option<Duration> {
        Some(dated.lifetime.expires.saturating_duration_since(now))
    }

    fn expire_after_update(
        &self,
        key: &K,
        dated: &Dated<V>,
        now: Instant,
        _: Option<Duration>,
    ) -> Option<Duration> {
        self.expire_after_create(key, dated, now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LONG: Duration = Duration::from_hours(1);

    #[tokio::test]
    async fn an_entry_is_kept_for_its_lifetime_unless_a_newer_one_is_demanded() {
        let memo = Memo::new(1 << 20, Workers::current(), |_: &u32| 4);
        let get = async |key: u8, since, length, value| {
            memo.get(key, since, || async move { Dated::lasting(length, value) })
                .await
                .value
        };
        assert_eq!(get(1, None, LONG, 10).await, 10);
        assert_eq!(get(1, None, LONG, 11).await, 10);
        assert_eq!(get(1, Some(Instant::now()), LONG, 12).await, 12);
        assert_eq!(get(2, None, Duration::ZERO, 20).await, 20);
        assert_eq!(get(2, None, LONG, 21).await, 21);
    }
}
