use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use chrono::{DateTime, Utc};
use tokio::task::{JoinHandle, spawn_blocking};

use crate::{cache::Cache, key::Key, partial::Partial, stored::micros};

/// Less than this is not worth a trip to a blocking thread.
const BATCH: usize = 64 << 10;
/// How far a download may run ahead of the write in progress before it waits.
const BACKLOG: usize = 512 << 10;
/// A download waits no longer than this for the disk, and then goes on without storing.
const PATIENCE: Duration = Duration::from_secs(5);

/// Why a file will not be stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    Off,
    TooLarge,
    /// It would not fit beside the other fills even in an empty cache.
    Full,
    AlreadyFilling,
    /// A write has just failed, and not for lack of space.
    Failing,
}

/// The right to store one file.
///
/// The file counts only once [`Self::commit`] succeeds; dropping the fill removes what was written.
/// Nothing here fails the download: after a write error, a purge or a passed limit, the fill
/// discards what it is given.
pub struct Fill {
    state: State,
    pending: Vec<Bytes>,
    pending_bytes: usize,
}

enum State {
    Idle(Box<Partial>),
    Writing(JoinHandle<Option<Partial>>),
    Abandoned,
}

impl Cache {
    pub fn begin_fill(
        self: &Arc<Self>,
        key: &Key<'_>,
        expected_length: Option<u64>,
        now: DateTime<Utc>,
    ) -> Result<Fill, Refusal> {
        let partial = Partial::claim(self, key, expected_length, micros(now))?;
        Ok(Fill {
            state: State::Idle(Box::new(partial)),
            pending: Vec::new(),
            pending_bytes: 0,
        })
    }
}

impl Fill {
    /// Queues the next bytes. Waits only when the disk has fallen behind.
    pub async fn write(&mut self, chunk: Bytes) {
        let busy = match &self.state {
            State::Abandoned => return,
            State::Idle(_) => false,
            State::Writing(write) => !write.is_finished(),
        };
        self.pending_bytes += chunk.len();
        self.pending.push(chunk);
        if self.pending_bytes >= if busy { BACKLOG } else { BATCH }
            && let Some((partial, chunks)) = self.next_batch().await
        {
            self.state = State::Writing(spawn_blocking(move || partial.append(&chunks)));
        }
    }

    /// Says whether the file was stored. If so, the next lookup finds it.
    pub async fn commit(mut self, now: DateTime<Utc>) -> bool {
        let Some((partial, chunks)) = self.next_batch().await else {
            return false;
        };
        let published = spawn_blocking(move || Some(partial.append(&chunks)?.publish(micros(now))));
        patiently(published).await == Some(true)
    }

    /// Waits for the write in progress. If the caller stops waiting, the fill is abandoned.
    async fn next_batch(&mut self) -> Option<(Partial, Vec<Bytes>)> {
        self.pending_bytes = 0;
        let chunks = std::mem::take(&mut self.pending);
        let partial = match std::mem::replace(&mut self.state, State::Abandoned) {
            State::Idle(partial) => *partial,
            State::Writing(write) => patiently(write).await?,
            State::Abandoned => return None,
        };
        Some((partial, chunks))
    }
}

async fn patiently<T>(work: JoinHandle<Option<T>>) -> Option<T> {
    tokio::time::timeout(PATIENCE, work).await.ok()?.ok()?
}
