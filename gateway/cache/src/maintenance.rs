//! Expiry, eviction and deletion. Everything here blocks.

use std::{fs, io::ErrorKind, sync::atomic::Ordering::Relaxed, time::Duration};

use tracing::warn;

use crate::{
    accounting::{Accounting, PendingDeletion},
    index::Entry,
    storage::Storage,
    stored::Micros,
    usage::{Amount, EvictionReason},
};

const SWEEP_INTERVAL: Duration = Duration::from_mins(10);

pub(crate) fn run(storage: &Storage, now: Micros) {
    // If this fails, the last measurement is used. A failed disk is reported by the next write.
    storage.measure_disk().ok();
    let due = Duration::from_micros(now.abs_diff(storage.swept_at.load(Relaxed))) >= SWEEP_INTERVAL;

    let limits = storage.limits();
    let mut accounting = storage.accounting.lock();
    let shortfall = std::mem::take(&mut accounting.shortfall);
    let needs_space = shortfall > 0 || accounting.at_high_watermark(&limits);
    let mut target = accounting.low_watermark(&limits);
    if shortfall > 0 {
        target.bytes = target
            .bytes
            .min(accounting.stored.bytes.saturating_sub(shortfall));
    }
    drop(accounting);

    if due || needs_space {
        evict(storage, now, |_| target);
    }
    while delete_one(storage) {}
    save_bookmark(storage);
    if due {
        storage.swept_at.store(now, Relaxed);
        save_last_uses(storage);
    }
}

pub(crate) fn save_last_uses(storage: &Storage) {
    let uses = storage.index.scan(|entry| {
        let used_at = entry.used_at();
        (used_at > entry.file.stored_at).then_some((entry.file.id, used_at))
    });
    if !uses.is_empty()
        && let Err(error) = storage.directory.write_last_uses(&uses)
    {
        warn!(%error, "could not save when cached files were last used");
    }
}

fn save_bookmark(storage: &Storage) {
    let mut accounting = storage.accounting.lock();
    let deleted = accounting.undeleted.files == 0 && !accounting.deletion_failed;
    let bookmark = accounting.unsaved_bookmark.take_if(|_| deleted);
    drop(accounting);
    if let Some(bookmark) = bookmark
        && let Err(error) = storage.directory.write_bookmark(&bookmark)
    {
        warn!(%error, "could not record a cache purge; it will be repeated at the next start");
    }
}

/// Frees just enough for every reservation to fit, and says whether they do. Fills seldom need
/// this, because [`run`] keeps 5 % of the cache free.
pub(crate) fn make_room(storage: &Storage, now: Micros) -> bool {
    let limits = storage.limits();
    let unreserved = |accounting: &Accounting| {
        accounting
            .capacity(&limits)
            .checked_sub(accounting.reserved)
    };
    loop {
        let accounting = storage.accounting.lock();
        let Some(room) = unreserved(&accounting) else {
            return false;
        };
        if accounting.stored.bytes + accounting.undeleted.bytes <= room {
            return true;
        }
        let enough_removed = accounting.stored.bytes <= room;
        drop(accounting);
        if !enough_removed {
            evict(storage, now, |accounting| Amount {
                bytes: unreserved(accounting).unwrap_or(u64::MAX),
                files: u64::MAX,
            });
        }
        if !delete_one(storage) && enough_removed {
            // Another thread is deleting the last of it.
            return true;
        }
    }
}

/// Removes all expired files, then the least recently used until the target is met.
fn evict(storage: &Storage, now: Micros, target: impl Fn(&Accounting) -> Amount) {
    let _guard = storage.evicting.lock();
    let limits = storage.limits();
    let expiry = |entry: &Entry| limits.expiry(entry.file.stored_at, entry.used_at(), now);
    let expired = |entry: &Entry| Some((entry.file.id, expiry(entry)?));
    for (id, reason) in storage.index.scan(expired) {
        storage.remove_if(id, Some(reason), |entry| expiry(entry).is_some());
    }

    let excess = || {
        let accounting = storage.accounting.lock();
        let target = target(&accounting);
        if accounting.stored.bytes > target.bytes {
            Some(EvictionReason::Size)
        } else {
            (accounting.stored.files > target.files).then_some(EvictionReason::Files)
        }
    };
    if excess().is_none() {
        return;
    }
    let mut by_last_use = storage
        .index
        .scan(|entry| Some((entry.used_at(), entry.file.id)));
    by_last_use.sort_unstable_by_key(|&(used_at, _)| used_at);
    for (_, id) in by_last_use {
        let Some(reason) = excess() else { break };
        storage.remove_if(id, Some(reason), |_| true);
    }
    storage.maintenance_needed.notify_one();
}

/// Returns false if no file is waiting to be deleted.
fn delete_one(storage: &Storage) -> bool {
    let Some(deletion) = storage.accounting.lock().deletions.pop() else {
        return false;
    };
    let path = match &deletion {
        PendingDeletion::Stored(file) => {
            storage.memory.remove(file);
            storage.directory.path(file)
        }
        PendingDeletion::Partial { serial, .. } => storage.directory.partial_path(*serial),
    };
    let deleted = fs::remove_file(&path);
    let mut accounting = storage.accounting.lock();
    accounting.undeleted -= deletion.amount();
    if let Err(error) = deleted
        && error.kind() != ErrorKind::NotFound
    {
        // The next start will find the file again, and must then repeat any purge of it.
        accounting.deletion_failed = true;
        drop(accounting);
        warn!(path = %path.display(), %error, "could not delete a cached file");
    }
    true
}
