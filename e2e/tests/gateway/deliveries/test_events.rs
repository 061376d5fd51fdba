//! A receiver's health follows test events and redeliveries too.

use gateway_e2e::{Gateway, Reply, Upstream};
use serde_json::json;

use super::{STREAMS, WEBHOOKS, add, health, send_test};

#[tokio::test]
async fn health_follows_test_events_and_redeliveries() {
    let (gateway, receiver) = (Gateway::start().await, Upstream::start());
    let (url, events) = (receiver.url("/hook"), ["download.blocked"]);
    let webhook = add(&gateway, WEBHOOKS, json!({"url": url, "events": events})).await;
    let stream = json!({"name": "logs", "type": "http", "url": url, "events": events});
    let stream = add(&gateway, STREAMS, stream).await;
    let health_after_test = async |record| {
        send_test(&gateway, record).await;
        gateway.admin.get(record).await.json()["health"].clone()
    };

    for record in [&webhook, &stream] {
        receiver.put("/hook", Reply::status(403));
        let failing = health_after_test(record).await;
        assert_eq!(failing["lastError"], "answered 403 Forbidden");
        assert!(failing["lastSuccessAt"].is_null() && failing["retryAt"].is_null());

        receiver.put("/hook", Reply::status(200));
        let mended = health_after_test(record).await;
        assert!(mended["lastError"].is_null() && mended["lastSuccessAt"].is_string());
        assert_eq!(mended["delivered"], 1);
    }

    health(&gateway, &webhook, |it| it["dropped"] == 1).await;
    let redeliver = format!("{webhook}/redeliver");
    gateway.admin.request("POST", &redeliver).await.expect(202);
    let caught_up = health(&gateway, &webhook, |it| it["delivered"] == 2).await;
    assert_eq!(caught_up["dropped"], 0);
}
