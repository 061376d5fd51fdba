//! Decisions to serve a cached file, kept for as long as nothing that they rest on can change.
//!
//! A popular file thus costs one look-up, however many policies there are. A clearance belongs to
//! one configuration and one state of the threat data, and lapses with the first document,
//! exception or feed that went into it. It says nothing of who may ask.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use chrono::Utc;
use gateway_model::{Decision, FileRole};
use gateway_protocols::PackageFile;
use quick_cache::{Equivalent, sync::Cache};
use uuid::Uuid;

use super::{Visit, table::Member};

/// In versions. Each takes some 600 bytes.
const CAPACITY: usize = 50_000;
/// A first sight can be replaced at any time by another replica's earlier one.
const WHERE_SIGHTINGS_COUNT: Duration = Duration::from_secs(1);

pub(super) struct Clearances(Cache<Key<Box<str>>, Arc<Clearance>>);

pub(super) struct Clearance {
    pub member: Member,
    pub decision: Decision,
    table: u64,
    expires: Instant,
}

#[derive(PartialEq, Eq, Hash)]
struct Key<Text> {
    repository: Uuid,
    name: Text,
    version: Text,
    role: FileRole,
}

impl Default for Clearances {
    fn default() -> Self {
        Self(Cache::new(CAPACITY))
    }
}

impl Clearances {
    pub fn find(&self, visit: &Visit, file: &PackageFile) -> Option<Arc<Clearance>> {
        let clearance = self.0.get(&Key::<&str>::new(visit, file))?;
        // An exception ends by the calendar, which can jump.
        let until = clearance.decision.valid_until;
        let holds = clearance.table == visit.table.serial
            && Instant::now() < clearance.expires
            && until.is_none_or(|until| Utc::now() < until);
        holds.then_some(clearance)
    }

    /// All that went into `decision` must have been read through `visit`.
    pub fn keep(&self, visit: &Visit, member: &Member, file: &PackageFile, decision: &Decision) {
        if file.name.ecosystem().authors_set_dates() {
            visit.lease.end_within(WHERE_SIGHTINGS_COUNT);
        }
        let clearance = Clearance {
            member: member.clone(),
            decision: decision.clone(),
            table: visit.table.serial,
            expires: visit.lease.lifetime().expires,
        };
        self.0.insert(Key::new(visit, file), Arc::new(clearance));
    }
}

impl<'a, Text: From<&'a str>> Key<Text> {
    fn new(visit: &Visit, file: &'a PackageFile) -> Self {
        Self {
            repository: visit.endpoint.id,
            name: file.name.as_str().into(),
            version: file.version.as_str().into(),
            role: file.role,
        }
    }
}

/// Lets a look-up borrow its text.
impl Equivalent<Key<Box<str>>> for Key<&str> {
    fn equivalent(&self, kept: &Key<Box<str>>) -> bool {
        (self.repository, self.name, self.version, self.role)
            == (kept.repository, &*kept.name, &*kept.version, kept.role)
    }
}
