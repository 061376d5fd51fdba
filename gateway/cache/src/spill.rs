//! Bytes of unknown length, which stay in memory while they are few and otherwise go to a file.

use std::{
    fs::File,
    io::{self, Write},
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use bytes::Bytes;
use tokio::task::spawn_blocking;

use crate::extent::Extent;

/// How much is written to the file, or read from it, at once.
const BLOCK: usize = 256 << 10;

/// The file has no name, so not even a crash leaves it behind. If the disk does not take the bytes,
/// all of them stay in memory. [`Write`] and [`Self::finish`] block.
pub struct Spill {
    directory: PathBuf,
    file: Option<File>,
    written: usize,
    /// It follows what is in the file.
    pending: Vec<u8>,
    most_pending: usize,
}

#[derive(Clone)]
pub enum Spilled {
    Memory(Bytes),
    File(Extent),
}

impl Spill {
    /// It makes a file in `directory` once it has more than `in_memory` bytes.
    pub fn new(directory: &Path, in_memory: usize) -> Self {
        Self {
            directory: directory.to_owned(),
            file: None,
            written: 0,
            pending: Vec::new(),
            most_pending: in_memory,
        }
    }

    pub fn len(&self) -> usize {
        self.written + self.pending.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Writes without blocking the calling thread.
    pub async fn append(mut self, bytes: Bytes) -> io::Result<Self> {
        if self.pending.len() + bytes.len() <= self.most_pending {
            self.pending.extend_from_slice(&bytes);
            return Ok(self);
        }
        spawn_blocking(move || self.write_all(&bytes).map(|()| self)).await?
    }

    /// Reads everything into memory, without blocking the calling thread.
    pub async fn into_bytes(mut self) -> io::Result<Bytes> {
        if self.file.is_none() {
            return Ok(self.pending.into());
        }
        spawn_blocking(move || self.read_back().map(|()| self.pending.into())).await?
    }

    pub fn finish(mut self) -> io::Result<Spilled> {
        if self.file.is_some() {
            self.store(&[])?;
        }
        Ok(match self.file {
            Some(file) => Spilled::File(Extent::new(Arc::new(file), 0..self.written as u64)),
            None => Spilled::Memory(self.pending.into_boxed_slice().into()),
        })
    }

    /// Moves what is pending, and then `more`, to the file.
    fn store(&mut self, more: &[u8]) -> io::Result<()> {
        if let Err(error) = self.write_to_file(more) {
            tracing::warn!(%error, "could not write a temporary file; using memory instead");
            self.read_back()?;
            self.pending.extend_from_slice(more);
            self.most_pending = usize::MAX;
        }
        Ok(())
    }

    fn write_to_file(&mut self, more: &[u8]) -> io::Result<()> {
        let file = match self.file.take() {
            Some(file) => file,
            None => tempfile::tempfile_in(&self.directory)?,
        };
        let file = self.file.insert(file);
        file.write_all(&self.pending)?;
        file.write_all(more)?;
        self.written += self.pending.len() + more.len();
        self.pending.clear();
        self.most_pending = BLOCK;
        Ok(())
    }

    fn read_back(&mut self) -> io::Result<()> {
        if let Some(file) = self.file.take() {
            let mut whole = vec![0; self.len()];
            let (start, end) = whole.split_at_mut(self.written);
            file.read_exact_at(start, 0)?;
            end.copy_from_slice(&self.pending);
            (self.pending, self.written) = (whole, 0);
        }
        Ok(())
    }
}

impl Write for Spill {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.pending.len() + bytes.len() <= self.most_pending {
            self.pending.extend_from_slice(bytes);
        } else {
            self.store(bytes)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Spilled {
    pub fn len(&self) -> u64 {
        match self {
            Self::Memory(bytes) => bytes.len() as u64,
            Self::File(extent) => extent.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Gives all its bytes to `visit`, in order. Blocks.
    pub fn scan(&self, mut visit: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        let extent = match self {
            Self::Memory(bytes) => return visit(bytes),
            Self::File(extent) => extent,
        };
        let mut block = vec![0; BLOCK];
        for start in extent.range().step_by(BLOCK) {
            block.truncate(usize::try_from(extent.range().end - start).unwrap_or(BLOCK));
            extent.file().read_exact_at(&mut block, start)?;
            visit(&block)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn every_byte_comes_back_from_memory_from_the_file_and_without_a_disk() {
        let directory = tempfile::tempdir().unwrap();
        let missing = directory.path().join("missing");
        for (folder, length, is_in_file) in [
            (directory.path(), 100, false),
            (directory.path(), 101, true),
            (directory.path(), 2 * BLOCK + 7, true),
            (&missing, 2 * BLOCK + 7, false),
        ] {
            let content: Vec<u8> = (0..=250).cycle().take(length).collect();
            let [mut written, mut appended] = [(); 2].map(|()| Spill::new(folder, 100));
            for piece in content.chunks(9000) {
                written.write_all(piece).unwrap();
                appended = appended.append(piece.to_vec().into()).await.unwrap();
            }
            assert!(appended.into_bytes().await.unwrap() == content);

            let (spilled, mut scanned) = (written.finish().unwrap(), Vec::new());
            assert_eq!(matches!(spilled, Spilled::File(_)), is_in_file);
            spilled.scan(|block| scanned.write_all(block)).unwrap();
            assert!(scanned == content);
        }
        assert_eq!(directory.path().read_dir().unwrap().count(), 0);
    }
}
