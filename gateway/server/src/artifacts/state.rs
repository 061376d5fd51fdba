//! This replica's cache, kept in step with the settings and the list of purges in the database.
//!
//! Purges are numbered. The cache's directory records the last one applied, so a replica that was
//! down applies the ones it missed before it serves its first hit.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use gateway_cache::{Amount, Cache, Limits, OpenError};
use gateway_model::{CacheReport, CacheSettings, CacheState, Ecosystem, SizeLimit};
use gateway_pipeline::CacheResult;
use gateway_store::{Store, StoreError, StoredCacheSettings};
use parking_lot::Mutex;
use prometheus::Registry;
use tokio::task::spawn_blocking;

use super::{
    hit_share::History,
    metrics::{self, Requests},
    settings::ArtifactSettings,
};
use crate::memory::Budget;

pub struct Artifacts {
    /// `ARTIFACT_CACHE_DIR`.
    configured_dir: Option<PathBuf>,
    default_dir: PathBuf,
    memory_bytes: u64,
    /// Set once the directory is open and all purges have been applied to it.
    cache: Arc<OnceLock<Arc<Cache>>>,
    /// Why `cache` is not set.
    unavailable_reason: Mutex<Option<String>>,
    /// The environment's settings, over the built-in ones.
    defaults: CacheSettings,
    overrides: Mutex<StoredCacheSettings>,
    /// The number of the last purge applied. Locked while purges are read and applied.
    last_purge: tokio::sync::Mutex<i64>,
    requests: Requests,
    history: Mutex<History>,
}

impl Artifacts {
    /// The cache stays off until [`start`](super::start) has opened it.
    pub fn new(
        settings: &ArtifactSettings,
        budget: &Budget,
        data_dir: &Path,
        registry: &Registry,
    ) -> prometheus::Result<Self> {
        let cache = Arc::default();
        Ok(Self {
            configured_dir: settings.dir.clone(),
            default_dir: data_dir.join("artifacts"),
            memory_bytes: settings.memory_bytes().min(budget.files),
            requests: metrics::register(registry, Arc::clone(&cache))?,
            cache,
            unavailable_reason: Mutex::new(Some("the cache directory is being read".to_owned())),
            defaults: settings.limits().or(&CacheSettings::BUILT_IN),
            overrides: Mutex::default(),
            last_purge: tokio::sync::Mutex::default(),
            history: Mutex::default(),
        })
    }

    /// `None` until the directory is open. An open cache can still be switched off.
    pub fn cache(&self) -> Option<&Arc<Cache>> {
        self.cache.get()
    }

    pub fn is_on(&self) -> bool {
        self.cache().is_some_and(|cache| cache.limits().enabled)
    }

    /// Where the pipeline finds the cache once it is open.
    pub fn shared_cache(&self) -> Arc<OnceLock<Arc<Cache>>> {
        Arc::clone(&self.cache)
    }

    pub fn count(&self, ecosystem: Ecosystem, result: CacheResult) {
        self.requests.count(ecosystem, result);
    }

    pub fn defaults(&self) -> &CacheSettings {
        &self.defaults
    }

    pub fn overrides(&self) -> StoredCacheSettings {
        self.overrides.lock().clone()
    }

    fn settings(&self) -> CacheSettings {
        self.overrides.lock().settings.or(&self.defaults)
    }

    fn limits(&self) -> Limits {
        Limits::from(&self.settings())
    }

    /// This replica's part of the replica table.
    pub fn report(&self) -> CacheReport {
        let recent = self.history.lock().last_day(self.requests.totals());
        let mut report = CacheReport {
            downloads: recent.downloads,
            hits: recent.hits,
            hit_share: recent.hit_share(),
            ..CacheReport::default()
        };
        let Some(cache) = self.cache() else {
            report.error.clone_from(&self.unavailable_reason.lock());
            return report;
        };
        let (limits, usage) = (cache.limits(), cache.usage());
        if limits.enabled {
            report.state = CacheState::On;
        }
        report.error = if self.settings().lacks_size() {
            Some("the cache has no size; set maxSizeGb or ARTIFACT_CACHE_MAX_SIZE_GB".to_owned())
        } else {
            usage.write_error
        };
        report.size_bytes = usage.stored.bytes;
        report.files = usage.stored.files;
        if limits.max_bytes.is_some() {
            report.max_size_bytes = Some(usage.capacity);
            report.limited_by = Some(if usage.limited_by_disk {
                SizeLimit::Disk
            } else {
                SizeLimit::Setting
            });
        }
        report
    }

    /// Applies the stored settings and any new purges.
    pub async fn catch_up(&self, store: &Store) -> Result<(), StoreError> {
        let mut last_purge = self.last_purge.lock().await;
        let applied = self.apply_stored(store, self.cache(), &mut last_purge);
        applied.await.map(drop)
    }

    /// Runs `record`, which commits a purge and gives its number. Then applies that purge here, and
    /// returns what it removed.
    pub async fn purge<E: From<StoreError>>(
        &self,
        store: &Store,
        record: impl Future<Output = Result<i64, E>>,
    ) -> Result<Amount, E> {
        // Locked before the commit, or the background task could apply the purge first.
        let mut last_purge = self.last_purge.lock().await;
        let number = record.await?;
        let applied = self.apply_stored(store, self.cache(), &mut last_purge);
        let own = applied.await?.into_iter().find(|(it, _)| *it == number);
        Ok(own.map(|(_, removed)| removed).unwrap_or_default())
    }

    /// Blocks.
    pub(super) fn open_directory(&self) -> Result<Arc<Cache>, OpenError> {
        // A configured directory is never created: if it is missing, its volume is not mounted.
        let path = self.configured_dir.as_ref().unwrap_or_else(|| {
            fs::create_dir(&self.default_dir).ok();
            &self.default_dir
        });
        Cache::open(path, self.limits(), self.memory_bytes)
    }

    /// Applies the purges after `bookmark` to a newly opened cache, and starts serving from it.
    pub(super) async fn activate(
        &self,
        store: &Store,
        cache: &Arc<Cache>,
        bookmark: i64,
    ) -> Result<(), StoreError> {
        let mut last_purge = self.last_purge.lock().await;
        *last_purge = bookmark;
        self.apply_stored(store, Some(cache), &mut last_purge)
            .await?;
        self.cache.get_or_init(|| Arc::clone(cache));
        Ok(())
    }

    /// Returns whether the reason has changed.
    pub(super) fn set_unavailable_reason(&self, reason: Option<&str>) -> bool {
        let mut current = self.unavailable_reason.lock();
        std::mem::replace(&mut *current, reason.map(str::to_owned)).as_deref() != reason
    }

    pub(super) fn sample_counters(&self) {
        self.history.lock().record(self.requests.totals());
    }

    /// Returns what each purge removed, by its number.
    async fn apply_stored(
        &self,
        store: &Store,
        cache: Option<&Arc<Cache>>,
        last_purge: &mut i64,
    ) -> Result<Vec<(i64, Amount)>, StoreError> {
        let state = store.cache_state(*last_purge).await?;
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
            *last_purge = number;
            cache.set_bookmark(number.to_string());
        }
        cache.set_limits(self.limits());
        Ok(applied)
    }
}
