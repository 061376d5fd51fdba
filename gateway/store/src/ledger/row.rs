//! Ledger entries with the keys that they are indexed by.
//!
//! The keys are digests, so replicas agree on them without asking the database. They are stored,
//! and so cannot change without a migration.

use std::{borrow::Cow, collections::hash_map::Entry, hash::Hash, sync::Arc};

use ahash::HashMap;
use gateway_model::{Action, Guard, LedgerEntry, is_graph_descriptor};
use sha2::{Digest, Sha256};

use super::{package_key, project_of, version_key};
use crate::Result;

/// The bits of a release id that depend on the version alone. They keep the thousands of packages
/// that have a `1.0.0` together in the index, for a filter by version.
const VERSION_BITS: i64 = -1 << 48;

/// The two lowest bits of a facet id are flags, so that an index alone can tell who got a package.
const SERVED: i64 = 0b10;
const DESCRIPTOR: i64 = 0b01;
/// In SQL: the client was sent a file of the package, other than a graph descriptor.
pub(crate) const GOT_PACKAGE: &str = "facet_id & 3 = 2";

/// A facet's `feature` and `guard` columns. Release 0.1.0 fails on a `feature` that it does not know.
pub(super) fn guard_columns(guard: Guard) -> (&'static str, Option<&'static str>) {
    match guard {
        Guard::Namespace | Guard::Malware | Guard::Policy => (guard.as_str(), None),
        Guard::Repository | Guard::Content => (Guard::Policy.as_str(), Some(guard.as_str())),
    }
}

/// Entries to be stored together. Most share their release and their caller with others, so each
/// of those is worked out once.
#[derive(Default)]
pub(super) struct Batch<'a> {
    /// Each with its place in `releases` and in `callers`, and the id of its outcome.
    entries: Vec<(&'a LedgerEntry, usize, usize, i64)>,
    releases: Vec<Release<'a>>,
    callers: Vec<Caller>,
}

#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub entry: &'a LedgerEntry,
    pub release: &'a Release<'a>,
    pub caller: &'a Caller,
    /// Stands for the route, the decision, the actor, the project and the teams.
    pub facet_id: i64,
    /// Stands for the file and the answer that it got.
    pub outcome_id: i64,
}

pub(super) struct Release<'a> {
    /// The first entry that spells it so.
    pub entry: &'a LedgerEntry,
    pub package_key: Cow<'a, str>,
    pub version_key: Option<String>,
    /// Stands for the ecosystem, the package and the version.
    pub id: i64,
}

/// One combination of caller, repository and decision.
pub(super) struct Caller {
    /// Stands for the consumer, the token, the address and the user agent.
    pub id: i64,
    /// Stands for the actor, the token's name and its metadata: a person, or one build.
    pub consumer_id: i64,
    unflagged_facet_id: i64,
}

impl<'a> Batch<'a> {
    pub fn of(entries: &'a [LedgerEntry]) -> Result<Self> {
        let mut batch = Self::default();
        batch.entries.reserve(entries.len());
        let (mut releases, mut callers) = (HashMap::default(), HashMap::default());
        let (mut outcomes, mut outcome_ids) = (HashMap::default(), Vec::new());
        for entry in entries {
            let spelling = (entry.ecosystem, &entry.package_name, &entry.version);
            let release = || Ok(Release::of(entry));
            let release = place_of(spelling, &mut releases, &mut batch.releases, release)?;
            // One token's entries share one `Arc` of metadata, so comparing pointers is enough.
            let metadata = entry.metadata.as_ref().map(|it| Arc::as_ptr(it).addr());
            let caller = (
                facet_parts(entry),
                &entry.token_name,
                metadata,
                &entry.team_ids,
                (entry.token_id, entry.client_address, &entry.user_agent),
            );
            let caller = place_of(caller, &mut callers, &mut batch.callers, || {
                Caller::of(entry)
            })?;
            let outcome = (
                batch.releases[release].id,
                (
                    &entry.package_name,
                    &entry.version,
                    &entry.file,
                    entry.sha256,
                ),
                (
                    entry.status,
                    entry.policy_id,
                    &entry.policy_name,
                    &entry.reasons,
                ),
                (entry.exception_id, &entry.monitored),
            );
            let outcome_id = || Ok(digest([&*serde_json::to_string(&outcome)?]));
            let outcome = place_of(outcome, &mut outcomes, &mut outcome_ids, outcome_id)?;
            batch
                .entries
                .push((entry, release, caller, outcome_ids[outcome]));
        }
        Ok(batch)
    }

