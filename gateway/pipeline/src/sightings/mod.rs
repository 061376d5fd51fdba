//! When we first saw each version, where its date is its author's to choose or is missing.
//!
//! Without it, a release dated last year would pass a cooldown on the day it is pushed. A sighting
//! counts on this replica at once, and reaches the others through the database.

mod memory;

use std::sync::Arc;

use chrono::{SubsecRound, Utc};
use gateway_model::{PackageName, Sighting, Version};
use parking_lot::RwLock;
use url::Url;

use self::memory::{FirstSight, Memory};
use crate::ports::ReleaseStore;

pub struct Sightings {
    memory: RwLock<Memory>,
    store: Arc<dyn ReleaseStore>,
}

impl Sightings {
    pub(crate) fn new(store: Arc<dyn ReleaseStore>) -> Self {
        let memory = RwLock::default();
        Self { memory, store }
    }

    /// Takes in a stored sighting. They may come in any order, and more than once.
    pub fn add(&self, sighting: &Sighting) {
        self.memory.write().add(sighting);
    }

    /// Notes that the registry has these versions and builds now.
    pub(crate) fn observe<'a>(
        &self,
        registry: &Url,
        name: &PackageName,
        entries: impl Iterator<Item = &'a str>,
    ) {
        self.note(registry.as_str(), name.key(), entries);
    }

    pub(crate) fn knows(&self, registry: &Url, name: &PackageName) -> bool {
        self.memory.read().knows(registry.as_str(), name.key())
    }

    /// Notes the file at which each of a package's branches stands now.
    pub(crate) fn observe_heads<'a>(
        &self,
        registry: &Url,
        name: &PackageName,
        heads: impl Iterator<Item = (&'a Version, &'a str)>,
    ) {
        let heads: Vec<_> = heads.map(|(branch, file)| head(branch, file)).collect();
        if !heads.is_empty() {
            let heads = heads.iter().map(String::as_str);
            self.note(registry.as_str(), &heads_key(name), heads);
        }
    }

    pub(crate) fn was_head(
        &self,
        registry: &Url,
        name: &PackageName,
        branch: &Version,
        file: &str,
    ) -> bool {
        let (key, head) = (heads_key(name), head(branch, file));
        let memory = self.memory.read();
        memory.first_sight(registry.as_str(), &key, &head).is_some()
    }

    fn note<'a>(&self, registry: &str, package_key: &str, versions: impl Iterator<Item = &'a str>) {
        let memory = self.memory.read();
        let is_new = |version: &&str| memory.first_sight(registry, package_key, version).is_none();
        let versions: Vec<_> = versions.filter(is_new).map(str::to_owned).collect();
        if versions.is_empty() && memory.knows(registry, package_key) {
            return;
        }
        drop(memory);
        // The database keeps microseconds, and a sighting has to equal its own copy.
        let seen_at = Utc::now().trunc_subsecs(6);
        if versions.is_empty() && !self.memory.write().make_room_for_empty(seen_at) {
            return;
        }
        let sighting = Sighting {
            registry: registry.to_owned(),
            package_key: package_key.to_owned(),
            seen_at,
            versions,
        };
        self.add(&sighting);
        self.store.save_sighting(sighting);
    }

    pub(crate) fn first_sight(
        &self,
        registry: &Url,
        name: &PackageName,
        entry: &str,
    ) -> Option<FirstSight> {
        self.memory
            .read()
            .first_sight(registry.as_str(), name.key(), entry)
    }
}

/// Heads are kept as the versions of a package whose name no real one can have.
fn heads_key(name: &PackageName) -> String {
    format!("{} heads", name.key())
}

fn head(branch: &Version, file: &str) -> String {
    format!("{branch} {file}")
}
