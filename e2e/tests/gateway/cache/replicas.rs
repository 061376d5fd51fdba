//! Two gateways on one PostgreSQL and one Redis. How quickly a change spreads is measured by the
//! benchmark.

use gateway_e2e::{Gateway, Redis, Tarball, eventually, wait_for};
use serde_json::{Value, json};

use super::support::*;

pub async fn connected_pair(redis: &Redis) -> (Gateway, Gateway) {
    let builder = Gateway::builder().cache().redis(redis);
    let one = builder.trusting_test_ca().env("REPLICA_NAME", "one");
    let one = one.start().await;
    let two = one.replica().env("REPLICA_NAME", "two").start().await;
    until_table_is(&one, &["one", "two"]).await;
    until_table_is(&two, &["one", "two"]).await;
    (one, two)
}

pub async fn until_table_is(gateway: &Gateway, names: &[&str]) -> Vec<Value> {
    wait_for(&format!("a table of {names:?}"), async || {
        let rows = status(gateway).await["replicas"]
            .as_array()
            .unwrap()
            .clone();
        let listed = rows.iter().map(|row| row["name"].as_str().unwrap());
        listed.eq(names.iter().copied()).then_some(rows)
    })
    .await
}

async fn assert_changes_spread(from: &Gateway, to: &Gateway, name: &str) {
    let file = cached(to, name, 100).await;
    let path = file.path_in("default");

    let pipeline = from.service_account(name).await;
    let request = json!({"name": name, "expiresIn": "1h"});
    let minted = pipeline.post("/api/admin/ci-tokens", request).await;
    let job = to.caller(&minted.field("token"));
    job.get(&path).await.expect(200);
    from.delete("ci-tokens", &minted.field("id")).await;
    eventually("the revocation", async || {
        job.get(&path).await.status == 401
    })
    .await;

    purge_package(from, name).await;
    eventually("the purge", async || fetch(to, &file).await == "MISS").await;

    for (enabled, result) in [(false, "BYPASS"), (true, "HIT")] {
        configure(from, json!({"enabled": enabled})).await;
        eventually("the switch", async || fetch(to, &file).await == result).await;
    }

    let conditions = json!({"conditions": {"packages": [{"name": name}]}});
    from.policy(name, conditions).await;
    let blocked = async || to.downloader.get(&path).await.status == 403;
    eventually("the policy", blocked).await;
}

#[tokio::test]
async fn failure_table_changes_and_purges_spread_with_redis_up_and_with_redis_stopped() {
    let mut redis = Redis::start().await;
    let (one, two) = connected_pair(&redis).await;
    assert_changes_spread(&one, &two, "redis-up").await;
    redis.stop().await;
    assert_changes_spread(&two, &one, "redis-down").await;
}

#[tokio::test]
async fn limits_rule_6_changed_limits_apply_on_every_replica() {
    let one = caching_gateway().await;
    let two = one.replica().start().await;
    for file in Tarball::publish_versions(&one.upstream, "lib", 5, 100) {
        assert_eq!(fetch(&one, &file).await, "MISS");
        assert_eq!(fetch(&two, &file).await, "MISS", "replicas share no files");
    }
    configure(&one, json!({"maxFiles": 3})).await;
    for replica in [&one, &two] {
        eventually("eviction", async || stored_files(replica).len() == 2).await;
    }
}

#[tokio::test]
async fn replica_table_shows_each_replicas_figures_and_loses_a_killed_one_after_a_minute() {
    let redis = Redis::start().await;
    let (one, mut two) = connected_pair(&redis).await;
    let file = cached(&two, "lib", 1000).await;
    for _ in 0..3 {
        fetch(&two, &file).await;
    }
    // Brings the next report forward.
    configure(&one, json!({"maxSizeGb": 0.25})).await;
    let row = wait_for("a report", async || {
        let row = until_table_is(&one, &["one", "two"]).await.remove(1);
        (row["maxSizeBytes"] == 256 * MIB).then_some(row)
    })
    .await;
    let figures = ["state", "sizeBytes", "files", "hitShare"].map(|field| row[field].clone());
    assert_eq!(json!(figures), json!(["on", 1000, 1, 0.75]));

    // This one goes on reporting, and so outlasts the minute.
    let mut three = one.replica().env("REPLICA_NAME", "three").start().await;
    until_table_is(&one, &["one", "three", "two"]).await;
    configure(&one, json!({"maxSizeGb": 0.5})).await;
    two.kill().await;
    let last = until_table_is(&one, &["one", "three", "two"])
        .await
        .remove(2);
    let rows = until_table_is(&three, &["one", "three"]).await;
    let time = |row: &Value| {
        chrono::DateTime::parse_from_rfc3339(row["reportedAt"].as_str().unwrap()).unwrap()
    };
    assert!((time(&rows[1]) - time(&last)).num_seconds() >= 59);

    three.terminate().await;
    assert_eq!(own_row(&one).await["name"], "one");
}
