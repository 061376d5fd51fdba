//! Our own service index. It names only what we answer.

use std::borrow::Cow;

use async_trait::async_trait;
use bytes::Bytes;
use serde_json::json;

use super::{
    FLAT_CONTAINER,
    feed::{AUTOCOMPLETE, Feed, PACKAGE_BASE, SEARCH, VULNERABILITIES},
    hive::Hive,
};
use crate::{Reply, Repository, Service, UpstreamError, under};

pub struct ServiceIndex;

#[async_trait]
impl Service for ServiceIndex {
    fn cache_key(&self) -> Option<Cow<'_, str>> {
        Some("service-index".into())
    }

    async fn answer(
        &self,
        repository: &dyn Repository,
        _: Bytes,
    ) -> Result<Option<Reply>, UpstreamError> {
        let base = under(repository.address(), ["v3"]);
        let mut resources = Vec::new();
        let mut offer = |types: &[&str], path: &[&str]| {
            let address = under(&base, path);
            resources.extend(
                types
                    .iter()
                    .map(|kind| json!({"@id": address, "@type": kind})),
            );
        };

        offer(PACKAGE_BASE, &[FLAT_CONTAINER, ""]);
        for hive in Hive::ALL {
            offer(hive.resource_types(), &[hive.folder(), ""]);
        }
        offer(SEARCH, &["query"]);
        offer(AUTOCOMPLETE, &["autocomplete"]);
        // So that a push gets our 405, instead of a message that blames the client's version.
        offer(&["PackagePublish/2.0.0"], &["package"]);
        if may_have_vulnerabilities(repository).await {
            offer(VULNERABILITIES, &["vulnerabilities", "index.json"]);
        }
        Ok(Some(Reply::json(
            &json!({"version": "3.0.0", "resources": resources}),
        )))
    }
}

/// A feed that is down counts, so that an audit warns instead of finding nothing.
async fn may_have_vulnerabilities(repository: &dyn Repository) -> bool {
    for upstream in repository.upstreams() {
        let feed = Feed::discover(upstream.as_ref()).await.ok();
        if feed.is_none_or(|feed| feed.resource(VULNERABILITIES).is_some()) {
            return true;
        }
    }
    false
}