    pub fn retain(&mut self, mut is_wanted: impl FnMut(&LedgerEntry) -> bool) {
        self.entries.retain(|(entry, ..)| is_wanted(entry));
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Send {
        self.entries
            .iter()
            .map(|&(entry, release, caller, outcome_id)| {
                let caller = &self.callers[caller];
                Row {
                    entry,
                    release: &self.releases[release],
                    caller,
                    facet_id: caller.unflagged_facet_id | facet_flags(entry),
                    outcome_id,
                }
            })
    }
}

/// Where in `values` that of `key` is, after adding it if the key is new.
fn place_of<K: Hash + Eq, V>(
    key: K,
    places: &mut HashMap<K, usize>,
    values: &mut Vec<V>,
    make: impl FnOnce() -> Result<V>,
) -> Result<usize> {
    Ok(match places.entry(key) {
        Entry::Occupied(known) => *known.get(),
        Entry::Vacant(new) => {
            values.push(make()?);
            *new.insert(values.len() - 1)
        }
    })
}

impl Row<'_> {
    pub fn was_served(&self) -> bool {
        self.facet_id & SERVED != 0
    }

    pub fn is_descriptor(&self) -> bool {
        self.facet_id & DESCRIPTOR != 0
    }
}

impl<'a> Release<'a> {
    fn of(entry: &'a LedgerEntry) -> Self {
        let package_key = package_key(entry.ecosystem, &entry.package_name);
        let version_key = (entry.version.as_deref()).map(|it| version_key(entry.ecosystem, it));
        let version = version_key.as_deref().unwrap_or_default();
        let release = digest([entry.ecosystem.as_str(), &*package_key, version]);
        Self {
            id: (digest([version]) & VERSION_BITS) | (release & !VERSION_BITS),
            entry,
            package_key,
            version_key,
        }
    }
}

impl Caller {
    fn of(entry: &LedgerEntry) -> Result<Self> {
        let metadata = entry.metadata.as_ref().map(serde_json::to_string);
        let metadata = metadata.transpose()?;
        let [ecosystem, repository, remote, decision, feature, actor] = facet_parts(entry);
        let project = project_of(entry).unwrap_or_default();
        // Teams come first, where no text that a client chose can pass for one.
        let teams: Vec<_> = entry.team_ids.iter().map(ToString::to_string).collect();
        let facet = (teams.iter().map(String::as_str)).chain([
            ecosystem, repository, remote, decision, feature, actor, project,
        ]);
        let consumer_id = digest([
            actor,
            entry.token_name.as_deref().unwrap_or_default(),
            metadata.as_deref().unwrap_or_default(),
        ]);
        let client = (entry.token_id, entry.client_address, &entry.user_agent);
        Ok(Self {
            id: digest([&*serde_json::to_string(&(consumer_id, client))?]),
            consumer_id,
            unflagged_facet_id: digest(facet) & !(SERVED | DESCRIPTOR),
        })
    }
}

/// All but the teams, and the project, which is in the metadata.
fn facet_parts(entry: &LedgerEntry) -> [&str; 6] {
    [
        entry.ecosystem.as_str(),
        &entry.repository,
        entry.remote.as_deref().unwrap_or_default(),
        entry.decision.as_str(),
        entry.feature.as_str(),
        &entry.actor,
    ]
}

fn facet_flags(entry: &LedgerEntry) -> i64 {
    let mut flags = 0;
    if entry.decision != Action::Block && entry.status < 400 {
        flags |= SERVED;
    }
    if let (Some(version), Some(file)) = (&entry.version, &entry.file)
        && is_graph_descriptor(entry.ecosystem, version, file)
    {
        flags |= DESCRIPTOR;
    }
    flags
}

fn digest<'a>(parts: impl IntoIterator<Item = &'a str>) -> i64 {
    let mut context = Sha256::new();
    for part in parts {
        context.update(part.as_bytes());
        context.update(b"\x1f");
    }
    let digest = context.finalize();
    i64::from_be_bytes(*digest.first_chunk().expect("it has 32 bytes"))
}
