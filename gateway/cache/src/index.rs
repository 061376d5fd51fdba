use std::{
    io,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU8, AtomicU64, Ordering::Relaxed},
    },
};

use ahash::HashMap;
use gateway_model::Sha256;
use parking_lot::RwLock;
use tokio::sync::OnceCell;

use crate::{
    key::FileId,
    stored::{Micros, StoredFile},
};

/// Up to this length a file is read and verified whole, and may be kept in memory.
const LARGEST_SMALL_FILE: u64 = 256 << 10;
const ADMISSION_PERIOD: u8 = 32;

/// The result of comparing a large file with its checksum, shared by all hits on the file. It is
/// empty until that has been done in this process.
pub(crate) type Verification = Arc<OnceCell<Result<(), Arc<io::Error>>>>;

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
    /// See [`Cache::checked`](crate::Cache::checked).
    pub checked: AtomicU64,
    /// See [`Cache::note_sha256`](crate::Cache::note_sha256).
    pub sha256: OnceLock<Sha256>,
    /// `None` for a small file, which is verified each time that it is read from disk.
    pub verification: Option<Verification>,
}

impl Entry {
    pub fn used_at(&self) -> Micros {
        self.used_at.load(Relaxed)
    }

    pub fn touch(&self, now: Micros) {
        self.used_at.fetch_max(now, Relaxed);
    }

    /// Returns whether to copy the file into memory: on its second hit, and every 32nd after that.
    /// Skipping the first keeps one pass over many files from flushing the memory tier. Skipping
    /// most later ones stops files from constantly replacing each other when not all of them fit.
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
            checked: AtomicU64::new(0),
            sha256: OnceLock::new(),
            verification: (file.length > LARGEST_SMALL_FILE).then(Verification::default),
        };
        self.shard(file.id).write().insert(file.id, entry)
    }

    /// Tests the condition under the lock, because the entry may have changed since a scan.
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
