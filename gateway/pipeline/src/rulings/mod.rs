//! The result of resolving and judging a file, and the memo of those results.
//!
//! With the memo, a popular file costs one look-up however many policies there are. Only a ruling
//! that allowed a cached file is remembered. It depends on:
//!
//! - the path as it was sent, which is its key;
//! - the caller's teams: if they had an effect, their [`Audience`] is in the key too, and otherwise
//!   [`Sharing`] says who else may use it;
//! - the exceptions for the caller's project or account. Callers who have any share a second
//!   ruling, as long as theirs have the same effect, and each gets their own exception's id in it;
//! - one state of the configuration, the threat data and the disputed pins, which is one [`Table`];
//! - all that was read and decided on the way, which its [`Dependencies`] have collected.

mod sharing;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use chrono::Utc;
use gateway_cache::FileId;
use gateway_model::{Audience, Caller, Decision, Evidence, ExceptionEntry, Finding};
use gateway_protocols::PackageFile;
use gateway_upstream::{Dependencies, Remote};
use quick_cache::{Equivalent, Weighter, sync::Cache};

use self::sharing::Sharing;
use crate::table::{Endpoint, Member, Table};

/// About what one weighs.
const RULING_BYTES: u64 = 700;
/// Another replica's earlier sighting can replace ours at any time.
const WHERE_SIGHTINGS_COUNT: Duration = Duration::from_secs(1);

/// Which remote supplies a file, and what was decided about it.
#[derive(Clone)]
pub(crate) struct Ruling {
    /// The key of the repository that the client asked.
    pub repository: Arc<str>,
    pub remote: Arc<Remote>,
    pub file: PackageFile,
    pub file_id: FileId,
    /// Whether the cache may serve and store it.
    pub is_cacheable: bool,
    pub decision: Decision,
    pub names: LedgerNames,
}

/// Shared by all the ledger entries of one ruling, so that a hit copies no text.
#[derive(Clone)]
pub(crate) struct LedgerNames {
    pub package: Arc<str>,
    pub version: Arc<str>,
    pub file: Arc<str>,
}

impl From<&PackageFile> for LedgerNames {
    fn from(file: &PackageFile) -> Self {
        Self {
            package: file.name.as_str().into(),
            version: file.version.as_str().into(),
            file: file.file_name.as_str().into(),
        }
    }
}

/// What a ruling was made from.
pub(crate) struct Basis<'a> {
    pub caller: &'a Caller,
    pub endpoint: &'a Endpoint,
    pub supplier: &'a Arc<Member>,
    pub evidence: Evidence,
    pub dependencies: &'a Dependencies,
}

pub(crate) struct Rulings(Cache<Key<Box<str>>, Entry, BySize>);

/// By the path as it was sent, so that a look-up decodes and parses nothing.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key<Path> {
    path: Path,
    /// `None` for the ruling that no team had an effect on.
    audience: Option<Audience>,
    /// Whether it is for callers with exceptions of their own.
    is_excepted: bool,
}

#[derive(Clone)]
struct Entry {
    table: u64,
    expires: Instant,
    ruling: Arc<Ruling>,
    /// `None` if it is for all callers with its key.
    sharing: Option<Arc<Sharing>>,
    /// Those of the caller for whom it was made. `None` if no caller has any for the package.
    exceptions: Option<Arc<[Arc<ExceptionEntry>]>>,
}

impl Rulings {
    pub fn new(capacity_bytes: u64) -> Self {
        let files = usize::try_from(capacity_bytes / RULING_BYTES).unwrap_or(usize::MAX);
        Self(Cache::with_weighter(files, capacity_bytes, BySize))
    }

    pub fn bytes(&self) -> u64 {
        self.0.weight()
    }

    pub fn get(&self, table: &Table, path: &str, caller: &Caller) -> Option<Arc<Ruling>> {
        let find = |is_excepted| {
            let common = self.current(table, &Key::common(path, is_excepted));
            let own = || {
                let audience = Some(table.rulebook.audience(caller));
                let key = Key {
                    path,
                    audience,
                    is_excepted,
                };
                self.current(table, &key)
            };
            let entry = common.filter(|it| it.admits(table, caller)).or_else(own)?;
            entry.into_ruling(table, caller)
        };
        let may_be_excepted = table.rulebook.exceptions().has_caller_exceptions();
        find(false).or_else(|| may_be_excepted.then(|| find(true)).flatten())
    }

