//! Reading and verifying a large file, a chunk at a time.

use std::{
    fs::File,
    io::{self, ErrorKind},
    ops::Range,
    sync::Arc,
};

use bytes::Bytes;
use futures::{Stream, stream};

use crate::{
    extent::Extent,
    index::Verification,
    read::{self, CHUNK, read_at, resident_prefix},
    storage::Storage,
    stored::StoredFile,
};

/// An open file. It stays readable if it is evicted.
#[derive(Clone)]
pub(crate) struct LargeFile {
    storage: Arc<Storage>,
    file: StoredFile,
    handle: Arc<File>,
    verification: Verification,
}

impl LargeFile {
    pub async fn open(
        storage: Arc<Storage>,
        file: StoredFile,
        verification: Verification,
    ) -> io::Result<Self> {
        let handle = read::open(storage.directory.path(&file)).await;
        let handle = handle
            .and_then(|handle| check_length(&handle, file.length).map(|()| handle))
            .inspect_err(|error| storage.remove_unreadable(&file, error))?;
        Ok(Self {
            storage,
            file,
            handle,
            verification,
        })
    }

    pub async fn read(self, range: Range<u64>) -> io::Result<Chunks> {
        let needs_verifying = !range.is_empty() && !matches!(self.verification.get(), Some(Ok(())));
        let mut chunks = if needs_verifying && range == (0..self.file.length) {
            self.read_verifying()
        } else {
            if needs_verifying {
                self.clone().verify_once().await?;
            }
            Chunks::new(self, range)
        };
        chunks.read_ahead().await?;
        Ok(chunks)
    }

    /// Reads the whole file, and compares it with its checksum before giving the last chunk.
    pub fn read_verifying(self) -> Chunks {
        self.storage.accounting.lock().verifications += 1;
        let whole = 0..self.file.length;
        Chunks {
            checksum: Some(crc32fast::Hasher::new()),
            ..Chunks::new(self, whole)
        }
    }

    /// All callers wait for one pass over the file. The pass runs in a task of its own, so that it
    /// does not start again when the client that began it hangs up.
    async fn verify_once(self) -> io::Result<()> {
        let verification = Arc::clone(&self.verification);
        let pass = async move {
            let mut chunks = self.read_verifying();
            while chunks.next_chunk().await?.is_some() {}
            Ok(())
        };
        let shared = tokio::spawn(async move { verification.get_or_init(|| pass).await.clone() });
        (shared.await?).map_err(|error| io::Error::new(error.kind(), error))
    }
}

/// Finds a truncated file before the response begins, while the caller can still ask the registry.
fn check_length(handle: &File, expected: u64) -> io::Result<()> {
    let found = handle.metadata()?.len();
    if found != expected {
        let message = format!("it has {found} bytes instead of {expected}");
        return Err(io::Error::new(ErrorKind::InvalidData, message));
    }
    Ok(())
}

/// A range of a large file, to be read in order. After an error the file has left the cache.
pub struct Chunks {
    handle: Arc<File>,
    /// `None` for a file that is not in the cache.
    source: Option<LargeFile>,
    /// Read from the file but not yet returned. It comes before `unread`.
    buffered: Option<Bytes>,
    unread: Range<u64>,
    /// Set while this read is verifying the file.
    checksum: Option<crc32fast::Hasher>,
}

impl From<Extent> for Chunks {
    fn from(extent: Extent) -> Self {
        Self {
            unread: extent.range(),
            handle: extent.into_file(),
            source: None,
            buffered: None,
            checksum: None,
        }
    }
}

impl Chunks {
    /// The longest extent that [`Self::next_extent`] returns.
    pub const MAX_EXTENT: u64 = 4 << 20;

    fn new(source: LargeFile, range: Range<u64>) -> Self {
        let extent = Extent::new(Arc::clone(&source.handle), range);
        Self {
            source: Some(source),
            ..extent.into()
        }
    }

    /// The number of bytes still to come.
    pub fn remaining(&self) -> u64 {
        let buffered = self.buffered.as_ref().map_or(0, Bytes::len);
        buffered as u64 + (self.unread.end - self.unread.start)
    }

    /// Reads up to 64 KiB. `None` at the end of the range.
    pub async fn next_chunk(&mut self) -> io::Result<Option<Bytes>> {
        if self.buffered.is_some() || self.unread.is_empty() {
            return Ok(self.buffered.take());
        }
        let chunk = self.read_chunk().await;
        if let (Err(error), Some(LargeFile { storage, file, .. })) = (&chunk, &self.source) {
            storage.remove_unreadable(file, error);
        }
        chunk.map(Some)
    }

    /// Takes the next bytes without reading them, for a caller that can send straight from the file.
    ///
    /// `None` if they are not in the page cache, or if the file is still being verified. The caller
    /// then uses [`Self::next_chunk`].
    pub fn next_extent(&mut self) -> Option<Extent> {
        let range = self.resident(Self::MAX_EXTENT)?;
        self.unread.start = range.end;
        Some(Extent::new(Arc::clone(&self.handle), range))
    }

    /// The stream ends after an error.
    pub fn into_stream(self) -> impl Stream<Item = io::Result<Bytes>> + Send {
        stream::try_unfold(self, |mut chunks| async {
            Ok(chunks.next_chunk().await?.map(|chunk| (chunk, chunks)))
        })
    }

    /// The whole range, if it has been read already.
    pub(crate) fn take_if_complete(&mut self) -> Option<Bytes> {
        (self.unread.is_empty()).then(|| self.buffered.take().unwrap_or_default())
    }

    /// Reads the first chunk before the response begins, so that the caller can still ask the
    /// registry if the disk fails. A longer range that starts in the page cache needs no such test.
    async fn read_ahead(&mut self) -> io::Result<()> {
        if self.remaining() <= CHUNK || self.resident(CHUNK).is_none() {
            self.buffered = self.next_chunk().await?;
        }
        Ok(())
    }

    fn resident(&self, max_length: u64) -> Option<Range<u64>> {
        if self.buffered.is_some() || self.checksum.is_some() {
            return None;
        }
        let Range { start, end } = self.unread;
        resident_prefix(&self.handle, start..end.min(start + max_length))
    }

    async fn read_chunk(&mut self) -> io::Result<Bytes> {
        // Reads from the page cache never wait, so this lets other tasks run.
        tokio::task::consume_budget().await;
        let length = self.remaining().min(CHUNK);
        let chunk = read_at(&self.handle, self.unread.start, length).await?;
        self.unread.start += length;
        if let Some(checksum) = &mut self.checksum {
            checksum.update(&chunk);
        }
        if let Some(checksum) = self.checksum.take_if(|_| self.unread.is_empty())
            && let Some(source) = &self.source
        {
            source.file.verify(checksum.finalize())?;
            // This fails if `verify_once` has recorded a result, or is about to.
            source.verification.set(Ok(())).ok();
        }
        Ok(chunk)
    }
}
