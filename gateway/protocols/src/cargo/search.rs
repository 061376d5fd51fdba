//! `cargo search`: the results of each remote in turn.

use std::collections::HashSet;

use async_trait::async_trait;
use bytes::Bytes;
use gateway_model::{Ecosystem, PackageName, Visibility};
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::form_urlencoded;

use super::config::Config;
use crate::{Exchange, Reply, Repository, Service, UpstreamError, route::without_namesakes, under};

pub(super) struct Search {
    parameters: Vec<(String, String)>,
}

#[derive(Deserialize)]
struct Results {
    crates: Vec<Found>,
}

/// All that Cargo shows. The other fields are mostly links to the registry.
#[derive(Serialize, Deserialize)]
struct Found {
    name: String,
    max_version: String,
    description: Option<String>,
}

impl Found {
    fn name(&self) -> Option<PackageName> {
        PackageName::parse(Ecosystem::Cargo, &self.name).ok()
    }
}

impl Search {
    pub fn new(query: Option<&str>) -> Self {
        let parameters = form_urlencoded::parse(query.unwrap_or_default().as_bytes()).into_owned();
        let known = parameters.filter(|(key, _)| key == "q" || key == "per_page");
        Self {
            parameters: known.collect(),
        }
    }
}

#[async_trait]
impl Service for Search {
    async fn answer(
        &self,
        repository: &dyn Repository,
        _: Bytes,
    ) -> Result<Option<Reply>, UpstreamError> {
        let is_reserved = |name: &str| {
            PackageName::parse(Ecosystem::Cargo, name).is_ok_and(|n| repository.is_reserved(&n))
        };
        let is_private = (self.parameters.iter())
            .any(|(key, text)| key == "q" && text.split([' ', '+']).any(is_reserved));
        let (mut crates, mut seen) = (Vec::new(), HashSet::new());
        for upstream in repository.upstreams() {
            let is_public = upstream.visibility() == Visibility::Public;
            if is_public && is_private {
                continue;
            }
            let Some(api) = Config::fetch(&*upstream).await?.api_url() else {
                continue;
            };
            let mut url = under(&api, ["api", "v1", "crates"]);
            url.query_pairs_mut().extend_pairs(&self.parameters);
            let accept = "application/json";
            if let Some(document) = upstream.exchange(url, Exchange::Get { accept }).await? {
                let mut found = document.json::<Results>()?.crates;
                if is_public {
                    found = without_namesakes(repository, &*upstream, found, Found::name).await?;
                }
                found.retain(|found| seen.insert(found.name.clone()));
                crates.append(&mut found);
            }
        }
        let results = json!({"meta": {"total": crates.len()}, "crates": crates});
        Ok(Some(Reply::json(&results)))
    }
}
