//! The data for NuGet's own audit during a restore: the pages of every remote, under one index.

use std::{borrow::Cow, collections::BTreeMap, sync::Arc};

use async_trait::async_trait;
use bytes::Bytes;
use gateway_model::Visibility;
use md5::{Digest, Md5};
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};
use url::Url;

use super::{
    JSON,
    feed::{Feed, VULNERABILITIES},
    parse_name,
};
use crate::{Document, Reply, Repository, Service, Upstream, UpstreamError, under};

pub enum Vulnerabilities {
    Index,
    Page(String),
}

#[derive(Deserialize)]
struct Listed {
    #[serde(rename = "@name")]
    name: String,
    #[serde(rename = "@id")]
    address: String,
    #[serde(rename = "@updated")]
    updated: String,
}

struct Page {
    /// Unique across remotes, and within the 32 characters that clients allow.
    name: String,
    updated: String,
    url: Url,
    upstream: Arc<dyn Upstream>,
}

#[async_trait]
impl Service for Vulnerabilities {
    fn cache_key(&self) -> Option<Cow<'_, str>> {
        Some(match self {
            Self::Index => "vulnerabilities".into(),
            Self::Page(name) => format!("vulnerabilities/{name}").into(),
        })
    }

    async fn answer(
        &self,
        repository: &dyn Repository,
        _: Bytes,
    ) -> Result<Option<Reply>, UpstreamError> {
        let pages = pages(repository).await?;
        match self {
            Self::Index => {
                let listed = pages.iter().map(|Page { name, updated, .. }| {
                    let path = ["v3", "vulnerabilities", &format!("{name}.json")];
                    let address = under(repository.address(), path);
                    json!({"@name": name, "@id": address, "@updated": updated})
                });
                Ok((!pages.is_empty()).then(|| Reply::json(&listed.collect::<Value>())))
            }
            Self::Page(name) => match pages.iter().find(|page| page.name == *name) {
                Some(page) => page.render(repository).await.map(Some),
                None => Ok(None),
            },
        }
    }
}

async fn pages(repository: &dyn Repository) -> Result<Vec<Page>, UpstreamError> {
    let mut pages = Vec::new();
    for upstream in repository.upstreams() {
        let Some(url) = Feed::discover(upstream.as_ref())
            .await?
            .resource(VULNERABILITIES)
        else {
            continue;
        };
        let index = required(upstream.as_ref(), url).await?;
        for Listed {
            name,
            address,
            updated,
        } in index.json::<Vec<Listed>>()?
        {
            pages.push(Page {
                name: hex::encode(Md5::digest(format!("{}/{name}", upstream.key()))),
                updated,
                url: index.link(&address)?,
                upstream: upstream.clone(),
            });
        }
    }
    Ok(pages)
}

impl Page {
    /// What a public feed says under a reserved name is about someone else's package.
    async fn render(&self, repository: &dyn Repository) -> Result<Reply, UpstreamError> {
        let document = required(self.upstream.as_ref(), self.url.clone()).await?;
        let mut packages: BTreeMap<String, &RawValue> = match document.text()?.trim() {
            "[]" => BTreeMap::new(),
            _ => document.json()?,
        };
        if self.upstream.visibility() == Visibility::Public {
            packages
                .retain(|id, _| !parse_name(id).is_ok_and(|name| repository.is_reserved(&name)));
        }
        Ok(Reply::json(&packages))
    }
}

async fn required(upstream: &dyn Upstream, url: Url) -> Result<Document, UpstreamError> {
    upstream.document(url, JSON).await?.ok_or_else(|| {
        UpstreamError::Unsupported(format!(
            "remote {} lacks its vulnerability data",
            upstream.key()
        ))
    })
}
