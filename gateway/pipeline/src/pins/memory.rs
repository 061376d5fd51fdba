//! The pins of the packages that this replica has used lately.

use std::{
    collections::HashSet,
    sync::Arc,
    time::{Duration, Instant},
};

use gateway_model::{FileKey, FilePin, PackageName};
use moka::{policy::EvictionPolicy, sync::Cache};
use parking_lot::Mutex;

/// Roughly what a pin takes.
const PIN_BYTES: u64 = 512;

pub(super) struct Memory {
    packages: Cache<PackageName, Arc<Package>>,
    /// Held while a package is replaced, so that no pin is lost.
    writing: Mutex<()>,
}

#[derive(Clone, Default)]
struct Package {
    pins: Vec<Arc<FilePin>>,
    loaded_at: Option<Instant>,
}

impl Memory {
    /// Beyond `capacity` bytes, the database is asked again.
    pub fn new(capacity: u64) -> Self {
        let packages = Cache::builder()
            .max_capacity(capacity / PIN_BYTES)
            // A pin that has just been made may not be in the database yet.
            .eviction_policy(EvictionPolicy::lru())
            .weigher(|_, it: &Arc<Package>| (it.pins.len() + 1).try_into().unwrap_or(u32::MAX));
        Self {
            packages: packages.build(),
            writing: Mutex::default(),
        }
    }

    pub fn bytes(&self) -> u64 {
        self.packages.weighted_size() * PIN_BYTES
    }

    pub fn get(&self, file: &FileKey) -> Option<Arc<FilePin>> {
        let package = self.packages.get(&file.release.name)?;
        package.pins.iter().find(|pin| pin.file == *file).cloned()
    }

    pub fn of_package(&self, name: &PackageName) -> Vec<Arc<FilePin>> {
        let package = self.packages.get(name);
        package.map(|it| it.pins.clone()).unwrap_or_default()
    }

    pub fn was_loaded_within(&self, name: &PackageName, age: Duration) -> bool {
        let loaded_at = self.packages.get(name).and_then(|it| it.loaded_at);
        loaded_at.is_some_and(|at| at.elapsed() < age)
    }

    pub fn insert(&self, pin: FilePin) {
        self.edit(&pin.file.release.name.clone(), |package| {
            package.pins.retain(|other| other.file != pin.file);
            package.pins.push(Arc::new(pin));
        });
    }

    /// The database's pins replace ours. Those that it lacks are still on their way there.
    pub fn load(&self, name: &PackageName, stored: Vec<FilePin>) {
        self.edit(name, |package| {
            let files: HashSet<_> = stored.iter().map(|pin| &pin.file).collect();
            package.pins.retain(|pin| !files.contains(&pin.file));
            package.pins.extend(stored.into_iter().map(Arc::new));
            package.loaded_at = Some(Instant::now());
        });
    }

    fn edit(&self, name: &PackageName, edit: impl FnOnce(&mut Package)) {
        let _writing = self.writing.lock();
        let mut package = Arc::unwrap_or_clone(self.packages.get(name).unwrap_or_default());
        edit(&mut package);
        self.packages.insert(name.clone(), Arc::new(package));
    }
}
