//! A byte-bounded cache whose entries are made once, however many ask at the same time.

use std::{
    collections::{HashMap, HashSet},
    hash::Hash,
    sync::Arc,
    time::{Duration, Instant},
};

use futures::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use gateway_protocols::UpstreamError;
use moka::{Expiry, policy::EvictionPolicy, sync::Cache};
use parking_lot::Mutex;

use crate::{
    dependencies::{Dated, Source},
    workers::Workers,
};

/// Covers the key and the cache's own bookkeeping.
const ENTRY_OVERHEAD: usize = 400;
const EVICT_AT_ONCE_FOR: usize = 256 << 10;
const SWEEP_INTERVAL: Duration = Duration::from_secs(10);

pub(crate) type Entry<V> = Result<Arc<Dated<V>>, UpstreamError>;

/// What a memo needs to know of its values.
pub trait Memoizable: Clone + Send + Sync + 'static {
    /// Roughly the memory that it takes.
    fn weight(&self) -> usize;

    /// How long it stays after it has expired, to be renewed or read as a kept answer.
    fn retention(&self) -> Duration;
}

/// Work that is made from kept answers is not shared with those who need current ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Inputs {
    Current,
    Kept,
}

/// Filled and read through [`Reader::memoized`](crate::Reader::memoized). A failure is never stored,
/// and leaves the earlier entry in place.
pub struct Memo<K, V>(Arc<State<K, V>>);

type Work<V> = Shared<BoxFuture<'static, Entry<V>>>;

struct State<K, V> {
    entries: Cache<K, Arc<Dated<V>>>,
    running: Mutex<HashMap<(K, Inputs), Work<V>>>,
    /// Keys whose background refresh is queued or under way.
    refreshing: Mutex<HashSet<K>>,
    workers: Workers,
}

impl<K, V> Clone for Memo<K, V> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<K: Hash + Eq + Clone + Send + Sync + 'static, V: Memoizable> Memo<K, V> {
    /// Entries are made on `workers`.
    pub fn new(capacity: u64, workers: Workers) -> Self {
        // An entry that did not fit would be made again for every request. It pushes out most others.
        let heaviest = u32::try_from(capacity / 4 * 3).unwrap_or(u32::MAX);
        let entries = Cache::builder()
            .max_capacity(capacity)
            // What was just fetched is about to be read again, however rarely it was before.
            .eviction_policy(EvictionPolicy::lru())
            .weigher(move |_, dated: &Arc<Dated<V>>| {
                u32::try_from(weight(dated)).map_or(heaviest, |weight| weight.min(heaviest))
            })
            .expire_after(Retention)
            .build();
        let state = Arc::new(State {
            entries,
            running: Mutex::default(),
            refreshing: Mutex::default(),
            workers,
        });
        // An idle cache would otherwise keep the memory of entries that it no longer serves.
        let weak = Arc::downgrade(&state);
        state.workers.spawn(async move {
            while let Some(state) = weak.upgrade() {
                state.entries.run_pending_tasks();
                drop(state);
                tokio::time::sleep(SWEEP_INTERVAL).await;
            }
        });
        Self(state)
    }

    /// The weight of all entries.
    pub fn bytes(&self) -> u64 {
        self.0.entries.run_pending_tasks();
        self.0.entries.weighted_size()
    }

    /// The entry, even if it has expired.
    pub(crate) fn last(&self, key: &K) -> Option<Arc<Dated<V>>> {
        self.0.entries.get(key)
    }

    /// The entry if it is `acceptable`, or else the result of `make`, which is given the entry that
    /// it replaces. The work runs to its end even if every caller stops waiting.
    pub(crate) async fn get<F>(
        &self,
        key: K,
        inputs: Inputs,
        acceptable: impl Fn(&Dated<V>) -> bool,
        make: impl FnOnce(Option<Arc<Dated<V>>>) -> F,
    ) -> Entry<V>
    where
        F: Future<Output = Result<Dated<V>, UpstreamError>> + Send + 'static,
    {
        let work = {
            // Work stores its entry before it leaves `running`, so one of the two is always seen.
            let mut running = self.0.running.lock();
            let last = self.last(&key);
            if let Some(entry) = last.as_ref().filter(|entry| acceptable(entry)) {
                return Ok(Arc::clone(entry));
            }
            let work = running.entry((key.clone(), inputs));
            let work = work.or_insert_with(|| self.start((key, inputs), make(last).boxed()));
            work.clone()
        };
        work.await
    }

    /// Runs `refresh` in the background, unless one for that key is queued or under way.
    pub(crate) fn refresh_once(&self, key: K, refresh: impl Future<Output = ()> + Send + 'static) {
        if !self.0.refreshing.lock().insert(key.clone()) {
            return;
        }
        let state = Arc::clone(&self.0);
        self.0.workers.spawn(async move {
            scopeguard::defer!(state.refreshing.lock().remove(&key););
            refresh.await;
        });
    }

    fn start(
        &self,
        id: (K, Inputs),
        make: BoxFuture<'static, Result<Dated<V>, UpstreamError>>,
    ) -> Work<V> {
        let state = Arc::clone(&self.0);
        let work = self.0.workers.run(async move {
            scopeguard::defer!(state.running.lock().remove(&id););
            let (key, inputs) = &id;
            let entry = Arc::new(make.await?);
            let is_newer =
                |other: Arc<Dated<V>>| other.lifetime.confirmed >= entry.lifetime.confirmed;
            if *inputs == Inputs::Current || !state.entries.get(key).is_some_and(is_newer) {
                state.entries.insert(key.clone(), Arc::clone(&entry));
                // The cache evicts only now and then, which is too late for large entries.
                if entry.value.weight() > EVICT_AT_ONCE_FOR {
                    state.entries.run_pending_tasks();
                }
            }
            Ok(entry)
        });
        work.boxed().shared()
    }
}

