//! The state that a cache shares with its hits, its fills and its maintenance.

use std::{io, path::Path, sync::atomic::AtomicU64};

use bytes::Bytes;
use parking_lot::{Mutex, RwLock};
use quick_cache::Weighter;
use tokio::sync::Notify;
use tracing::warn;

use crate::{
    accounting::Accounting,
    directory::{Directory, OpenError},
    index::{Entry, Index},
    key::FileId,
    limits::Limits,
    stored::StoredFile,
    usage::{Amount, EvictionReason},
};

type MemoryTier = quick_cache::sync::Cache<StoredFile, Bytes, ByLength>;

pub(crate) struct Storage {
    pub directory: Directory,
    pub index: Index,
    /// Small files that were served more than once.
    pub memory: MemoryTier,
    /// Held while the index changes, and taken before any of the index's locks.
    pub accounting: Mutex<Accounting>,
    /// Held while files are chosen for eviction, so that two threads don't both free the same space.
    pub evicting: Mutex<()>,
    pub maintenance_needed: Notify,
    pub swept_at: AtomicU64,
    pub next_serial: AtomicU64,
    limits: RwLock<Limits>,
}

impl Storage {
    pub fn open(path: &Path, limits: Limits, memory_bytes: u64) -> Result<Self, OpenError> {
        let storage = Self {
            directory: Directory::open(path)?,
            index: Index::new(),
            memory: memory_tier(memory_bytes),
            accounting: Mutex::default(),
            evicting: Mutex::default(),
            maintenance_needed: Notify::new(),
            swept_at: AtomicU64::new(0),
            next_serial: AtomicU64::new(1),
            limits: RwLock::new(limits),
        };
        let unreadable = |error| OpenError::NotReadable(path.to_owned(), error);
        let directory = &storage.directory;
        directory
            .list(|file| storage.index_existing(file))
            .map_err(unreadable)?;
        directory.read_last_uses(|id, used_at| {
            storage.index.get(id, |entry| entry.touch(used_at));
        });
        storage.measure_disk().map_err(unreadable)?;
        Ok(storage)
    }

    /// A crash can leave a file beside its replacement. The newer one is kept.
    fn index_existing(&self, file: StoredFile) {
        let mut accounting = self.accounting.lock();
        accounting.stored += Amount::file(file.length);
        if let Some(Entry { file: other, .. }) = self.index.insert(file) {
            if other.stored_at > file.stored_at {
                self.index.insert(other);
                accounting.record_removal(file, None);
            } else {
                accounting.record_removal(other, None);
            }
        }
    }

    pub fn limits(&self) -> Limits {
        *self.limits.read()
    }

    pub fn set_limits(&self, limits: Limits) {
        if std::mem::replace(&mut *self.limits.write(), limits) != limits {
            self.maintenance_needed.notify_one();
        }
    }

    pub fn remove_if(
        &self,
        id: FileId,
        reason: Option<EvictionReason>,
        condition: impl FnOnce(&Entry) -> bool,
    ) -> Option<StoredFile> {
        let mut accounting = self.accounting.lock();
        let file = self.index.remove_if(id, condition)?;
        accounting.record_removal(file, reason);
        Some(file)
    }

    pub fn remove_unreadable(&self, file: &StoredFile, error: &io::Error) {
        let removed = self.remove_if(file.id, None, |entry| entry.file == *file);
        // A file that was evicted between the lookup and the read needs no warning.
        if removed.is_some() {
            let path = self.directory.path(file);
            warn!(path = %path.display(), %error, "dropped a cached file that could not be read");
            self.maintenance_needed.notify_one();
        }
    }

    /// Updates how much the disk can hold. Blocks.
    pub fn measure_disk(&self) -> io::Result<()> {
        // Files are added and deleted during the call. Taking the smaller of the counts before and
        // after it never overstates the free space.
        let before = self.accounting.lock().on_disk();
        let headroom = self.directory.headroom()?;
        let mut accounting = self.accounting.lock();
        let allowance = i128::from(before.min(accounting.on_disk())) + headroom;
        accounting.disk_allowance = allowance.max(0).try_into().unwrap_or(u64::MAX);
        Ok(())
    }
}

#[derive(Clone)]
pub(crate) struct ByLength;

impl Weighter<StoredFile, Bytes> for ByLength {
    fn weight(&self, _: &StoredFile, content: &Bytes) -> u64 {
        // Roughly what the tier itself spends on an entry, which bounds a tier full of tiny files.
        const OVERHEAD: u64 = 200;
        content.len() as u64 + OVERHEAD
    }
}

fn memory_tier(bytes: u64) -> MemoryTier {
    const USUAL_FILE: u64 = 32 << 10;
    let files = usize::try_from(bytes / USUAL_FILE).unwrap_or_default();
    MemoryTier::with_weighter(files.max(1), bytes, ByLength)
}
