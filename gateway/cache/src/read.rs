//! Reading files from an async task.
//!
//! Handing work to a blocking thread costs more than serving a small file does. Linux has flags that
//! make an open or a read fail instead of waiting for the disk. Each step tries that on the calling
//! thread, and uses a blocking thread only for what is not in the page cache.

use std::{fs::File, io, ops::Range, os::unix::fs::FileExt, path::PathBuf, sync::Arc};

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::task::spawn_blocking;

/// How much of a large file is read at once. A connection holds one of these.
pub(crate) const CHUNK: u64 = BUFFER_LENGTH as u64;
const PROBE_SPACING: u64 = 1 << 20;

const BUFFER_LENGTH: usize = 64 << 10;
const MAX_POOLED_BUFFERS: usize = 128;

/// Buffers that have been sent, kept to save allocating and zeroing new ones.
static BUFFER_POOL: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());

pub(crate) async fn open(path: PathBuf) -> io::Result<Arc<File>> {
    let file = match nonblocking::open(&path) {
        Some(file) => file,
        None => spawn_blocking(move || File::open(path)).await??,
    };
    Ok(Arc::new(file))
}

/// Reads exactly `length` bytes.
pub(crate) async fn read_at(file: &Arc<File>, offset: u64, length: u64) -> io::Result<Bytes> {
    let length = usize::try_from(length).map_err(io::Error::other)?;
    let mut buffer = Buffer::of(length);
    if !nonblocking::read_exact(file, buffer.as_mut(), offset) {
        let file = Arc::clone(file);
        let read = move || file.read_exact_at(buffer.as_mut(), offset).map(|()| buffer);
        buffer = spawn_blocking(read).await??;
    }
    Ok(Bytes::from_owner(buffer))
}

/// The start of `range`, as far as it is in the page cache. This is an estimate: only the last byte
/// of every MiB is probed.
pub(crate) fn resident_prefix(file: &File, range: Range<u64>) -> Option<Range<u64>> {
    let after = |end: &u64| (*end < range.end).then(|| range.end.min(end + PROBE_SPACING));
    let end = std::iter::successors(after(&range.start), after)
        .take_while(|end| nonblocking::read_exact(file, &mut [0], end - 1))
        .last()?;
    Some(range.start..end)
}

/// The first `length` of `bytes`. The rest may be left from another file.
struct Buffer {
    bytes: Vec<u8>,
    length: usize,
}

impl Buffer {
    fn of(length: usize) -> Self {
        let pooled = (length <= BUFFER_LENGTH).then(|| BUFFER_POOL.lock().pop());
        let bytes = (pooled.flatten()).unwrap_or_else(|| vec![0; length.max(BUFFER_LENGTH)]);
        Self { bytes, length }
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        &self.bytes[..self.length]
    }
}

impl AsMut<[u8]> for Buffer {
    fn as_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[..self.length]
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let mut pool = BUFFER_POOL.lock();
        if self.bytes.len() == BUFFER_LENGTH && pool.len() < MAX_POOLED_BUFFERS {
            pool.push(std::mem::take(&mut self.bytes));
        }
    }
}

/// After any failure, even a kernel or file system without these flags, the caller falls back to a
/// blocking thread.
#[cfg(target_os = "linux")]
mod nonblocking {
    use std::{fs::File, io::IoSliceMut, path::Path};

    use rustix::{
        fs::{CWD, Mode, OFlags, ResolveFlags, openat2},
        io::{ReadWriteFlags, preadv2},
    };

    pub fn open(path: &Path) -> Option<File> {
        let flags = OFlags::RDONLY | OFlags::CLOEXEC;
        let descriptor = openat2(CWD, path, flags, Mode::empty(), ResolveFlags::CACHED);
        descriptor.ok().map(File::from)
    }

    pub fn read_exact(file: &File, buffer: &mut [u8], offset: u64) -> bool {
        let length = buffer.len();
        let buffers = &mut [IoSliceMut::new(buffer)];
        preadv2(file, buffers, offset, ReadWriteFlags::NOWAIT) == Ok(length)
    }
}

#[cfg(not(target_os = "linux"))]
mod nonblocking {
    use std::{fs::File, path::Path};

    pub fn open(_: &Path) -> Option<File> {
        None
    }

    pub fn read_exact(_: &File, _: &mut [u8], _: u64) -> bool {
        false
    }
}
