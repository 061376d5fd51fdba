use gateway_e2e::{Gateway, Redis};

use super::fleet::Fleet;

async fn expect_connected(fleet: &Fleet, connected: f64) {
    for replica in fleet.replicas() {
        replica.reaches("gateway_redis_connected", connected).await;
        replica.expect_green_probes().await;
    }
    fleet.round().await;
}

#[tokio::test]
async fn frozen_or_gone_it_holds_up_neither_downloads_nor_changes() {
    let mut redis = Redis::start().await;
    let fleet = Fleet::start(Gateway::builder().redis(&redis)).await;
    expect_connected(&fleet, 1.0).await;

    redis.freeze();
    fleet.expect_a_new_policy_to_spread("while-frozen").await;
    fleet.round().await;
    redis.stop().await;
    expect_connected(&fleet, 0.0).await;
    fleet.expect_a_new_policy_to_spread("while-gone").await;

    redis.restart().await;
    expect_connected(&fleet, 1.0).await;
    fleet.finish().await;
}
