//! The artifact cache as the gateway uses it: hits as HTTP answers, settings and purges from the
//! database, and figures for the replica table and Prometheus.

mod conditions;
mod follow;
mod hit_share;
mod metrics;
mod response;
mod settings;
mod upkeep;

use std::sync::{Arc, OnceLock};

use axum::response::Response;
use bytes::Bytes;
use chrono::Utc;
use gateway_cache::{Cache, Limits};
pub use gateway_cache::{FileId, Key};
use gateway_model::{CacheReport, CacheSettings, CacheState, Ecosystem, SizeLimit};
use gateway_store::StoredCacheSettings;
use http::request::Parts;
use parking_lot::Mutex;
use prometheus::Registry;

pub use self::{follow::purge, response::CacheResult, settings::ArtifactSettings, upkeep::start};
use self::{hit_share::History, metrics::Requests};
use crate::listener::Arrival;

pub struct Artifacts {
    /// Set once the directory is open and has been cleared of everything purged meanwhile.
    cache: Arc<OnceLock<Arc<Cache>>>,
    /// Why `cache` is not set.
    obstacle: Mutex<Option<String>>,
    /// The environment's settings, over the built-in ones.
    defaults: CacheSettings,
    overrides: Mutex<StoredCacheSettings>,
    /// The number of the last purge applied. Held while the database is being followed.
    purged_through: tokio::sync::Mutex<i64>,
    requests: Requests,
    history: Mutex<History>,
}

/// The right to store one file. Dropping it discards what was written.
pub struct Fill(gateway_cache::Fill);

impl Artifacts {
    /// The cache stays off until [`start`].
    pub fn new(settings: &ArtifactSettings, registry: &Registry) -> prometheus::Result<Self> {
        let cache = Arc::default();
        Ok(Self {
            requests: metrics::register(registry, Arc::clone(&cache))?,
            cache,
            obstacle: Mutex::default(),
            defaults: settings.limits().or(&CacheSettings::BUILT_IN),
            overrides: Mutex::default(),
            purged_through: tokio::sync::Mutex::default(),
            history: Mutex::default(),
        })
    }

    pub fn is_on(&self) -> bool {
        self.cache.get().is_some_and(|cache| cache.limits().enabled)
    }

    /// Answers an allowed request from the cache. `None` sends the caller to the registry.
    pub async fn serve_hit(
        &self,
        ecosystem: Ecosystem,
        file: FileId,
        content_type: &'static str,
        request: &Parts,
        arrival: Arrival<'_>,
    ) -> Option<Response> {
        let mut hit = self.cache.get()?.lookup(file, Utc::now())?;
        if let Some(loans) = arrival.loans {
            hit.lend_to(loans.clone());
        }
        let answer = response::answer(hit, content_type, &request.method, &request.headers).await?;
        self.count(ecosystem, CacheResult::Hit);
        Some(answer)
    }

    /// `None` when the file will not be stored, which makes its download a bypass.
    pub fn begin_fill(&self, key: &Key<'_>, length: Option<u64>) -> Option<Fill> {
        let fill = self.cache.get()?.begin_fill(key, length, Utc::now());
        fill.ok().map(Fill)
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
        let Some(cache) = self.cache.get() else {
            report.error.clone_from(&self.obstacle.lock());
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
}

impl Fill {
    /// Never fails the download: after any trouble the fill discards what it is given.
    pub async fn write(&mut self, chunk: Bytes) {
        self.0.write(chunk).await;
    }

    /// To be called once the length and the digest have proved right.
    pub async fn commit(self) {
        self.0.commit(Utc::now()).await;
    }
}
