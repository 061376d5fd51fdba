//! The packages on the stand-in registry.

use base64::{Engine, prelude::BASE64_STANDARD};
use chrono::Utc;
use gateway_e2e::{Gateway, Reply, Upstream};
use serde_json::{Value, json};
use sha2::{Digest, Sha512};

use crate::load::Work;

/// The generated feeds have advisories against the 1.x and 2.x versions of `package-0` and on.
pub const SCOPE: &str = "@some-scope";
pub const SMALL_PACKAGES: usize = 1000;
const SMALL_BYTES: usize = 16 << 10;

pub struct Registry(pub Upstream);

impl Registry {
    /// That many versions of each of [`SMALL_PACKAGES`].
    pub fn small_files(&self, versions: usize) -> Vec<String> {
        let first = |number| self.files(&format!("package-{number}"), versions, SMALL_BYTES);
        (0..SMALL_PACKAGES).flat_map(first).collect()
    }

    /// Publishes 3.0.0, 3.0.1 and so on, and returns their files' paths.
    pub fn files(&self, package: &str, versions: usize, length: usize) -> Vec<String> {
        let content = Reply::generated(length);
        let integrity = integrity(&content.bytes());
        self.publish(package, versions, |_| (integrity.clone(), json!({})));
        let paths = (0..versions).map(|patch| file_path(package, patch));
        let stock = |path: &String| self.0.put(&format!("/npm/{path}"), content.clone());
        paths.inspect(stock).collect()
    }

    /// Documents whose newest version a cooldown blocks. Under `as-sent` the registry also has
    /// the very bytes that the gateway sends, for nginx to fetch.
    pub async fn steered_documents(&self, gateway: &Gateway) -> Vec<Work> {
        let mut works = Vec::new();
        for (title, connections, package, versions) in [
            ("A small steered document", 64, "short-history", 5),
            ("A 10 MB steered document", 8, "long-history", 3000),
        ] {
            let mut document = self.publish(package, versions, described);
            let newest = format!("3.0.{}", versions - 1);
            document["time"][&newest] = json!(Utc::now());
            let path = format!("{SCOPE}/{package}");
            self.0.put(&format!("/npm/{path}"), document);

            let ask = || gateway.downloader.get(&format!("/npm/default/{path}"));
            let plain = ask().await.expect(200);
            assert_ne!(plain.json()["dist-tags"]["latest"], newest);
            let sent = ask().header("accept-encoding", "gzip").await.body;
            eprintln!(
                "{title}: {} bytes, {} as sent",
                plain.body.len(),
                sent.len()
            );
            let copy = Reply::ok(sent).header("content-encoding", "gzip");
            self.0.put(&format!("/npm/{path}/as-sent"), copy);
            works.push(Work {
                accept_encoding: "gzip",
                ..Work::new(title, connections, vec![path])
            });
        }
        works
    }

    fn publish(
        &self,
        package: &str,
        versions: usize,
        describe: impl Fn(usize) -> (String, Value),
    ) -> Value {
        let name = format!("{SCOPE}/{package}");
        let mut document = json!({"name": name});
        for patch in 0..versions {
            let (version, (integrity, mut manifest)) = (format!("3.0.{patch}"), describe(patch));
            let tarball = self.0.url(&format!("/npm/{}", file_path(package, patch)));
            manifest["name"] = json!(name);
            manifest["version"] = json!(version);
            manifest["license"] = json!("MIT");
            manifest["dist"] = json!({"tarball": tarball, "integrity": integrity});
            document["versions"][&version] = manifest;
            document["time"][&version] = json!("2020-01-01T00:00:00Z");
            document["dist-tags"]["latest"] = json!(version);
        }
        self.0.put(&format!("/npm/{name}"), document.clone());
        document
    }
}

fn file_path(package: &str, patch: usize) -> String {
    format!("{SCOPE}/{package}/-/{package}-3.0.{patch}.tgz")
}

/// About 3.4 kB, which compress as real manifests do.
fn described(patch: usize) -> (String, Value) {
    let mut manifest = json!({"gitHead": integrity(&patch.to_le_bytes())});
    for tool in 0..100 {
        let range = format!("^{}.{}.0", tool % 9 + 1, (patch + tool * 7) / 100);
        manifest["devDependencies"][format!("some-build-tool-{tool}")] = json!(range);
    }
    (integrity(&patch.to_be_bytes()), manifest)
}

fn integrity(content: &[u8]) -> String {
    format!("sha512-{}", BASE64_STANDARD.encode(Sha512::digest(content)))
}
