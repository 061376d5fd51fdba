//! A file that was served has a row, whatever becomes of the replica or its disk.

use std::{collections::HashSet, fs};

use futures::future::join_all;
use gateway_e2e::{Database, Gateway, GatewayBuilder, Postgres, Redis, Tarball, eventually};
use parking_lot::Mutex;

use super::fleet::Fleet;

const HANDED_OVER: &str = "handed the ledger spool over";
const TAKEN_OVER: &str = "took over ledger entries";

async fn logs(gateway: &Gateway, text: &str) {
    let is_logged = async || gateway.log().contains(text);
    eventually(&format!("{text:?} in the log"), is_logged).await;
}

/// The ids of `count` downloads.
async fn download(gateway: &Gateway, count: usize) -> HashSet<String> {
    let path = Tarball::publish(&gateway.upstream, "widget", 1_000).path_in("default");
    let mut ids = HashSet::new();
    for _ in 0..count {
        let answer = gateway.downloader.get(&path).await.expect(200);
        ids.insert(answer.header("x-request-id").unwrap().to_owned());
    }
    ids
}

async fn stored_ids(database: &Database) -> HashSet<String> {
    let ids = database.sql("SELECT id FROM ledger_entries").await;
    ids.lines().map(str::to_owned).collect()
}

fn is_spool_empty(gateway: &Gateway) -> bool {
    let files = fs::read_dir(gateway.data_dir().join("spool")).unwrap();
    (files.flat_map(|file| file?.metadata())).all(|file| file.len() == 0)
}

/// Waits until the spool is empty and each of `served` has its row. Expects the dashboard to count
/// each row once, and returns their number.
async fn expect_rows(gateway: &Gateway, served: &HashSet<String>) -> usize {
    eventually("a row for each download", async || {
        is_spool_empty(gateway) && stored_ids(gateway.database()).await.is_superset(served)
    })
    .await;
    let rows = gateway
        .database()
        .sql("SELECT count(*) FROM ledger_entries")
        .await;
    let rows: usize = rows.parse().unwrap();
    let stats = gateway.admin.get("/api/admin/dashboard/stats").await;
    assert_eq!(stats.expect(200).json()["totals"]["downloads"], rows);
    rows
}

async fn start_on(postgres: &Postgres, builder: GatewayBuilder) -> Gateway {
    let patient = builder.env("LEDGER_SHUTDOWN_TIMEOUT", "1m");
    let database = postgres.create_database().await;
    patient.database(database).start().await
}

#[tokio::test]
async fn a_replica_that_is_killed_under_load_has_a_row_for_every_answer() {
    const CLIENTS: usize = 16;
    let mut gateway = Gateway::builder().cache().start().await;
    let path = Tarball::publish(&gateway.upstream, "widget", 16 << 10).path_in("default");
    let (downloader, served) = (gateway.downloader.clone(), Mutex::new(HashSet::new()));
    for kills in 1..=3 {
        let clients = join_all((0..CLIENTS).map(|_| async {
            while let Ok(answer) = downloader.get(&path).stream().await {
                assert_eq!(answer.status(), 200);
                let id = answer.headers()["x-request-id"].to_str().unwrap();
                served.lock().insert(id.to_owned());
                answer.bytes().await.ok();
            }
        }));
        let enough = served.lock().len() + 1_000;
        let killing = async {
            eventually("load", async || served.lock().len() > enough).await;
            gateway.kill().await;
        };
        tokio::join!(clients, killing);
        gateway.restart().await;
        let served = served.lock().clone();
        // A request that the kill cut off may have a row too.
        assert!(expect_rows(&gateway, &served).await <= served.len() + kills * CLIENTS);
    }
}

#[tokio::test]
async fn a_full_disk_and_a_full_spool_lose_nothing_that_memory_has_room_for() {
    let Some(full_disk) = Gateway::builder().with_tmpfs("$DATA_DIR/spool", "size=4k") else {
        return;
    };
    let small_spool = Gateway::builder().env("LEDGER_SPOOL_MAX_MB", "1");
    let mut postgres = Postgres::start().await;
    let fleet = Fleet::on(postgres.create_database().await, small_spool, full_disk).await;
    let (full_spool, full_disk) = (&fleet.caching, &fleet.streaming);
    let metadata = serde_json::json!({"note": "x".repeat(2000)});
    let bulky = full_spool.traffic_token(metadata).await;

    postgres.stop().await;
    full_spool.traffic.burst(&bulky, 500).await;
    full_spool.logs("LEDGER_SPOOL_MAX_MB").await;
    full_disk.traffic.burst(&bulky, 10).await;
    full_disk.logs("the disk refuses").await;
    fleet.round().await;
    let size = full_spool.gateway.metric("gateway_ledger_spool_bytes");
    assert!(size.await <= Some(1024.0 * 1024.0));

    postgres.restart().await;
    fleet.finish().await;
}

