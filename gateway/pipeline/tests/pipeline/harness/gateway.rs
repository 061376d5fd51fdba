//! One replica: a pipeline with its directories.

use std::{
    fs,
    path::Path,
    sync::{Arc, OnceLock},
    time::Duration,
};

use gateway_cache::Cache;
use gateway_e2e::wait_for;
use gateway_outbound::{Outbound, TrustRoots};
use gateway_pipeline::{Pipeline, Settings, ports::Ports};
use gateway_upstream::{Limits, Upstreams};
use parking_lot::Mutex;
use tempfile::TempDir;

use super::database::Database;

pub const PUBLIC_URL: &str = "https://packages.example/gateway/";
/// A lifetime that a test can wait out.
pub const SHORT: Duration = Duration::from_millis(100);
/// Longer than any test.
const LONG: Duration = Duration::from_hours(1);
const ROOMY: u64 = 64 << 20;

#[derive(Debug, Clone, Copy)]
pub struct Options {
    pub cache: bool,
    pub timeout: Duration,
    pub concurrency: usize,
    pub metadata_ttl: Duration,
    pub absence_kept_for: Duration,
    pub listing_max_age: Duration,
    pub temporary_bytes: u64,
    pub work_bytes: u64,
}

impl Options {
    /// Nothing expires or times out.
    pub const CACHE: Self = Self {
        cache: true,
        timeout: LONG,
        concurrency: 16,
        metadata_ttl: LONG,
        absence_kept_for: LONG,
        listing_max_age: LONG,
        temporary_bytes: ROOMY,
        work_bytes: ROOMY,
    };
    pub const NO_CACHE: Self = Self {
        cache: false,
        ..Self::CACHE
    };

    pub const fn with_short_ttl(mut self) -> Self {
        self.metadata_ttl = SHORT;
        self
    }

    pub const fn with_temporary_bytes(mut self, bytes: u64) -> Self {
        self.temporary_bytes = bytes;
        self
    }
}

pub struct Gateway {
    pub database: Arc<Database>,
    /// `None` during a restart.
    running: Mutex<Option<(Arc<Pipeline>, Arc<Cache>)>>,
    options: Options,
    directory: TempDir,
}

impl Gateway {
    pub fn start(options: Options) -> Self {
        Self::on(Arc::default(), options)
    }

    /// Another pipeline on the same database, with empty directories.
    pub fn replica(&self) -> Self {
        Self::on(Arc::clone(&self.database), self.options)
    }

    /// Forgets all that is in memory.
    pub async fn restart(&self) {
        self.restart_after(|_| {}).await;
    }

    pub async fn restart_without_metadata(&self) {
        let remove = |root: &Path| fs::remove_dir_all(root.join("metadata")).unwrap();
        self.restart_after(remove).await;
    }

    pub fn pipeline(&self) -> Arc<Pipeline> {
        self.running.lock().clone().unwrap().0
    }

    /// The counted bytes of those parts of the memory budget.
    pub fn memory_of(&self, parts: &[&str]) -> u64 {
        let all = self.pipeline().memory_use().into_iter();
        (all.filter(|it| parts.contains(&it.part)).map(|it| it.used)).sum()
    }

    /// Puts a file where the folder of that name was, so that nothing can be written there.
    pub fn break_folder(&self, name: &str) {
        let path = self.directory.path().join(name);
        fs::rename(&path, path.with_extension("gone")).unwrap();
        fs::write(path, "").unwrap();
    }

    pub fn cached_files(&self) -> u64 {
        self.running.lock().as_ref().unwrap().1.usage().stored.files
    }

    pub fn purge(&self) {
        let (_, cache) = self.running.lock().clone().unwrap();
        cache.purge(&gateway_model::PurgeScope::All);
    }

    /// Expects that no file is in the cache, and that none is known as served.
    #[track_caller]
    pub fn assert_nothing_stored(&self) {
        assert_eq!(self.cached_files(), 0);
        assert_eq!(self.database.pins.all(), []);
    }

    fn on(database: Arc<Database>, options: Options) -> Self {
        let directory = tempfile::tempdir().unwrap();
        for name in ["cache", "transfers"] {
            fs::create_dir(directory.path().join(name)).unwrap();
        }
        let gateway = Self {
            database,
            running: Mutex::default(),
            options,
            directory,
        };
        gateway.run(gateway.open_cache().unwrap());
        gateway
    }

    async fn restart_after(&self, meanwhile: impl FnOnce(&Path)) {
        self.running.lock().take();
        let what = "the old pipeline to unlock its cache";
        let cache = wait_for(what, async || self.open_cache()).await;
        meanwhile(self.directory.path());
        self.run(cache);
    }

    fn open_cache(&self) -> Option<Arc<Cache>> {
        let limits = gateway_cache::Limits {
            enabled: self.options.cache,
            max_bytes: Some(ROOMY),
            max_files: 1000,
            max_age: None,
            max_idle: None,
            max_file_bytes: ROOMY,
        };
        let cache = Cache::open(&self.directory.path().join("cache"), limits, ROOMY).ok()?;
        cache.maintain(chrono::Utc::now());
        Some(cache)
    }

    fn run(&self, cache: Arc<Cache>) {
        let (options, root) = (self.options, self.directory.path());
        let limits = Limits {
            timeout: options.timeout,
            concurrency: options.concurrency,
            metadata_ttl: options.metadata_ttl,
            absence_kept_for: options.absence_kept_for,
            document_bytes: ROOMY,
            document_cache_bytes: ROOMY,
            listing_cache_bytes: ROOMY,
            work_bytes: options.work_bytes,
            disk_bytes: ROOMY,
        };
        let settings = Settings {
            public_url: PUBLIC_URL.parse().unwrap(),
            reply_bytes: ROOMY,
            reply_disk_bytes: 32 * ROOMY,
            fact_bytes: ROOMY,
            ruling_bytes: ROOMY,
            pin_bytes: ROOMY,
            temporary_dir: root.join("transfers"),
            temporary_bytes: options.temporary_bytes,
            listing_max_age: options.listing_max_age,
        };
        let ports = Ports {
            rules: self.database.clone(),
            ledger: self.database.clone(),
            releases: self.database.clone(),
            pins: self.database.pins.clone(),
            cache: Arc::new(OnceLock::from(Arc::clone(&cache))),
        };
        let outbound = Outbound::new(TrustRoots::new(None).unwrap()).unwrap();
        let outbound = outbound.without_system_roots_for_http();
        let upstreams = Upstreams::start(&outbound, &root.join("metadata"), limits, None).unwrap();
        let pipeline = Arc::new(Pipeline::new(settings, upstreams, ports));
        self.database.pins.add_replica(&pipeline);
        for sighting in self.database.sightings.lock().iter() {
            pipeline.sightings().add(sighting);
        }
        *self.running.lock() = Some((pipeline, cache));
    }
}
