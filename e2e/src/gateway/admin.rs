//! Shorthands for the API calls that set a test's scene. Those that create a record return its id.

use chrono::{DateTime, Utc};
use serde_json::{Value, json};

use super::Gateway;
use crate::{Call, Caller, Fixture, Release, Upstream, wait_for};

impl Gateway {
    /// Posts `record` to `/api/admin/<collection>`.
    pub async fn create(&self, collection: &str, record: Value) -> String {
        let path = format!("/api/admin/{collection}");
        self.admin.post(&path, record).await.expect(201).field("id")
    }

    pub async fn update(&self, collection: &str, id: &str, change: Value) {
        let path = format!("/api/admin/{collection}/{id}");
        self.admin.put(&path, change).await.expect(200);
    }

    pub async fn delete(&self, collection: &str, id: &str) {
        let path = format!("/api/admin/{collection}/{id}");
        self.admin.delete(&path).await.expect(204);
    }

    /// An enforcing `BLOCK` policy with priority 10, unless `fields` says otherwise.
    pub async fn policy(&self, name: &str, fields: Value) -> String {
        let policy = json!({"name": name, "decision": "BLOCK", "mode": "enforce", "priority": 10});
        self.create("policies", overlay(policy, fields)).await
    }

    /// A policy that blocks one release.
    pub async fn block(&self, policy: &str, fixture: &dyn Fixture, release: &Release) -> String {
        let fields = json!({
            "ecosystems": [fixture.ecosystem()],
            "conditions": {"packages": [{"name": release.name, "versions": release.version}]},
        });
        self.policy(policy, fields).await
    }

    pub async fn exception(
        &self,
        fixture: &dyn Fixture,
        release: &Release,
        expires_at: DateTime<Utc>,
    ) -> String {
        let exception = json!({
            "ecosystem": fixture.ecosystem(),
            "packageName": release.name,
            "version": release.version,
            "expiresAt": expires_at,
            "reason": "needed by a test",
        });
        self.create("exceptions", exception).await
    }

    /// A public remote on `upstream`, unless `fields` says otherwise.
    pub async fn remote(
        &self,
        ecosystem: &str,
        key: &str,
        upstream: &Upstream,
        fields: Value,
    ) -> String {
        let remote = json!({
            "ecosystem": ecosystem,
            "key": key,
            "type": "remote",
            "visibility": "public",
            "url": upstream.remote_url(ecosystem),
        });
        self.create("repositories", overlay(remote, fields)).await
    }

    pub async fn virtual_repository(&self, ecosystem: &str, key: &str, members: &[&str]) -> String {
        let record =
            json!({"ecosystem": ecosystem, "key": key, "type": "virtual", "members": members});
        self.create("repositories", record).await
    }

    pub async fn repository_id(&self, ecosystem: &str, key: &str) -> String {
        let list = self
            .admin
            .get("/api/admin/repositories")
            .await
            .expect(200)
            .json();
        items(&list)
            .iter()
            .find(|repository| repository["ecosystem"] == ecosystem && repository["key"] == key)
            .and_then(|repository| repository["id"].as_str())
            .unwrap_or_else(|| panic!("no repository {ecosystem}/{key} in {list}"))
            .to_owned()
    }

    /// A caller with the key of a new service account.
    pub async fn service_account(&self, name: &str) -> Caller {
        let created = self
            .admin
            .post("/api/admin/service-accounts", json!({"name": name}));
        self.caller(&created.await.expect(201).field("key"))
    }

    /// A caller with a one-hour CI token, minted by a new service account of the same name.
    pub async fn ci_token(&self, name: &str, metadata: Value) -> Caller {
        let request = json!({"name": name, "expiresIn": "1h", "metadata": metadata});
        let account = self.service_account(name).await;
        let minted = account.post("/api/admin/ci-tokens", request).await;
        self.caller(&minted.expect(201).field("token"))
    }

    /// Waits until at least `count` ledger entries match `filters` (a query string), newest first.
    pub async fn ledger(&self, filters: &str, count: usize) -> Vec<Value> {
        let path = format!("/api/admin/decision-ledger?limit=200&{filters}");
        wait_for(&format!("{count} entries at {path}"), async || {
            let entries = items(&self.admin.get(&path).await.expect(200).json()).to_vec();
            (entries.len() >= count).then_some(entries)
        })
        .await
    }

    /// Asks `repository` for a release's package file.
    pub fn download(&self, fixture: &dyn Fixture, repository: &str, release: &Release) -> Call {
        self.downloader
            .get(&fixture.path_in(repository, &fixture.file_path(release)))
    }

    /// Asks `repository` for the document that a resolver picks a version of `name` from.
    pub fn metadata(&self, fixture: &dyn Fixture, repository: &str, name: &str) -> Call {
        self.downloader
            .get(&fixture.path_in(repository, &fixture.metadata_path(name)))
    }
}

fn items(list: &Value) -> &[Value] {
    list["items"].as_array().expect("a list has items")
}

pub(crate) fn overlay(mut record: Value, fields: Value) -> Value {
    let Value::Object(fields) = fields else {
        panic!("{fields} is not an object");
    };
    for (name, value) in fields {
        record[name] = value;
    }
    record
}
