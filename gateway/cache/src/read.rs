//! Reading files from an async task.
//!
//! A trip to a blocking thread costs more than serving a small file does. Linux can open and read
//! on the condition that no waiting is needed, so each step tries that on the calling thread and
//! makes the trip only for what is not in the page cache.

use std::{fs::File, io, ops::Range, os::unix::fs::FileExt, path::PathBuf, sync::Arc};

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::task::spawn_blocking;

use crate::extent::Extent;

/// How much of a large file is read at once. A connection holds up to three of these.
pub(crate) const CHUNK: u64 = SPARE_LENGTH as u64;
/// How far apart a file is probed for being in the page cache.
const PROBE_SPACING: u64 = 256 << 10;

const SPARE_LENGTH: usize = 64 << 10;
const MOST_SPARE_BUFFERS: usize = 128;

/// Buffers that have been sent, kept to save allocating and zeroing new ones.
static SPARE_BUFFERS: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());

pub(crate) struct Reader(Arc<File>);

impl Reader {
    pub async fn open(path: PathBuf) -> io::Result<Self> {
        let file = match without_waiting::open(&path) {
            Some(file) => file,
            None => spawn_blocking(move || File::open(path)).await??,
        };
        Ok(Self(Arc::new(file)))
    }

    pub fn length(&self) -> io::Result<u64> {
        Ok(self.0.metadata()?.len())
    }

    /// As much of the start of `range` as is in the page cache, going by one byte of each stretch.
    pub fn resident_start_of(&self, range: &Range<u64>) -> Option<Extent> {
        let limit = range.end.min(range.start + Extent::LONGEST);
        let after = |end: &u64| (*end < limit).then(|| limit.min(end + PROBE_SPACING));
        let end = std::iter::successors(after(&range.start), after)
            .take_while(|end| without_waiting::read_exact(&self.0, &mut [0], end - 1))
            .last()?;
        Some(Extent {
            file: Arc::clone(&self.0),
            range: range.start..end,
        })
    }

    /// Reads exactly `length` bytes.
    pub async fn read(&self, offset: u64, length: u64) -> io::Result<Bytes> {
        let length = usize::try_from(length).map_err(io::Error::other)?;
        let mut buffer = Buffer::of(length);
        if !without_waiting::read_exact(&self.0, buffer.as_mut(), offset) {
            let file = Arc::clone(&self.0);
            let read = move || file.read_exact_at(buffer.as_mut(), offset).map(|()| buffer);
            buffer = spawn_blocking(read).await??;
        }
        Ok(Bytes::from_owner(buffer))
    }
}

/// The first `length` of `bytes`. The rest may be left from another file.
struct Buffer {
    bytes: Vec<u8>,
    length: usize,
}

impl Buffer {
    fn of(length: usize) -> Self {
        let spare = (length <= SPARE_LENGTH).then(|| SPARE_BUFFERS.lock().pop());
        let bytes = (spare.flatten()).unwrap_or_else(|| vec![0; length.max(SPARE_LENGTH)]);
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
        let mut spare = SPARE_BUFFERS.lock();
        if self.bytes.len() == SPARE_LENGTH && spare.len() < MOST_SPARE_BUFFERS {
            spare.push(std::mem::take(&mut self.bytes));
        }
    }
}

/// Any failure, including a kernel or file system without these flags, means "ask the slow way".
#[cfg(target_os = "linux")]
mod without_waiting {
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
mod without_waiting {
    use std::{fs::File, path::Path};

    pub fn open(_: &Path) -> Option<File> {
        None
    }

    pub fn read_exact(_: &File, _: &mut [u8], _: u64) -> bool {
        false
    }
}
