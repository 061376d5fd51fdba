//! Decisions to serve a cached file, kept for as long as nothing that they rest on can change.
//!
//! A popular file thus costs one look-up, however many policies there are. A clearance belongs to
//! one configuration and one state of the threat data, and lapses with the first document,
//! exception or feed that went into it. It says nothing of who may ask.

use std::{sync::Arc, time::Duration};

use chrono::Utc;
use gateway_model::{Decision, FileRole};
use gateway_protocols::PackageFile;
use gateway_upstream::{Dated, Memo, Workers};
use uuid::Uuid;

use super::{Visit, table::Member};

/// Enough for some 50,000 versions.
const CAPACITY_BYTES: u64 = 32 << 20;
/// A first sight can be replaced at any time by another replica's earlier one.
const WHERE_SIGHTINGS_COUNT: Duration = Duration::from_secs(1);

pub(super) struct Clearances(Memo<Key, Arc<Clearance>>);

pub(super) struct Clearance {
    pub member: Member,
    pub decision: Decision,
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    table: u64,
    repository: Uuid,
    name: Box<str>,
    version: Box<str>,
    role: FileRole,
}

impl Clearances {
    pub fn new(workers: Workers) -> Self {
        let weight = |clearance: &Arc<Clearance>| {
            let decision = &clearance.decision;
            let findings =
                decision.warnings.len() + decision.monitored.len() + decision.skipped.len();
            size_of::<Clearance>() + findings * 512
        };
        Self(Memo::new(CAPACITY_BYTES, workers, weight))
    }

    pub async fn find(&self, visit: &Visit, file: &PackageFile) -> Option<Arc<Clearance>> {
        let clearance = self.0.find(&Key::new(visit, file)).await?;
        // The entry's lifetime runs by another clock than an exception's expiry does.
        let until = clearance.decision.valid_until;
        until.is_none_or(|it| Utc::now() < it).then_some(clearance)
    }

    /// All that went into `clearance` must have been read through `visit`.
    pub async fn keep(&self, visit: &Visit, file: &PackageFile, clearance: Clearance) {
        if file.name.ecosystem().authors_set_dates() {
            visit.lease.end_within(WHERE_SIGHTINGS_COUNT);
        }
        let (value, lifetime) = (Arc::new(clearance), visit.lease.lifetime());
        let key = Key::new(visit, file);
        self.0.keep(key, Dated { value, lifetime }).await;
    }
}

impl Key {
    fn new(visit: &Visit, file: &PackageFile) -> Self {
        Self {
            table: visit.table.serial,
            repository: visit.endpoint.id,
            name: file.name.as_str().into(),
            version: file.version.as_str().into(),
            role: file.role,
        }
    }
}
