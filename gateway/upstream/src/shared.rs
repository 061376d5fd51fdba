//! What all remotes share.

use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use gateway_model::{RepositorySpec, Visibility};
use gateway_protocols::Listing;
use tokio::sync::Semaphore;

use crate::{
    dependencies::LONGEST_RENEWAL,
    held::Held,
    last_good::{DocumentId, LastGood},
    limits::Limits,
    memo::{Memo, Memoizable},
    public::PublicRegistries,
    recent::Recent,
    transport::Clients,
    work_memory::WorkMemory,
    workers::Workers,
};

/// Keys begin with a remote's serial. Names count as spelled, because that is how registries are
/// asked.
pub(crate) struct Shared {
    pub limits: Limits,
    pub documents: Memo<(u64, DocumentId), Option<Held>>,
    pub listings: Memo<(u64, Box<str>), Option<Arc<Listing>>>,
    pub last_good: LastGood,
    pub recent: Recent,
    /// The only place from which token files are read.
    pub token_dir: Option<Arc<Path>>,
    /// For the first reading of documents that are on disk, which takes a thread each.
    pub inspection_permits: Semaphore,
    pub work_memory: Arc<WorkMemory>,
    /// Connections belong to the runtime that opens them, so none is opened on the parsing threads.
    pub network: Workers,
    pub parsing: Workers,
    pub clients_denying_private: Clients,
    pub clients_allowing_private: Clients,
    pub public_registries: Arc<PublicRegistries>,
    /// Seeded at random, so that nobody can craft a changed document that passes for the old one.
    pub hasher: ahash::RandomState,
    pub serials: AtomicU64,
}

impl Shared {
    pub fn clients(&self, remote: &RepositorySpec) -> Clients {
        let mut clients = if remote.allows_private_addresses() {
            self.clients_allowing_private.clone()
        } else {
            self.clients_denying_private.clone()
        };
        if remote.visibility == Visibility::Internal {
            clients.off_limits = Arc::clone(&self.public_registries);
        }
        clients
    }

    pub fn next_serial(&self) -> u64 {
        self.serials.fetch_add(1, Ordering::Relaxed)
    }
}

impl Memoizable for Option<Arc<Listing>> {
    fn weight(&self) -> usize {
        self.as_deref().map_or(0, Listing::weight)
    }

    fn retention(&self) -> Duration {
        LONGEST_RENEWAL
    }
}
