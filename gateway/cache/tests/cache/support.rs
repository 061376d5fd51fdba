use std::{
    cell::Cell,
    fs, io,
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use bytes::Bytes;
use chrono::{DateTime, Utc};
use futures::TryStreamExt;
use gateway_cache::{Cache, Content, Fill, FillError, Hit, Key, Limits};
use gateway_model::{Ecosystem, PackageName, Version};
use tempfile::TempDir;
use uuid::Uuid;

pub const DAY: Duration = Duration::from_hours(24);
/// Takes several reads and several writes.
pub const LARGE: usize = 1_000_003;

pub const ROOMY: Limits = Limits {
    enabled: true,
    max_bytes: Some(16 << 20),
    max_files: 1000,
    max_age: None,
    max_idle: None,
    max_file_bytes: 4 << 20,
};

pub struct File(PackageName, Version);

impl File {
    pub fn new(ecosystem: Ecosystem, name: &str, version: &str) -> Self {
        Self(
            PackageName::parse(ecosystem, name).unwrap(),
            Version::parse(ecosystem, version).unwrap(),
        )
    }

    pub fn numbered(number: usize) -> Self {
        Self::new(Ecosystem::Npm, "example", &format!("1.0.{number}"))
    }

    pub fn key(&self) -> Key<'_> {
        Key {
            remote: Uuid::from_u128(1),
            address: "https://registry.example/",
            name: &self.0,
            version: &self.1,
            file: "archive",
        }
    }
}

pub fn content(length: usize) -> Bytes {
    (0..=250).cycle().take(length).collect()
}

/// A cache, its directory, and a clock that moves a millisecond each time that it is read.
pub struct Replica {
    pub cache: Arc<Cache>,
    pub directory: TempDir,
    now: Cell<DateTime<Utc>>,
}

impl Replica {
    pub fn new(limits: Limits) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let replica = Self {
            cache: open(directory.path(), limits),
            directory,
            now: Cell::new("2030-01-01T00:00:00Z".parse().unwrap()),
        };
        replica.maintain();
        replica
    }

    /// Stops as in a crash, runs `meanwhile` on the directory, and starts again.
    pub fn restart_after(self, meanwhile: impl FnOnce(&Path)) -> Self {
        let limits = self.cache.limits();
        drop(self.cache);
        meanwhile(self.directory.path());
        Self {
            cache: open(self.directory.path(), limits),
            directory: self.directory,
            now: self.now,
        }
    }

    pub fn restart(self) -> Self {
        self.restart_after(|_| {})
    }

    pub fn wait(&self, period: Duration) {
        self.now.set(self.now.get() + period);
    }

    pub fn now(&self) -> DateTime<Utc> {
        self.wait(Duration::from_millis(1));
        self.now.get()
    }

    pub fn maintain(&self) {
        self.cache.maintain(self.now());
    }

    pub fn begin(&self, file: &File, length: Option<usize>) -> Result<Fill, FillError> {
        let length = length.map(|length| length as u64);
        self.cache.begin_fill(&file.key(), length, self.now())
    }

    pub async fn store(&self, file: &File, length: usize) {
        let mut storing = self.begin(file, Some(length)).unwrap();
        feed(&mut storing, length).await;
        assert!(storing.commit(Vec::new(), self.now()).await);
    }

    pub async fn store_numbered(&self, numbers: Range<usize>, length: usize) {
        for number in numbers {
            self.store(&File::numbered(number), length).await;
        }
    }

    pub fn lookup(&self, file: &File) -> Option<Hit> {
        self.cache.lookup(file.key().id(), self.now())
    }

    pub fn serves(&self, file: &File) -> bool {
        self.lookup(file).is_some()
    }

    pub fn served_numbers(&self, numbers: Range<usize>) -> Vec<usize> {
        numbers
            .filter(|&number| self.serves(&File::numbered(number)))
            .collect()
    }

    pub async fn read(&self, file: &File, range: Range<u64>) -> io::Result<Bytes> {
        collect(self.lookup(file).unwrap().read(range).await?).await
    }

    pub async fn read_all(&self, file: &File) -> io::Result<Bytes> {
        self.read(file, 0..u64::MAX).await
    }

    pub fn stored_paths(&self) -> Vec<PathBuf> {
        files_under(&self.directory.path().join("artifacts-v1/files"))
    }

    pub fn partial_paths(&self) -> Vec<PathBuf> {
        files_under(&self.directory.path().join("artifacts-v1/partial"))
    }
}

pub fn open(directory: &Path, limits: Limits) -> Arc<Cache> {
    Cache::open(directory, limits, 1 << 20).unwrap()
}

pub async fn feed(fill: &mut Fill, length: usize) {
    let content = content(length);
    for chunk in content.chunks(100_000) {
        fill.append(vec![content.slice_ref(chunk)]).await;
    }
}

pub async fn collect(content: Content) -> io::Result<Bytes> {
    match content {
        Content::Whole(bytes) => Ok(bytes),
        Content::Chunks(chunks) => {
            let chunks: Vec<Bytes> = chunks.into_stream().try_collect().await?;
            Ok(chunks.concat().into())
        }
    }
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .flat_map(|entry| files_under(&entry.unwrap().path()))
            .collect(),
        Err(_) => vec![path.to_owned()],
    }
}
