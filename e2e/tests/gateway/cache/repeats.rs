//! A file that has been a hit is not judged afresh each time, and nobody can tell.

use gateway_e2e::{Gateway, Tarball, eventually};
use serde_json::json;

use super::support::*;

async fn hit_repeatedly(gateway: &Gateway, file: &Tarball) {
    for _ in 0..3 {
        assert_eq!(fetch(gateway, file).await, "HIT");
    }
}

#[tokio::test]
async fn a_popular_file_meets_every_new_rule_at_its_next_download() {
    let gateway = caching_gateway().await;
    let file = cached(&gateway, "popular", 5 * MIB + 1).await;
    let get = || gateway.downloader.get(&file.path_in("default"));
    let named = json!({"packages": [{"name": "popular"}]});

    hit_repeatedly(&gateway, &file).await;
    let warning = json!({"decision": "WARN", "conditions": named});
    let policy = gateway.policy("careful", warning).await;
    for _ in 0..3 {
        assert!(
            get()
                .await
                .expect(200)
                .header("x-gateway-warning")
                .is_some()
        );
    }
    assert_eq!(gateway.ledger("decision=WARN", 3).await.len(), 3);
    gateway
        .anonymous
        .get(&file.path_in("default"))
        .await
        .expect(401);

    let malware = json!({"ecosystem": "npm", "packageName": "popular", "reason": "found today"});
    let entry = gateway.create("malicious-packages", malware).await;
    get().await.expect(403);
    gateway.delete("malicious-packages", &entry).await;

    hit_repeatedly(&gateway, &file).await;
    let block = json!({"decision": "BLOCK"});
    gateway.update("policies", &policy, block).await;
    get().await.expect(403);
}

#[tokio::test]
async fn each_request_for_a_popular_file_stands_on_its_own_token_and_method() {
    let gateway = caching_gateway().await;
    let file = cached(&gateway, "popular", 1024).await;
    let path = file.path_in("default");
    hit_repeatedly(&gateway, &file).await;

    for method in ["PUT", "POST", "DELETE"] {
        gateway.downloader.request(method, &path).await.expect(405);
    }
    gateway.admin.get(&path).await.expect(403);
    gateway.caller("pgw_forged").get(&path).await.expect(401);

    let build = gateway.ci_token("build 7", json!({"run_id": "7"})).await;
    let part = build.get(&path).header("range", "bytes=0-9").await;
    let part = part.expect(206);
    assert_eq!(part.header("x-content-type-options"), Some("nosniff"));
    let rows = gateway.ledger("packageName=popular", 5).await;
    assert_eq!(rows[0]["id"].as_str(), part.header("x-request-id"));
    assert_eq!(rows[0]["status"], 206);
    assert_eq!(rows[0]["tokenName"], "build 7");
    assert_eq!(rows[0]["metadata"], json!({"run_id": "7"}));
    assert_ne!(rows[0]["actor"], rows[1]["actor"]);
    assert!(rows[0]["at"] != rows[1]["at"] && rows[0]["file"] == rows[1]["file"]);

    let tokens = gateway.admin.get("/api/admin/ci-tokens").await.json();
    let id = tokens["items"][0]["id"].as_str().unwrap();
    gateway.delete("ci-tokens", id).await;
    build.get(&path).await.expect(401);
}

#[tokio::test]
async fn a_monitor_policy_counts_every_hit() {
    let gateway = caching_gateway().await;
    let file = cached(&gateway, "popular", 1024).await;
    hit_repeatedly(&gateway, &file).await;
    let watching = json!({"mode": "monitor", "conditions": {"packages": [{"name": "popular"}]}});
    gateway.policy("watching", watching).await;

    hit_repeatedly(&gateway, &file).await;
    eventually("the report to count all three", async || {
        gateway.admin.get("/api/admin/monitor").await.json()["items"][0]["downloads"] == 3
    })
    .await;
}
