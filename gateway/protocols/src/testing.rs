//! Stand-ins for the gateway's side of the traits, for this crate's unit tests.

use std::{
    collections::HashMap,
    fs,
    path::Path,
    sync::{Arc, Mutex},
};

use async_trait::async_trait;
use bytes::Bytes;
use futures::executor::block_on;
use gateway_model::{FactKind, Facts, NamePattern, PackageName, Visibility};
use http::{HeaderMap, HeaderName, Method};
use url::Url;

use crate::{
    Archives, Catalogue, ClientRequest, Document, Exchange, FileSource, Listing, Offer, Protocol,
    Route, RouteError, Standing, Upstream, UpstreamError,
};

pub const GATEWAY: &str = "https://gateway.example/repository/";

/// A registry that has what it was given, and remembers what it was asked.
pub struct FakeUpstream {
    protocol: &'static dyn Protocol,
    base: Url,
    visibility: Visibility,
    documents: HashMap<Url, Document>,
    pub asked: Mutex<Vec<(Url, Option<Exchange>)>>,
}

impl FakeUpstream {
    pub fn new(protocol: &'static dyn Protocol, base: &str) -> Self {
        Self {
            protocol,
            base: base.parse().unwrap(),
            visibility: Visibility::Public,
            documents: HashMap::new(),
            asked: Mutex::default(),
        }
    }

    pub fn internal(mut self) -> Self {
        self.visibility = Visibility::Internal;
        self
    }

    /// `link` is relative to the base, or absolute.
    pub fn with(self, link: &str, content_type: &str, body: impl Into<Bytes>) -> Self {
        let url = self.base.join(link).unwrap();
        let content_type = content_type.to_owned();
        self.with_document(Document {
            url,
            content_type,
            last_modified: None,
            body: body.into(),
        })
    }

    pub fn with_document(mut self, document: Document) -> Self {
        self.documents.insert(document.url.clone(), document);
        self
    }

    /// Reads a fact of one build of the package's lowest release.
    pub fn build_fact(&self, name: &PackageName, build: usize, kind: FactKind) -> Facts {
        let listing = block_on(self.listing(name)).unwrap().unwrap();
        let release = &listing.releases()[0];
        let (id, file) = (
            (name, &release.version),
            release.file_of(&release.builds[build]),
        );
        block_on(self.protocol.read_build_fact(self, self, id, file, kind)).unwrap()
    }

    fn answer(&self, url: Url, exchange: Option<Exchange>) -> Option<Document> {
        let document = self.documents.get(&url).cloned();
        self.asked.lock().unwrap().push((url, exchange));
        document
    }
}

#[async_trait]
impl Upstream for FakeUpstream {
    fn key(&self) -> &'static str {
        "fake"
    }

    fn base(&self) -> &Url {
        &self.base
    }

    fn visibility(&self) -> Visibility {
        self.visibility
    }

    fn names(&self) -> &[NamePattern] {
        &[]
    }

    async fn document(&self, url: Url, _: &'static str) -> Result<Option<Document>, UpstreamError> {
        Ok(self.answer(url, None))
    }

    async fn listing(&self, name: &PackageName) -> Result<Option<Arc<Listing>>, UpstreamError> {
        Ok(self.protocol.read_listing(self, name).await?.map(Arc::new))
    }

    async fn exchange(&self, url: Url, how: Exchange) -> Result<Option<Document>, UpstreamError> {
        Ok(self.answer(url, Some(how)))
    }
}

#[async_trait]
impl Archives for FakeUpstream {
    async fn read(&self, file: &FileSource) -> Result<Option<Bytes>, UpstreamError> {
        Ok(self.answer(file.url.clone(), None).map(|found| found.body))
    }
}

/// Real responses from the public data, by path below `folder`.
pub fn recorded_responses(folder: &str) -> Vec<(String, Bytes)> {
    let data = std::env::var("PUBLIC_DATA").unwrap();
    let root = Path::new(&data).join("registries").join(folder);
    let (mut pending, mut responses) = (vec![root.clone()], Vec::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else {
            let relative = path.strip_prefix(&root).unwrap().display().to_string();
            responses.push((relative, fs::read(path).unwrap().into()));
        }
    }
    assert!(!responses.is_empty(), "{} is empty", root.display());
    responses
}

/// Classifies a `GET`.
pub fn classify(
    protocol: &dyn Protocol,
    target: &str,
    headers: &[(HeaderName, &str)],
) -> Result<Route, RouteError> {
    let (path, query) = target
        .split_once('?')
        .map_or((target, None), |(p, q)| (p, Some(q)));
    let headers: HeaderMap = headers
        .iter()
        .map(|(name, value)| (name.clone(), value.parse().unwrap()))
        .collect();
    protocol.classify(&ClientRequest::new(&Method::GET, path, query, &headers)?)
}

/// Merges `sources` at [`GATEWAY`]. Versions are open unless `standings` names them.
pub fn catalogue(
    name: &PackageName,
    sources: Vec<FakeUpstream>,
    standings: &[(&str, Standing)],
) -> Catalogue {
    let listings: Vec<_> = sources
        .iter()
        .map(|source| block_on(source.listing(name)).unwrap().unwrap())
        .collect();
    let offer = |(source, release): (usize, &crate::Release)| {
        let named = standings
            .iter()
            .find(|(version, _)| *version == release.version.as_str());
        let standing = named.map_or(Standing::Open, |(_, standing)| standing.clone());
        Offer {
            source,
            release: release.clone(),
            standing,
            blocked_builds: Vec::new(),
            is_undecided: false,
            pinned: Vec::new(),
        }
    };
    Catalogue {
        name: name.clone(),
        address: GATEWAY.parse().unwrap(),
        agent: None,
        offers: Listing::merge(&listings).into_iter().map(offer).collect(),
        sources: sources
            .into_iter()
            .map(|source| Arc::new(source) as _)
            .collect(),
    }
}

/// The same few hundred cases on every run.
pub fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
