//! The remotes of a replica.

use std::{
    collections::HashMap,
    io,
    path::{Path, PathBuf},
    sync::{Arc, Weak, atomic::AtomicU64},
};

use chrono::Utc;
use gateway_model::{Repository, RepositorySpec};
use gateway_outbound::{Outbound, PrivateAddresses};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use url::Url;
use uuid::Uuid;

use crate::{
    body::LARGE_AT_ONCE, last_good::LastGood, limits::Limits, memo::Memo, reader::Reader,
    recent::Recent, remote::Remote, shared::Shared, stats::RemoteStats, transport::Clients,
    work_memory::WorkMemory, workers::Workers,
};

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("cannot set up an HTTP client")]
    Client(#[from] reqwest::Error),
    #[error("cannot start threads")]
    Threads(#[from] io::Error),
}

pub struct Upstreams {
    shared: Arc<Shared>,
    remotes: Mutex<HashMap<Uuid, Weak<Remote>>>,
}

impl Upstreams {
    /// Keeps the last good copies of documents under `directory`, and reads token files from
    /// `token_dir`.
    pub fn start(
        outbound: &Outbound,
        directory: &Path,
        limits: Limits,
        token_dir: Option<PathBuf>,
    ) -> Result<Self, StartError> {
        let (network, parsing) = (Workers::current(), Workers::start()?);
        let own = outbound.http().build()?;
        let shared = Arc::new(Shared {
            documents: Memo::new(limits.document_cache_bytes, network.clone()),
            listings: Memo::new(limits.listing_cache_bytes, parsing.clone()),
            last_good: LastGood::new(directory, limits.disk_bytes),
            recent: Recent::default(),
            token_dir: token_dir.map(Arc::from),
            inspection_permits: Semaphore::new(LARGE_AT_ONCE),
            work_memory: WorkMemory::new(limits.work_bytes),
            network,
            parsing,
            clients_denying_private: Clients::new(outbound, own.clone(), PrivateAddresses::Deny)?,
            clients_allowing_private: Clients::new(outbound, own, PrivateAddresses::Allow)?,
            public_registries: Arc::default(),
            hasher: ahash::RandomState::new(),
            serials: AtomicU64::new(0),
            limits,
        });
        let copies = Arc::clone(&shared);
        tokio::task::spawn_blocking(move || {
            if let Err(error) = copies.last_good.index_existing() {
                tracing::warn!(%error, "metadata cannot be kept on disk for registry outages");
            }
        });
        Ok(Self {
            shared,
            remotes: Mutex::default(),
        })
    }

    /// `None` for a repository without an address. While its settings stay the same, a repository
    /// keeps its remote, and so its breaker, its queue and its cached metadata. A new token or
    /// password is no change of settings.
    pub fn remote(&self, repository: &Repository) -> Option<Arc<Remote>> {
        let mut remotes = self.remotes.lock();
        let known = remotes.get(&repository.id).and_then(Weak::upgrade);
        if let Some(remote) = known.filter(|remote| remote.follow(repository)) {
            return Some(remote);
        }
        let Repository {
            id,
            spec,
            updated_at,
            warnings,
            ..
        } = repository;
        let shared = Arc::clone(&self.shared);
        let remote = Arc::new(Remote::new(shared, *id, spec.clone(), *updated_at)?);
        for warning in warnings {
            tracing::warn!(ecosystem = %spec.ecosystem, remote = %spec.key, "{warning}");
        }
        remotes.retain(|_, remote| remote.strong_count() > 0);
        remotes.insert(repository.id, Arc::downgrade(&remote));
        Some(remote)
    }

    /// A remote that shares no answer and no breaker with any other.
    pub(crate) fn unsaved_remote(&self, mut spec: RepositorySpec) -> Option<Arc<Remote>> {
        // So that the log does not seem to say that the saved remote is paused.
        spec.key.push_str(" (connection test)");
        Remote::new(Arc::clone(&self.shared), Uuid::new_v4(), spec, Utc::now()).map(Arc::new)
    }

    /// The counts of a repository's remote. All are zero until it is first used.
    pub fn stats(&self, repository: Uuid) -> RemoteStats {
        let remote = self.remotes.lock().get(&repository).and_then(Weak::upgrade);
        remote.map(|it| it.transport.stats()).unwrap_or_default()
    }

    pub fn has_token_dir(&self) -> bool {
        self.shared.token_dir.is_some()
    }

    /// A reader of current answers, for one request.
    pub fn reader(&self) -> Reader {
        Reader::new(self.shared.limits.metadata_ttl)
    }

    /// A redirect from an internal remote to one of `addresses` then counts as a 404.
    pub fn set_public_registries(&self, addresses: impl IntoIterator<Item = Url>) {
        self.shared.public_registries.replace(addresses);
    }

    /// The threads on which metadata is parsed and written.
    pub fn workers(&self) -> &Workers {
        &self.shared.parsing
    }

    /// The threads on which connections are opened.
    pub fn network(&self) -> &Workers {
        &self.shared.network
    }

    /// The counted size of the documents that are in memory.
    pub fn document_bytes(&self) -> u64 {
        self.shared.documents.bytes()
    }

    pub fn listing_bytes(&self) -> u64 {
        self.shared.listings.bytes()
    }

    pub fn work_memory(&self) -> &Arc<WorkMemory> {
        &self.shared.work_memory
    }

    pub fn limits(&self) -> &Limits {
        &self.shared.limits
    }
}
