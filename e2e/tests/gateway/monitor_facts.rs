//! A download's ledger entry waits for the facts of monitor policies, and is never lost for it.

use gateway_e2e::{Fixture, Gateway, fixtures::Maven};
use serde_json::json;

/// The licence is in the POM, which hangs.
async fn download_while_the_fact_hangs() -> Gateway {
    let gateway = Gateway::builder()
        .env("UPSTREAM_TIMEOUT", "10m")
        .start()
        .await;
    let release = Maven.release("widget", "1.0");
    gateway.upstream.publish(&Maven, [&release]);
    let pom = format!("/maven/{}", Maven::path(&release, ".pom"));
    gateway
        .upstream
        .put(&pom, gateway.upstream.reply(&pom).hang());
    let watch = json!({"mode": "monitor", "conditions": {"licenses": {"deny": ["MIT"]}}});
    gateway.policy("watch", watch).await;
    gateway
        .download(&Maven, "default", &release)
        .await
        .expect(200);
    gateway
}

#[tokio::test]
async fn the_entry_is_complete_once_the_fact_arrives() {
    let gateway = download_while_the_fact_hangs().await;
    gateway.upstream.resume();
    let entries = gateway.ledger("", 1).await;
    assert_eq!(entries[0]["monitored"][0]["policyName"], "watch");
}

#[tokio::test]
async fn a_replica_that_stops_records_it_without_the_fact() {
    let mut gateway = download_while_the_fact_hangs().await;
    assert!(gateway.terminate().await.success());
    let count = gateway
        .database()
        .sql("SELECT count(*) FROM ledger_entries")
        .await;
    assert_eq!(count.trim(), "1");
}

#[tokio::test]
async fn a_replica_that_is_killed_records_it_at_its_next_start() {
    let mut gateway = download_while_the_fact_hangs().await;
    gateway.kill().await;
    gateway.restart().await;
    let entries = gateway.ledger("", 1).await;
    assert_eq!((entries.len(), &entries[0]["monitored"]), (1, &json!([])));
}
