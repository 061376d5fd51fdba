//! Which versions the entries that have just reached the database were of.

use std::{collections::HashMap, mem};

use chrono::{DateTime, Utc};
use gateway_model::{Action, Ecosystem, LedgerEntry};
use parking_lot::Mutex;

/// For each ecosystem, name and version, the time of its earliest entry.
pub type Arrived = HashMap<(Ecosystem, String, String), DateTime<Utc>>;

#[derive(Default)]
pub(super) struct Arrivals(Mutex<Arrived>);

impl Arrivals {
    pub fn note(&self, entries: &[LedgerEntry]) {
        let mut arrived = self.0.lock();
        for entry in entries.iter().filter(|it| it.decision != Action::Block) {
            if let Some(version) = &entry.version {
                let key = (entry.ecosystem, entry.package_name.clone(), version.clone());
                let earliest = arrived.entry(key).or_insert(entry.at);
                *earliest = entry.at.min(*earliest);
            }
        }
    }

    pub fn take(&self) -> Arrived {
        mem::take(&mut self.0.lock())
    }
}
