//! Entries that wait for the facts of monitor policies.

use std::collections::BTreeMap;

use gateway_model::LedgerEntry;
use tokio::sync::watch;

const CAPACITY: usize = 20_000;

#[derive(Default)]
pub(super) struct Deferred(watch::Sender<Waiting>);

#[derive(Default)]
struct Waiting {
    entries: BTreeMap<u64, LedgerEntry>,
    next_number: u64,
}

impl Deferred {
    /// Returns the entry's number, or the entry if there is no room for it.
    pub fn add(&self, entry: LedgerEntry) -> Result<u64, Box<LedgerEntry>> {
        let (mut entry, mut number) = (Some(entry), 0);
        self.0.send_if_modified(|waiting| {
            if waiting.entries.len() < CAPACITY {
                number = waiting.next_number;
                waiting.next_number += 1;
                waiting
                    .entries
                    .extend(entry.take().map(|entry| (number, entry)));
            }
            false
        });
        entry.map_or(Ok(number), |entry| Err(Box::new(entry)))
    }

    /// Hands the entry to `record`, before anyone who waits for it goes on.
    pub fn release(&self, number: u64, record: impl FnOnce(LedgerEntry)) {
        self.0.send_modify(|waiting| {
            if let Some(entry) = waiting.entries.remove(&number) {
                record(entry);
            }
        });
    }

    pub fn release_all(&self, record: impl FnMut(LedgerEntry)) {
        self.0.send_modify(|waiting| {
            std::mem::take(&mut waiting.entries)
                .into_values()
                .for_each(record);
        });
    }

    /// Returns once all the entries that wait now have been released.
    pub async fn released(&self) {
        let mut changes = self.0.subscribe();
        let end = changes.borrow().next_number;
        let is_done = |waiting: &Waiting| waiting.entries.range(..end).next().is_none();
        changes.wait_for(is_done).await.ok();
    }
}
