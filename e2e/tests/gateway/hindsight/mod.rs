//! What the ledger is asked afterwards: who has a package, and what a policy would have done.

mod alerts;
mod command;
mod enforcement;
mod exposure;
mod incidents;
mod replay;

use std::fs;

use chrono::{DateTime, Utc};
use gateway_e2e::{Gateway, GatewayBuilder, Release, Upstream, wait_for, zip};
use serde_json::{Value, json};
use uuid::Uuid;

async fn get(gateway: &Gateway, path: &str) -> Value {
    let path = format!("/api/admin/{path}");
    gateway.admin.get(&path).await.expect(200).json()
}

async fn replay(gateway: &Gateway, request: Value) -> Value {
    let call = gateway.admin.post("/api/admin/policies/replay", request);
    call.await.expect(200).json()
}

/// Of each item in `list`, these fields on one line.
fn lines(list: &Value, fields: &[&str]) -> Vec<String> {
    let cell = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    let line = |item: &Value| {
        fields
            .iter()
            .map(|it| cell(&item[it]))
            .collect::<Vec<_>>()
            .join(" ")
    };
    list.as_array().unwrap().iter().map(line).collect()
}

/// An OSV record for the versions of an npm package before 2.0.0.
fn record(id: &str, aliases: &[&str], package: &str) -> Value {
    json!({
        "id": id,
        "aliases": aliases,
        "modified": "2024-01-01T00:00:00Z",
        "summary": format!("Trouble in {package}"),
        "database_specific": {"severity": "CRITICAL"},
        "affected": [{
            "package": {"ecosystem": "npm", "name": package},
            "ranges": [{"type": "SEMVER", "events": [{"introduced": "0"}, {"fixed": "2.0.0"}]}],
        }],
    })
}

/// npm's OSV feed and the KEV catalogue, on a stand-in.
struct Feeds(Upstream);

impl Feeds {
    fn with(records: &[Value]) -> Self {
        let feeds = Self(Upstream::start());
        feeds.put_osv(records);
        feeds.put_kev(&["CVE-1999-0001"]);
        feeds
    }

    fn put_osv(&self, records: &[Value]) {
        let file = |it: &Value| {
            (
                format!("{}.json", it["id"].as_str().unwrap()),
                it.to_string(),
            )
        };
        let files: Vec<_> = records.iter().map(file).collect();
        self.0.put("/osv/npm/all.zip", zip(&files));
    }

    fn put_kev(&self, cves: &[&str]) {
        let listed: Vec<_> = cves.iter().map(|cve| json!({"cveID": cve})).collect();
        self.0.put("/kev.json", json!({"vulnerabilities": listed}));
    }

    async fn gateway(&self) -> Gateway {
        let builder = GatewayBuilder::default()
            .env("OSV_URL", self.0.url("/osv"))
            .env("OSV_ECOSYSTEMS", "npm")
            .env("KEV_URL", self.0.url("/kev.json"));
        let gateway = builder.start().await;
        wait_for("the feeds to sync", async || {
            let states = lines(
                &get(&gateway, "jobs?queue=feeds").await["items"],
                &["state"],
            );
            (states == ["succeeded"; 2]).then_some(())
        })
        .await;
        gateway
    }
}

/// Gives the ledger a past: npm downloads by one person, which come in through the spool.
async fn backdate(gateway: &mut Gateway, downloads: &[(&Release, DateTime<Utc>)]) {
    let entry = |(release, at): &(&Release, DateTime<Utc>)| {
        let entry = json!({
            "id": Uuid::now_v7(), "at": at, "ecosystem": "npm", "repository": "default",
            "remote": "default", "packageName": release.name, "version": release.version,
            "decision": "ALLOW", "feature": "policy", "reasons": [], "monitored": [],
            "status": 200, "actor": "developer@example.com",
        });
        format!("{entry}\n")
    };
    gateway.terminate().await;
    let segment = format!("spool/{}.v1.jsonl", Uuid::now_v7());
    let entries: String = downloads.iter().map(entry).collect();
    fs::write(gateway.data_dir().join(segment), entries).unwrap();
    gateway.restart().await;
    gateway.ledger("", downloads.len()).await;
}