#[tokio::test]
async fn a_replica_that_is_removed_during_an_outage_hands_its_spool_to_a_peer() {
    let (mut postgres, mut redis) = (Postgres::start().await, Redis::start().await);
    let mut removed = start_on(&postgres, Gateway::builder().redis(&redis)).await;
    let mut peer = removed.replica().start().await;

    postgres.stop().await;
    let served = download(&removed, 20).await;
    assert!(removed.terminate().await.success());
    assert!(removed.log().contains(HANDED_OVER));
    // From here on, only the peer's disk stands between the entries and their loss.
    logs(&peer, TAKEN_OVER).await;
    redis.restart().await;
    peer.kill().await;

    postgres.restart().await;
    peer.restart().await;
    assert_eq!(expect_rows(&peer, &served).await, 20);

    // A disk that outlasts its replica still has them, and adds nothing.
    assert!(!is_spool_empty(&removed));
    removed.restart().await;
    assert_eq!(expect_rows(&removed, &served).await, 20);
}

#[tokio::test]
async fn the_last_replica_waits_for_redis_and_leaves_even_its_memory_to_the_next() {
    let Some(full_disk) = Gateway::builder().with_tmpfs("$DATA_DIR/spool", "size=4k") else {
        return;
    };
    let (mut postgres, mut redis) = (Postgres::start().await, Redis::start().await);
    let mut removed = start_on(&postgres, full_disk.redis(&redis)).await;

    postgres.stop().await;
    redis.stop().await;
    let served = download(&removed, 50).await;
    logs(&removed, "the disk refuses").await;
    removed.begin_shutdown();
    logs(&removed, "cannot hand the ledger spool over yet").await;
    redis.restart().await;
    assert!(removed.exit().await.success());
    assert!(removed.log().contains(HANDED_OVER));

    postgres.restart().await;
    let next = removed.replica().start().await;
    assert_eq!(expect_rows(&next, &served).await, 50);
}

#[tokio::test]
async fn a_replica_that_restarts_during_an_outage_hands_over_when_it_is_stopped_or_gives_up() {
    let (mut postgres, redis) = (Postgres::start().await, Redis::start().await);
    let mut stopped = start_on(&postgres, Gateway::builder().redis(&redis)).await;
    let mut failing = stopped.replica().start().await;
    postgres.stop().await;
    let served = &download(&stopped, 5).await | &download(&failing, 5).await;

    stopped.set_env("DATABASE_WAIT", "10m");
    stopped.crash().await;
    failing.set_env("DATABASE_WAIT", "1s");
    for _ in 0..2 {
        failing.crash().await;
        assert!(!failing.exit().await.success());
    }
    assert_eq!(failing.log().matches(HANDED_OVER).count(), 1);
    logs(&stopped, "waiting for the database").await;
    assert!(stopped.terminate().await.success());

    postgres.restart().await;
    let next = stopped.replica().start().await;
    assert_eq!(expect_rows(&next, &served).await, 10);
}

#[tokio::test]
async fn a_slow_download_is_cut_off_before_the_spool_is_handed_over() {
    let (mut postgres, mut redis) = (Postgres::start().await, Redis::start().await);
    let hasty = Gateway::builder().env("SHUTDOWN_TIMEOUT", "1s");
    let mut removed = start_on(&postgres, hasty.redis(&redis)).await;
    postgres.stop().await;
    redis.stop().await;
    download(&removed, 1).await;

    let upstream = removed.upstream.clone();
    let path = Tarball::publish(&upstream, "slow", 1_000).path_in("default");
    upstream.forget_requests();
    upstream.sabotage(|_, reply| reply.hang());
    let slow = removed.downloader.get(&path).attempt();
    let stopping = async {
        eventually("the miss", async || !upstream.requests().is_empty()).await;
        removed.begin_shutdown();
        logs(&removed, "cannot hand the ledger spool over yet").await;
        upstream.resume();
    };
    let (slow, ()) = tokio::join!(slow, stopping);
    assert!(slow.is_err());
    redis.restart().await;
    assert!(removed.exit().await.success());
    assert!(removed.log().contains(HANDED_OVER));
}

#[tokio::test]
async fn without_redis_a_stopping_replica_waits_for_the_database() {
    let mut postgres = Postgres::start().await;
    let mut removed = start_on(&postgres, Gateway::builder()).await;
    postgres.stop().await;
    let served = download(&removed, 5).await;
    removed.begin_shutdown();
    logs(&removed, "cannot write the ledger").await;
    postgres.restart().await;
    assert!(removed.exit().await.success());
    assert_eq!(stored_ids(removed.database()).await, served);
}
