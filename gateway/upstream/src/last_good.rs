//! The last good copy of each document, on disk: for revalidating it, and for outages.
//!
//! A copy is a line of JSON followed by the body as the registry sent it. The line `absent` records that
//! the registry had no such document. The file's modification time is when the registry last gave
//! that answer. Copies are expendable, so one that cannot be read is passed over, and a failed write
//! costs no request.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Read, Write},
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use aws_lc_rs::digest::{Context, SHA256};
use moka::{notification::RemovalCause, policy::EvictionPolicy, sync::Cache};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::body::{Answer, Head};

const FORMAT: &str = "v1";
const PARTIAL: &str = "partial-";
const BLOCK: u64 = 4096;
/// What is written for an absence. No copy that was cut short can pass for it.
const ABSENT: &[u8] = b"absent\n";

/// A digest of what was asked, and of whom.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct DocumentId([u8; 16]);

impl DocumentId {
    pub fn of(parts: &[&[u8]]) -> Self {
        let mut context = Context::new(&SHA256);
        for part in parts {
            context.update(&(part.len() as u64).to_be_bytes());
            context.update(part);
        }
        let digest = context.finish();
        Self(std::array::from_fn(|position| digest.as_ref()[position]))
    }

    fn path(self, directory: &Path) -> PathBuf {
        directory.join(hex::encode(self.0))
    }
}

/// Every method blocks.
pub(crate) struct LastGood {
    directory: PathBuf,
    /// The size of each copy. Leaving this cache for want of room deletes it.
    sizes: Cache<DocumentId, u64>,
}

#[derive(Serialize, Deserialize)]
struct Label {
    head: Head,
    length: u64,
}

/// A registry's last answer.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Kept {
    /// `None` if it had no such document.
    pub answer: Option<Answer>,
    pub confirmed: SystemTime,
}

/// An open copy, which stays readable if it is replaced or evicted meanwhile.
pub(crate) struct OpenCopy {
    label: Label,
    file: BufReader<File>,
}

impl LastGood {
    pub fn new(directory: &Path, capacity: u64) -> Self {
        let directory = directory.join(FORMAT);
        let home = directory.clone();
        let sizes = Cache::builder()
            .max_capacity(capacity / BLOCK)
            .eviction_policy(EvictionPolicy::lru())
            .weigher(|_, size: &u64| u32::try_from(size.div_ceil(BLOCK)).unwrap_or(u32::MAX))
            .eviction_listener(move |id: Arc<DocumentId>, _, cause| {
                if cause == RemovalCause::Size {
                    fs::remove_file(id.path(&home)).ok();
                }
            })
            .build();
        Self { directory, sizes }
    }

    /// Counts the copies that an earlier run left, oldest first.
    pub fn index_existing(&self) -> io::Result<()> {
        fs::create_dir_all(&self.directory)?;
        let mut found = Vec::new();
        for entry in fs::read_dir(&self.directory)?.flatten() {
            let (name, mut id) = (entry.file_name(), [0; 16]);
            if name.to_string_lossy().starts_with(PARTIAL) {
                fs::remove_file(entry.path()).ok();
            } else if hex::decode_to_slice(name.as_encoded_bytes(), &mut id).is_ok()
                && let Ok(metadata) = entry.metadata()
            {
                found.push((metadata.modified().ok(), DocumentId(id), metadata.len()));
            }
        }
        found.sort_by_key(|(modified, ..)| *modified);
        for (_, id, size) in found {
            self.sizes.insert(id, size);
        }
        self.sizes.run_pending_tasks();
        Ok(())
    }

    /// `None` also for an absence.
    pub fn open(&self, id: DocumentId) -> Option<OpenCopy> {
        let (line, file) = self.first_line(id)?;
        OpenCopy::new(&line, file)
    }

    pub fn read(&self, id: DocumentId) -> Option<Kept> {
        let (line, file) = self.first_line(id)?;
        let confirmed = file.get_ref().metadata().ok()?.modified().ok()?;
        let answer = match &line[..] {
            ABSENT => None,
            line => Some(OpenCopy::new(line, file)?.read()?),
        };
        Some(Kept { answer, confirmed })
    }

    pub fn keep(&self, id: DocumentId, answer: &Answer) -> io::Result<()> {
        let label = Label {
            head: answer.head.clone(),
            length: answer.body.len() as u64,
        };
        let mut line = serde_json::to_vec(&label)?;
        line.push(b'\n');
        self.write(id, &line, &answer.body)
    }

