//! npm package files of any size, for tests and benchmarks that care only about bytes.

use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use serde_json::{Value, json};
use sha2::{Digest, Sha512};

use crate::{Reply, Upstream};

/// A file whose content is that of [`Reply::generated`], and whose digest the registry publishes.
#[derive(Debug, Clone)]
pub struct Tarball {
    pub name: String,
    pub version: String,
    pub length: usize,
}

impl Tarball {
    /// Publishes a package with the one version 1.0.0.
    pub fn publish(upstream: &Upstream, name: &str, length: usize) -> Self {
        Self::publish_versions(upstream, name, 1, length).remove(0)
    }

    /// Publishes a package with exactly the versions 1.0.0, 1.0.1 and so on.
    pub fn publish_versions(
        upstream: &Upstream,
        name: &str,
        count: usize,
        length: usize,
    ) -> Vec<Self> {
        let integrity = integrity(length);
        let mut document = json!({"name": name, "dist-tags": {"latest": "1.0.0"}});
        let files = (0..count).map(|patch| {
            let file = Self {
                name: name.to_owned(),
                version: format!("1.0.{patch}"),
                length,
            };
            upstream.put(&file.upstream_path(), Reply::generated(length));
            document["versions"][&file.version] = file.manifest(upstream, &integrity);
            file
        });
        let files = files.collect();
        upstream.put(&format!("/npm/{name}"), document);
        files
    }

    pub fn bytes(&self) -> Bytes {
        Reply::generated(self.length).bytes()
    }

    pub fn upstream_path(&self) -> String {
        let Self { name, version, .. } = self;
        format!("/npm/{name}/-/{name}-{version}.tgz")
    }

    /// Its path on the gateway.
    pub fn path_in(&self, repository: &str) -> String {
        let Self { name, version, .. } = self;
        format!("/npm/{repository}/{name}/-/{name}-{version}.tgz")
    }

    fn manifest(&self, upstream: &Upstream, integrity: &str) -> Value {
        let dist = json!({"tarball": upstream.url(&self.upstream_path()), "integrity": integrity});
        json!({"name": self.name, "version": self.version, "dist": dist})
    }
}

fn integrity(length: usize) -> String {
    // A whole number of the pattern's periods.
    let block = Reply::generated(251 * 64).bytes();
    let mut digest = Sha512::new();
    for start in (0..length).step_by(block.len()) {
        digest.update(&block[..block.len().min(length - start)]);
    }
    format!("sha512-{}", BASE64_STANDARD.encode(digest.finalize()))
}
