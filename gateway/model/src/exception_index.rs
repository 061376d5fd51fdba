//! Exceptions as replicas hold them, in one sorted array.
//!
//! The array is sorted by hashes of the package, the version and the project, so a look-up compares
//! integers and skips the other projects' exceptions. A change copies the array of pointers and
//! shares the exceptions themselves with the snapshot before it.

use std::{
    cmp::Reverse,
    collections::HashSet,
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};

use chrono::{DateTime, Utc};
use itertools::Itertools;
use uuid::Uuid;

use crate::{Caller, ExceptionEntry, ExceptionScope, ExceptionSpec, PackageName, TeamSet, Version};

/// In a [`Key`], for every version or every project. No hash has this value.
const ANY: u32 = 0;

/// Cloning it allocates nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Exceptions {
    slots: Arc<Vec<Slot>>,
    /// Those that the exceptions of [`Reach::Teams`] name.
    teams: TeamSet,
    names_callers: bool,
}

/// An exception has one for each of its projects.
#[derive(Debug, Clone, PartialEq, Eq)]
struct Slot {
    key: Key,
    is_first: bool,
    entry: Arc<ExceptionEntry>,
}

/// Hashes can collide, so whatever is found under a key is compared again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    name: u32,
    reach: Reach,
    version: u32,
    project: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Everyone,
    /// A caller's teams alone tell whether it applies.
    Teams,
    /// A "caller exception": it names projects or service accounts, or is only for people.
    Callers,
}

impl Reach {
    fn of(scope: &ExceptionScope) -> Self {
        if scope.names_callers() {
            Self::Callers
        } else if scope.teams.is_empty() {
            Self::Everyone
        } else {
            Self::Teams
        }
    }
}

impl Exceptions {
    /// Begins a copy without the exceptions that are `dropped`.
    pub fn edit(&self, dropped: impl Fn(Uuid) -> bool) -> ExceptionsBuilder {
        let mut slots = Vec::with_capacity(self.slots.len() + 1);
        slots.extend((self.slots.iter().filter(|it| !dropped(it.entry.id))).cloned());
        ExceptionsBuilder {
            slots,
            scopes: HashSet::new(),
        }
    }