    pub fn keep_absence(&self, id: DocumentId) -> io::Result<()> {
        match self.first_line(id) {
            Some((line, file)) if line == ABSENT => file.get_ref().set_modified(SystemTime::now()),
            _ => self.write(id, ABSENT, &[]),
        }
    }

    pub fn forget(&self, id: DocumentId) -> io::Result<()> {
        self.sizes.invalidate(&id);
        match fs::remove_file(id.path(&self.directory)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            outcome => outcome,
        }
    }

    fn first_line(&self, id: DocumentId) -> Option<(Vec<u8>, BufReader<File>)> {
        let file = File::open(id.path(&self.directory)).ok()?;
        let (mut file, mut line) = (BufReader::new(file), Vec::new());
        file.read_until(b'\n', &mut line).ok()?;
        // Counts as a use.
        self.sizes.get(&id);
        Some((line, file))
    }

    /// If it fails, the earlier answer goes too: the registry has said otherwise since.
    fn write(&self, id: DocumentId, line: &[u8], body: &[u8]) -> io::Result<()> {
        let replace = || {
            fs::create_dir_all(&self.directory)?;
            let mut file = NamedTempFile::with_prefix_in(PARTIAL, &self.directory)?;
            file.write_all(line)?;
            file.write_all(body)?;
            file.persist(id.path(&self.directory))?;
            io::Result::Ok(())
        };
        replace().inspect_err(|_| drop(self.forget(id)))?;
        self.sizes.insert(id, (line.len() + body.len()) as u64);
        self.sizes.run_pending_tasks();
        Ok(())
    }
}

impl OpenCopy {
    fn new(line: &[u8], file: BufReader<File>) -> Option<Self> {
        let label: Label = serde_json::from_slice(line).ok()?;
        let size = file.get_ref().metadata().ok()?.len();
        (size.checked_sub(line.len() as u64) == Some(label.length)).then_some(Self { label, file })
    }

    pub fn etag(&self) -> Option<&str> {
        self.label.head.etag.as_deref()
    }

    /// Reads a copy that the registry has just said is unchanged.
    pub fn confirm(self) -> Option<Answer> {
        self.file.get_ref().set_modified(SystemTime::now()).ok();
        self.read()
    }

    fn read(mut self) -> Option<Answer> {
        let mut body = Vec::with_capacity(usize::try_from(self.label.length).ok()?);
        self.file.read_to_end(&mut body).ok()?;
        Some(Answer {
            head: self.label.head,
            body: body.into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer() -> Answer {
        let head = Head {
            url: "https://registry.example/a".parse().unwrap(),
            content_type: "text/plain".to_owned(),
            last_modified: None,
            etag: Some("\"1\"".to_owned()),
            gzipped: false,
        };
        Answer {
            head,
            body: "one\ntwo\n".into(),
        }
    }

    #[test]
    fn copies_outlive_the_process_within_their_bound() {
        let directory = tempfile::tempdir().unwrap();
        let ids = [b"a", b"b", b"c"].map(|name| DocumentId::of(&[name]));
        let first = LastGood::new(directory.path(), 2 * BLOCK);
        for id in ids {
            first.keep(id, &answer()).unwrap();
        }
        let second = LastGood::new(directory.path(), 2 * BLOCK);
        second.index_existing().unwrap();
        let read = ids.map(|id| second.open(id).and_then(OpenCopy::read));
        assert_eq!(read, [None, Some(answer()), Some(answer())]);
    }

    #[test]
    fn an_absence_replaces_the_copy_and_is_no_copy_itself() {
        let directory = tempfile::tempdir().unwrap();
        let (copies, id) = (LastGood::new(directory.path(), BLOCK), DocumentId::of(&[]));
        copies.keep(id, &answer()).unwrap();
        copies.keep_absence(id).unwrap();
        assert_eq!(copies.read(id).unwrap().answer, None);
        assert!(copies.open(id).is_none());
    }

    #[test]
    fn a_copy_that_was_cut_short_is_passed_over() {
        let directory = tempfile::tempdir().unwrap();
        let (copies, id) = (LastGood::new(directory.path(), BLOCK), DocumentId::of(&[]));
        copies.keep(id, &answer()).unwrap();
        let file = File::options()
            .write(true)
            .open(id.path(&copies.directory))
            .unwrap();
        file.set_len(file.metadata().unwrap().len() - 1).unwrap();
        assert_eq!(copies.read(id), None);
        file.set_len(0).unwrap();
        assert_eq!(copies.read(id), None);
    }
}
