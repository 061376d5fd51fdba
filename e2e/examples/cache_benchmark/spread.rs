//! How long a change made on one replica takes to hold on another.

use std::time::{Duration, Instant};

use gateway_e2e::{Gateway, GatewayBuilder, Redis, Tarball, eventually};
use serde_json::json;

use crate::{download, report};

const ROUNDS: usize = 5;

pub async fn between_replicas(builder: GatewayBuilder) {
    let mut redis = Redis::start().await;
    let one = builder.redis(&redis).start().await;
    let two = one.replica().start().await;
    let connected = async || two.metric("gateway_redis_connected").await == Some(1.0);
    eventually("Redis", connected).await;
    rounds(&one, &two, "up").await;
    redis.stop().await;
    rounds(&one, &two, "stopped").await;
}

async fn rounds(from: &Gateway, to: &Gateway, redis: &str) {
    let mut longest = [Duration::ZERO; 4];
    for number in 0..ROUNDS {
        let times = round(from, to, &format!("{redis}-{number}")).await;
        longest = std::array::from_fn(|kind| longest[kind].max(times[kind]));
    }
    let [revocation, purge, settings, policy] = longest;
    report(
        format!("A change reaches another replica, Redis {redis} (longest of {ROUNDS})"),
        format!(
            "policy {policy:.0?}, revocation {revocation:.0?}, \
             settings {settings:.0?}, purge {purge:.0?}"
        ),
    );
}

async fn round(from: &Gateway, to: &Gateway, name: &str) -> [Duration; 4] {
    let file = Tarball::publish(&to.upstream, name, 100);
    let path = file.path_in("default");
    let comes_as = async |result| download(to, &file).await == result;
    let switch = async |enabled| {
        let change = json!({"enabled": enabled});
        let answer = from.admin.put("/api/artifact-cache/settings", change);
        answer.await.expect(200)
    };
    switch(true).await;
    eventually("a hit", async || comes_as("HIT").await).await;

    let request = json!({"name": name, "expiresIn": "1h"});
    let pipeline = from.service_account(name).await;
    let minted = pipeline.post("/api/admin/ci-tokens", request).await;
    let job = to.caller(&minted.field("token"));
    job.get(&path).await.expect(200);

    let id = minted.field("id");
    let purge = async {
        let request = json!({"ecosystem": "npm", "package": name});
        from.admin.post("/api/artifact-cache/purge", request).await
    };
    let policy = json!({"conditions": {"packages": [{"name": name}]}});
    let revoked = async || job.get(&path).await.status == 401;
    let blocked = async || to.downloader.get(&path).await.status == 403;
    [
        time(from.delete("ci-tokens", &id), revoked).await,
        time(purge, async || comes_as("MISS").await).await,
        time(switch(false), async || comes_as("BYPASS").await).await,
        time(from.policy(name, policy), blocked).await,
    ]
}

/// From before the change is sent until it is seen to hold.
async fn time(change: impl Future, holds: impl AsyncFnMut() -> bool) -> Duration {
    let start = Instant::now();
    change.await;
    eventually("the change to hold", holds).await;
    start.elapsed()
}
