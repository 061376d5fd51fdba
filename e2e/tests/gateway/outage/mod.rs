//! Downloads and their ledger entries while the database is away.

mod pooler;
mod relay;

use std::fs;

use futures::{StreamExt, stream};
use gateway_e2e::{Database, Gateway, Postgres, Release, eventually, fixtures::Npm};
use serde_json::json;

use self::{pooler::Pooler, relay::Relay};

const SPOOLED: &str = "gateway_ledger_spooled_total";
const SPOOL_BYTES: &str = "gateway_ledger_spool_bytes";

fn allowed() -> Release {
    Release::new("left-pad", "1.0.0")
}

fn blocked() -> Release {
    Release::new("left-pad", "2.0.0")
}

async fn set_scene(gateway: &Gateway) {
    gateway.upstream.publish(&Npm, [&allowed(), &blocked()]);
    gateway.block("not-two", &Npm, &blocked()).await;
}

/// Makes `count` allowed downloads and as many blocked ones.
async fn download_pairs(gateway: &Gateway, count: usize) {
    let pair = async |_| {
        gateway
            .download(&Npm, "default", &allowed())
            .await
            .expect(200);
        gateway
            .download(&Npm, "default", &blocked())
            .await
            .expect(403);
    };
    stream::iter(0..count).for_each_concurrent(8, pair).await;
}

async fn reaches(gateway: &Gateway, series: &str, value: f64) {
    let what = format!("{series} to be {value}");
    eventually(&what, async || gateway.metric(series).await == Some(value)).await;
}

async fn totals(database: &Database) -> String {
    let query = "SELECT count(*) FILTER (WHERE decision = 'ALLOW'),
                        count(*) FILTER (WHERE decision = 'BLOCK') FROM ledger";
    database.sql(query).await
}

/// Waits until nothing more is on its way, and expects `count` pairs in the ledger.
async fn expect_pairs(gateway: &Gateway, database: &Database, count: usize) {
    let expected = format!("{count}|{count}");
    let what = format!("{count} pairs of ledger entries and an empty spool");
    eventually(&what, async || {
        gateway.metric(SPOOL_BYTES).await == Some(0.0) && totals(database).await == expected
    })
    .await;
}

#[tokio::test]
async fn two_replicas_decide_on_and_lose_no_entry_even_if_one_is_killed() {
    let mut postgres = Postgres::start().await;
    let database = postgres.create_database().await;
    let first = Gateway::builder().database(database.clone()).start().await;
    set_scene(&first).await;
    let mut second = first.replica().start().await;
    download_pairs(&first, 5).await;
    expect_pairs(&first, &database, 5).await;

    postgres.stop().await;
    for replica in [&first, &second] {
        download_pairs(replica, 20).await;
        replica.anonymous.get("/readyz").await.expect(200);
        replica.anonymous.get("/healthz").await.expect(200);
    }
    let refusal = first.admin.get("/api/admin/policies").await.expect(503);
    assert_eq!(refusal.field("code"), "database_unavailable");
    reaches(&second, SPOOLED, 40.0).await;
    second.kill().await;

    postgres.restart().await;
    expect_pairs(&first, &database, 25).await;
    second.restart().await;
    expect_pairs(&second, &database, 45).await;
    assert_eq!(
        fs::read_dir(second.data_dir().join("spool"))
            .unwrap()
            .count(),
        0
    );

    second.block("nor-one", &Npm, &allowed()).await;
    let is_blocked = async || first.download(&Npm, "default", &allowed()).await.status == 403;
    eventually("the survivor to follow the database again", is_blocked).await;
}

#[tokio::test]
async fn a_stop_loses_no_entry_with_or_without_the_database() {
    let mut postgres = Postgres::start().await;
    let database = postgres.create_database().await;
    let mut gateway = Gateway::builder().database(database.clone()).start().await;
    set_scene(&gateway).await;
    download_pairs(&gateway, 10).await;
    assert!(gateway.terminate().await.success());
    assert_eq!(totals(&database).await, "10|10");

    gateway.restart().await;
    postgres.stop().await;
    download_pairs(&gateway, 10).await;
    assert!(gateway.terminate().await.success());
    postgres.restart().await;
    gateway.restart().await;
    expect_pairs(&gateway, &database, 20).await;
}

