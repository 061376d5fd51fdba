//! What all remotes share.

use std::{
    collections::HashMap,
    io,
    path::Path,
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use gateway_model::{FactKind, Facts, Repository, RepositorySpec, Visibility};
use gateway_outbound::{Outbound, PrivateAddresses};
use gateway_protocols::{Document, Listing, Protocol, UpstreamError};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use url::Url;
use uuid::Uuid;

use crate::{
    Memo, Remote, Workers,
    body::LARGE_AT_ONCE,
    documents::Found,
    last_good::{DocumentId, LastGood},
    public::PublicRegistries,
    transport::Clients,
};

/// An archive that is read for a fact is held in memory whole.
const ARCHIVES_AT_ONCE: usize = 8;

#[derive(Debug, Clone)]
pub struct Limits {
    pub timeout: Duration,
    /// Per remote: this many documents at once, and as many files.
    pub concurrency: usize,
    pub metadata_ttl: Duration,
    /// The largest document, decompressed.
    pub document_bytes: u64,
    /// For documents, listings and facts together.
    pub memory_bytes: u64,
    pub disk_bytes: u64,
}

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

/// Cache keys begin with a remote's serial. Names and versions count as spelled, because that is
/// how registries are asked.
pub(crate) struct Shared {
    pub limits: Limits,
    pub documents: Memo<(u64, DocumentId), Found<Document>>,
    pub listings: Memo<(u64, Box<str>), Found<Arc<Listing>>>,
    pub facts: Memo<FactKey, Result<Facts, UpstreamError>>,
    pub last_good: LastGood,
    pub archive_turns: Semaphore,
    /// For decompressing large documents.
    pub inflation_turns: Semaphore,
    /// Connections belong to the runtime that opens them, so none is opened on the parsing threads.
    pub network: Workers,
    parsing: Workers,
    clients_denying_private: Clients,
    clients_allowing_private: Clients,
    public_registries: Arc<PublicRegistries>,
    serials: AtomicU64,
}

type FactKey = (u64, Box<str>, Box<str>, FactKind);

impl Upstreams {
    /// Keeps the last good copies of documents under `directory`.
    pub fn start(
        outbound: &Outbound,
        directory: &Path,
        limits: Limits,
    ) -> Result<Self, StartError> {
        let (network, parsing) = (Workers::current(), Workers::start()?);
        let own = outbound.http().build()?;
        let eighth = limits.memory_bytes / 8;
        let shared = Arc::new(Shared {
            documents: Memo::new(4 * eighth, network.clone(), |found| match found {
                Ok(Some(Document { body, .. })) => body.len(),
                _ => 0,
            }),
            listings: Memo::new(3 * eighth, parsing.clone(), |found| match found {
                Ok(Some(listing)) => Listing::weight(listing),
                _ => 0,
            }),
            facts: Memo::new(eighth, parsing.clone(), |_| size_of::<Facts>()),
            last_good: LastGood::new(directory, limits.disk_bytes),
            archive_turns: Semaphore::new(ARCHIVES_AT_ONCE),
            inflation_turns: Semaphore::new(LARGE_AT_ONCE),
            network,
            parsing,
            clients_denying_private: Clients::new(outbound, own.clone(), PrivateAddresses::Deny)?,
            clients_allowing_private: Clients::new(outbound, own, PrivateAddresses::Allow)?,
            public_registries: Arc::default(),
            serials: AtomicU64::new(0),
            limits,
        });
        let stock = Arc::clone(&shared);
        tokio::task::spawn_blocking(move || {
            if let Err(error) = stock.last_good.take_stock() {
                tracing::warn!(%error, "metadata cannot be kept on disk for registry outages");
            }
        });
        Ok(Self {
            shared,
            remotes: Mutex::default(),
        })
    }

    /// `None` for a repository without an address. While its settings stay the same, a repository
    /// keeps its remote, and so its breaker and its queue.
    pub fn remote(
        &self,
        repository: &Repository,
        protocol: &'static dyn Protocol,
    ) -> Option<Arc<Remote>> {
        let mut remotes = self.remotes.lock();
        let known = remotes.get(&repository.id).and_then(Weak::upgrade);
        if let Some(remote) = known.filter(|remote| remote.is_made_from(&repository.spec)) {
            return Some(remote);
        }
        let base = repository.spec.address().ok()??;
        let remote = Arc::new(Remote::new(
            Arc::clone(&self.shared),
            repository,
            base,
            protocol,
        ));
        remotes.retain(|_, remote| remote.strong_count() > 0);
        remotes.insert(repository.id, Arc::downgrade(&remote));
        Some(remote)
    }

    /// A redirect from an internal remote to one of `addresses` then counts as a 404.
    pub fn set_public_registries(&self, addresses: impl IntoIterator<Item = Url>) {
        self.shared.public_registries.replace(addresses);
    }

    /// The threads on which metadata is parsed and written.
    pub fn workers(&self) -> &Workers {
        &self.shared.parsing
    }

    pub fn limits(&self) -> &Limits {
        &self.shared.limits
    }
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
