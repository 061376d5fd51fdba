use std::sync::Arc;

use chrono::{DateTime, Utc};
use gateway_model::{
    NamePattern, PackageName, ReleaseId, Repository, RepositorySpec, Secret, UpstreamAuth, Version,
    Visibility,
};
use gateway_protocols::Protocol;
use parking_lot::Mutex;
use tokio::sync::{Semaphore, SemaphorePermit};
use url::Url;
use uuid::Uuid;

use crate::{
    body::{LARGE, LARGE_AT_ONCE},
    credentials::Credentials,
    shared::Shared,
    stats::SavedKind,
    transport::Transport,
    work_memory::WorkMemory,
};

/// Of each kind, so that it leaves most of the remote's concurrency to clients.
const BACKGROUND_AT_ONCE: usize = 8;

/// One registry, at one address.
pub struct Remote {
    id: Uuid,
    key: Arc<str>,
    base: Url,
    names: Vec<NamePattern>,
    spec: RepositorySpec,
    /// The record whose secrets are in use, and when it was written.
    latest: Mutex<(RepositorySpec, DateTime<Utc>)>,
    pub(crate) credentials: Credentials,
    pub(crate) transport: Transport,
    /// Apart from the files' permits, so that slow downloads hold up no resolver.
    pub(crate) document_permits: Semaphore,
    /// For large documents that the disk does not take. Its own, so that a slow registry holds up no other.
    pub(crate) large_permits: Semaphore,
    pub(crate) refresh_permits: Semaphore,
    monitoring_permits: Semaphore,
    /// For reading large archives for their facts.
    archive_permits: Semaphore,
    pub(crate) file_permits: Arc<Semaphore>,
    pub(crate) serial: u64,
    pub(crate) shared: Arc<Shared>,
}

impl Remote {
    /// `None` without an address.
    pub(crate) fn new(
        shared: Arc<Shared>,
        id: Uuid,
        spec: RepositorySpec,
        updated_at: DateTime<Utc>,
    ) -> Option<Self> {
        let (key, base): (Arc<str>, _) = (spec.key.as_str().into(), spec.address().ok()??);
        let credentials = Credentials::new(&spec, shared.token_dir.clone());
        let (clients, limits) = (shared.clients(&spec), &shared.limits);
        let in_background = BACKGROUND_AT_ONCE.min(limits.concurrency.div_ceil(4));
        Some(Self {
            id,
            transport: Transport::new(
                Arc::clone(&key),
                &base,
                &spec,
                credentials.clone(),
                clients,
                limits.timeout,
            ),
            key,
            base,
            names: spec.name_patterns().ok()?,
            spec: without_secrets(spec.clone()),
            latest: Mutex::new((spec, updated_at)),
            credentials,
            document_permits: Semaphore::new(limits.concurrency),
            large_permits: Semaphore::new(LARGE_AT_ONCE),
            refresh_permits: Semaphore::new(in_background),
            monitoring_permits: Semaphore::new(in_background),
            archive_permits: Semaphore::new(LARGE_AT_ONCE),
            file_permits: Arc::new(Semaphore::new(limits.concurrency)),
            serial: shared.next_serial(),
            shared,
        })
    }

    /// Whether it can stand for `repository`. It takes over the secrets of a newer record that
    /// differs in nothing else. An older one must not bring replaced secrets back into use.
    pub(crate) fn follow(&self, repository: &Repository) -> bool {
        let (spec, updated_at) = &mut *self.latest.lock();
        if *spec == repository.spec {
            return true;
        }
        let is_rotation = *updated_at < repository.updated_at
            && without_secrets(repository.spec.clone()) == self.spec;
        if is_rotation {
            self.credentials.replace(&repository.spec);
            (*spec, *updated_at) = (repository.spec.clone(), repository.updated_at);
        }
        is_rotation
    }

    pub fn id(&self) -> Uuid {
        self.id
    }

    /// Tells it apart, in a memo's key, from what the same repository was before an edit.
    pub fn serial(&self) -> u64 {
        self.serial
    }

    pub fn key(&self) -> &Arc<str> {
        &self.key
    }

    pub fn base(&self) -> &Url {
        &self.base
    }

    /// Without its tokens and passwords.
    pub fn spec(&self) -> &RepositorySpec {
        &self.spec
    }

    pub fn protocol(&self) -> &'static dyn Protocol {
        gateway_protocols::protocol(self.spec.ecosystem)
    }

    pub fn visibility(&self) -> Visibility {
        self.spec.visibility
    }

    pub fn release_id(&self, name: &PackageName, version: &Version) -> ReleaseId {
        ReleaseId {
            registry: self.base.clone(),
            name: name.clone(),
            version: version.clone(),
        }
    }

    /// To be held while an archive of `bytes` is read for a fact. A small archive needs none.
    pub async fn archive_permit(&self, bytes: u64) -> Option<SemaphorePermit<'_>> {
        if bytes <= LARGE as u64 {
            return None;
        }
        self.archive_permits.acquire().await.ok()
    }

    pub fn work_memory(&self) -> &Arc<WorkMemory> {
        &self.shared.work_memory
    }

    /// One is held while the facts of monitor policies are gathered for a download.
    pub fn monitoring_permits(&self) -> &Semaphore {
        &self.monitoring_permits
    }

    /// Counts an answer to a client for which the registry was not asked.
    pub fn count_saved(&self, kind: SavedKind, bytes: u64) {
        self.transport.counters.saved(kind, bytes);
    }

    /// The names that it may be asked for. Empty means all.
    pub fn names(&self) -> &[NamePattern] {
        &self.names
    }
}

/// `spec` with an empty token wherever it has a token or a password.
fn without_secrets(mut spec: RepositorySpec) -> RepositorySpec {
    let of_hosts = spec.host_credentials.iter_mut().map(|host| &mut host.auth);
    for auth in of_hosts.chain([&mut spec.auth]).flatten() {
        let token = Secret::new("");
        *auth = UpstreamAuth::Token { token };
    }
    spec
}
