//! Entries that wait for their file's digest, or for the facts of monitor policies.

use std::{collections::BTreeMap, mem, path::Path, sync::Arc, time::Duration};

use gateway_model::LedgerEntry;
use gateway_pipeline::ports::Lacks;
use tokio::{sync::watch, time::timeout};

use super::spool::Spool;

const CAPACITY: usize = 20_000;
/// How long a flush, or the end of the process, waits for the facts.
const MAX_WAIT: Duration = Duration::from_secs(2);
/// The same for a digest. Some large file is often on its way, and must not slow every query.
const MAX_WAIT_FOR_DIGEST: Duration = Duration::from_millis(100);

pub(super) struct Deferred {
    waiting: watch::Sender<Waiting>,
    spool: Arc<Spool>,
}

#[derive(Default)]
struct Waiting {
    /// Each with the file that has its provisional copy.
    entries: BTreeMap<u64, (LedgerEntry, Lacks, Option<Arc<Path>>)>,
    next_number: u64,
}

impl Deferred {
    pub fn new(spool: Arc<Spool>) -> Self {
        let waiting = watch::Sender::default();
        Self { waiting, spool }
    }

    /// Returns the entry's number. If there is no room for it, it is recorded as it is.
    pub fn add(&self, entry: LedgerEntry, lacks: Lacks) -> Option<u64> {
        let mut number = None;
        self.waiting.send_if_modified(|waiting| {
            if waiting.entries.len() < CAPACITY {
                let saved_in = self.spool.append_provisional(&entry);
                number = Some(waiting.next_number);
                (waiting.entries).insert(waiting.next_number, (entry, lacks, saved_in));
                waiting.next_number += 1;
            } else {
                self.spool.append(entry);
            }
            false
        });
        number
    }

    /// Records the entry, before anyone who waits for it goes on.
    pub fn release(&self, number: u64, complete: Option<LedgerEntry>) {
        self.waiting.send_modify(|waiting| {
            if let Some((entry, _, saved_in)) = waiting.entries.remove(&number) {
                self.spool
                    .complete(complete.unwrap_or(entry), saved_in.as_deref());
            }
        });
    }

    /// Records them all as they are.
    pub fn release_all(&self) {
        self.waiting.send_modify(|waiting| {
            for (entry, _, saved_in) in mem::take(&mut waiting.entries).into_values() {
                self.spool.complete(entry, saved_in.as_deref());
            }
        });
    }

    /// Returns once all the entries that wait now have been released, or after a short time.
    pub async fn released_or_late(&self) {
        let mut changes = self.waiting.subscribe();
        let end = changes.borrow().next_number;
        let is_done = |waiting: &Waiting| waiting.entries.range(..end).next().is_none();
        let _ = timeout(MAX_WAIT_FOR_DIGEST, changes.wait_for(is_done)).await;
        let has_facts = |waiting: &Waiting| {
            let mut earlier = waiting.entries.range(..end);
            earlier.all(|(_, (_, lacks, _))| *lacks == Lacks::Digest)
        };
        let _ = timeout(MAX_WAIT, changes.wait_for(has_facts)).await;
    }
}
