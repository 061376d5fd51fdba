//! The inventory, and its bills of materials.

mod exports;
mod fixes;
mod listing;

use gateway_e2e::{Caller, Gateway, Upstream, eventually, zip};
use serde_json::{Value, json};

const INVENTORY: &str = "/api/admin/inventory";
const CVE: &str = "CVE-2030-0001";

/// Two records say that npm's `@acme/widget` has one critical CVE before 2.0.0.
async fn with_advisories(feeds: &Upstream) -> Gateway {
    let record = |id: &str| {
        let record = json!({
            "id": id,
            "aliases": [CVE],
            "published": "2020-01-02T00:00:00Z",
            "modified": "2024-01-01T00:00:00Z",
            "database_specific": {"severity": "CRITICAL"},
            "affected": [{
                "package": {"ecosystem": "npm", "name": "@acme/widget"},
                "ranges": [{"type": "SEMVER", "events": [{"introduced": "0"}, {"fixed": "2.0.0"}]}],
            }],
        });
        (format!("{id}.json"), record.to_string())
    };
    feeds.put("/osv/npm/all.zip", zip(&["GHSA-1", "OTHER-1"].map(record)));
    let gateway = Gateway::builder().env("OSV_URL", feeds.url("/osv"));
    let gateway = gateway.env("OSV_ECOSYSTEMS", "npm").start().await;
    eventually("the feed to load", async || {
        let check = json!({"name": "probe", "decision": "WARN", "ecosystems": ["npm"],
            "mode": "monitor", "conditions": {"fixAvailable": true}});
        let saved = gateway
            .admin
            .post("/api/admin/policies", check)
            .await
            .expect(201);
        gateway.delete("policies", &saved.field("id")).await;
        saved.json()["warnings"] == json!([])
    })
    .await;
    gateway
}

async fn inventory(caller: &Caller, filters: &str) -> Value {
    let page = caller.get(&format!("{INVENTORY}?{filters}")).await;
    page.expect(200).json()
}

/// Those fields of each member of `list`, as an array of arrays.
fn columns(list: &Value, fields: &[&str]) -> Value {
    let row = |entry: &Value| fields.iter().map(|it| entry[it].clone()).collect::<Value>();
    list.as_array().unwrap().iter().map(row).collect()
}
