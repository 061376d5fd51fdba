use std::{mem, time::Duration};

use gateway_model::{Action, LedgerEntry};
use parking_lot::Mutex;
use tokio::{
    sync::{Notify, oneshot},
    time::timeout,
};

/// The longest that an entry waits for others to share its batch.
const LINGER: Duration = Duration::from_millis(200);
/// A batch of this size is not kept waiting.
const FULL_BATCH: usize = 5_000;
/// Reached only if the disk stalls as well as the database.
const CAPACITY: usize = 200_000;

/// Whether `entry` still fits. The last tenth of the capacity is reserved for blocks and warnings.
pub(super) fn has_room(entry: &LedgerEntry, needed: u64, capacity: u64) -> bool {
    match entry.decision {
        Action::Allow => needed <= capacity - capacity / 10,
        Action::Block | Action::Warn => needed <= capacity,
    }
}

#[derive(Default)]
pub(super) struct Queue {
    batch: Mutex<Batch>,
    due: Notify,
}

#[derive(Default)]
pub(super) struct Batch {
    pub entries: Vec<LedgerEntry>,
    /// Callers of `flushed`, who are woken when the batch is dropped.
    waiters: Vec<oneshot::Sender<()>>,
}

impl Queue {
    /// False if there is no room for it.
    pub fn push(&self, entry: LedgerEntry) -> bool {
        let mut batch = self.batch.lock();
        let length = batch.entries.len() + 1;
        if !has_room(&entry, length as u64, CAPACITY as u64) {
            return false;
        }
        batch.entries.push(entry);
        if length == FULL_BATCH {
            self.due.notify_one();
        }
        true
    }

    /// Returns once the writer is done with all that is queued now.
    pub async fn flushed(&self) {
        let (waiter, done) = oneshot::channel();
        self.batch.lock().waiters.push(waiter);
        self.due.notify_one();
        let _ = done.await;
    }

    /// Waits until it is time for the next batch.
    pub async fn due(&self) {
        let _ = timeout(LINGER, self.due.notified()).await;
    }

    pub fn take(&self) -> Batch {
        let mut batch = self.batch.lock();
        // The next is likely to be as long, and growing a list copies it.
        let next = Batch {
            entries: Vec::with_capacity(batch.entries.len().min(2 * FULL_BATCH)),
            waiters: Vec::new(),
        };
        mem::replace(&mut batch, next)
    }
}
