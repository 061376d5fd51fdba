use std::{
    fs::File,
    io::{self, ErrorKind, Write},
    sync::{Arc, atomic::Ordering::Relaxed},
};

use bytes::Bytes;
use tracing::warn;

use crate::{
    accounting::{Accounting, ActiveFill, PendingDeletion},
    extent::Extent,
    key::{FileId, Key, Tags},
    limits::Limits,
    maintenance,
    storage::Storage,
    stored::{Micros, StoredFile},
    usage::Amount,
};

/// No fill begins for five seconds after a write error, so that downloads report a bypass.
const PAUSE_AFTER_FAILURE: Micros = 5_000_000;

/// Why a fill cannot begin.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum FillError {
    #[error("the cache is off")]
    Off,
    #[error("the file is over the cache's limit for one file")]
    TooLarge,
    #[error("the file would not fit beside the other fills, even in an empty cache")]
    Full,
    #[error("the file is already being stored")]
    AlreadyFilling,
    /// Not for lack of space, which leads to eviction instead.
    #[error("a write to the cache has just failed")]
    Failing,
}

/// A file being written, with the exclusive claim on its key and the space reserved for it.
/// Dropping it releases all three. Only [`Self::append`] and [`Self::publish`] block.
pub(crate) struct Partial {
    storage: Arc<Storage>,
    id: FileId,
    tags: Tags,
    serial: u64,
    began_at: Micros,
    expected: Option<u64>,
    reserved: u64,
    written: u64,
    checksum: crc32fast::Hasher,
    file: Option<Arc<File>>,
    /// False once the claim and the space have passed to a stored file.
    claimed: bool,
}

impl Partial {
    pub fn claim(
        storage: &Arc<Storage>,
        key: &Key<'_>,
        expected: Option<u64>,
        now: Micros,
    ) -> Result<Self, FillError> {
        let limits = storage.limits();
        if !limits.enabled {
            return Err(FillError::Off);
        }
        let (id, tags, reserved) = (key.id(), key.tags(), expected.unwrap_or(0));
        let mut accounting = storage.accounting.lock();
        if accounting.fills.contains_key(&id) {
            return Err(FillError::AlreadyFilling);
        }
        if now < accounting.paused_until {
            return Err(FillError::Failing);
        }
        reserve(&mut accounting, &limits, 0, reserved)?;
        let purged = false;
        accounting.fills.insert(id, ActiveFill { tags, purged });
        Ok(Self {
            storage: Arc::clone(storage),
            id,
            tags,
            serial: storage.next_serial.fetch_add(1, Relaxed),
            began_at: now,
            expected,
            reserved,
            written: 0,
            checksum: crc32fast::Hasher::new(),
            file: None,
            claimed: true,
        })
    }

    /// Returns where the chunks lie, or `None` if the file can no longer be stored.
    pub fn append(mut self, chunks: &[Bytes]) -> Option<(Self, Extent)> {
        let added: u64 = chunks.iter().map(|chunk| chunk.len() as u64).sum();
        let length = self.written + added;
        if self.expected.is_some_and(|expected| length > expected) {
            return None;
        }
        self.storage.measure_disk().ok();
        let limits = self.storage.limits();
        let mut accounting = self.storage.accounting.lock();
        let wanted = self.is_wanted(&accounting, &limits)
            && reserve(
                &mut accounting,
                &limits,
                self.reserved,
                length.max(self.reserved),
            )
            .is_ok();
        drop(accounting);
        if !wanted {
            return None;
        }
        self.reserved = length.max(self.reserved);
        if !maintenance::make_room(&self.storage, self.began_at) {
            return None;
        }
        let file = self.write(chunks).inspect_err(|error| self.report(error));
        let extent = Extent::new(file.ok()?, self.written..length);
        self.written = length;
        self.storage.accounting.lock().written += added;
        Some((self, extent))
    }

