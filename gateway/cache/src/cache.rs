use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use bytes::Bytes;
use chrono::{DateTime, Utc};
use gateway_model::PurgeScope;
use parking_lot::{Mutex, RwLock};
use quick_cache::Weighter;
use tokio::sync::Notify;

use crate::{
    books::{Amount, Books, Reason, Usage},
    directory::{Directory, OpenError},
    hit::Hit,
    index::{Entry, Index},
    key::{FileId, Tags, package_tag, version_tag},
    limits::Limits,
    stored::{StoredFile, micros},
};

type MemoryTier = quick_cache::sync::Cache<StoredFile, Bytes, ByLength>;

/// One replica's stored files. It holds the directory's lock until dropped.
pub struct Cache {
    pub(crate) directory: Directory,
    pub(crate) index: Index,
    /// Small files that were served more than once.
    pub(crate) memory: MemoryTier,
    /// Held while the index changes, and taken before any of the index's locks.
    pub(crate) books: Mutex<Books>,
    /// Held while victims are chosen, so that two threads don't both make the same room.
    pub(crate) evicting: Mutex<()>,
    pub(crate) untidy: Notify,
    pub(crate) swept_at: AtomicU64,
    pub(crate) next_serial: AtomicU64,
    limits: RwLock<Limits>,
}

impl Cache {
    /// Locks an existing directory and lists its files. Blocks.
    pub fn open(path: &Path, limits: Limits, memory_bytes: u64) -> Result<Arc<Self>, OpenError> {
        let cache = Self {
            directory: Directory::open(path)?,
            index: Index::new(),
            memory: memory_tier(memory_bytes),
            books: Mutex::default(),
            evicting: Mutex::default(),
            untidy: Notify::new(),
            swept_at: AtomicU64::new(0),
            next_serial: AtomicU64::new(1),
            limits: RwLock::new(limits),
        };
        let unreadable = |error| OpenError::NotReadable(path.to_owned(), error);
        let directory = &cache.directory;
        directory
            .list(|file| cache.adopt(file))
            .map_err(unreadable)?;
        directory.read_last_uses(|id, used_at| {
            cache.index.get(id, |entry| entry.touch(used_at));
        });
        cache.measure_disk().map_err(unreadable)?;
        Ok(Arc::new(cache))
    }

    /// A crash can leave a file beside its replacement. The newer one is kept.
    fn adopt(&self, file: StoredFile) {
        let mut books = self.books.lock();
        books.stored += Amount::file(file.length);
        if let Some(Entry { file: twin, .. }) = self.index.insert(file) {
            if twin.stored_at > file.stored_at {
                self.index.insert(twin);
                books.retire(file, None);
            } else {
                books.retire(twin, None);
            }
        }
    }

    pub fn limits(&self) -> Limits {
        *self.limits.read()
    }

    /// Takes effect from the next lookup. Files over a lowered limit go at the next [`Self::tidy`].
    pub fn set_limits(&self, limits: Limits) {
        if std::mem::replace(&mut *self.limits.write(), limits) != limits {
            self.untidy.notify_one();
        }
    }

    pub fn usage(&self) -> Usage {
        let limits = self.limits();
        self.books.lock().usage(&limits)
    }

    /// Finds an unexpired file and counts it as used.
    pub fn lookup(self: &Arc<Self>, id: FileId, now: DateTime<Utc>) -> Option<Hit> {
        let (limits, now) = (self.limits(), micros(now));
        if !limits.enabled {
            return None;
        }
        self.index.get(id, |entry| {
            let expiry = limits.expiry(entry.file.stored_at, entry.used_at(), now);
            expiry.is_none().then(|| {
                entry.touch(now);
                Hit {
                    cache: Arc::clone(self),
                    file: entry.file,
                    popular: entry.count_hit(),
                    verified: entry.verified.load(Relaxed),
                    borrower: None,
                }
            })
        })?
    }

    /// Stops serving the files in scope, whichever remote they came from, and voids fills in flight.
    /// Scans the whole index, so it belongs on a blocking thread.
    pub fn purge(&self, scope: &PurgeScope) -> Amount {
        let package = scope.package().map(package_tag);
        let version = scope.version().map(version_tag);
        let covers = |tags: Tags| {
            package.is_none_or(|package| package == tags.package)
                && version.is_none_or(|version| version == tags.version)
        };
        // Fills first: one that commits before this is found by the scan.
        for claim in self.books.lock().claims.values_mut() {
            claim.purged |= covers(claim.tags);
        }
        let mut removed = Amount::default();
        let covered = |entry: &Entry| covers(entry.file.tags).then_some(entry.file.id);
        for id in self.index.scan(covered) {
            if let Some(file) = self.remove_if(id, Some(Reason::Purge), |_| true) {
                removed += Amount::file(file.length);
            }
        }
        self.untidy.notify_one();
        removed
    }

    /// The last bookmark that reached the disk. Blocks.
    pub fn saved_bookmark(&self) -> Option<String> {
        self.directory.read_bookmark()
    }

    /// Notes how far the caller has followed its list of purges. The note is saved only after the
    /// purged files are deleted, so a crash repeats a purge and never skips one.
    pub fn set_bookmark(&self, bookmark: String) {
        self.books.lock().unsaved_bookmark = Some(bookmark);
        self.untidy.notify_one();
    }

    pub(crate) fn remove_if(
        &self,
        id: FileId,
        reason: Option<Reason>,
        condition: impl FnOnce(&Entry) -> bool,
    ) -> Option<StoredFile> {
        let mut books = self.books.lock();
        let file = self.index.remove_if(id, condition)?;
        books.retire(file, reason);
        Some(file)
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
