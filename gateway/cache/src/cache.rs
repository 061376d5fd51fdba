use std::{
    path::Path,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use chrono::{DateTime, Utc};
use gateway_model::{PurgeScope, Sha256};

use crate::{
    directory::OpenError,
    fill::Fill,
    hit::Hit,
    index::Entry,
    key::{FileId, Key, Tags, package_tag, version_tag},
    limits::Limits,
    maintenance,
    partial::{FillError, Partial},
    storage::Storage,
    stored::micros,
    usage::{Amount, EvictionReason, Usage},
};

/// One replica's stored files. The directory stays locked until the cache, its hits and its fills
/// have been dropped.
pub struct Cache {
    storage: Arc<Storage>,
}

impl Cache {
    /// Locks an existing directory and lists its files. Blocks.
    pub fn open(path: &Path, limits: Limits, memory_bytes: u64) -> Result<Arc<Self>, OpenError> {
        let storage = Arc::new(Storage::open(path, limits, memory_bytes)?);
        Ok(Arc::new(Self { storage }))
    }

    /// The bytes that the memory tier holds, and the most that it may.
    pub fn memory_use(&self) -> (u64, u64) {
        (self.storage.memory.weight(), self.storage.memory.capacity())
    }

    pub fn limits(&self) -> Limits {
        self.storage.limits()
    }

    /// Takes effect from the next lookup. The next [`Self::maintain`] evicts down to a lowered limit.
    pub fn set_limits(&self, limits: Limits) {
        self.storage.set_limits(limits);
    }

    pub fn usage(&self) -> Usage {
        let limits = self.limits();
        self.storage.accounting.lock().usage(&limits)
    }

    /// Whether the cache is on and its index has the file. This does not count as a use.
    ///
    /// A later [`Self::lookup`] can still miss: the file may have expired, or be evicted meanwhile.
    pub fn contains(&self, key: &Key<'_>) -> bool {
        self.limits().enabled && self.storage.index.get(key.id(), |_| ()).is_some()
    }

    /// Finds an unexpired file and counts it as used.
    pub fn lookup(&self, id: FileId, now: DateTime<Utc>) -> Option<Hit> {
        let (limits, now) = (self.limits(), micros(now));
        if !limits.enabled {
            return None;
        }
        self.storage.index.get(id, |entry| {
            let expiry = limits.expiry(entry.file.stored_at, entry.used_at(), now);
            expiry.is_none().then(|| {
                entry.touch(now);
                Hit::new(Arc::clone(&self.storage), entry, entry.count_hit())
            })
        })?
    }

    /// Finds a file for the owner's own reading, which does not count as a use.
    pub fn inspect(&self, id: FileId) -> Option<Hit> {
        let hit = |entry: &Entry| Hit::new(Arc::clone(&self.storage), entry, false);
        self.storage.index.get(id, hit)
    }

    /// What the owner last gave [`Self::mark_checked`] for the file in this process, or else zero.
    pub fn checked(&self, id: FileId) -> Option<u64> {
        self.storage.index.get(id, |it| it.checked.load(Relaxed))
    }

    pub fn mark_checked(&self, id: FileId, mark: u64) {
        let set = |entry: &Entry| entry.checked.store(mark, Relaxed);
        self.storage.index.get(id, set);
    }

    /// Keeps a file's digest in memory, for its later hits.
    pub fn note_sha256(&self, id: FileId, sha256: Sha256) {
        self.storage.index.get(id, |entry| entry.sha256.set(sha256));
    }

    /// Stops serving one file. It counts as purged.
    pub fn remove(&self, id: FileId) {
        let reason = Some(EvictionReason::Purge);
        self.storage.remove_if(id, reason, |_| true);
        self.storage.maintenance_needed.notify_one();
    }

    /// Takes the exclusive right to store a file, and reserves space for its expected length.
    pub fn begin_fill(
        &self,
        key: &Key<'_>,
        expected_length: Option<u64>,
        now: DateTime<Utc>,
    ) -> Result<Fill, FillError> {
        Partial::claim(&self.storage, key, expected_length, micros(now)).map(Fill::new)
    }

    /// Stops serving the files in scope, whichever remote they came from, and abandons their fills.
    /// Scans the whole index, so it belongs on a blocking thread.
    pub fn purge(&self, scope: &PurgeScope) -> Amount {
        let storage = &self.storage;
        let package = scope.package().map(package_tag);
        let version = scope.version().map(version_tag);
        let covers = |tags: Tags| {
            package.is_none_or(|package| package == tags.package)
                && version.is_none_or(|version| version == tags.version)
        };
        // Fills are marked first, so that each one is either marked or found by the scan.
        for fill in storage.accounting.lock().fills.values_mut() {
            fill.purged |= covers(fill.tags);
        }
        let mut removed = Amount::default();
        let covered = |entry: &Entry| covers(entry.file.tags).then_some(entry.file.id);
        for id in storage.index.scan(covered) {
            if let Some(file) = storage.remove_if(id, Some(EvictionReason::Purge), |_| true) {
                removed += Amount::file(file.length);
            }
        }
        storage.maintenance_needed.notify_one();
        removed
    }

    /// The last bookmark that reached the disk. Blocks.
    pub fn saved_bookmark(&self) -> Option<String> {
        self.storage.directory.read_bookmark()
    }

    /// Records the last purge that the caller has applied. The bookmark is saved only after the
    /// purged files are deleted, so a crash repeats a purge and never skips one.
    pub fn set_bookmark(&self, bookmark: String) {
        self.storage.accounting.lock().unsaved_bookmark = Some(bookmark);
        self.storage.maintenance_needed.notify_one();
    }

    /// Resolves when [`Self::maintain`] has work that should not wait for a timer.
    pub async fn maintenance_needed(&self) {
        self.storage.maintenance_needed.notified().await;
    }

    /// Evicts if a limit is near or ten minutes have passed, and deletes the files that have been
    /// removed. It blocks, but costs little when there is nothing to do.
    pub fn maintain(&self, now: DateTime<Utc>) {
        maintenance::run(&self.storage, micros(now));
    }

    /// Records when each file was last used, for idle expiry and eviction after a restart. Blocks.
    pub fn save_last_uses(&self) {
        maintenance::save_last_uses(&self.storage);
    }
}