    /// Adds one, in place of any with that id. For many, use [`Self::edit`].
    pub fn insert(&mut self, id: Uuid, spec: &ExceptionSpec) {
        let mut builder = self.edit(|it| it == id);
        builder.add(id, spec);
        *self = builder.finish();
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    /// Expired ones too, in no order.
    pub fn iter(&self) -> impl Iterator<Item = &ExceptionEntry> {
        entries(&self.slots)
    }

    /// Expired ones too.
    pub fn naming(&self, name: &PackageName) -> impl Iterator<Item = &ExceptionEntry> {
        entries(self.of_name(name)).filter(move |it| it.name == *name)
    }

    /// Whether any names projects or service accounts, or is only for people.
    pub fn has_caller_exceptions(&self) -> bool {
        self.names_callers
    }

    /// Whether one of those may be about the package.
    pub fn has_caller_exceptions_for(&self, name: &PackageName) -> bool {
        self.names_callers && !reaching(self.of_name(name), Reach::Callers).is_empty()
    }

    /// Those of them that apply to the caller and the version, the newest first.
    pub fn of_caller(
        &self,
        caller: &Caller,
        (name, version): (&PackageName, &Version),
        now: DateTime<Utc>,
    ) -> Vec<&Arc<ExceptionEntry>> {
        let slots = reaching(self.of_name(name), Reach::Callers);
        if slots.is_empty() {
            return Vec::new();
        }
        let projects = [Some(ANY), caller.project().map(hash)];
        let mut found: Vec<_> = of_version(slots, version)
            .flat_map(|slots| {
                let projects = projects.into_iter().flatten();
                projects.flat_map(move |project| equal(slots, |key| key.project, &project))
            })
            .map(|slot| &slot.entry)
            .filter(|it| it.covers(name, version, now) && it.scope.admits(caller))
            .collect();
        found.sort_by_key(|it| Reverse(it.id));
        found
    }

    /// All that apply to the caller and the version. Caller exceptions come last.
    pub(crate) fn applying(
        &self,
        caller: &Caller,
        (name, version): (&PackageName, &Version),
        now: DateTime<Utc>,
    ) -> Vec<&ExceptionEntry> {
        let slots = self.of_name(name);
        if slots.is_empty() {
            return Vec::new();
        }
        let mut found: Vec<_> = [Reach::Everyone, Reach::Teams]
            .into_iter()
            .flat_map(|reach| of_version(reaching(slots, reach), version).flat_map(entries))
            .filter(|it| it.covers(name, version, now) && it.scope.admits(caller))
            .collect();
        found.sort_by_key(|it| Reverse(it.id));
        if !reaching(slots, Reach::Callers).is_empty() {
            let own = self.of_caller(caller, (name, version), now);
            found.extend(own.into_iter().map(|it| &**it));
        }
        found
    }

    /// The caller exceptions about any version of the package that apply to the caller.
    pub(crate) fn ids_of_caller(&self, caller: &Caller, name: &PackageName) -> Vec<Uuid> {
        if !self.names_callers {
            return Vec::new();
        }
        let project = caller.project().map_or(ANY, hash);
        (reaching(self.of_name(name), Reach::Callers).iter())
            .filter(|it| [ANY, project].contains(&it.key.project) && it.entry.scope.admits(caller))
            .map(|it| it.entry.id)
            .collect()
    }

    /// Those about the package that only a caller's teams decide about.
    pub(crate) fn of_teams(&self, name: &PackageName) -> impl Iterator<Item = &ExceptionEntry> {
        entries(reaching(self.of_name(name), Reach::Teams)).filter(move |it| it.name == *name)
    }

    /// The teams that any of those names, whatever its package.
    pub(crate) fn teams(&self) -> &[Uuid] {
        &self.teams
    }

    fn of_name(&self, name: &PackageName) -> &[Slot] {
        if self.slots.is_empty() {
            return &[];
        }
        equal(&self.slots, |key| key.name, &hash(name))
    }
}

pub struct ExceptionsBuilder {
    slots: Vec<Slot>,
    /// Equal scopes share their memory.
    scopes: HashSet<Arc<ExceptionScope>>,
}

impl ExceptionsBuilder {
    /// One whose name or version does not parse is left out, and so lifts nothing.
    pub fn add(&mut self, id: Uuid, spec: &ExceptionSpec) {
        let (Ok(name), Ok(version)) = (spec.package(), spec.exact_version()) else {
            return;
        };
        let scope = ExceptionScope::of(spec);
        let scope = self.scopes.get(&scope).cloned().unwrap_or_else(|| {
            let scope = Arc::new(scope);
            self.scopes.insert(Arc::clone(&scope));
            scope
        });
        let key = Key {
            name: hash(&name),
            reach: Reach::of(&scope),
            version: version.as_ref().map_or(ANY, hash),
            project: ANY,
        };
        let projects = scope.projects.iter().map(|it| hash(it.as_str()));
        let projects = projects.sorted().dedup().pad_using(1, |_| ANY);
        let entry = Arc::new(ExceptionEntry {
            id,
            name,
            version,
            expires_at: spec.expires_at,
            scope,
        });
        for (position, project) in projects.enumerate() {
            self.slots.push(Slot {
                key: Key { project, ..key },
                is_first: position == 0,
                entry: Arc::clone(&entry),
            });
        }
    }

    pub fn finish(self) -> Exceptions {
        let mut slots = self.slots;
        // The stable sort takes one pass over an array that is sorted but for its end.
        slots.sort_by(|a, b| a.key.cmp(&b.key).then_with(|| a.entry.id.cmp(&b.entry.id)));
        slots.shrink_to_fit();
        let of_teams = slots.iter().filter(|it| it.key.reach == Reach::Teams);
        let teams = of_teams.flat_map(|it| it.entry.scope.teams.iter().copied());
        Exceptions {
            teams: teams.unique().collect(),
            names_callers: slots.iter().any(|it| it.key.reach == Reach::Callers),
            slots: Arc::new(slots),
        }
    }
}

fn hash(value: &(impl Hash + ?Sized)) -> u32 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    u32::try_from(hasher.finish() >> 32).unwrap_or(ANY) | 1
}

/// `slots` must be sorted by `part`.
fn equal<'a, T: Ord>(slots: &'a [Slot], part: impl Fn(&Key) -> T, wanted: &T) -> &'a [Slot] {
    let rest = &slots[slots.partition_point(|it| part(&it.key) < *wanted)..];
    &rest[..rest.partition_point(|it| part(&it.key) == *wanted)]
}

fn reaching(of_name: &[Slot], reach: Reach) -> &[Slot] {
    equal(of_name, |key| key.reach, &reach)
}

/// The slots for all versions, and those for this one.
fn of_version<'a>(
    of_reach: &'a [Slot],
    version: &Version,
) -> impl Iterator<Item = &'a [Slot]> + use<'a> {
    let versions = [ANY, hash(version)].into_iter();
    versions.map(move |version| equal(of_reach, |key| key.version, &version))
}

fn entries(slots: &[Slot]) -> impl Iterator<Item = &ExceptionEntry> {
    slots.iter().filter(|it| it.is_first).map(|it| &*it.entry)
}
