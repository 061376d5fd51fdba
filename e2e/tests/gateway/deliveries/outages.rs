//! No event is lost to an outage of the receiver, a replica or the database.

use std::collections::HashSet;

use futures::{StreamExt, stream};
use gateway_e2e::{Fixture, Gateway, Postgres, Reply, Upstream, eventually, fixtures::Npm};
use serde_json::{Value, json};

use super::{
    STREAMS, WEBHOOKS, add, add_policy, allowed, body, download_blocked, health, received,
    set_scene,
};

const EVENTS: usize = 10_000;
const WHILE_IT_HANGS: usize = 100;

async fn add_both(gateway: &Gateway, receiver: &Upstream, events: &[&str]) -> [String; 2] {
    let webhook = json!({"url": receiver.url("/hook"), "events": events});
    let stream =
        json!({"name": "a", "type": "http", "url": receiver.url("/log"), "events": events});
    [
        add(gateway, WEBHOOKS, webhook).await,
        add(gateway, STREAMS, stream).await,
    ]
}

fn ids_at(receiver: &Upstream, path: &str) -> HashSet<String> {
    let requests = receiver.requests();
    let bodies = requests.iter().filter(|it| it.path == path).map(body);
    let events = bodies.flat_map(|body| match body {
        Value::Array(events) => events,
        event => vec![event],
    });
    events
        .map(|it| it["id"].as_str().unwrap().to_owned())
        .collect()
}

#[tokio::test]
async fn a_receiver_that_was_down_gets_every_event_though_the_sender_is_killed() {
    let mut gateway = Gateway::builder().cache().start().await;
    set_scene(&gateway).await;
    let receiver = Upstream::start();
    receiver.go_down().await;
    let records = add_both(&gateway, &receiver, &["download.allowed"]).await;

    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let url = gateway.url(&Npm.path_in("default", &Npm.file_path(&allowed())));
    let download = async |_| {
        let request = client.get(&url).bearer_auth(gateway.downloader.token());
        let answer = request.send().await.unwrap().error_for_status().unwrap();
        let id = answer.headers()["x-request-id"]
            .to_str()
            .unwrap()
            .to_owned();
        answer.bytes().await.unwrap();
        id
    };
    let downloads = |count| stream::iter(0..count).map(&download).buffer_unordered(8);
    let mut happened: HashSet<_> = downloads(EVENTS).collect().await;
    assert_eq!(happened.len(), EVENTS);
    for record in &records {
        health(&gateway, record, |it| {
            it["pending"] == EVENTS && it["lastError"].is_string()
        })
        .await;
    }

    // The replica dies holding both leases, with requests under way that were never confirmed.
    for path in ["/hook", "/log"] {
        receiver.put(path, Reply::status(200).hang());
    }
    receiver.come_back();
    eventually("both to be tried again", async || {
        for record in &records {
            // An edit ends the pause after a failure.
            let edit = json!({"name": uuid::Uuid::new_v4()});
            gateway.admin.put(record, edit).await.expect(200);
        }
        receiver.hits("/hook") > 0 && receiver.hits("/log") > 0
    })
    .await;
    happened.extend(downloads(WHILE_IT_HANGS).collect::<Vec<_>>().await);
    for record in &records {
        health(&gateway, record, |it| it["pending"] == happened.len()).await;
    }
    gateway.kill().await;
    receiver.forget_requests();
    receiver.resume();

    let replica = gateway.replica().start().await;
    for (record, path) in records.iter().zip(["/hook", "/log"]) {
        let health = health(&replica, record, |it| it["pending"] == 0).await;
        assert_eq!(health["dropped"], 0);
        assert_eq!(
            happened
                .symmetric_difference(&ids_at(&receiver, path))
                .count(),
            0
        );
    }
    let series = r#"gateway_delivery_events_total{kind="stream",result="delivered"}"#;
    assert!(replica.metric(series).await >= Some(10_000.0));
}

#[tokio::test]
async fn an_entry_from_a_spool_is_sent_after_newer_ones() {
    let mut postgres = Postgres::start().await;
    let database = postgres.create_database().await;
    let gateway = Gateway::builder().database(database).start().await;
    set_scene(&gateway).await;
    let mut late = gateway.replica().start().await;
    let receiver = Upstream::start();
    receiver.put("/hook", "ok");
    receiver.put("/log", "ok");
    add_both(&gateway, &receiver, &["download.blocked", "policy.created"]).await;

    postgres.stop().await;
    let spooled = download_blocked(&late).await;
    let is_spooled = async || late.metric("gateway_ledger_spooled_total").await == Some(1.0);
    eventually("the entry to be spooled", is_spooled).await;
    late.kill().await;
    postgres.restart().await;
    eventually("the database", async || {
        gateway.admin.get(STREAMS).await.status == 200
    })
    .await;
    add_policy(&gateway, "newer").await;
    for path in ["/hook", "/log"] {
        received(&receiver, path, 1).await;
        assert!(!ids_at(&receiver, path).contains(&spooled));
    }

    late.restart().await;
    for path in ["/hook", "/log"] {
        eventually("the spooled entry", async || {
            ids_at(&receiver, path).contains(&spooled)
        })
        .await;
    }
}