    fn write(&mut self, chunks: &[Bytes]) -> io::Result<Arc<File>> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(self.storage.directory.create_partial(self.serial)?.into()),
        };
        for chunk in chunks {
            self.checksum.update(chunk);
            file.write_all(chunk)?;
        }
        Ok(Arc::clone(file))
    }

    /// Makes the file available to lookups, and says whether it did.
    pub fn publish(mut self, now: Micros) -> bool {
        if self.expected.is_some_and(|length| length != self.written) {
            return false;
        }
        let file = StoredFile {
            id: self.id,
            tags: self.tags,
            length: self.written,
            checksum: self.checksum.clone().finalize(),
            stored_at: now,
        };
        if let Err(error) = self.storage.directory.publish(self.serial, &file) {
            self.report(&error);
            return false;
        }
        self.file = None;

        let storage = Arc::clone(&self.storage);
        let limits = storage.limits();
        let mut accounting = storage.accounting.lock();
        let wanted = self.is_wanted(&accounting, &limits);
        self.release(&mut accounting);
        if wanted {
            accounting.write_error = None;
            match storage.index.insert(file) {
                // The rename replaced the old file too.
                Some(old) if old.file == file => return true,
                Some(old) => {
                    let expiry = limits.expiry(old.file.stored_at, old.used_at(), now);
                    accounting.record_removal(old.file, expiry);
                }
                None => {}
            }
            accounting.stored += Amount::file(file.length);
        } else {
            accounting.schedule_deletion(PendingDeletion::Stored(file));
        }
        if !accounting.deletions.is_empty() || accounting.at_high_watermark(&limits) {
            storage.maintenance_needed.notify_one();
        }
        wanted
    }

    fn is_wanted(&self, accounting: &Accounting, limits: &Limits) -> bool {
        limits.enabled
            && accounting
                .fills
                .get(&self.id)
                .is_some_and(|claim| !claim.purged)
    }

    fn release(&mut self, accounting: &mut Accounting) {
        self.claimed = false;
        accounting.fills.remove(&self.id);
        accounting.reserved -= self.reserved;
        accounting.written -= self.written;
    }

    fn report(&self, error: &io::Error) {
        let message = format!("could not store a file: {error}");
        let mut accounting = self.storage.accounting.lock();
        if matches!(
            error.kind(),
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded
        ) {
            accounting.shortfall = accounting.shortfall.max(self.reserved).max(1);
            self.storage.maintenance_needed.notify_one();
        } else {
            accounting.paused_until = self.began_at + PAUSE_AFTER_FAILURE;
        }
        let repeated = accounting.write_error.as_ref() == Some(&message);
        accounting.write_error = Some(message);
        drop(accounting);
        if !repeated {
            warn!(%error, "the artifact cache could not store a file");
        }
    }
}

impl Drop for Partial {
    fn drop(&mut self) {
        if !self.claimed {
            return;
        }
        // Closed before it is deleted, so that the maintenance thread frees its blocks, which is slow.
        let created = self.file.take().is_some();
        let storage = Arc::clone(&self.storage);
        let mut accounting = storage.accounting.lock();
        self.release(&mut accounting);
        if created {
            accounting.schedule_deletion(PendingDeletion::Partial {
                serial: self.serial,
                length: self.written,
            });
            storage.maintenance_needed.notify_one();
        }
    }
}

/// Grows one fill's reservation from `held` to `length`. Stored files don't count against it,
/// since they can be evicted.
fn reserve(
    accounting: &mut Accounting,
    limits: &Limits,
    held: u64,
    length: u64,
) -> Result<(), FillError> {
    if length > limits.max_file_bytes {
        return Err(FillError::TooLarge);
    }
    // A file above the low watermark would cause every file to be evicted, itself included.
    let reserved = (accounting.reserved - held).saturating_add(length);
    let room = accounting.low_watermark(limits).bytes;
    if room == 0 || reserved > room {
        return Err(FillError::Full);
    }
    accounting.reserved = reserved;
    Ok(())
}
