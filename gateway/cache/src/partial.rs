use std::{
    fs::File,
    io::{self, ErrorKind, Write},
    sync::{Arc, atomic::Ordering::Relaxed},
};

use bytes::Bytes;
use tracing::warn;

use crate::{
    books::{Amount, Books, Claim, Trash},
    cache::Cache,
    fill::Refusal,
    key::{FileId, Key, Tags},
    limits::Limits,
    stored::{Micros, StoredFile},
};

/// Five seconds. Meanwhile downloads are told from the start that they will not be stored.
const REST_AFTER_FAILURE: Micros = 5_000_000;

/// The disk's side of a fill: the claim on a key, the space reserved and the file so far.
/// Dropping it gives up all three. Only [`Self::append`] and [`Self::publish`] block.
pub(crate) struct Partial {
    cache: Arc<Cache>,
    id: FileId,
    tags: Tags,
    serial: u64,
    began_at: Micros,
    expected: Option<u64>,
    reserved: u64,
    written: u64,
    checksum: crc32fast::Hasher,
    file: Option<File>,
    /// False once the claim and the space have passed to a stored file.
    claimed: bool,
}

impl Partial {
    pub fn claim(
        cache: &Arc<Cache>,
        key: &Key<'_>,
        expected: Option<u64>,
        now: Micros,
    ) -> Result<Self, Refusal> {
        let limits = cache.limits();
        if !limits.enabled {
            return Err(Refusal::Off);
        }
        let (id, tags, reserved) = (key.id(), key.tags(), expected.unwrap_or(0));
        let mut books = cache.books.lock();
        if books.claims.contains_key(&id) {
            return Err(Refusal::AlreadyFilling);
        }
        if now < books.resting_until {
            return Err(Refusal::Failing);
        }
        reserve(&mut books, &limits, 0, reserved)?;
        let purged = false;
        books.claims.insert(id, Claim { tags, purged });
        Ok(Self {
            cache: Arc::clone(cache),
            id,
            tags,
            serial: cache.next_serial.fetch_add(1, Relaxed),
            began_at: now,
            expected,
            reserved,
            written: 0,
            checksum: crc32fast::Hasher::new(),
            file: None,
            claimed: true,
        })
    }

    /// `None` if the file can no longer be stored.
    pub fn append(mut self, chunks: &[Bytes]) -> Option<Self> {
        let added: u64 = chunks.iter().map(|chunk| chunk.len() as u64).sum();
        let length = self.written + added;
        if self.expected.is_some_and(|expected| length > expected) {
            return None;
        }
        self.cache.measure_disk().ok();
        let limits = self.cache.limits();
        let mut books = self.cache.books.lock();
        let wanted = self.is_wanted(&books, &limits)
            && reserve(
                &mut books,
                &limits,
                self.reserved,
                length.max(self.reserved),
            )
            .is_ok();
        drop(books);
        if !wanted {
            return None;
        }
        self.reserved = length.max(self.reserved);
        if !self.cache.make_room(self.began_at) {
            return None;
        }
        if let Err(error) = self.write(chunks) {
            self.report(&error);
            return None;
        }
        self.written = length;
        self.cache.books.lock().written += added;
        Some(self)
    }

    fn write(&mut self, chunks: &[Bytes]) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(self.cache.directory.create_partial(self.serial)?),
        };
        chunks.iter().try_for_each(|chunk| {
            self.checksum.update(chunk);
            file.write_all(chunk)
        })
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
        if let Err(error) = self.cache.directory.publish(self.serial, &file) {
            self.report(&error);
            return false;
        }
        self.file = None;

        let cache = Arc::clone(&self.cache);
        let limits = cache.limits();
        let mut books = cache.books.lock();
        let wanted = self.is_wanted(&books, &limits);
        self.release(&mut books);
        if wanted {
            books.write_error = None;
            match cache.index.insert(file) {
                // The rename replaced the old file too.
                Some(old) if old.file == file => return true,
                Some(old) => {
                    let expiry = limits.expiry(old.file.stored_at, old.used_at(), now);
                    books.retire(old.file, expiry);
                }
                None => {}
            }
            books.stored += Amount::file(file.length);
        } else {
            books.throw_away(Trash::Stored(file));
        }
        if !books.trash.is_empty() || books.at_high_mark(&limits) {
            cache.untidy.notify_one();
        }
        wanted
    }

    fn is_wanted(&self, books: &Books, limits: &Limits) -> bool {
        limits.enabled
            && books
                .claims
                .get(&self.id)
                .is_some_and(|claim| !claim.purged)
    }

    fn release(&mut self, books: &mut Books) {
        self.claimed = false;
        books.claims.remove(&self.id);
        books.reserved -= self.reserved;
        books.written -= self.written;
    }

    fn report(&self, error: &io::Error) {
        let message = format!("could not store a file: {error}");
        let mut books = self.cache.books.lock();
        if matches!(
            error.kind(),
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded
        ) {
            books.shortfall = books.shortfall.max(self.reserved).max(1);
            self.cache.untidy.notify_one();
        } else {
            books.resting_until = self.began_at + REST_AFTER_FAILURE;
        }
        let repeated = books.write_error.as_ref() == Some(&message);
        books.write_error = Some(message);
        drop(books);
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
        // Closed first, so that freeing its blocks falls to the thread that deletes it.
        let created = self.file.take().is_some();
        let cache = Arc::clone(&self.cache);
        let mut books = cache.books.lock();
        self.release(&mut books);
        if created {
            books.throw_away(Trash::Partial {
                serial: self.serial,
                length: self.written,
            });
            cache.untidy.notify_one();
        }
    }
}

/// Grows one fill's reservation from `held` to `length`. Stored files don't count against it,
/// since they can be evicted.
fn reserve(books: &mut Books, limits: &Limits, held: u64, length: u64) -> Result<(), Refusal> {
    if length > limits.max_file_bytes {
        return Err(Refusal::TooLarge);
    }
    // A file above the low mark would push out everything else, and then itself.
    let reserved = (books.reserved - held).saturating_add(length);
    let room = books.low_mark(limits).bytes;
    if room == 0 || reserved > room {
        return Err(Refusal::Full);
    }
    books.reserved = reserved;
    Ok(())
}
