//! All sightings, as hashes: 16 bytes for a version.

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
};

use chrono::{DateTime, Utc};
use gateway_model::Sighting;

const MOST_EMPTY: usize = 10_000;

/// Sightings may be added in any order, and more than once.
#[derive(Default)]
pub(super) struct Memory {
    /// Seeded at random, so nobody can craft a version that passes for an older one.
    hasher: RandomState,
    packages: HashMap<u64, Package>,
    /// When each name that has never had a version was first listed. Some registries answer any
    /// name with an empty list.
    empty: HashMap<u64, i64>,
}

struct Package {
    known_since: i64,
    /// Hash and time in microseconds, sorted.
    versions: Vec<(u64, i64)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct FirstSight {
    pub at: DateTime<Utc>,
    /// We knew the package without it, so it cannot have been there all along.
    pub appeared: bool,
}

impl Memory {
    pub fn add(&mut self, sighting: &Sighting) {
        let at = sighting.seen_at.timestamp_micros();
        let id = self
            .hasher
            .hash_one((&*sighting.registry, &*sighting.package_key));
        let known_since = self.empty.remove(&id).map_or(at, |since| since.min(at));
        if sighting.versions.is_empty() && !self.packages.contains_key(&id) {
            self.empty.insert(id, known_since);
            return;
        }
        let new = Package {
            known_since,
            versions: Vec::new(),
        };
        let package = self.packages.entry(id).or_insert(new);
        package.known_since = package.known_since.min(known_since);
        let versions = sighting.versions.iter();
        package
            .versions
            .extend(versions.map(|version| (self.hasher.hash_one(&**version), at)));
        package.versions.sort_unstable();
        package.versions.dedup_by_key(|(hash, _)| *hash);
        package.versions.shrink_to_fit();
    }

    pub fn knows(&self, registry: &str, package_key: &str) -> bool {
        let id = self.hasher.hash_one((registry, package_key));
        self.packages.contains_key(&id) || self.empty.contains_key(&id)
    }

    /// Whether another name without versions may be noted. It forgets those that are too old.
    pub fn make_room_for_empty(&mut self, now: DateTime<Utc>) -> bool {
        if self.empty.len() >= MOST_EMPTY {
            let oldest = (now - Sighting::EMPTY_KEPT_FOR).timestamp_micros();
            self.empty.retain(|_, since| *since >= oldest);
        }
        self.empty.len() < MOST_EMPTY
    }

    pub fn first_sight(
        &self,
        registry: &str,
        package_key: &str,
        version: &str,
    ) -> Option<FirstSight> {
        let package = self
            .packages
            .get(&self.hasher.hash_one((registry, package_key)))?;
        let hash = self.hasher.hash_one(version);
        let position = package
            .versions
            .binary_search_by_key(&hash, |(hash, _)| *hash)
            .ok()?;
        let (_, at) = package.versions[position];
        Some(FirstSight {
            at: DateTime::from_timestamp_micros(at)?,
            appeared: at > package.known_since,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_without_versions_are_bounded_and_still_date_a_first_version() {
        let (mut memory, now) = (Memory::default(), Utc::now());
        let sighting = |name: usize, seen_at, versions| Sighting {
            registry: "r".to_owned(),
            package_key: name.to_string(),
            seen_at,
            versions,
        };
        let later = now + Sighting::EMPTY_KEPT_FOR * 2;
        for name in 0..=MOST_EMPTY {
            memory.add(&sighting(name, now, Vec::new()));
        }
        memory.add(&sighting(0, later, vec!["1".to_owned()]));

        assert!(!memory.make_room_for_empty(now) && memory.knows("r", "1"));
        assert!(memory.make_room_for_empty(later) && !memory.knows("r", "1"));
        assert!(memory.first_sight("r", "0", "1").unwrap().appeared);
    }

    #[test]
    fn the_earliest_sighting_counts_in_whatever_order_they_arrive() {
        let time = |seconds| DateTime::from_timestamp(seconds, 0).unwrap();
        let sighting = |seconds, versions: &[&str]| Sighting {
            registry: "r".to_owned(),
            package_key: "p".to_owned(),
            seen_at: time(seconds),
            versions: versions.iter().map(ToString::to_string).collect(),
        };
        let mut sightings = [
            sighting(10, &["1"]),
            sighting(20, &["2"]),
            sighting(30, &["1", "2"]),
        ];
        for _ in 0..sightings.len() {
            sightings.rotate_left(1);
            let mut memory = Memory::default();
            for sighting in &sightings {
                memory.add(sighting);
            }
            let seen = |seconds, appeared| {
                Some(FirstSight {
                    at: time(seconds),
                    appeared,
                })
            };
            let found = ["1", "2", "3"].map(|version| memory.first_sight("r", "p", version));
            assert_eq!(found, [seen(10, false), seen(20, true), None]);
            assert!(!memory.knows("other", "p"));
        }
    }
}
