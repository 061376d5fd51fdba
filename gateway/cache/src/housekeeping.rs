//! Expiry, eviction and deletion. Everything here blocks, except [`Cache::needs_tidying`].

use std::{
    fs,
    io::{self, ErrorKind},
    sync::atomic::Ordering::Relaxed,
    time::Duration,
};

use chrono::{DateTime, Utc};
use tracing::warn;

use crate::{
    books::{Amount, Books, Reason, Trash},
    cache::Cache,
    index::Entry,
    stored::{Micros, micros},
};

const SWEEP_INTERVAL: Duration = Duration::from_mins(10);

impl Cache {
    /// Resolves when [`Self::tidy`] has something to do that should not wait for a timer.
    pub async fn needs_tidying(&self) {
        self.untidy.notified().await;
    }

    /// Evicts if a limit is near or ten minutes have passed, and deletes what has been removed.
    /// It costs little when there is nothing to do.
    pub fn tidy(&self, now: DateTime<Utc>) {
        let now = micros(now);
        // On failure the last measurement stands; a disk that is gone shows as write errors.
        self.measure_disk().ok();
        let due =
            Duration::from_micros(now.abs_diff(self.swept_at.load(Relaxed))) >= SWEEP_INTERVAL;

        let limits = self.limits();
        let mut books = self.books.lock();
        let shortfall = std::mem::take(&mut books.shortfall);
        let pressed = shortfall > 0 || books.at_high_mark(&limits);
        let mut goal = books.low_mark(&limits);
        if shortfall > 0 {
            goal.bytes = goal.bytes.min(books.stored.bytes.saturating_sub(shortfall));
        }
        drop(books);

        if due || pressed {
            self.evict(now, |_| goal);
        }
        while self.delete_one() {}
        self.save_bookmark();
        if due {
            self.swept_at.store(now, Relaxed);
            self.save_last_uses();
        }
    }

    /// Records when each file was last used, for idle expiry and eviction after a restart.
    pub fn save_last_uses(&self) {
        let uses = self.index.scan(|entry| {
            let used_at = entry.used_at();
            (used_at > entry.file.stored_at).then_some((entry.file.id, used_at))
        });
        if !uses.is_empty()
            && let Err(error) = self.directory.write_last_uses(&uses)
        {
            warn!(%error, "could not save when cached files were last used");
        }
    }

    fn save_bookmark(&self) {
        let mut books = self.books.lock();
        let deleted = books.trashed.files == 0 && !books.deletion_failed;
        let bookmark = books.unsaved_bookmark.take_if(|_| deleted);
        drop(books);
        if let Some(bookmark) = bookmark
            && let Err(error) = self.directory.write_bookmark(&bookmark)
        {
            warn!(%error, "could not record a cache purge; it will be repeated at the next start");
        }
    }

    pub(crate) fn measure_disk(&self) -> io::Result<()> {
        // Files come and go meanwhile. The smaller count errs on the side of the reserve.
        let before = self.books.lock().on_disk();
        let headroom = self.directory.headroom()?;
        let mut books = self.books.lock();
        let allowance = i128::from(before.min(books.on_disk())) + headroom;
        books.disk_allowance = allowance.max(0).try_into().unwrap_or(u64::MAX);
        Ok(())
    }

    /// Frees just enough for every reservation to fit, and says whether they do. Fills seldom need
    /// it: [`Self::tidy`] keeps a twentieth of the cache free.
    pub(crate) fn make_room(&self, now: Micros) -> bool {
        let limits = self.limits();
        let unreserved = |books: &Books| books.capacity(&limits).checked_sub(books.reserved);
        loop {
            let books = self.books.lock();
            let Some(room) = unreserved(&books) else {
                return false;
            };
            if books.stored.bytes + books.trashed.bytes <= room {
                return true;
            }
            let enough_removed = books.stored.bytes <= room;
            drop(books);
            if !enough_removed {
                self.evict(now, |books| Amount {
                    bytes: unreserved(books).unwrap_or(u64::MAX),
                    files: u64::MAX,
                });
            }
            if !self.delete_one() && enough_removed {
                // Another thread is deleting the last of it.
                return true;
            }
        }
    }

    /// Removes all expired files, then the least recently used until the goal is met.
    fn evict(&self, now: Micros, goal: impl Fn(&Books) -> Amount) {
        let _alone = self.evicting.lock();
        let limits = self.limits();
        let expiry = |entry: &Entry| limits.expiry(entry.file.stored_at, entry.used_at(), now);
        let expired = |entry: &Entry| Some((entry.file.id, expiry(entry)?));
        for (id, reason) in self.index.scan(expired) {
            self.remove_if(id, Some(reason), |entry| expiry(entry).is_some());
        }

        let excess = || {
            let books = self.books.lock();
            let goal = goal(&books);
            if books.stored.bytes > goal.bytes {
                Some(Reason::Size)
            } else {
                (books.stored.files > goal.files).then_some(Reason::Files)
            }
        };
        if excess().is_none() {
            return;
        }
        let mut by_last_use = self
            .index
            .scan(|entry| Some((entry.used_at(), entry.file.id)));
        by_last_use.sort_unstable_by_key(|&(used_at, _)| used_at);
        for (_, id) in by_last_use {
            let Some(reason) = excess() else { break };
            self.remove_if(id, Some(reason), |_| true);
        }
        self.untidy.notify_one();
    }

    /// False when the trash is empty.
    fn delete_one(&self) -> bool {
        let Some(trash) = self.books.lock().trash.pop() else {
            return false;
        };
        let path = match &trash {
            Trash::Stored(file) => {
                self.memory.remove(file);
                self.directory.path(file)
            }
            Trash::Partial { serial, .. } => self.directory.partial_path(*serial),
        };
        let deleted = fs::remove_file(&path);
        let mut books = self.books.lock();
        books.trashed -= trash.amount();
        if let Err(error) = deleted
            && error.kind() != ErrorKind::NotFound
        {
            // The next start will find the file again, and must then repeat any purge of it.
            books.deletion_failed = true;
            drop(books);
            warn!(path = %path.display(), %error, "could not delete a cached file");
        }
        true
    }
}