fn weight<V: Memoizable>(dated: &Dated<V>) -> usize {
    let source = |source: &Source| size_of::<Source>() + source.url.as_str().len();
    ENTRY_OVERHEAD + dated.value.weight() + dated.sources.iter().map(source).sum::<usize>()
}

struct Retention;

impl<K, V: Memoizable> Expiry<K, Arc<Dated<V>>> for Retention {
    fn expire_after_create(&self, _: &K, dated: &Arc<Dated<V>>, now: Instant) -> Option<Duration> {
        Some(dated.lifetime.expires.saturating_duration_since(now) + dated.value.retention())
    }

    fn expire_after_update(
        &self,
        key: &K,
        dated: &Arc<Dated<V>>,
        now: Instant,
        _: Option<Duration>,
    ) -> Option<Duration> {
        self.expire_after_create(key, dated, now)
    }
}

#[cfg(test)]
mod tests {
    use futures::future::{join_all, ready};

    use super::*;
    use crate::dependencies::Dependencies;

    const LONG: Duration = Duration::from_hours(1);

    impl Memoizable for u32 {
        fn weight(&self) -> usize {
            4
        }

        fn retention(&self) -> Duration {
            LONG
        }
    }

    async fn get(memo: &Memo<(), u32>, length: Duration, value: Option<u32>) -> Option<u32> {
        let dated = value.map(|value| Dependencies::new(length).date(value));
        let make = |_| ready(dated.ok_or_else(|| UpstreamError::Unsupported(String::new())));
        let is_current = |entry: &Dated<u32>| !entry.lifetime.has_expired();
        let entry = memo.get((), Inputs::Current, is_current, make).await;
        entry.ok().map(|entry| entry.value)
    }

    #[tokio::test]
    async fn an_entry_is_made_once_for_all_who_wait_and_again_when_it_has_expired() {
        let memo = Memo::new(1 << 20, Workers::current());
        let together = [1, 2, 3].map(|value| get(&memo, Duration::ZERO, Some(value)));
        assert_eq!(join_all(together).await, [Some(1); 3]);
        assert_eq!(get(&memo, LONG, Some(4)).await, Some(4));
        assert_eq!(get(&memo, LONG, Some(5)).await, Some(4));
    }

    #[tokio::test]
    async fn a_failure_leaves_the_earlier_entry() {
        let memo = Memo::new(1 << 20, Workers::current());
        get(&memo, Duration::ZERO, Some(1)).await;
        assert_eq!(get(&memo, LONG, None).await, None);
        assert_eq!(memo.last(&()).unwrap().value, 1);
    }
}
