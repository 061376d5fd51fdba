//! Reading files from an async task.
//!
//! A trip to a blocking thread costs more than serving a small file does. Linux can open and read
//! on the condition that no waiting is needed, so each step tries that on the calling thread and
//! makes the trip only for what is not in the page cache.

use std::{
    fs::File,
    io::{self, ErrorKind},
    ops::Range,
    os::unix::fs::FileExt,
    path::PathBuf,
    sync::Arc,
};

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::task::spawn_blocking;

use crate::extent::Extent;

/// How much of a large file is read at once. A connection holds up to three of these.
pub(crate) const CHUNK: u64 = 64 << 10;
/// How far apart a file is probed for being in the page cache.
const PROBE_SPACING: u64 = 256 << 10;

const MOST_SPARE_BUFFERS: usize = 128;

/// Whole-chunk buffers that have been sent, kept to save allocating and zeroing new ones.
static SPARE_BUFFERS: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());

pub(crate) struct Reader(Arc<File>);

impl Reader {
    /// Fails unless the file has the given length.
    pub async fn open(path: PathBuf, length: u64) -> io::Result<Self> {
        let file = match without_waiting::open(&path) {
            Some(file) => file,
            None => spawn_blocking(move || File::open(path)).await??,
        };
        let found = file.metadata()?.len();
        if found != length {
            let message = format!("it has {found} bytes instead of {length}");
            return Err(io::Error::new(ErrorKind::InvalidData, message));
        }
        Ok(Self(Arc::new(file)))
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
        let recycled = length == CHUNK;
        let length = usize::try_from(length).map_err(io::Error::other)?;
        let spare = recycled.then(|| SPARE_BUFFERS.lock().pop()).flatten();
        let mut buffer = spare.unwrap_or_else(|| vec![0; length]);
        if !without_waiting::read_exact(&self.0, &mut buffer, offset) {
            let file = Arc::clone(&self.0);
            let read = move || file.read_exact_at(&mut buffer, offset).map(|()| buffer);
            buffer = spawn_blocking(read).await??;
        }
        Ok(if recycled {
            Bytes::from_owner(Recycled(buffer))
        } else {
            buffer.into()
        })
    }
}

struct Recycled(Vec<u8>);

impl AsRef<[u8]> for Recycled {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for Recycled {
    fn drop(&mut self) {
        let mut spare = SPARE_BUFFERS.lock();
        if spare.len() < MOST_SPARE_BUFFERS {
            spare.push(std::mem::take(&mut self.0));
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
