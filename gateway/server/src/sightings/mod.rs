//! When we first saw each version, in the ecosystems whose dates are their authors' to choose.
//!
//! Without it, a release dated last year would pass a cooldown on the day it is pushed. A sighting
//! counts on this replica at once, and reaches the others through the database.

mod memory;

use std::{sync::Arc, time::Duration};

use chrono::{SubsecRound, Utc};
use gateway_model::{PackageName, Version};
use gateway_store::{Sighting, Store, StoreError, Topic, within};
use parking_lot::RwLock;
use tokio::sync::mpsc;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use url::Url;

pub use self::memory::FirstSight;
use self::memory::Memory;
use crate::snapshots::{Follower, Snapshots};

/// While the database is away. Beyond it, a sighting is known to this process only.
const MOST_UNSAVED: usize = 10_000;
const BATCH: usize = 200;
const DEADLINE: Duration = Duration::from_mins(1);
const RETRY: Duration = Duration::from_secs(2);

pub struct Sightings {
    memory: RwLock<Memory>,
    unsaved: mpsc::Sender<Sighting>,
}

impl Sightings {
    pub async fn start(
        store: &Store,
        snapshots: &Snapshots,
        tasks: &TaskTracker,
        shutdown: &CancellationToken,
    ) -> Result<Arc<Self>, StoreError> {
        let (unsaved, queue) = mpsc::channel(MOST_UNSAVED);
        let sightings = Arc::new(Self {
            memory: RwLock::default(),
            unsaved,
        });
        let known = sightings.load(store, 0).await?;
        let changes = snapshots.follow(Topic::SIGHTINGS);
        let following = Arc::clone(&sightings).follow(store.clone(), changes, known);
        tasks.spawn(shutdown.clone().run_until_cancelled_owned(following));
        tasks.spawn(save(store.clone(), queue, shutdown.clone()));
        Ok(sightings)
    }

    /// Notes that the registry has these versions now.
    pub fn observe<'a>(
        &self,
        registry: &Url,
        name: &PackageName,
        versions: impl Iterator<Item = &'a Version>,
    ) {
        self.note(registry.as_str(), name.key(), versions.map(Version::as_str));
    }

    /// Notes the file at which each of a package's branches stands now.
    pub fn observe_heads<'a>(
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

    pub fn was_head(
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
        let sighting = Sighting {
            registry: registry.to_owned(),
            package_key: package_key.to_owned(),
            seen_at,
            versions,
        };
        self.memory.write().add(&sighting);
        if self.unsaved.try_send(sighting).is_err() {
            tracing::warn!(package = package_key, "a first sighting could not be saved");
        }
    }

    pub fn first_sight(
        &self,
        registry: &Url,
        name: &PackageName,
        version: &Version,
    ) -> Option<FirstSight> {
        self.memory
            .read()
            .first_sight(registry.as_str(), name.key(), version.as_str())
    }

    async fn load(&self, store: &Store, known: i64) -> Result<i64, StoreError> {
        store
            .sightings_since(known, |sighting| self.memory.write().add(sighting))
            .await
    }

    async fn follow(self: Arc<Self>, store: Store, mut changes: Follower, mut known: i64) {
        loop {
            if changes.changed().await == known {
                continue;
            }
            match within(DEADLINE, self.load(&store, known)).await {
                Ok(latest) => known = latest,
                Err(error) => {
                    tracing::warn!(%error, "could not load first sightings");
                    changes.retry();
                }
            }
        }
    }
}

/// Heads are kept as the versions of a package whose name no real one can have.
fn heads_key(name: &PackageName) -> String {
    format!("{} heads", name.key())
}

fn head(branch: &Version, file: &str) -> String {
    format!("{branch} {file}")
}

async fn save(store: Store, mut queue: mpsc::Receiver<Sighting>, shutdown: CancellationToken) {
    let mut batch = Vec::new();
    loop {
        tokio::select! {
            biased;
            _ = queue.recv_many(&mut batch, BATCH) => {}
            () = shutdown.cancelled() => {}
        }
        if batch.is_empty() {
            return;
        }
        while let Err(error) = within(DEADLINE, store.add_sightings(&batch)).await {
            tracing::warn!(%error, "could not save first sightings");
            if shutdown
                .run_until_cancelled(tokio::time::sleep(RETRY))
                .await
                .is_none()
            {
                return;
            }
        }
        batch.clear();
    }
}