#[tokio::test]
async fn an_unanswered_commit_and_a_silent_network_leave_each_entry_once() {
    let database = Database::create().await;
    let relay = Relay::to(&database).await;
    let builder = Gateway::builder().env("DATABASE_URL", relay.url.as_str());
    let gateway = builder.start().await;
    set_scene(&gateway).await;

    relay.leave_a_commit_unanswered();
    download_pairs(&gateway, 10).await;
    let was_spooled = async || gateway.metric(SPOOLED).await > Some(0.0);
    eventually("the doubtful batch to be spooled", was_spooled).await;
    expect_pairs(&gateway, &database, 10).await;

    let spooled = gateway.metric(SPOOLED).await.unwrap();
    relay.cut();
    download_pairs(&gateway, 10).await;
    gateway.admin.get("/api/admin/policies").await.expect(503);
    reaches(&gateway, SPOOLED, spooled + 20.0).await;
    relay.mend();
    expect_pairs(&gateway, &database, 20).await;
}

#[tokio::test]
async fn a_full_spool_drops_allowed_entries_first_and_serves_on() {
    let mut postgres = Postgres::start().await;
    let database = postgres.create_database().await;
    let builder = Gateway::builder().database(database.clone());
    let mut gateway = builder.env("LEDGER_SPOOL_MAX_MB", "1").start().await;
    set_scene(&gateway).await;
    let bulky = json!({"message": "x".repeat(2000)});
    gateway.downloader = gateway.ci_token("bulky", bulky).await;

    postgres.stop().await;
    let download = async |_| {
        gateway
            .download(&Npm, "default", &allowed())
            .await
            .expect(200);
    };
    stream::iter(0..500).for_each_concurrent(8, download).await;
    download_pairs(&gateway, 5).await;
    let dropped = async || {
        let series = r#"gateway_ledger_dropped_total{reason="spool_full"}"#;
        gateway.metric(series).await.unwrap()
    };
    let all_counted = async || dropped().await + gateway.metric(SPOOLED).await.unwrap() >= 510.0;
    eventually("every entry to be spooled or dropped", all_counted).await;
    assert!(dropped().await > 0.0);
    assert!(gateway.metric(SPOOL_BYTES).await <= Some(1024.0 * 1024.0));
    assert!(gateway.log().contains("LEDGER_SPOOL_MAX_MB"));

    postgres.restart().await;
    reaches(&gateway, SPOOL_BYTES, 0.0).await;
    assert_eq!(
        totals(&database).await,
        format!("{}|5", 505.0 - dropped().await)
    );
}

#[tokio::test]
async fn past_snapshot_max_age_downloads_wait_for_the_database() {
    let mut postgres = Postgres::start().await;
    let builder = Gateway::builder().database(postgres.create_database().await);
    let gateway = builder.env("SNAPSHOT_MAX_AGE", "5s").start().await;
    set_scene(&gateway).await;
    let download = async || gateway.download(&Npm, "default", &allowed()).await;

    postgres.stop().await;
    eventually("a refusal", async || download().await.status == 503).await;
    assert!(download().await.text().contains("SNAPSHOT_MAX_AGE"));
    postgres.restart().await;
    eventually("a download", async || download().await.status == 200).await;
}

#[tokio::test]
async fn replicas_start_together_and_work_through_a_transaction_pooler() {
    let database = Database::create().await;
    let Some(pooler) = Pooler::before(&database).await else {
        return;
    };
    let builder = Gateway::builder()
        .env("DATABASE_URL", pooler.url.as_str())
        .upstream(&gateway_e2e::Upstream::start());
    let (first, second) = tokio::join!(builder.clone().start(), builder.start());
    set_scene(&first).await;
    // A write makes a replica reload before it answers.
    second.service_account("ci").await;

    tokio::join!(download_pairs(&first, 30), download_pairs(&second, 30));
    expect_pairs(&first, &database, 60).await;
    assert_eq!(second.ledger("decision=BLOCK", 60).await.len(), 60);
    for replica in [first, second] {
        assert!(!replica.log().contains("ERROR"));
    }
}
