//! Files that hold a download for its readers when the cache does not keep it.

use std::{
    fs::File,
    io::{self, Write},
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::{runtime::Handle, task::spawn_blocking};

use crate::extent::Extent;

/// A directory, and the bytes that all temporary files in it may take together.
pub struct TemporarySpace {
    directory: PathBuf,
    free: AtomicU64,
}

/// Has one writer. It has no name on disk, so not even a crash leaves it behind.
pub struct TemporaryFile {
    space: Arc<TemporarySpace>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Created by the first write.
    file: Option<Arc<File>>,
    reserved: u64,
    written: u64,
}

impl TemporarySpace {
    pub fn new(directory: PathBuf, capacity: u64) -> Arc<Self> {
        let free = AtomicU64::new(capacity);
        Arc::new(Self { directory, free })
    }

    /// It takes no space until it is written to.
    pub fn file(self: &Arc<Self>) -> TemporaryFile {
        TemporaryFile {
            space: Arc::clone(self),
            state: Mutex::default(),
        }
    }
}

impl TemporaryFile {
    /// Writes the chunks and returns where they lie. `remaining` is the number of bytes that are
    /// still expected, these included. Without space for them all, nothing is written.
    pub async fn append(&self, chunks: Vec<Bytes>, remaining: u64) -> io::Result<Extent> {
        let length: u64 = chunks.iter().map(|chunk| chunk.len() as u64).sum();
        let (file, start) = self.reserve(remaining.max(length))?;
        let space = Arc::clone(&self.space);
        let write = move || {
            let mut file = match file {
                Some(file) => file,
                None => Arc::new(tempfile::tempfile_in(&space.directory)?),
            };
            chunks.iter().try_for_each(|chunk| file.write_all(chunk))?;
            io::Result::Ok(file)
        };
        let file = spawn_blocking(write).await??;
        let mut state = self.state.lock();
        (state.file, state.written) = (Some(Arc::clone(&file)), start + length);
        Ok(Extent::new(file, start..state.written))
    }

    fn reserve(&self, bytes: u64) -> io::Result<(Option<Arc<File>>, u64)> {
        let mut state = self.state.lock();
        let needed = state.written.saturating_add(bytes);
        let missing = needed.saturating_sub(state.reserved);
        let take = |free: u64| free.checked_sub(missing);
        if self
            .space
            .free
            .fetch_update(Relaxed, Relaxed, take)
            .is_err()
        {
            return Err(io::ErrorKind::QuotaExceeded.into());
        }
        state.reserved += missing;
        Ok((state.file.clone(), state.written))
    }
}

impl Drop for TemporaryFile {
    fn drop(&mut self) {
        let state = self.state.get_mut();
        self.space.free.fetch_add(state.reserved, Relaxed);
        // Closing the file frees its blocks, which is slow.
        if let (Some(file), Ok(runtime)) = (state.file.take(), Handle::try_current()) {
            runtime.spawn_blocking(move || drop(file));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn files_share_the_space_and_return_it_when_dropped() {
        let directory = tempfile::tempdir().unwrap();
        let space = TemporarySpace::new(directory.path().to_owned(), 10);
        let (first, second) = (space.file(), space.file());
        let chunks = |text: &'static str| vec![Bytes::from(text)];

        first.append(chunks("abc"), 8).await.unwrap();
        let refused = second.append(chunks("xyz"), 0).await.unwrap_err();
        assert_eq!(refused.kind(), io::ErrorKind::QuotaExceeded);
        let rest = first.append(chunks("defgh"), 5).await.unwrap();
        assert_eq!(rest.read().await.unwrap(), "defgh");
        assert_eq!(directory.path().read_dir().unwrap().count(), 0);

        drop(first);
        second.append(chunks("0123456789"), 0).await.unwrap();
    }
}
