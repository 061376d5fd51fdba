//! The last good copy of each document, on disk: for revalidating it, and for outages.
//!
//! A copy is a line of JSON followed by the body as the registry sent it. The line `absent` records that
//! the registry had no such document. The file's modification time is when the registry last gave
//! that answer. Copies are expendable, so one that cannot be read is passed over, and a failed write
//! costs no request.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Read, Write},
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use aws_lc_rs::digest::{Context, SHA256};
use moka::{notification::RemovalCause, policy::EvictionPolicy, sync::Cache};
use serde::{Deserialize, Serialize};
use tempfile::{NamedTempFile, TempPath};

use crate::body::{Answer, Head, SMALL, Sent};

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

/// A copy that is being written. It is deleted unless it is kept.
pub(crate) struct Draft {
    label: Label,
    file: Arc<File>,
    path: TempPath,
    /// The first line has room for any length.
    line_length: u64,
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

    pub fn draft(&self, head: Head) -> io::Result<Draft> {
        let mut label = Label {
            head,
            length: u64::MAX,
        };
        let line_length = serde_json::to_vec(&label)?.len() as u64 + 1;
        label.length = 0;
        let (file, path) = self.partial()?.into_parts();
        Ok(Draft {
            label,
            file: Arc::new(file),
            path,
            line_length,
        })
    }

    /// `draft` holds the answer's body, if that has been written already.
    pub fn keep(&self, id: DocumentId, answer: Answer, draft: Option<Draft>) -> io::Result<()> {
        self.replace(id, |path| {
            if let Some(draft) = draft {
                return draft.persist(path);
            }
            let mut draft = self.draft(answer.head)?;
            let mut body = BufReader::with_capacity(64 << 10, answer.body.reader());
            io::copy(&mut body, &mut draft)?;
            draft.persist(path)
        })
    }

    pub fn keep_absence(&self, id: DocumentId) -> io::Result<()> {
        match self.first_line(id) {
            Some((line, file)) if line == ABSENT => file.get_ref().set_modified(SystemTime::now()),
            _ => self.replace(id, |path| {
                let mut file = self.partial()?;
                file.write_all(ABSENT)?;
                file.persist(path)?;
                Ok(ABSENT.len() as u64)
            }),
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

    fn partial(&self) -> io::Result<NamedTempFile> {
        fs::create_dir_all(&self.directory)?;
        NamedTempFile::with_prefix_in(PARTIAL, &self.directory)
    }

    /// `write` returns the file's size. If it fails, the earlier answer goes too: the registry has
    /// said otherwise since.
    fn replace(
        &self,
        id: DocumentId,
        write: impl FnOnce(&Path) -> io::Result<u64>,
    ) -> io::Result<()> {
        let size = write(&id.path(&self.directory)).inspect_err(|_| drop(self.forget(id)))?;
        self.sizes.insert(id, size);
        self.sizes.run_pending_tasks();
        Ok(())
    }
}

impl Draft {
    /// What has been written.
    pub fn body(&self) -> Sent {
        let range = self.line_length..self.line_length + self.label.length;
        Sent::File(Arc::clone(&self.file), range)
    }

    fn persist(self, path: &Path) -> io::Result<u64> {
        let mut line = serde_json::to_vec(&self.label)?;
        let padded = usize::try_from(self.line_length - 1).map_err(io::Error::other)?;
        line.resize(padded, b' ');
        line.push(b'\n');
        self.file.write_all_at(&line, 0)?;
        self.path.persist(path)?;
        Ok(self.line_length + self.label.length)
    }
}

/// A write that fails adds nothing to [`Draft::body`].
impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (self.file).write_all_at(bytes, self.line_length + self.label.length)?;
        self.label.length += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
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
        let Label { head, length } = self.label;
        let body = if length > SMALL as u64 {
            let end = self.file.get_ref().metadata().ok()?.len();
            Sent::File(self.file.into_inner().into(), end.checked_sub(length)?..end)
        } else {
            let mut body = Vec::with_capacity(usize::try_from(length).ok()?);
            self.file.read_to_end(&mut body).ok()?;
            Sent::Memory(body.into())
        };
        Some(Answer { head, body })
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
            body: Sent::Memory("one\ntwo\n".into()),
        }
    }

    fn text(answer: &Answer) -> String {
        io::read_to_string(answer.body.reader()).unwrap()
    }

    #[test]
    fn a_large_copy_stays_on_disk_and_readable_after_it_is_replaced() {
        let directory = tempfile::tempdir().unwrap();
        let (copies, id) = (
            LastGood::new(directory.path(), 1 << 24),
            DocumentId::of(&[]),
        );
        let body = "line\n".repeat(SMALL / 2);
        let mut draft = copies.draft(answer().head).unwrap();
        draft.write_all(body.as_bytes()).unwrap();
        copies.keep(id, answer(), Some(draft)).unwrap();

        let large = copies.read(id).unwrap().answer.unwrap();
        copies.keep_absence(id).unwrap();
        assert!(matches!(large.body, Sent::File(..)));
        assert_eq!(large.head, answer().head);
        assert!(text(&large) == body);
    }

    #[test]
    fn copies_outlive_the_process_within_their_bound() {
        let directory = tempfile::tempdir().unwrap();
        let ids = [b"a", b"b", b"c"].map(|name| DocumentId::of(&[name]));
        let first = LastGood::new(directory.path(), 2 * BLOCK);
        for id in ids {
            first.keep(id, answer(), None).unwrap();
        }
        let second = LastGood::new(directory.path(), 2 * BLOCK);
        second.index_existing().unwrap();
        let read = ids.map(|id| Some(text(&second.open(id)?.read()?)));
        let kept = Some(text(&answer()));
        assert_eq!(read, [None, kept.clone(), kept]);
    }

    #[test]
    fn an_absence_replaces_the_copy_and_is_no_copy_itself() {
        let directory = tempfile::tempdir().unwrap();
        let (copies, id) = (LastGood::new(directory.path(), BLOCK), DocumentId::of(&[]));
        copies.keep(id, answer(), None).unwrap();
        copies.keep_absence(id).unwrap();
        assert!(copies.read(id).unwrap().answer.is_none());
        assert!(copies.open(id).is_none());
    }

    #[test]
    fn a_copy_that_was_cut_short_is_passed_over() {
        let directory = tempfile::tempdir().unwrap();
        let (copies, id) = (LastGood::new(directory.path(), BLOCK), DocumentId::of(&[]));
        copies.keep(id, answer(), None).unwrap();
        let file = File::options()
            .write(true)
            .open(id.path(&copies.directory))
            .unwrap();
        file.set_len(file.metadata().unwrap().len() - 1).unwrap();
        assert!(copies.read(id).is_none());
        file.set_len(0).unwrap();
        assert!(copies.read(id).is_none());
    }
}
