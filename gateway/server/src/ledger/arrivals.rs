//! Collects the package versions in newly written entries, for the exposure scan.

use std::{hash::Hash, mem};

use ahash::HashMap;
use chrono::{DateTime, Utc};
use gateway_model::{Action, Ecosystem, LedgerEntry};
use parking_lot::Mutex;

/// For each ecosystem, name and version, the time of its earliest entry.
pub type Arrived = HashMap<(Ecosystem, String, String), DateTime<Utc>>;

#[derive(Default)]
pub(super) struct Arrivals(Mutex<Arrived>);

impl Arrivals {
    pub fn note(&self, entries: &[LedgerEntry]) {
        // Borrowed first, since most entries repeat another's version.
        let mut batch = HashMap::default();
        for entry in entries.iter().filter(|it| it.decision != Action::Block) {
            if let Some(version) = &entry.version {
                let release = (entry.ecosystem, &entry.package_name, version);
                keep_earliest(&mut batch, release, entry.at);
            }
        }
        let mut arrived = self.0.lock();
        for ((ecosystem, name, version), at) in batch {
            keep_earliest(
                &mut arrived,
                (ecosystem, name.to_string(), version.to_string()),
                at,
            );
        }
    }

    pub fn take(&self) -> Arrived {
        mem::take(&mut self.0.lock())
    }
}

fn keep_earliest<K: Hash + Eq>(times: &mut HashMap<K, DateTime<Utc>>, key: K, at: DateTime<Utc>) {
    let earliest = times.entry(key).or_insert(at);
    *earliest = at.min(*earliest);
}
