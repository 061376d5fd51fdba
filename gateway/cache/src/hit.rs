use std::{
    io,
    ops::Range,
    sync::Arc,
    time::{Duration, SystemTime},
};

use bytes::{Bytes, BytesMut};
use gateway_model::Sha256;

use crate::{
    chunks::{Chunks, LargeFile},
    index::{Entry, Verification},
    read::{self, read_at},
    storage::Storage,
    stored::StoredFile,
};

/// A stored file, found by [`Cache::lookup`](crate::Cache::lookup).
///
/// If a read finds the file missing, cut short or damaged, the file leaves the cache.
pub struct Hit {
    storage: Arc<Storage>,
    file: StoredFile,
    sha256: Option<Sha256>,
    /// Whether a small file that this hit reads from disk is copied into the memory tier.
    keep_in_memory: bool,
    /// `None` for a small file.
    verification: Option<Verification>,
}

pub enum Content {
    Whole(Bytes),
    Chunks(Box<Chunks>),
}

impl Hit {
    pub(crate) fn new(storage: Arc<Storage>, entry: &Entry, keep_in_memory: bool) -> Self {
        Self {
            storage,
            file: entry.file,
            sha256: entry.sha256.get().copied(),
            keep_in_memory,
            verification: entry.verification.clone(),
        }
    }

    pub fn length(&self) -> u64 {
        self.file.length
    }

    /// Depends only on the key and the content, so it is the same on every replica.
    pub fn validator(&self) -> [u8; 16] {
        let content = u128::from(self.file.length) << 32 | u128::from(self.file.checksum);
        (self.file.id.number() ^ content).to_be_bytes()
    }

    /// If the owner has noted it in this process.
    pub fn sha256(&self) -> Option<Sha256> {
        self.sha256
    }

    pub fn stored_at(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_micros(self.file.stored_at)
    }

    /// Starts reading the part of `range` that lies within the file. An empty range only checks
    /// that the file is there.
    ///
    /// A large file is verified on its first read in this process. A read of the whole file does
    /// that as it goes, and fails in place of its last chunk. A read of a part waits until the whole
    /// file has been verified.
    pub async fn read(self, range: Range<u64>) -> io::Result<Content> {
        let end = range.end.min(self.file.length);
        let range = range.start.min(end)..end;
        let Some(verification) = self.verification else {
            let whole = self.read_small().await?;
            let position = |offset| usize::try_from(offset).map_err(io::Error::other);
            let part = whole.slice(position(range.start)?..position(range.end)?);
            return Ok(Content::Whole(part));
        };
        let file = LargeFile::open(self.storage, self.file, verification).await?;
        // Boxed to keep the future of a small hit small.
        let mut chunks = Box::new(Box::pin(file.read(range)).await?);
        Ok(match chunks.take_if_complete() {
            Some(bytes) => Content::Whole(bytes),
            None => Content::Chunks(chunks),
        })
    }

    /// Reads the whole file into memory, verified against its checksum.
    pub async fn read_all(self) -> io::Result<Bytes> {
        let Some(verification) = self.verification else {
            return self.read_small().await;
        };
        let length = usize::try_from(self.file.length).map_err(io::Error::other)?;
        let file = LargeFile::open(self.storage, self.file, verification).await?;
        let mut chunks = file.read_verifying();
        let mut content = BytesMut::with_capacity(length);
        while let Some(chunk) = chunks.next_chunk().await? {
            content.extend_from_slice(&chunk);
        }
        Ok(content.freeze())
    }

    async fn read_small(&self) -> io::Result<Bytes> {
        let Self { storage, file, .. } = self;
        if let Some(content) = storage.memory.get(file) {
            return Ok(content);
        }
        let content = self.read_small_from_disk().await;
        let content = content.inspect_err(|error| storage.remove_unreadable(file, error))?;
        if self.keep_in_memory {
            // Copied, because `content` may hold on to a larger buffer from the pool.
            let copy = Bytes::copy_from_slice(&content);
            storage.memory.insert(*file, copy);
        }
        Ok(content)
    }

    async fn read_small_from_disk(&self) -> io::Result<Bytes> {
        let handle = read::open(self.storage.directory.path(&self.file)).await?;
        let content = read_at(&handle, 0, self.file.length).await?;
        self.file.verify(crc32fast::hash(&content))?;
        Ok(content)
    }
}
