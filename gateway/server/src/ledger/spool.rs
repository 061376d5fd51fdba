//! The ledger entries that wait on disk for the database. Every method here blocks.

#[cfg(test)]
mod tests;

use std::{
    collections::VecDeque,
    fs, io, mem,
    path::{Path, PathBuf},
};

use gateway_model::LedgerEntry;

use super::{
    metrics::Metrics,
    queue::has_room,
    segment::{self, Contents, Segment},
};

/// A segment is read whole and written to the database in one transaction.
const SEGMENT_BYTES: usize = 2 << 20;

pub(super) struct Spool {
    directory: PathBuf,
    capacity: u64,
    /// Oldest first. Only the last can be open.
    segments: VecDeque<Segment>,
    /// Set once a loss has been logged, so that a run of losses logs one line.
    loss_logged: bool,
    metrics: Metrics,
}

impl Spool {
    /// Takes over what an earlier run left in `directory`.
    pub fn open(directory: &Path, capacity: u64, metrics: Metrics) -> io::Result<Self> {
        fs::create_dir_all(directory)?;
        let mut segments = Vec::new();
        for entry in fs::read_dir(directory)? {
            segments.extend(Segment::reopen(entry?.path())?);
        }
        segments.sort_by(|a, b| a.path.cmp(&b.path));
        let spool = Self {
            directory: directory.to_owned(),
            capacity,
            segments: segments.into(),
            loss_logged: false,
            metrics,
        };
        spool.report_size();
        Ok(spool)
    }

    pub fn bytes(&self) -> u64 {
        self.segments.iter().map(|segment| segment.bytes).sum()
    }

    /// Entries that find no room, or that the disk refuses, are counted and lost.
    pub fn add(&mut self, entries: &[LedgerEntry]) {
        let mut used = self.bytes();
        let mut lines = Vec::new();
        let mut count = 0;
        for entry in entries {
            let line = segment::line(entry);
            if !has_room(entry, used + line.len() as u64, self.capacity) {
                self.metrics.dropped_from_full_spool.inc();
                self.report_loss("it has reached LEDGER_SPOOL_MAX_MB");
                continue;
            }
            used += line.len() as u64;
            lines.extend(line);
            count += 1;
            if lines.len() >= SEGMENT_BYTES {
                self.write(&mem::take(&mut lines), mem::take(&mut count));
            }
        }
        if count > 0 {
            self.write(&lines, count);
        }
        self.report_size();
    }

    /// The oldest segment's entries. They stay until [`Self::remove_oldest`].
    pub fn oldest(&mut self) -> Option<io::Result<Vec<LedgerEntry>>> {
        let segment = self.segments.front_mut()?;
        segment.close();
        Some(match segment.read() {
            Ok(Contents { entries, damaged }) => {
                if damaged > 0 {
                    let file = segment.path.display();
                    tracing::warn!(%file, damaged, "passing over damaged lines in the ledger spool");
                }
                Ok(entries)
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            Err(error) => Err(error),
        })
    }

    pub fn remove_oldest(&mut self) {
        if let Some(Segment { path, .. }) = self.segments.pop_front()
            && let Err(error) = fs::remove_file(&path)
        {
            tracing::warn!(file = %path.display(), %error, "could not remove a spool file");
        }
        self.loss_logged = false;
        self.report_size();
    }

    /// Moves the oldest segment to the back, so that one that keeps failing does not block the
    /// rest.
    pub fn postpone_oldest(&mut self) {
        self.segments.iter_mut().for_each(Segment::close);
        if let Some(oldest) = self.segments.pop_front() {
            self.segments.push_back(oldest);
        }
    }

    fn write(&mut self, lines: &[u8], count: u64) {
        match self.open_segment().and_then(|open| open.append(lines)) {
            Ok(()) => self.metrics.spooled.inc_by(count),
            Err(error) => {
                self.metrics.dropped_by_disk.inc_by(count);
                self.report_loss(&error.to_string());
                // A full disk would otherwise gain an empty file at every attempt.
                if let Some(empty) = self.segments.pop_back_if(|last| last.bytes == 0) {
                    fs::remove_file(empty.path).ok();
                }
            }
        }
    }

    fn open_segment(&mut self) -> io::Result<&mut Segment> {
        let has_space = |last: &mut Segment| last.is_open() && last.bytes < SEGMENT_BYTES as u64;
        let segment = match self.segments.pop_back_if(has_space) {
            Some(last) => last,
            None => Segment::create(&self.directory)?,
        };
        if let Some(previous) = self.segments.back_mut() {
            previous.close();
        }
        Ok(self.segments.push_back_mut(segment))
    }

    fn report_loss(&mut self, reason: &str) {
        if !mem::replace(&mut self.loss_logged, true) {
            tracing::error!(
                reason,
                "ledger entries are being lost: the spool cannot take them"
            );
        }
    }

    fn report_size(&self) {
        let bytes = i64::try_from(self.bytes()).unwrap_or(i64::MAX);
        self.metrics.spool_bytes.set(bytes);
    }
}
