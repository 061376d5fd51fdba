//! What a request can be for.

use std::{borrow::Cow, io::Write, sync::Arc};

use async_trait::async_trait;
use bytes::Bytes;
use futures::future::try_join_all;
use gateway_model::{AgentView, FileRole, PackageName, Version, Visibility};
use url::Url;

use crate::{Catalogue, Reply, Upstream, UpstreamError};

pub enum Route {
    /// A file of one version. The gateway judges, records, caches and streams it.
    File(PackageFile),
    /// A file of this package whose name does not tell its version. The gateway looks the name up
    /// with [`Protocol::find_file`](crate::Protocol::find_file), and goes on as for [`Self::File`].
    Listed(PackageName, String),
    /// Metadata of one package. The gateway finds its sources and judges each version.
    Package(PackageName, Box<dyn PackageView>),
    /// Anything about the repository as a whole: a service index, a search, an audit.
    Service(Box<dyn Service>),
}

/// The identity from which policy, upstream address, cache key and ledger entry all come.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PackageFile {
    pub name: PackageName,
    pub version: Version,
    /// Tells the files of one version apart.
    pub file_name: String,
    pub role: FileRole,
    /// Whether the artifact cache may keep it.
    pub immutable: bool,
    pub content_type: &'static str,
}

/// One way of presenting a package to clients.
#[async_trait]
pub trait PackageView: Send + Sync {
    /// Tells apart the views of one package: replies with equal keys are shared between clients.
    fn cache_key(&self) -> Cow<'_, str>;

    /// `None` is answered 404.
    async fn render(&self, catalogue: &Catalogue) -> Result<Option<Reply>, UpstreamError>;

    /// As [`Self::render`], for a view that can be too large for memory. The body is what it has
    /// written to `out`, followed by the reply's own.
    async fn render_to(
        &self,
        catalogue: &Catalogue,
        _out: &mut (dyn Write + Send),
    ) -> Result<Option<Reply>, UpstreamError> {
        self.render(catalogue).await
    }

    /// Whether [`Self::render_unlisted`] gives the answer of the first upstream that has one, and
    /// merges nothing.
    fn takes_first_answer(&self) -> bool {
        false
    }

    /// The answer when no source lists the package, where that may be other than 404.
    /// `upstreams` are those that may be asked about the name, internal ones first.
    async fn render_unlisted(
        &self,
        _upstreams: &[Arc<dyn Upstream>],
    ) -> Result<Option<Reply>, UpstreamError> {
        Ok(None)
    }
}

#[async_trait]
pub trait Service: Send + Sync {
    /// Where set, replies with equal keys are shared between clients for the metadata lifetime, or
    /// until the configuration changes. Such a reply goes to every team that may read the same
    /// remotes, so it cannot use [`Repository::catalogue`].
    fn cache_key(&self) -> Option<Cow<'_, str>> {
        None
    }

    /// Whether it is a `POST` that only asks a question.
    fn takes_body(&self) -> bool {
        false
    }

    /// `body` is already decompressed. `None` is answered 404.
    async fn answer(
        &self,
        repository: &dyn Repository,
        body: Bytes,
    ) -> Result<Option<Reply>, UpstreamError>;
}

/// The repository that a client asked, remote or virtual, as a [`Service`] sees it.
#[async_trait]
pub trait Repository: Send + Sync {
    /// Where clients reach it; ends in a slash. Every link of our own lies under it.
    fn address(&self) -> &Url;

    /// For a client behind the agent, the registry that it believes it is asking.
    fn agent(&self) -> Option<&AgentView> {
        None
    }

    /// The remotes that the client may read, in search order: internal ones first.
    fn upstreams(&self) -> Vec<Arc<dyn Upstream>>;

    /// The internal remotes that the client may not read. Nothing of theirs may be shown, and no
    /// public remote has a say in their names.
    fn forbidden_upstreams(&self) -> Vec<Arc<dyn Upstream>> {
        Vec::new()
    }

    /// Whether one of [`Self::forbidden_upstreams`] has the package.
    async fn is_forbidden(&self, name: &PackageName) -> Result<bool, UpstreamError> {
        for upstream in self.forbidden_upstreams() {
            if upstream.listing(name).await?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A reserved name must never be sent to a public upstream, nor taken from one.
    fn is_reserved(&self, name: &PackageName) -> bool;

    /// Whether a package of that name would be taken from `upstream`.
    fn may_supply(&self, upstream: &dyn Upstream, name: &PackageName) -> bool {
        upstream.may_have(name)
            && (upstream.visibility() == Visibility::Internal || !self.is_reserved(name))
    }

    /// Whether it is reserved or an internal remote has it, so that no public one has a say in it.
    async fn is_ours(&self, name: &PackageName) -> Result<bool, UpstreamError> {
        if self.is_reserved(name) {
            return Ok(true);
        }
        for upstream in self.upstreams() {
            if upstream.visibility() == Visibility::Internal
                && upstream.listing(name).await?.is_some()
            {
                return Ok(true);
            }
        }
        self.is_forbidden(name).await
    }

    /// What the repository offers under that name.
    async fn catalogue(&self, name: &PackageName) -> Result<Option<Catalogue>, UpstreamError>;
}

/// A public remote's search results, less those without a name, those outside its `names`, and the
/// namesakes of our packages.
pub(crate) async fn without_namesakes<T>(
    repository: &dyn Repository,
    upstream: &dyn Upstream,
    results: Vec<T>,
    name_of: fn(&T) -> Option<PackageName>,
) -> Result<Vec<T>, UpstreamError> {
    let pairs = results
        .into_iter()
        .filter_map(|it| Some((name_of(&it)?, it)))
        .filter(|(name, _)| upstream.may_have(name));
    let (names, results): (Vec<_>, Vec<_>) = pairs.unzip();
    let questions: Vec<_> = names.iter().map(|name| repository.is_ours(name)).collect();
    let answers = try_join_all(questions).await?;
    let theirs = results
        .into_iter()
        .zip(answers)
        .filter(|(_, is_ours)| !is_ours);
    Ok(theirs.map(|(result, _)| result).collect())
}
