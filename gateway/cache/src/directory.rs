//! The layout on disk:
//!
//! ```text
//! artifacts.lock            held by the replica that uses the directory
//! artifacts-v1/
//!     files/3f/3f…          complete files, spread over 256 folders
//!     partial/17.partial    files being written
//!     last-uses             when each file was last served
//!     bookmark              the last purge applied
//! ```
//!
//! The directory may hold anything else. A name that the cache would not write is left alone.

use std::{
    fs::{self, File, TryLockError},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use crate::{
    key::FileId,
    stored::{LONGEST_NAME, Micros, StoredFile, push_hex},
};

const LOCK: &str = "artifacts.lock";
const LAYOUT: &str = "artifacts-v1";
const FILES: &str = "files";
const PARTIAL: &str = "partial";
const LAST_USES: &str = "last-uses";
const BOOKMARK: &str = "bookmark";

const LONGEST_PATH_BELOW_ROOT: usize = "/files/00/".len() + LONGEST_NAME;
const LARGEST_RESERVE: u64 = 10 << 30;

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("the cache directory {0} does not exist")]
    Missing(PathBuf),
    #[error("the cache directory {0} is not writable")]
    NotWritable(PathBuf, #[source] io::Error),
    #[error("the cache directory {0} cannot be read")]
    NotReadable(PathBuf, #[source] io::Error),
    #[error("the cache directory {0} is in use by another replica; give each replica its own")]
    InUse(PathBuf),
}

pub(crate) struct Directory {
    root: PathBuf,
    _lock: File,
}

impl Directory {
    /// Takes the lock and removes the partial files of the last run.
    pub fn open(path: &Path) -> Result<Self, OpenError> {
        let open_error = |error: io::Error| match error.kind() {
            ErrorKind::NotFound => OpenError::Missing(path.to_owned()),
            _ => OpenError::NotWritable(path.to_owned(), error),
        };
        let lock = File::options()
            .create(true)
            .append(true)
            .open(path.join(LOCK))
            .map_err(open_error)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => OpenError::InUse(path.to_owned()),
            TryLockError::Error(error) => open_error(error),
        })?;
        let directory = Self {
            root: path.join(LAYOUT),
            _lock: lock,
        };
        directory.prepare().map_err(open_error)?;
        Ok(directory)
    }

    fn prepare(&self) -> io::Result<()> {
        fs::create_dir_all(self.root.join(FILES))?;
        fs::create_dir_all(self.root.join(PARTIAL))?;
        // Tests that the directory is writable. Opening a lock file that already exists does not.
        self.create_partial(0)?;
        for entry in fs::read_dir(self.root.join(PARTIAL))? {
            let path = entry?.path();
            let serial = path
                .file_stem()
                .and_then(|stem| stem.to_str()?.parse().ok());
            if serial.is_some_and(|serial| self.partial_path(serial) == path) {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }

    pub fn list(&self, mut found: impl FnMut(StoredFile)) -> io::Result<()> {
        for shard in 0..=u8::MAX {
            let entries = match fs::read_dir(self.shard_path(shard)) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                entries => entries?,
            };
            for entry in entries {
                let file = entry?.file_name().to_str().and_then(StoredFile::from_name);
                if let Some(file) = file.filter(|file| file.id.shard() == shard) {
                    found(file);
                }
            }
        }
        Ok(())
    }

    fn shard_path(&self, shard: u8) -> PathBuf {
        let mut folder = String::with_capacity(2);
        push_hex(&mut folder, shard.into(), 2);
        let mut path =
            PathBuf::with_capacity(self.root.as_os_str().len() + LONGEST_PATH_BELOW_ROOT);
        path.extend([self.root.as_path(), FILES.as_ref(), folder.as_ref()]);
        path
    }

    pub fn path(&self, file: &StoredFile) -> PathBuf {
        let mut path = self.shard_path(file.id.shard());
        path.push(file.name());
        path
    }

    pub fn partial_path(&self, serial: u64) -> PathBuf {
        self.root.join(format!("{PARTIAL}/{serial}.partial"))
    }

    /// Opened for reading too, so that other requests can follow the fill.
    pub fn create_partial(&self, serial: u64) -> io::Result<File> {
        let mut options = File::options();
        options.read(true).write(true).create(true).truncate(true);
        with_parent(&self.partial_path(serial), |path| options.open(path))
    }

    pub fn publish(&self, serial: u64, file: &StoredFile) -> io::Result<()> {
        let partial = self.partial_path(serial);
        with_parent(&self.path(file), |path| fs::rename(&partial, path))
    }

    /// How many bytes the cache may add to the disk. If negative, how many it must free.
    pub fn headroom(&self) -> io::Result<i128> {
        let disk = rustix::fs::statvfs(&self.root)?;
        let bytes = |blocks: u64| blocks.saturating_mul(disk.f_frsize);
        Ok(i128::from(bytes(disk.f_bavail)) - i128::from(reserve(bytes(disk.f_blocks))))
    }

    /// Finds nothing if the record is missing or unreadable. A file then counts as last used at
    /// the time that it was stored.
    pub fn read_last_uses(&self, mut found: impl FnMut(FileId, Micros)) {
        let bytes = fs::read(self.root.join(LAST_USES)).unwrap_or_default();
        let mut rest = bytes.as_slice();
        while let Some((id, tail)) = rest.split_first_chunk()
            && let Some((used_at, tail)) = tail.split_first_chunk()
        {
            found(FileId(*id), Micros::from_be_bytes(*used_at));
            rest = tail;
        }
    }

    pub fn write_last_uses(&self, uses: &[(FileId, Micros)]) -> io::Result<()> {
        let mut bytes = Vec::with_capacity(size_of_val(uses));
        for (id, used_at) in uses {
            bytes.extend_from_slice(&id.0);
            bytes.extend_from_slice(&used_at.to_be_bytes());
        }
        self.replace(LAST_USES, &bytes)
    }

    pub fn read_bookmark(&self) -> Option<String> {
        fs::read_to_string(self.root.join(BOOKMARK)).ok()
    }

    pub fn write_bookmark(&self, bookmark: &str) -> io::Result<()> {
        self.replace(BOOKMARK, bookmark.as_bytes())
    }

    fn replace(&self, name: &str, content: &[u8]) -> io::Result<()> {
        let draft = self.root.join(format!("{name}.new"));
        with_parent(&draft, |path| fs::write(path, content))?;
        fs::rename(draft, self.root.join(name))
    }
}

/// Creates missing folders on first use, so the cache keeps working after someone has emptied it.
fn with_parent<T>(path: &Path, create: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
    match (create(path), path.parent()) {
        (Err(error), Some(parent)) if error.kind() == ErrorKind::NotFound => {
            fs::create_dir_all(parent)?;
            create(path)
        }
        (outcome, _) => outcome,
    }
}

fn reserve(disk_size: u64) -> u64 {
    (disk_size / 20).min(LARGEST_RESERVE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_disk_reserve_is_5_percent_and_at_most_10_gb() {
        assert_eq!(reserve(100 << 30), 5 << 30);
        assert_eq!(reserve(200 << 30), 10 << 30);
        assert_eq!(reserve(4000 << 30), 10 << 30);
    }
}
