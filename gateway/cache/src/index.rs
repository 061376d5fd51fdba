use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, Ordering::Relaxed};

use ahash::HashMap;
use parking_lot::RwLock;

use crate::{
    key::FileId,
    stored::{Micros, StoredFile},
};

const ADMISSION_PERIOD: u8 = 32;

/// The files that may be served. Lookups share a read lock on one of 256 shards, and a scan holds
/// one shard at a time.
pub(crate) struct Index {
    shards: Box<[RwLock<HashMap<FileId, Entry>>]>,
}

pub(crate) struct Entry {
    pub file: StoredFile,
    used_at: AtomicU64,
    /// Since this process started. It wraps.
    hits: AtomicU8,
    /// Read to its end and found to match its checksum since this process started.
    pub verified: AtomicBool,
}

impl Entry {
    pub fn used_at(&self) -> Micros {
        self.used_at.load(Relaxed)
    }

    pub fn touch(&self, now: Micros) {
        self.used_at.fetch_max(now, Relaxed);
    }

    /// Whether this hit earns the file a place in memory. The first does not, so one pass over many
    /// files costs nothing. After the second few do, or more files than fit would keep displacing
    /// one another.
    pub fn count_hit(&self) -> bool {
        self.hits.fetch_add(1, Relaxed) % ADMISSION_PERIOD == 1
    }
}

impl Index {
    pub fn new() -> Self {
        Self {
            shards: (0..=u8::MAX).map(|_| RwLock::default()).collect(),
        }
    }

    fn shard(&self, id: FileId) -> &RwLock<HashMap<FileId, Entry>> {
        &self.shards[usize::from(id.shard())]
    }

    pub fn get<T>(&self, id: FileId, read: impl FnOnce(&Entry) -> T) -> Option<T> {
        self.shard(id).read().get(&id).map(read)
    }

    /// Returns the entry that it replaces.
    pub fn insert(&self, file: StoredFile) -> Option<Entry> {
        let entry = Entry {
            file,
            used_at: AtomicU64::new(file.stored_at),
            hits: AtomicU8::new(0),
            verified: AtomicBool::new(false),
        };
        self.shard(file.id).write().insert(file.id, entry)
    }

    /// The condition sees the entry as it is now, which a scan may not have.
    pub fn remove_if(
        &self,
        id: FileId,
        condition: impl FnOnce(&Entry) -> bool,
    ) -> Option<StoredFile> {
        let mut shard = self.shard(id).write();
        shard.get(&id).filter(|entry| condition(entry))?;
        shard.remove(&id).map(|entry| entry.file)
    }

    pub fn scan<T>(&self, mut pick: impl FnMut(&Entry) -> Option<T>) -> Vec<T> {
        let mut picked = Vec::new();
        for shard in &self.shards {
            picked.extend(shard.read().values().filter_map(&mut pick));
        }
        picked
    }
}
