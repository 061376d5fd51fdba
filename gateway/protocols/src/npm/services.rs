//! `npm ping`, `npm search` and `npm audit signatures`.

use std::{borrow::Cow, collections::HashSet};

use async_trait::async_trait;
use bytes::Bytes;
use gateway_model::{Ecosystem, PackageName, Version, Visibility};
use serde_json::{Value, json};
use url::form_urlencoded;

use super::{JSON, path::attestations_url};
use crate::{
    Catalogue, Exchange, PackageView, Reply, Repository, Service, UpstreamError,
    route::without_namesakes, under,
};

pub(super) struct Ping;

#[async_trait]
impl Service for Ping {
    async fn answer(&self, _: &dyn Repository, _: Bytes) -> Result<Option<Reply>, UpstreamError> {
        Ok(Some(Reply::json(&json!({}))))
    }
}

/// The keys that the remotes sign their packages with.
pub(super) struct Keys;

#[async_trait]
impl Service for Keys {
    async fn answer(
        &self,
        repository: &dyn Repository,
        _: Bytes,
    ) -> Result<Option<Reply>, UpstreamError> {
        let mut keys = Vec::new();
        for upstream in repository.upstreams() {
            let url = under(upstream.base(), ["-", "npm", "v1", "keys"]);
            if let Some(document) = upstream.document(url, JSON).await? {
                keys.extend(take_list(&mut document.json()?, "keys"));
            }
        }
        Ok((!keys.is_empty()).then(|| Reply::json(&json!({"keys": keys}))))
    }
}

/// The signed statements of how one version was built and published.
pub(super) struct Attestations(pub Version);

#[async_trait]
impl PackageView for Attestations {
    fn cache_key(&self) -> Cow<'_, str> {
        format!("attestations {}", self.0).into()
    }

    async fn render(&self, catalogue: &Catalogue) -> Result<Option<Reply>, UpstreamError> {
        let Some(offer) = catalogue.offer(&self.0) else {
            return Ok(None);
        };
        let upstream = &catalogue.sources[offer.source];
        let url = attestations_url(upstream.base(), &catalogue.name, &offer.release.version);
        let document = upstream.document(url, JSON).await?;
        Ok(document.map(|document| Reply::new(JSON, document.body)))
    }
}

/// The results of each remote in turn.
pub(super) struct Search {
    parameters: Vec<(String, String)>,
}

impl Search {
    const PARAMETERS: [&str; 6] = [
        "text",
        "size",
        "from",
        "quality",
        "popularity",
        "maintenance",
    ];

    pub fn new(query: Option<&str>) -> Self {
        let parameters = form_urlencoded::parse(query.unwrap_or_default().as_bytes()).into_owned();
        let known = parameters.filter(|(key, _)| Self::PARAMETERS.contains(&key.as_str()));
        Self {
            parameters: known.collect(),
        }
    }

    fn mentions_reserved_name(&self, repository: &dyn Repository) -> bool {
        let texts = self.parameters.iter().filter(|(key, _)| key == "text");
        let mut words = texts.flat_map(|(_, text)| text.split([' ', ',', ':', '"']));
        words.any(|word| is_reserved(repository, word))
    }
}

#[async_trait]
impl Service for Search {
    async fn answer(
        &self,
        repository: &dyn Repository,
        _: Bytes,
    ) -> Result<Option<Reply>, UpstreamError> {
        let is_private = self.mentions_reserved_name(repository);
        let (mut results, mut seen) = (Vec::new(), HashSet::new());
        for upstream in repository.upstreams() {
            let is_public = upstream.visibility() == Visibility::Public;
            if is_public && is_private {
                continue;
            }
            let mut url = under(upstream.base(), ["-", "v1", "search"]);
            url.query_pairs_mut().extend_pairs(&self.parameters);
            let question = Exchange::Get { accept: JSON };
            let Some(document) = upstream.exchange(url, question).await? else {
                continue;
            };
            let mut found = take_list(&mut document.json()?, "objects");
            if is_public {
                found = without_namesakes(repository, &*upstream, found, name_in).await?;
            }
            for mut result in found {
                if !seen.insert(name_in(&result)) {
                    continue;
                }
                if let Some(Value::Object(links)) = result.pointer_mut("/package/links") {
                    links.remove("npm");
                }
                results.push(result);
            }
        }
        let page = json!({"total": results.len(), "objects": results});
        Ok(Some(Reply::json(&page)))
    }
}

fn name_in(result: &Value) -> Option<PackageName> {
    PackageName::parse(Ecosystem::Npm, result["package"]["name"].as_str()?).ok()
}

fn is_reserved(repository: &dyn Repository, name: &str) -> bool {
    PackageName::parse(Ecosystem::Npm, name).is_ok_and(|name| repository.is_reserved(&name))
}

fn take_list(document: &mut Value, key: &str) -> Vec<Value> {
    match document.get_mut(key).map(Value::take) {
        Some(Value::Array(items)) => items,
        _ => Vec::new(),
    }
}
