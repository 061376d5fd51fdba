//! What holds in every ecosystem and takes the whole program to show. The pipeline's own tests have
//! the rest. Each test starts one gateway and tries all fixtures on it.

mod artifact_managers;
mod credentials;
mod links;
mod outages;
mod references;
mod refusals;
mod spellings;

use std::panic::AssertUnwindSafe;

use chrono::{TimeDelta, Utc};
use futures::FutureExt;
use gateway_e2e::{Answer, Call, Fixture, Gateway, Release, Upstream, fixtures};
use serde_json::{Value, json};

/// Tries every ecosystem even after one has failed, so that one run shows them all.
async fn each_ecosystem(gateway: &Gateway, test: impl AsyncFn(Scene<'_>)) {
    let mut failed = Vec::new();
    for &fixture in fixtures::ALL {
        let run = AssertUnwindSafe(test(Scene { gateway, fixture }));
        if run.catch_unwind().await.is_err() {
            eprintln!("^ in {}\n", fixture.ecosystem());
            failed.push(fixture.ecosystem());
        }
    }
    assert!(failed.is_empty(), "failed in {failed:?}");
}

/// One ecosystem's side of a gateway.
#[derive(Clone, Copy)]
struct Scene<'a> {
    gateway: &'a Gateway,
    fixture: &'static dyn Fixture,
}

impl<'a> Scene<'a> {
    fn ecosystem(self) -> &'static str {
        self.fixture.ecosystem()
    }

    fn releases<const N: usize>(self, word: &str, versions: [&str; N]) -> [Release; N] {
        versions.map(|version| self.fixture.release(word, version))
    }

    /// A public remote with a registry of its own.
    async fn public(self, key: &str, releases: &[&Release]) -> Repository<'a> {
        self.remote(key, Upstream::start(), releases, json!({}))
            .await
    }

    async fn internal(self, key: &str, releases: &[&Release]) -> Repository<'a> {
        let fields = json!({"visibility": "internal"});
        self.remote(key, Upstream::start(), releases, fields).await
    }

    async fn remote(
        self,
        key: &str,
        upstream: Upstream,
        releases: &[&Release],
        fields: Value,
    ) -> Repository<'a> {
        upstream.publish(self.fixture, releases.iter().copied());
        let id = self
            .gateway
            .remote(self.ecosystem(), key, &upstream, fields)
            .await;
        Repository {
            scene: self,
            key: key.to_owned(),
            id,
            upstream: Some(upstream),
        }
    }

    async fn virtual_of(self, key: &str, members: &[&Repository<'_>]) -> Repository<'a> {
        let members: Vec<_> = members.iter().map(|member| member.key.as_str()).collect();
        let id = self
            .gateway
            .virtual_repository(self.ecosystem(), key, &members)
            .await;
        Repository {
            scene: self,
            key: key.to_owned(),
            id,
            upstream: None,
        }
    }

    /// A policy for this ecosystem alone, whose name starts with `name`.
    async fn policy(self, name: &str, mut fields: Value) -> String {
        fields["ecosystems"] = json!([self.ecosystem()]);
        self.gateway
            .policy(&format!("{name}-{}", self.ecosystem()), fields)
            .await
    }

    async fn block(self, policy: &str, release: &Release) -> String {
        self.policy(policy, json!({"conditions": only(release)}))
            .await
    }

    /// Lasts a day, unless `fields` says otherwise.
    async fn exception(self, release: &Release, fields: Value) -> String {
        let tomorrow = Utc::now() + TimeDelta::days(1);
        let id = self
            .gateway
            .exception(self.fixture, release, tomorrow)
            .await;
        if fields != json!({}) {
            self.gateway.update("exceptions", &id, fields).await;
        }
        id
    }

    async fn list_as_malware(self, release: &Release) -> String {
        let entry = json!({
            "ecosystem": self.ecosystem(),
            "packageName": release.name,
            "version": release.version,
            "reason": "steals-secrets",
        });
        self.gateway.create("malicious-packages", entry).await
    }
}

/// The rule that matches one release.
fn only(release: &Release) -> Value {
    json!({"packages": [{"name": release.name, "versions": release.version}]})
}

fn versions(releases: &[&Release]) -> Vec<String> {
    releases
        .iter()
        .map(|release| release.version.clone())
        .collect()
}

struct Repository<'a> {
    scene: Scene<'a>,
    key: String,
    id: String,
    /// A virtual has none.
    upstream: Option<Upstream>,
}

impl Repository<'_> {
    fn upstream(&self) -> &Upstream {
        self.upstream.as_ref().unwrap()
    }

    async fn update(&self, change: Value) {
        self.scene
            .gateway
            .update("repositories", &self.id, change)
            .await;
    }

    fn path(&self, path: &str) -> String {
        self.scene.fixture.path_in(&self.key, path)
    }

    fn get(&self, path: &str) -> Call {
        self.scene.gateway.downloader.get(&self.path(path))
    }

    fn download(&self, release: &Release) -> Call {
        self.get(&self.scene.fixture.file_path(release))
    }

    fn metadata(&self, name: &str) -> Call {
        self.get(&self.scene.fixture.metadata_path(name))
    }

    /// The paths of all that a client may read on its way to `release`, but for the archive.
    fn documents(&self, release: &Release) -> Vec<String> {
        let mut paths = vec![self.scene.fixture.metadata_path(&release.name)];
        paths.extend(self.scene.fixture.other_document_paths(release));
        paths
    }

    /// Expects exactly the bytes of `release`, and returns `X-Gateway-Cache`.
    async fn serves(&self, release: &Release) -> String {
        let answer = self.download(release).await.expect(200);
        assert!(
            answer.body == self.scene.fixture.archive(release),
            "other bytes: {answer:?}"
        );
        answer.header("x-gateway-cache").unwrap().to_owned()
    }

    /// Expects a 403 whose text has `why`.
    async fn refuses(&self, release: &Release, why: &str) -> Answer {
        let answer = self.download(release).await.expect(403);
        assert!(answer.text().contains(why), "no {why:?} in {answer:?}");
        answer
    }

    /// The versions that a range may land on, in text order.
    async fn offered(&self, name: &str) -> Vec<String> {
        let metadata = self.metadata(name).await.expect(200);
        let mut versions = self.scene.fixture.offered_versions(&metadata);
        versions.sort();
        versions
    }

    /// A package check, by a caller of its own so as to stay clear of the rate limit.
    async fn ask_check(&self, mut request: Value) -> Answer {
        request["ecosystem"] = self.scene.ecosystem().into();
        request["repository"] = self.key.as_str().into();
        let account = format!("checker-{}", uuid::Uuid::new_v4().simple());
        let caller = self.scene.gateway.service_account(&account).await;
        caller.post("/api/package-check", request).await
    }

    /// Waits for `count` ledger entries about `release`, of one decision.
    async fn recorded(&self, decision: &str, release: &Release, count: usize) -> Vec<Value> {
        let filters = url::form_urlencoded::Serializer::new(String::new())
            .append_pair("ecosystem", self.scene.ecosystem())
            .append_pair("repository", &self.key)
            .append_pair("decision", decision)
            .append_pair("packageName", &release.name)
            .append_pair("version", &release.version)
            .finish();
        self.scene.gateway.ledger(&filters, count).await
    }
}
