//! One request's view of one remote's metadata.

use std::{
    hash::Hash,
    sync::Arc,
    time::{Duration, Instant},
};

use async_trait::async_trait;
use gateway_model::{Fact, FactKind, Facts, PackageName, ReleaseType, Version, Visibility};
use gateway_protocols::{
    Document, Exchange, FileSource, Listing, PackageFile, Upstream, UpstreamError,
};
use url::Url;

use crate::{
    Dated, Lease, Memo, Purpose, Remote,
    documents::{BRIEFLY, Found},
};

/// How long a fact is kept that a registry cannot change.
const SETTLED: Duration = Duration::from_hours(24);

/// Reads through the shared caches, and shortens its [`Lease`] to the life of all that it reads.
#[derive(Clone)]
pub struct Session {
    remote: Arc<Remote>,
    lease: Arc<Lease>,
    purpose: Purpose,
    /// It makes something that other sessions may be waiting for.
    is_part: bool,
}

impl Session {
    pub fn new(remote: Arc<Remote>, lease: Arc<Lease>) -> Self {
        Self {
            remote,
            lease,
            purpose: Purpose::Serving,
            is_part: false,
        }
    }

    #[must_use]
    pub fn with_purpose(self, purpose: Purpose) -> Self {
        Self { purpose, ..self }
    }

    /// The listing, read afresh if a cached one lacks `version`: a lockfile can name a release
    /// that is newer than our copy.
    pub async fn listing_with(&self, name: &PackageName, version: &Version) -> Found<Arc<Listing>> {
        match self.listing(name).await? {
            Some(listing) if listing.release(version).is_none() => {
                let listing = self.afresh().listing(name).await;
                listing.inspect_err(|_| self.lease.end_within(Duration::ZERO))
            }
            found => Ok(found),
        }
    }

    /// Where `file` is. As with [`Self::listing_with`], an absence is confirmed, and only the
    /// registry can do that: the file may be newer than a last good copy.
    pub async fn locate(&self, file: &PackageFile) -> Found<FileSource> {
        let protocol = self.remote.protocol;
        if let Some(source) = protocol.locate(self, file).await? {
            return Ok(Some(source));
        }
        let afresh = self.afresh();
        match protocol.locate(&afresh, file).await? {
            None if afresh.lease.lifetime().is_stale => {
                let fault = "is away, and its last answer did not have this file";
                Err(self.remote.transport.outage(fault).into())
            }
            found => Ok(found),
        }
    }

    /// The cached result of [`Protocol::read_fact`](gateway_protocols::Protocol::read_fact).
    pub async fn fact(
        &self,
        name: &PackageName,
        version: &Version,
        kind: FactKind,
    ) -> Result<Facts, UpstreamError> {
        let key = (
            self.remote.serial,
            name.as_str().into(),
            version.as_str().into(),
            kind,
        );
        let read = || {
            let (part, name, version) = (self.part(None), name.clone(), version.clone());
            async move {
                let facts = part
                    .remote
                    .protocol
                    .read_fact(&part, &name, &version, kind)
                    .await;
                if facts
                    .as_ref()
                    .is_ok_and(|facts| is_settled(facts, kind, &version))
                {
                    return Dated::lasting(SETTLED, facts);
                }
                part.dated(facts)
            }
        };
        self.through(&self.remote.shared.facts, key, None, read)
            .await
    }

    /// A session that takes nothing from the caches that is more than a few seconds old.
    #[must_use]
    pub fn afresh(&self) -> Self {
        Self {
            is_part: self.is_part,
            ..self.part(Instant::now().checked_sub(BRIEFLY))
        }
    }

    /// Paused monitoring is turned away here, before it can start work that a download would share.
    async fn through<K, T, F>(
        &self,
        memo: &Memo<K, Result<T, UpstreamError>>,
        key: K,
        since: Option<Instant>,
        make: impl FnOnce() -> F,
    ) -> Result<T, UpstreamError>
    where
        K: Hash + Eq + Send + Sync + 'static,
        T: Clone + Send + Sync + 'static,
        F: Future<Output = Dated<Result<T, UpstreamError>>> + Send + 'static,
    {
        if self.purpose == Purpose::Monitoring && !self.is_part {
            if let Some(dated) = memo.peek(&key, since).await {
                return self.take(dated);
            }
            let admission = self.remote.transport.admit_monitoring();
            admission.inspect_err(|_| self.lease.end_within(BRIEFLY))?;
        }
        self.take(memo.get(key, since, make).await)
    }

    /// A session with a lease of its own, for making something that is cached by itself.
    fn part(&self, fetched_since: Option<Instant>) -> Self {
        let lease = Lease::new(self.remote.shared.limits.metadata_ttl, fetched_since);
        Self {
            remote: Arc::clone(&self.remote),
            lease: Arc::new(lease),
            purpose: self.purpose,
            is_part: true,
        }
    }

    fn dated<T>(&self, value: Result<T, UpstreamError>) -> Dated<Result<T, UpstreamError>> {
        if value.is_err() {
            self.lease.end_within(Duration::ZERO);
        }
        Dated {
            value,
            lifetime: self.lease.lifetime(),
        }
    }

    fn take<T>(&self, dated: Dated<T>) -> T {
        self.lease.include(dated.lifetime);
        dated.value
    }
}

fn is_settled(facts: &Facts, kind: FactKind, version: &Version) -> bool {
    let is_known = match kind {
        FactKind::PublishTime => matches!(facts.published_at, Fact::Known(_)),
        FactKind::License => matches!(facts.license, Fact::Known(_)),
        FactKind::InstallScripts => matches!(facts.install_scripts, Fact::Known(_)),
        FactKind::Deprecation | FactKind::Provenance => false,
    };
    is_known
        && !matches!(
            version.release_type(),
            ReleaseType::Dev | ReleaseType::Snapshot
        )
}

#[async_trait]
impl Upstream for Session {
    fn key(&self) -> &str {
        self.remote.key()
    }

    fn base(&self) -> &Url {
        self.remote.base()
    }

    fn visibility(&self) -> Visibility {
        self.remote.visibility()
    }

    async fn document(&self, url: Url, accept: &'static str) -> Found<Document> {
        let remote = &self.remote;
        let id = remote.document_id(&url, accept);
        let fetch = || Arc::clone(remote).fetch_document(id, url, accept, self.purpose);
        let since = self.lease.fetched_since();
        self.take(
            remote
                .shared
                .documents
                .get((remote.serial, id), since, fetch)
                .await,
        )
    }

    async fn listing(&self, name: &PackageName) -> Found<Arc<Listing>> {
        let (key, since) = (
            (self.remote.serial, name.as_str().into()),
            self.lease.fetched_since(),
        );
        let read = || {
            let (part, name) = (self.part(since), name.clone());
            async move {
                let listing = part.remote.protocol.read_listing(&part, &name).await;
                part.dated(listing.map(|listing| listing.map(Arc::new)))
            }
        };
        self.through(&self.remote.shared.listings, key, since, read)
            .await
    }

    async fn exchange(&self, url: Url, exchange: Exchange) -> Found<Document> {
        let work = Arc::clone(&self.remote).exchange(url, exchange, self.purpose);
        let found = self.remote.shared.network.run(work).await;
        self.take(self.dated(found))
    }
}
