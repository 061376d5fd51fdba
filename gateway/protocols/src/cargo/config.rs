//! `config.json`: a registry's, and ours.

use async_trait::async_trait;
use bytes::Bytes;
use serde::Deserialize;
use serde_json::json;
use url::Url;

use crate::{Reply, Repository, Service, Upstream, UpstreamError, under};

pub(super) struct Config {
    /// The base of relative addresses.
    url: Url,
    addresses: Addresses,
}

#[derive(Deserialize)]
struct Addresses {
    dl: String,
    api: Option<String>,
}

impl Config {
    pub async fn fetch(upstream: &dyn Upstream) -> Result<Self, UpstreamError> {
        let url = under(upstream.base(), ["config.json"]);
        let document = upstream.document(url, "application/json").await?;
        let document = document.ok_or_else(|| {
            let remote = upstream.key();
            UpstreamError::Unsupported(format!(
                "remote {remote} has no config.json, so it is no sparse Cargo index"
            ))
        })?;
        Ok(Self {
            addresses: document.json()?,
            url: document.url,
        })
    }

    /// Fills in the `dl` template. `name` is spelled as in the index, capitals included.
    pub fn download_url(&self, name: &str, version: &str, checksum: &str) -> Option<Url> {
        let template = &self.addresses.dl;
        let prefix = prefix(name);
        let markers = [
            ("{crate}", name),
            ("{version}", version),
            ("{prefix}", &prefix),
            ("{lowerprefix}", &prefix.to_ascii_lowercase()),
            ("{sha256-checksum}", checksum),
        ];
        if !markers.iter().any(|(marker, _)| template.contains(marker)) {
            let folder = self.url.join(template).ok()?;
            return Some(under(&folder, [name, version, "download"]));
        }
        let fill = |url: String, (marker, value): &(&str, &str)| url.replace(marker, value);
        let url = markers.iter().fold(template.clone(), fill);
        self.url.join(&url).ok()
    }

    pub fn api_url(&self) -> Option<Url> {
        self.url.join(self.addresses.api.as_ref()?).ok()
    }
}

/// The folders that a valid name is filed under.
pub(super) fn prefix(name: &str) -> String {
    match name.len() {
        length @ ..=2 => length.to_string(),
        3 => format!("3/{}", &name[..1]),
        _ => format!("{}/{}", &name[..2], &name[2..4]),
    }
}

pub(super) struct OwnConfig;

#[async_trait]
impl Service for OwnConfig {
    async fn answer(
        &self,
        repository: &dyn Repository,
        _: Bytes,
    ) -> Result<Option<Reply>, UpstreamError> {
        let address = repository.address();
        Ok(Some(Reply::json(&json!({
            "dl": under(address, ["api", "v1", "crates"]),
            "api": address.as_str().trim_end_matches('/'),
            // Without it, Cargo sends its token for this file only.
            "auth-required": true,
        }))))
    }
}
