//! One request's view of one remote's metadata.

use std::{slice, sync::Arc};

use async_trait::async_trait;
use gateway_model::{NamePattern, PackageName, Version, Visibility};
use gateway_protocols::{
    Document, DocumentStream, Exchange, FileSource, Listing, PackageFile, Upstream, UpstreamError,
};
use tracing::Instrument;
use url::Url;

use crate::{
    documents,
    fault::Fault,
    limits::RECHECK_INTERVAL,
    reader::{Freshness, Reader},
    remote::Remote,
    step,
};

type Found<T> = Result<Option<T>, UpstreamError>;

#[derive(Clone)]
pub struct Session {
    remote: Arc<Remote>,
    reader: Reader,
    /// A listing can be renewed, or read back from disk, only if all that it was made from is
    /// kept. So the session that reads one keeps the answer to a `HEAD` as a document.
    keeps_heads: bool,
}

impl Session {
    pub fn new(remote: Arc<Remote>, reader: Reader) -> Self {
        Self {
            remote,
            reader,
            keeps_heads: false,
        }
    }

    pub fn remote(&self) -> &Arc<Remote> {
        &self.remote
    }

    pub fn reader(&self) -> &Reader {
        &self.reader
    }

    /// The listing, read afresh if a cached one lacks `version`: a lockfile can name a release
    /// that is newer than our copy.
    pub async fn listing_with(&self, name: &PackageName, version: &Version) -> Found<Arc<Listing>> {
        let listing = self.listing(name).await?;
        if listing
            .as_ref()
            .is_none_or(|it| it.release(version).is_some())
        {
            return Ok(listing);
        }
        let dependencies = self.reader.dependencies();
        if self.reader.freshness() == Freshness::Kept {
            dependencies.mark_outdated();
            return Ok(listing);
        }
        let listing = self.afresh().listing(name).await;
        listing.inspect_err(|error| dependencies.note_error(error))
    }

    /// Where `file` is. As with [`Self::listing_with`], an absence is confirmed, and only the
    /// registry can do that: the file may be newer than a last good copy.
    pub async fn locate(&self, file: &PackageFile) -> Found<FileSource> {
        let protocol = self.remote.protocol();
        if let Some(source) = protocol.locate(self, file).await? {
            return Ok(Some(source));
        }
        let afresh = self.afresh();
        match protocol.locate(&afresh, file).await? {
            None if afresh.reader.dependencies().lifetime().is_fallback => {
                Err(self.remote.transport.failure(Fault::Unconfirmed).into())
            }
            found => Ok(found),
        }
    }

    /// A session that takes nothing from the caches that is more than a few seconds old.
    #[must_use]
    pub fn afresh(&self) -> Self {
        let reader = self.reader.fork(Freshness::within(RECHECK_INTERVAL));
        Self::new(Arc::clone(&self.remote), reader)
    }

    async fn read_listing(&self, name: &PackageName) -> Found<Arc<Listing>> {
        let key = (self.remote.serial, name.as_str().into());
        let (remote, name) = (Arc::clone(&self.remote), name.clone());
        let read = move |reader| {
            let session = Self {
                keeps_heads: true,
                ..Self::new(Arc::clone(&remote), reader)
            };
            let name = name.clone();
            async move {
                let listing = session.remote.protocol().read_listing(&session, &name);
                Ok(listing.await?.map(Arc::new))
            }
        };
        let (memo, remotes) = (&self.remote.shared.listings, slice::from_ref(&self.remote));
        let reading = self.reader.memoized(memo, key, remotes, read);
        let span = step!("listing", gateway.remote = &**self.remote.key());
        reading.instrument(span).await
    }

    /// An internal remote's "absent" lets a public namesake through. Some registries say it inside
    /// a document, so the limits on an old 404 are applied here to the whole listing.
    async fn internal_listing(&self, name: &PackageName) -> Found<Arc<Listing>> {
        let (dependencies, mut freshness) = (self.reader.dependencies(), self.reader.freshness());
        loop {
            let alone = Self::new(Arc::clone(&self.remote), self.reader.fork(freshness));
            let listing = alone.read_listing(name).await;
            let lifetime = alone.reader.dependencies().lifetime();
            dependencies.absorb(alone.reader.dependencies());
            match (&listing, freshness) {
                (Ok(None), Freshness::Kept) => {
                    if lifetime.age() < self.remote.shared.limits.absence_kept_for {
                        return listing;
                    }
                    freshness = Freshness::Current;
                }
                (Ok(None), _) if lifetime.is_fallback => {
                    dependencies.note_failure();
                    return Err(self.remote.transport.failure(Fault::Unconfirmed).into());
                }
                _ => return listing,
            }
        }
    }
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

    fn names(&self) -> &[NamePattern] {
        self.remote.names()
    }

    async fn document(&self, url: Url, accept: &'static str) -> Found<Document> {
        let Some(held) = self.reader.document(&self.remote, url, accept).await? else {
            return Ok(None);
        };
        let loaded = held.load(self.remote.work_memory()).await;
        (loaded.map(Some)).inspect_err(|error| self.reader.dependencies().note_error(error))
    }

    async fn document_stream(&self, url: Url, accept: &'static str) -> Found<DocumentStream> {
        Ok(
            match self.reader.document(&self.remote, url, accept).await? {
                Some(held) => Some(held.stream(self.remote.work_memory()).await),
                None => None,
            },
        )
    }

    async fn listing(&self, name: &PackageName) -> Found<Arc<Listing>> {
        if !self.may_have(name) {
            return Ok(None);
        }
        match self.visibility() {
            Visibility::Public => self.read_listing(name).await,
            Visibility::Internal => self.internal_listing(name).await,
        }
    }

    async fn exchange(&self, url: Url, exchange: Exchange) -> Found<Document> {
        if self.keeps_heads && matches!(exchange, Exchange::Head) {
            return self.document(url, documents::HEADERS_ONLY).await;
        }
        if matches!(exchange, Exchange::Head)
            && let Some(head) = self.remote.shared.recent.head(self.remote.serial, &url)
        {
            self.reader.expire_with_metadata();
            return Ok(Some(head));
        }
        let remote = Arc::clone(&self.remote);
        let work = documents::exchange(remote, url, exchange, self.reader.purpose());
        let found = self.remote.shared.network.run(work).await;
        self.reader.expire_with_metadata();
        found.inspect_err(|error| self.reader.dependencies().note_error(error))
    }
}
