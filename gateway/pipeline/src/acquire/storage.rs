//! What is kept of a file after its download: its bytes in the cache, and its digest.

use std::sync::{Arc, OnceLock};

use chrono::Utc;
use gateway_cache::{Cache, FileId, Fill, Hit};
use gateway_model::{FileDigest, Sha256};

use super::target::Target;
use crate::ports::{Ports, ReleaseStore};

/// Beyond this many, the release store is asked.
const SERVED_IN_MEMORY: usize = 100_000;

pub(crate) struct Storage {
    cache: Arc<OnceLock<Arc<Cache>>>,
    served: quick_cache::sync::Cache<FileId, ()>,
    releases: Arc<dyn ReleaseStore>,
}

impl Storage {
    pub(super) fn new(ports: &Ports) -> Self {
        Self {
            cache: Arc::clone(&ports.cache),
            served: quick_cache::sync::Cache::new(SERVED_IN_MEMORY),
            releases: Arc::clone(&ports.releases),
        }
    }

    pub fn lookup(&self, file: FileId) -> Option<Hit> {
        self.cache.get()?.lookup(file, Utc::now())
    }

    pub fn is_cached(&self, target: &Target) -> bool {
        (self.cache.get()).is_some_and(|cache| cache.contains(&target.key()))
    }

    /// Whether this replica knows, without asking, that the file has been served.
    pub fn was_served_here(&self, target: &Target) -> bool {
        self.is_cached(target) || self.served.get(&target.id()).is_some()
    }

    /// Asks the release store whether any replica has served the file.
    pub async fn was_served_anywhere(&self, target: &Target) -> bool {
        let (release, file_name) = (target.release_id(), &target.file_name);
        let was_served = self.releases.digest(&release, file_name).await.is_some();
        if was_served {
            self.served.insert(target.id(), ());
        }
        was_served
    }

    pub(super) fn is_cache_on(&self) -> bool {
        self.cache.get().is_some_and(|cache| cache.limits().enabled)
    }

    /// `None` when the cache will not store the file.
    pub(super) fn begin_fill(&self, target: &Target, length: Option<u64>) -> Option<Fill> {
        let cache = self.cache.get()?;
        cache.begin_fill(&target.key(), length, Utc::now()).ok()
    }

    pub(super) fn note_served(&self, target: &Target, sha256: Sha256) {
        let id = target.id();
        if self.served.get(&id).is_none() {
            self.served.insert(id, ());
            self.releases.save_digest(FileDigest {
                release: target.release_id(),
                file_name: target.file_name.clone(),
                sha256,
            });
        }
    }
}