    pub fn insert(&self, table: &Table, path: Box<str>, ruling: Ruling, basis: Basis<'_>) {
        let (caller, file) = (basis.caller, &ruling.file);
        if file.name.ecosystem().authors_set_dates() {
            basis.dependencies.expire_within(WHERE_SIGHTINGS_COUNT);
        }
        let (lifetime, now) = (basis.dependencies.lifetime(), Utc::now());
        if lifetime.has_expired() || ruling.decision.valid_until.is_some_and(|it| it <= now) {
            return;
        }
        let all = table.rulebook.exceptions();
        let exceptions = all.of_caller(caller, (&file.name, &file.version), now);
        let is_excepted = !exceptions.is_empty();
        let common = Key::common(&path, is_excepted);
        let (mut expires, mut audience) = (lifetime.expires, None);
        let place = (basis.endpoint, basis.supplier);
        let mut sharing = Sharing::new(table, place, (caller, file), basis.evidence);
        if let Some(new) = &mut sharing {
            let mut is_common = new.admits(table, caller, file);
            let earlier = self.current(table, &common);
            if is_common && let Some(earlier) = earlier.filter(|it| it.fits(&exceptions)) {
                if earlier.admits(table, caller) {
                    return;
                }
                is_common = (earlier.sharing.as_deref()).is_some_and(|it| new.absorb(it, caller));
                if is_common {
                    expires = expires.min(earlier.expires);
                }
            } else if is_common && let Some(expired) = self.last_sharing(table, &common, file) {
                new.carry_over(&expired);
            }
            if !is_common {
                (sharing, audience) = (None, Some(table.rulebook.audience(caller)));
            }
        }
        let exceptions = (all.has_caller_exceptions_for(&file.name))
            .then(|| exceptions.into_iter().cloned().collect());
        let entry = Entry {
            table: table.serial,
            expires,
            ruling: Arc::new(ruling),
            sharing: sharing.map(Arc::new),
            exceptions,
        };
        let key = Key {
            path,
            audience,
            is_excepted,
        };
        self.0.insert(key, entry);
    }

    /// That of the last ruling with that key for this file under `table`, however old.
    fn last_sharing(
        &self,
        table: &Table,
        key: &Key<&str>,
        file: &PackageFile,
    ) -> Option<Arc<Sharing>> {
        let entry = self.0.get(key)?;
        let is_same = entry.table == table.serial && entry.ruling.file == *file;
        entry.sharing.filter(|_| is_same)
    }

    fn current(&self, table: &Table, key: &Key<&str>) -> Option<Entry> {
        let entry = self.0.get(key)?;
        // An exception ends by the calendar, which can jump.
        let valid_until = entry.ruling.decision.valid_until;
        let holds = entry.table == table.serial
            && Instant::now() < entry.expires
            && valid_until.is_none_or(|until| Utc::now() < until)
            && !entry.sharing.as_deref().is_some_and(Sharing::has_ended);
        holds.then_some(entry)
    }
}

impl<'a> Key<&'a str> {
    fn common(path: &'a str, is_excepted: bool) -> Self {
        Self {
            path,
            audience: None,
            is_excepted,
        }
    }
}

impl Entry {
    fn admits(&self, table: &Table, caller: &Caller) -> bool {
        (self.sharing.as_deref()).is_none_or(|it| it.admits(table, caller, &self.ruling.file))
    }

    /// Whether a caller's `own` exceptions lead to the same decision, but for the exception's id.
    fn fits(&self, own: &[&Arc<ExceptionEntry>]) -> bool {
        let theirs = self.exceptions.as_deref().unwrap_or_default();
        theirs.len() == own.len() && theirs.iter().zip(own).all(|(a, b)| a.has_effect_of(b))
    }

    /// `None` if the caller's own exceptions could lead to another decision.
    fn into_ruling(self, table: &Table, caller: &Caller) -> Option<Arc<Ruling>> {
        let Some(theirs) = &self.exceptions else {
            return Some(self.ruling);
        };
        let PackageFile { name, version, .. } = &self.ruling.file;
        let own = (table.rulebook.exceptions()).of_caller(caller, (name, version), Utc::now());
        if !self.fits(&own) {
            return None;
        }
        let used = self.ruling.decision.exception_id;
        let position = theirs.iter().position(|it| Some(it.id) == used);
        let mut ruling = self.ruling;
        if let Some(position) = position {
            Arc::make_mut(&mut ruling).decision.exception_id = Some(own[position].id);
        }
        Some(ruling)
    }
}

impl Equivalent<Key<Box<str>>> for Key<&str> {
    fn equivalent(&self, key: &Key<Box<str>>) -> bool {
        (self.path, &self.audience, self.is_excepted)
            == (&*key.path, &key.audience, key.is_excepted)
    }
}

#[derive(Clone)]
struct BySize;

impl Weighter<Key<Box<str>>, Entry> for BySize {
    fn weight(&self, key: &Key<Box<str>>, entry: &Entry) -> u64 {
        let decision = &entry.ruling.decision;
        let findings = decision.warnings.iter().chain(&decision.skipped);
        let monitored = decision.monitored.iter().flat_map(|it| &it.reasons);
        let reasons = findings.flat_map(|it| &it.reasons).chain(monitored);
        let text: usize = reasons.map(|it| size_of::<Finding>() + it.len()).sum();
        // The package, version and file name repeat the path, twice.
        let own = size_of::<Entry>() + size_of::<Ruling>() + 3 * key.path.len() + text;
        (own + entry.sharing.as_deref().map_or(0, Sharing::weight)) as u64
    }
}
