//! One file of the spool: ledger entries as JSON, one to a line.
//!
//! Its name is a time-ordered UUID, so that names sort by age, and ends in the format's version. A release
//! leaves alone any file whose version it does not know.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use gateway_model::LedgerEntry;
use uuid::Uuid;

const SUFFIX: &str = ".v1.jsonl";

pub(super) struct Segment {
    pub path: PathBuf,
    pub bytes: u64,
    /// Open, and locked against other gateways, for as long as entries may be added.
    file: Option<File>,
}

pub(super) struct Contents {
    pub entries: Vec<LedgerEntry>,
    /// Lines that are no entry, such as the last one after a power cut.
    pub damaged: u64,
}

impl Segment {
    pub fn create(directory: &Path) -> io::Result<Self> {
        fs::create_dir_all(directory)?;
        let path = directory.join(format!("{}{SUFFIX}", Uuid::now_v7()));
        let file = File::create_new(&path)?;
        file.lock()?;
        File::open(directory)?.sync_all()?;
        Ok(Self {
            path,
            bytes: 0,
            file: Some(file),
        })
    }

    /// The segment at `path`, if it is one and no running gateway is adding to it.
    pub fn reopen(path: PathBuf) -> io::Result<Option<Self>> {
        if !path.to_string_lossy().ends_with(SUFFIX) {
            return Ok(None);
        }
        let file = File::open(&path)?;
        let bytes = file.metadata()?.len();
        Ok(file.try_lock().is_ok().then_some(Self {
            path,
            bytes,
            file: None,
        }))
    }

    pub fn is_open(&self) -> bool {
        self.file.is_some()
    }

    pub fn close(&mut self) {
        self.file = None;
    }

    /// Returns once the lines are on disk. A failure closes the segment, as it may now end in
    /// half a line.
    pub fn append(&mut self, lines: &[u8]) -> io::Result<()> {
        let mut file = self.file.take().ok_or(io::ErrorKind::BrokenPipe)?;
        file.write_all(lines)?;
        file.sync_data()?;
        self.bytes += lines.len() as u64;
        self.file = Some(file);
        Ok(())
    }

    pub fn read(&self) -> io::Result<Contents> {
        let mut contents = Contents {
            entries: Vec::new(),
            damaged: 0,
        };
        let text = fs::read(&self.path)?;
        for line in text.split_inclusive(|&byte| byte == b'\n') {
            match serde_json::from_slice(line) {
                Ok(entry) => contents.entries.push(entry),
                Err(_) => contents.damaged += 1,
            }
        }
        Ok(contents)
    }
}

pub(super) fn line(entry: &LedgerEntry) -> Vec<u8> {
    let mut line = serde_json::to_vec(entry).expect("a ledger entry has only text for keys");
    line.push(b'\n');
    line
}
