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
