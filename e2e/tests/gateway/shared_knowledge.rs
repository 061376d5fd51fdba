//! What one replica learns about a release reaches the others through PostgreSQL.

use gateway_e2e::{Fixture, Gateway, Upstream, eventually, fixtures::Cargo};
use serde_json::json;

async fn saved(gateway: &Gateway, table: &str) {
    let count = format!("SELECT count(*) FROM {table}");
    eventually(table, async || {
        gateway.database().sql(&count).await.trim() != "0"
    })
    .await;
}

#[tokio::test]
async fn a_new_replica_does_not_fetch_an_archive_for_a_known_licence() {
    let gateway = Gateway::start().await;
    let release = Cargo.release("widget", "1.0.0");
    gateway.upstream.publish(&Cargo, [&release]);
    let denied = json!({"conditions": {"licenses": {"deny": ["MIT"]}}});
    gateway.policy("licences", denied).await;
    gateway
        .download(&Cargo, "default", &release)
        .await
        .expect(403);
    saved(&gateway, "release_facts WHERE license = 'MIT'").await;

    let replica = gateway.replica().start().await;
    replica
        .download(&Cargo, "default", &release)
        .await
        .expect(403);
    assert_eq!(
        gateway.upstream.hits(&Cargo.upstream_file_path(&release)),
        1
    );
}

#[tokio::test]
async fn a_file_that_was_served_before_a_restart_outlasts_an_internal_outage() {
    let (mut gateway, internal) = (Gateway::start().await, Upstream::start());
    let [served, unserved] = ["1.0.0", "1.1.0"].map(|version| Cargo.release("widget", version));
    gateway.upstream.publish(&Cargo, [&served, &unserved]);
    internal.publish(&Cargo, []);
    let visibility = json!({"visibility": "internal"});
    gateway.remote("cargo", "ours", &internal, visibility).await;
    gateway
        .virtual_repository("cargo", "all", &["ours", "default"])
        .await;
    gateway.download(&Cargo, "all", &served).await.expect(200);
    saved(&gateway, "file_digests").await;

    internal.go_down().await;
    gateway.restart().await;
    // A read that a busy database answers too late counts as "never served".
    eventually("the file", async || {
        gateway.download(&Cargo, "all", &served).await.status == 200
    })
    .await;
    let refused = gateway.download(&Cargo, "all", &unserved).await;
    assert!(matches!(refused.status, 502 | 503), "{refused:?}");
}
