//! Redis as it is found in practice: protected, shared, and not always there.

use gateway_e2e::{Gateway, Redis, Tarball, eventually};
use serde_json::json;

use super::{
    replicas::{connected_pair, until_table_is},
    support::*,
};

async fn until_redis_is(gateway: &Gateway, state: &str) {
    let reached = async || status(gateway).await["redis"] == state;
    eventually(&format!("Redis to be {state}"), reached).await;
}

async fn check(gateway: &Gateway) -> gateway_e2e::Answer {
    let request = json!({"ecosystem": "npm", "package": "lib"});
    gateway.admin.post("/api/package-check", request).await
}

#[tokio::test]
async fn redis_may_be_down_at_the_start_and_come_and_go() {
    let mut redis = Redis::start().await;
    redis.stop().await;
    let builder = Gateway::builder().cache().redis(&redis);
    let one = builder.env("REPLICA_NAME", "one").start().await;
    let _two = one.replica().env("REPLICA_NAME", "two").start().await;
    assert_eq!(status(&one).await["redis"], "unreachable");
    let file = cached(&one, "lib", 100).await;

    redis.restart().await;
    until_table_is(&one, &["one", "two"]).await;
    assert_eq!(one.metric("gateway_redis_connected").await, Some(1.0));

    redis.freeze();
    assert_eq!(fetch(&one, &file).await, "HIT");
    check(&one).await.expect(200);
    until_redis_is(&one, "unreachable").await;
    assert_eq!(own_row(&one).await["name"], "one");

    redis.restart().await;
    until_table_is(&one, &["one", "two"]).await;
}

#[tokio::test]
async fn tls_and_a_password_are_supported_and_the_password_is_never_logged() {
    let redis = Redis::start_protected("open/sesame").await;
    let (one, _two) = connected_pair(&redis).await;

    let wrong_password = redis.url().replace("sesame", "barley");
    let wrong_password = one.replica().env("REDIS_URL", wrong_password);
    let untrusting = one.replica().without_env("EXTRA_CA_FILE");
    for (builder, cause) in [(wrong_password, "WRONGPASS"), (untrusting, "certificate")] {
        let outsider = builder.start().await;
        eventually("a complaint", async || outsider.log().contains(cause)).await;
        assert_eq!(status(&outsider).await["redis"], "unreachable");
        let log = outsider.log() + &one.log();
        assert!(!log.contains("sesame") && !log.contains("barley"), "{log}");
    }
}

#[tokio::test]
async fn installations_that_share_a_redis_do_not_see_each_other() {
    let redis = Redis::start().await;
    let stranger = Gateway::builder().redis(&redis).start().await;
    until_redis_is(&stranger, "connected").await;
    let _pair = connected_pair(&redis).await;
    assert_eq!(own_row(&stranger).await["state"], "off");
}

#[tokio::test]
async fn the_package_check_limit_is_shared_and_is_counted_locally_without_redis() {
    let mut redis = Redis::start().await;
    let (one, two) = connected_pair(&redis).await;
    Tarball::publish(&one.upstream, "lib", 100);
    for _ in 0..15 {
        check(&one).await.expect(200);
        check(&two).await.expect(200);
    }
    for replica in [&one, &two] {
        let refusal = check(replica).await.expect(429);
        let wait: u32 = refusal.header("retry-after").unwrap().parse().unwrap();
        assert!((1..=60).contains(&wait));
    }

    redis.stop().await;
    for _ in 0..15 {
        check(&one).await.expect(200);
    }
    check(&one).await.expect(429);
}

#[tokio::test]
async fn a_write_is_announced_through_redis() {
    let redis = Redis::start().await;
    let (one, _two) = connected_pair(&redis).await;
    let published = async || redis.calls("publish").await;
    let before = published().await;
    purge(&one, json!({"all": true})).await;
    eventually("a nudge", async || published().await > before).await;
}
