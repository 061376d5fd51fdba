//! The ledger entries that the database has not confirmed yet.
//!
//! Each is appended to the open segment before its download is answered. A segment is one batch for
//! the database, and is removed once that has committed. While the database keeps up, a segment
//! lasts some 200 ms, is never read, and never leaves the page cache.

mod batches;
mod provisional;
mod segment;
mod space;
mod spares;
#[cfg(test)]
mod tests;
mod upkeep;

use std::{
    collections::VecDeque,
    fs, io, mem,
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use gateway_model::LedgerEntry;
use parking_lot::Mutex;
use tokio::{
    sync::{Notify, oneshot},
    time::timeout,
};

pub(super) use self::batches::Batch;
use self::{
    provisional::Provisional,
    segment::Segment,
    space::{Disk, Memory, NoRoom},
};
use super::{
    format::{self, Format},
    metrics::Metrics,
};
use crate::{InvalidSetting, settings::LedgerSettings};

/// The longest that an entry waits for others to share its batch.
const LINGER: Duration = Duration::from_millis(200);
/// A segment of this size is closed, and not kept waiting.
const SEGMENT_BYTES: u64 = 1 << 20;
/// The entries of so many closed segments also stay in memory. Those of others are read back.
const CACHED_SEGMENTS: usize = 4;
/// Of the entries that are only in memory, so many make a batch.
const MEMORY_BATCH: usize = 5_000;
/// Roughly what an entry takes while it waits in memory, because the disk has no room for it.
const ENTRY_BYTES: u64 = size_of::<LedgerEntry>() as u64;
const LOG_INTERVAL: Duration = Duration::from_mins(1);

#[derive(Clone, Copy)]
struct Capacity {
    disk_bytes: u64,
    memory_entries: u64,
}

pub(super) struct Spool {
    state: Mutex<State>,
    due: Notify,
    metrics: Metrics,
}

struct State {
    disk: Disk,
    memory: Memory,
    open: Option<Segment>,
    /// The entries of `open`.
    recent: Vec<LedgerEntry>,
    /// In the order in which they are to be written.
    closed: VecDeque<Closed>,
    provisional: Provisional,
    /// Callers of `flushed`, who are woken when their sender is dropped.
    waiters: Vec<oneshot::Sender<()>>,
    loss_logged_at: Option<Instant>,
    shortage_logged_at: Option<Instant>,
}

struct Closed {
    segment: Segment,
    entries: Option<Arc<Vec<LedgerEntry>>>,
}

impl Spool {
    pub fn open_in(
        data_dir: &Path,
        settings: &LedgerSettings,
        memory_bytes: u64,
        metrics: Metrics,
    ) -> Result<Self, InvalidSetting> {
        let directory = data_dir.join("spool");
        let capacity = Capacity {
            disk_bytes: u64::from(settings.ledger_spool_max_mb) << 20,
            memory_entries: memory_bytes / ENTRY_BYTES,
        };
        Self::open(&directory, capacity, metrics).map_err(|error| {
            let reason = format!("cannot use {}: {error}", directory.display());
            InvalidSetting::new("DATA_DIR", reason)
        })
    }

    /// Takes over what an earlier run left in `directory`.
    fn open(directory: &Path, capacity: Capacity, metrics: Metrics) -> io::Result<Self> {
        fs::create_dir_all(directory)?;
        let mut segments = Vec::new();
        for entry in fs::read_dir(directory)? {
            segments.extend(Segment::reopen(&entry?.path())?);
        }
        for spare in segments.extract_if(.., |it| it.size.bytes == 0) {
            segment::remove(&spare.path);
        }
        segments.sort_by_key(|it| (it.format == Format::Provisional, Arc::clone(&it.path)));
        let used = segments.iter().map(|segment| segment.size.bytes).sum();
        let on_disk = |segment| Closed {
            segment,
            entries: None,
        };
        let state = State {
            disk: Disk::new(directory, used, capacity.disk_bytes),
            memory: Memory::new(capacity.memory_entries),
            open: None,
            recent: Vec::new(),
            closed: segments.into_iter().map(on_disk).collect(),
            provisional: Provisional::default(),
            waiters: Vec::new(),
            loss_logged_at: None,
            shortage_logged_at: None,
        };
        let spool = Self {
            state: Mutex::new(state),
            due: Notify::new(),
            metrics,
        };
        spool.sync_older_than(Duration::ZERO);
        Ok(spool)
    }

    /// Costs one `write` into the page cache. An entry is lost only if neither the disk nor memory
    /// has room for it.
    pub fn append(&self, entry: LedgerEntry) {
        let record = format::encode([&entry]);
        let state = &mut *self.state.lock();
        let appended =
            (state.disk).append(&mut state.open, Format::Records, &record, entry.decision);
        match appended.map(|segment| segment.size.bytes) {
            Ok(bytes) => {
                state.recent.push(entry);
                if bytes >= SEGMENT_BYTES {
                    state.close_open_segment();
                    self.due.notify_one();
                }
            }
            Err(reason) => self.keep_in_memory(state, entry, reason),
        }
    }

    /// Saves an entry that [`Self::complete`] will replace. It is read only after a crash. `None`
    /// if there is no room.
    pub fn append_provisional(&self, entry: &LedgerEntry) -> Option<Arc<Path>> {
        let record = format::encode([entry]);
        let state = &mut *self.state.lock();
        (state.provisional).append(&mut state.disk, &record, entry.decision)
    }

    /// `saved_in` is what [`Self::append_provisional`] returned for the entry.
    pub fn complete(&self, entry: LedgerEntry, saved_in: Option<&Path>) {
        self.append(entry);
        if let Some(path) = saved_in {
            self.state.lock().provisional.release(path);
        }
    }

    /// Waits until it is time for the next batch.
    pub async fn due(&self) {
        let _ = timeout(LINGER, self.due.notified()).await;
    }

    /// Returns once the writer has tried the entries that were recorded lately.
    pub async fn flushed(&self) {
        let (waiter, done) = oneshot::channel();
        self.state.lock().waiters.push(waiter);
        self.due.notify_one();
        let _ = done.await;
    }

    pub fn take_waiters(&self) -> Vec<oneshot::Sender<()>> {
        mem::take(&mut self.state.lock().waiters)
    }

    fn keep_in_memory(&self, state: &mut State, entry: LedgerEntry, reason: NoRoom) {
        if state.memory.push(entry) {
            if is_time_to_log(&mut state.shortage_logged_at) {
                tracing::warn!(%reason, "ledger entries are waiting in memory only");
            }
            return;
        }
        match reason {
            NoRoom::SpoolFull => self.metrics.dropped_from_full_spool.inc(),
            NoRoom::Disk(_) => self.metrics.dropped_from_queue.inc(),
        }
        if is_time_to_log(&mut state.loss_logged_at) {
            tracing::error!(%reason, "ledger entries are being lost: memory is full too");
        }
    }
}

fn is_time_to_log(logged_at: &mut Option<Instant>) -> bool {
    let is_time = logged_at.is_none_or(|at| at.elapsed() >= LOG_INTERVAL);
    if is_time {
        *logged_at = Some(Instant::now());
    }
    is_time
}

impl State {
    fn close_open_segment(&mut self) {
        let Some(mut segment) = self.open.take() else {
            return;
        };
        segment.close();
        // The next is likely to be as long, and growing a list copies it.
        let next = Vec::with_capacity(self.recent.len());
        let entries = mem::replace(&mut self.recent, next);
        let cached = self.closed.iter().filter(|it| it.entries.is_some()).count();
        let entries = (cached < CACHED_SEGMENTS).then(|| Arc::new(entries));
        self.closed.push_back(Closed { segment, entries });
    }

    /// All but the provisional ones of this run.
    fn segments(&mut self) -> impl Iterator<Item = &mut Segment> {
        let closed = self.closed.iter_mut().map(|closed| &mut closed.segment);
        closed.chain(&mut self.open)
    }
}
