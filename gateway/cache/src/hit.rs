use std::{
    io::{self, ErrorKind},
    ops::Range,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::{Duration, SystemTime},
};

use bytes::Bytes;
use futures::{
    StreamExt,
    stream::{self, BoxStream},
};
use tracing::warn;

use crate::{
    cache::Cache,
    extent::Borrower,
    read::{CHUNK, Reader},
    stored::StoredFile,
};

/// Up to this length a file is read and checked whole, and may be kept in memory.
const LARGEST_SMALL_FILE: u64 = 256 << 10;

/// A stored file, found by [`Cache::lookup`].
pub struct Hit {
    pub(crate) cache: Arc<Cache>,
    pub(crate) file: StoredFile,
    /// Whether a small file that this hit reads from disk is kept in memory.
    pub(crate) popular: bool,
    pub(crate) verified: bool,
    pub(crate) borrower: Option<Arc<dyn Borrower>>,
}

pub enum Content {
    Whole(Bytes),
    /// After an error the file has left the cache and the stream ends.
    Chunks(BoxStream<'static, io::Result<Bytes>>),
}

impl Hit {
    pub fn length(&self) -> u64 {
        self.file.length
    }

    /// Follows from the key and the content, so every replica gives the same.
    pub fn validator(&self) -> [u8; 16] {
        let content = u128::from(self.file.length) << 32 | u128::from(self.file.checksum);
        (self.file.id.number() ^ content).to_be_bytes()
    }

    pub fn stored_at(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_micros(self.file.stored_at)
    }

    /// Lets [`Self::read`] give the borrower's stand-ins for those parts of a large file that are in
    /// the page cache. Nothing is lent while the file's checksum is due.
    pub fn lend_to(&mut self, borrower: Arc<dyn Borrower>) {
        self.borrower = Some(borrower);
    }

    /// Starts reading the part of `range` that lies within the file. An empty range only checks
    /// that the file is there.
    ///
    /// A file that is missing, cut short or damaged leaves the cache. In a read of the whole file,
    /// damage beyond the first chunk shows as an error in place of the last one.
    pub async fn read(self, range: Range<u64>) -> io::Result<Content> {
        let end = range.end.min(self.file.length);
        let range = range.start.min(end)..end;
        if self.file.length <= LARGEST_SMALL_FILE {
            let whole = self.read_small().await.inspect_err(|e| self.discard(e))?;
            let position = |offset| usize::try_from(offset).map_err(io::Error::other);
            let part = whole.slice(position(range.start)?..position(range.end)?);
            return Ok(Content::Whole(part));
        }

        let reader = self.open_large().await.inspect_err(|e| self.discard(e))?;
        let whole = 0..self.file.length;
        let is_due = !self.verified && !range.is_empty();
        let mut chunks = Chunks {
            checksum: is_due.then(crc32fast::Hasher::new),
            hit: self,
            reader,
            rest: whole.clone(),
        };
        // Only the whole has a checksum, so a part has to wait for that.
        while range != whole && chunks.checksum.is_some() {
            chunks.next().await?;
        }
        chunks.rest = range;
        // Read now, while the caller can still turn to the registry.
        let first = chunks.next().await?;
        if chunks.rest.is_empty() {
            return Ok(Content::Whole(first));
        }
        let others = stream::try_unfold(chunks, |mut chunks| async {
            if chunks.rest.is_empty() {
                return Ok(None);
            }
            Ok(Some((chunks.next().await?, chunks)))
        });
        Ok(Content::Chunks(
            stream::iter([Ok(first)]).chain(others).boxed(),
        ))
    }

    async fn read_small(&self) -> io::Result<Bytes> {
        if let Some(content) = self.cache.memory.get(&self.file) {
            return Ok(content);
        }
        let content = self.open().await?.read(0, self.file.length).await?;
        self.verify(crc32fast::hash(&content))?;
        if self.popular {
            // Its buffer may be a larger one, on loan.
            let copy = Bytes::copy_from_slice(&content);
            self.cache.memory.insert(self.file, copy);
        }
        Ok(content)
    }

    async fn open(&self) -> io::Result<Reader> {
        Reader::open(self.cache.directory.path(&self.file)).await
    }

    /// Its end is read only after the answer has begun, so its length is checked now.
    async fn open_large(&self) -> io::Result<Reader> {
        let reader = self.open().await?;
        let (found, length) = (reader.length()?, self.file.length);
        if found != length {
            let message = format!("it has {found} bytes instead of {length}");
            return Err(io::Error::new(ErrorKind::InvalidData, message));
        }
        Ok(reader)
    }

    fn verify(&self, checksum: u32) -> io::Result<()> {
        if checksum != self.file.checksum {
            let message = "its content has changed since it was stored";
            return Err(io::Error::new(ErrorKind::InvalidData, message));
        }
        Ok(())
    }

    fn discard(&self, error: &io::Error) {
        let Self { cache, file, .. } = self;
        // Otherwise it was evicted between the lookup and the read, which is no fault.
        if cache
            .remove_if(file.id, None, |entry| entry.file == *file)
            .is_some()
        {
            let path = cache.directory.path(file);
            warn!(path = %path.display(), %error, "dropped a cached file that could not be read");
            cache.untidy.notify_one();
        }
    }
}

/// A large file being read. It stays readable if it is evicted meanwhile.
struct Chunks {
    hit: Hit,
    reader: Reader,
    rest: Range<u64>,
    checksum: Option<crc32fast::Hasher>,
}

impl Chunks {
    async fn next(&mut self) -> io::Result<Bytes> {
        let chunk = self.advance().await;
        chunk.inspect_err(|error| self.hit.discard(error))
    }

    async fn advance(&mut self) -> io::Result<Bytes> {
        // Reads from the page cache never wait, so other tasks need to be given their turn.
        tokio::task::consume_budget().await;
        if let (Some(borrower), None) = (&self.hit.borrower, &self.checksum)
            && let Some(extent) = self.reader.resident_start_of(&self.rest)
        {
            self.rest.start = extent.range.end;
            return Ok(borrower.stand_in(extent));
        }
        let length = (self.rest.end - self.rest.start).min(CHUNK);
        let chunk = self.reader.read(self.rest.start, length).await?;
        self.rest.start += length;
        if let Some(checksum) = &mut self.checksum {
            checksum.update(&chunk);
        }
        if let Some(checksum) = self.checksum.take_if(|_| self.rest.is_empty()) {
            let Hit { cache, file, .. } = &self.hit;
            self.hit.verify(checksum.finalize())?;
            cache.index.get(file.id, |entry| {
                entry.verified.fetch_or(entry.file == *file, Relaxed)
            });
        }
        Ok(chunk)
    }
}
