use std::{fs::File, io, ops::Range, sync::Arc};

use bytes::Bytes;

use crate::read::{CHUNK, read_at};

/// A byte range of one of the cache's files. It keeps the file open, so it stays readable after the
/// file has been committed, evicted or abandoned.
#[derive(Debug, Clone)]
pub struct Extent {
    file: Arc<File>,
    range: Range<u64>,
}

impl Extent {
    pub(crate) fn new(file: Arc<File>, range: Range<u64>) -> Self {
        Self { file, range }
    }

    /// Shared with other readers and perhaps a writer, so read it only at explicit offsets.
    pub fn file(&self) -> &File {
        &self.file
    }

    pub(crate) fn into_file(self) -> Arc<File> {
        self.file
    }

    pub fn range(&self) -> Range<u64> {
        self.range.clone()
    }

    pub fn len(&self) -> u64 {
        self.range.end - self.range.start
    }

    pub fn is_empty(&self) -> bool {
        self.range.is_empty()
    }

    /// Reads up to 64 KiB, from `offset` within the extent.
    pub async fn read_chunk(&self, offset: u64) -> io::Result<Bytes> {
        let length = self.len().saturating_sub(offset).min(CHUNK);
        read_at(&self.file, self.range.start + offset, length).await
    }

    /// Reads the whole extent into memory.
    pub async fn read(&self) -> io::Result<Bytes> {
        read_at(&self.file, self.range.start, self.len()).await
    }
}
