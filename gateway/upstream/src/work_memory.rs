//! The memory that parsing and rendering may take together.
//!
//! A *job* is one task of [`Workers`](crate::Workers). Before it takes much memory it calls
//! [`WorkMemory::hold`] with an estimate, which counts until the job ends. A job is admitted while
//! the memory in use is under its stage's level, whatever its own size. So a job that is larger than
//! the whole capacity still runs, and the capacity is exceeded by about one job.
//!
//! A job waits only for its first hold. It may still wait for another job that needs memory, so a
//! waiter also goes ahead when no job has started or ended for a while. For a large waiter only large
//! jobs count, since small ones may pass it for ever.

use std::{
    future::poll_fn,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{
    sync::watch,
    task::{block_in_place, yield_now},
    time::{Instant, timeout},
};
use tracing::Instrument;

use crate::step;

/// Less than this is not counted, and never waits.
const SMALLEST_COUNTED: u64 = 512 << 10;
const STALL_TIMEOUT: Duration = Duration::from_secs(10);
/// For a job that was started by one that holds memory, and so is likely to be waited for.
const NESTED_STALL_TIMEOUT: Duration = Duration::from_millis(200);

tokio::task_local! {
    static JOB: Arc<Job>;
}

pub struct WorkMemory {
    capacity: u64,
    used: watch::Sender<u64>,
    waiting: AtomicUsize,
    /// How often a large reservation has been made or dropped.
    large_changes: AtomicUsize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// Nothing large is in memory for it yet.
    Starting,
    /// It works on something large that is in memory already, so it is admitted first.
    Finishing,
}

/// Counts as used until it is dropped.
pub struct Reservation {
    memory: Arc<WorkMemory>,
    bytes: u64,
}

struct Job {
    is_nested: bool,
    held: Mutex<Vec<Reservation>>,
    /// Makes the holds of one job take turns, so that only the first waits.
    turn: tokio::sync::Mutex<()>,
}

impl WorkMemory {
    pub(crate) fn new(capacity: u64) -> Arc<Self> {
        Arc::new(Self {
            capacity,
            used: watch::Sender::new(0),
            waiting: AtomicUsize::new(0),
            large_changes: AtomicUsize::new(0),
        })
    }

    pub fn capacity(&self) -> u64 {
        self.capacity
    }

    pub fn used(&self) -> u64 {
        *self.used.borrow()
    }

    /// How many wait for memory now.
    pub fn waiting(&self) -> usize {
        self.waiting.load(Relaxed)
    }

    /// Waits for `bytes`, for work that is no job.
    pub async fn reserve(self: &Arc<Self>, bytes: u64) -> Reservation {
        if bytes < SMALLEST_COUNTED {
            let memory = Arc::clone(self);
            return Reservation { memory, bytes: 0 };
        }
        let level = self.level(bytes, Stage::Starting);
        self.admit(bytes, level, STALL_TIMEOUT).await
    }

    /// Waits for `bytes`, and holds them until the calling job ends. Outside a job it only waits.
    pub async fn hold(self: &Arc<Self>, bytes: u64, stage: Stage) {
        if bytes < SMALLEST_COUNTED {
            return;
        }
        let Ok(job) = JOB.try_with(Arc::clone) else {
            self.reserve(bytes).await;
            return;
        };
        let _turn = job.turn.lock().await;
        let (level, stall_timeout) = if job.holds_memory() {
            (u64::MAX, STALL_TIMEOUT)
        } else if job.is_nested {
            (self.capacity, NESTED_STALL_TIMEOUT)
        } else {
            (self.level(bytes, stage), STALL_TIMEOUT)
        };
        let reservation = self.admit(bytes, level, stall_timeout).await;
        job.held.lock().push(reservation);
        // From its next poll on, the job has a thread of its own.
        yield_now().await;
    }

    /// The last quarter is left to small jobs, so that they do not queue behind large ones.
    fn level(&self, bytes: u64, stage: Stage) -> u64 {
        match stage {
            _ if !self.is_large(bytes) => self.capacity,
            Stage::Starting => self.capacity / 2,
            Stage::Finishing => self.capacity / 4 * 3,
        }
    }

    fn is_large(&self, bytes: u64) -> bool {
        bytes > self.capacity / 16
    }

    fn note_change(&self, bytes: u64) {
        if self.is_large(bytes) {
            self.large_changes.fetch_add(1, Relaxed);
        }
    }

    async fn admit(self: &Arc<Self>, bytes: u64, mut level: u64, stall: Duration) -> Reservation {
        let mut changes = self.used.subscribe();
        let take_below = |level| {
            self.used.send_if_modified(|used| {
                let has_room = *used < level || *used == 0;
                if has_room {
                    *used += bytes;
                    self.note_change(bytes);
                }
                has_room
            })
        };
        if !take_below(level) {
            self.waiting.fetch_add(1, Relaxed);
            let _waiting = scopeguard::guard(&self.waiting, |count| {
                count.fetch_sub(1, Relaxed);
            });
            let wait = async {
                let (mut seen, mut since) = (self.large_changes.load(Relaxed), Instant::now());
                while !take_below(level) {
                    let left = stall.saturating_sub(since.elapsed());
                    let has_changed = timeout(left, changes.changed()).await.is_ok();
                    let count = self.large_changes.load(Relaxed);
                    if count != seen || (has_changed && !self.is_large(bytes)) {
                        (seen, since) = (count, Instant::now());
                    } else if since.elapsed() >= stall {
                        level = u64::MAX;
                    }
                }
            };
            wait.instrument(step!("memory")).await;
        }
        let memory = Arc::clone(self);
        Reservation { memory, bytes }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if self.bytes > 0 {
            self.memory.note_change(self.bytes);
            self.memory.used.send_modify(|used| *used -= self.bytes);
        }
    }
}

impl Job {
    fn holds_memory(&self) -> bool {
        !self.held.lock().is_empty()
    }
}

/// Runs `work` as a job. One that holds memory can compute for seconds, so with `own_thread` it
/// hands the runtime's other tasks to another thread meanwhile. That needs a multi-threaded runtime.
pub(crate) fn as_job<F: Future>(work: F, own_thread: bool) -> impl Future<Output = F::Output> {
    let is_nested = JOB.try_with(|parent| parent.is_nested || parent.holds_memory());
    let job = Arc::new(Job {
        is_nested: is_nested.unwrap_or(false),
        held: Mutex::default(),
        turn: tokio::sync::Mutex::default(),
    });
    let mut work = Box::pin(JOB.scope(Arc::clone(&job), work));
    poll_fn(move |context| {
        let outcome = if own_thread && job.holds_memory() {
            block_in_place(|| work.as_mut().poll(context))
        } else {
            work.as_mut().poll(context)
        };
        if outcome.is_ready() {
            job.held.lock().clear();
        }
        outcome
    })
}

#[cfg(test)]
mod tests {
    use std::pin::pin;

    use futures::{FutureExt, future::join};

    use super::*;

    const MB: u64 = 1 << 20;

    #[tokio::test]
    async fn large_work_waits_its_turn_while_small_work_and_finishing_work_pass() {
        let memory = WorkMemory::new(32 * MB);
        let first = memory.reserve(20 * MB).await;
        let mut second = pin!(memory.reserve(100 * MB));
        assert!(second.as_mut().now_or_never().is_none());
        assert_eq!(memory.waiting(), 1);

        assert!(memory.reserve(2 * MB).now_or_never().is_some());
        let finishing = async {
            memory.hold(10 * MB, Stage::Finishing).await;
            memory.used()
        };
        assert_eq!(as_job(finishing, false).await, 30 * MB);

        drop(first);
        let _larger_than_the_capacity = second.await;
        assert_eq!((memory.used(), memory.waiting()), (100 * MB, 0));
    }

    #[tokio::test]
    async fn small_work_that_keeps_passing_does_not_keep_large_work_waiting() {
        let memory = WorkMemory::new(32 * MB);
        let _stuck = memory.reserve(20 * MB).await;
        let mut large = pin!(memory.admit(10 * MB, 16 * MB, Duration::from_millis(20)));
        while large.as_mut().now_or_never().is_none() {
            drop(memory.reserve(MB).await);
            yield_now().await;
        }
        assert_eq!((memory.used(), memory.waiting()), (20 * MB, 0));
    }

    #[tokio::test]
    async fn a_job_waits_neither_for_itself_nor_for_ever_for_the_job_that_started_it() {
        let memory = WorkMemory::new(MB);
        let hold = || memory.hold(5 * MB, Stage::Starting);
        let parent = async {
            join(hold(), hold()).await;
            as_job(hold().map(|()| memory.used()), false).await
        };
        assert_eq!(as_job(parent, false).await, 15 * MB);
        assert_eq!(memory.used(), 0);
    }
}
