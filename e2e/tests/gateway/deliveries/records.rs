//! What is refused, what is never shown, and what retention removes.

use gateway_e2e::{Gateway, Upstream, eventually};
use serde_json::json;

use super::{STREAMS, WEBHOOKS, add, add_policy, health, send_test};

#[tokio::test]
async fn a_bad_record_is_refused_by_field() {
    let gateway = Gateway::start().await;
    let receiver = Upstream::start();
    let url = receiver.url("/");
    let webhooks = [
        ("events", json!({"url": url, "events": []})),
        (
            "events[1]",
            json!({"url": url, "events": ["*", "download.blokced"]}),
        ),
        ("events[0]", json!({"url": url, "events": ["pol*"]})),
        ("url", json!({"url": "nowhere", "events": ["*"]})),
        (
            "url",
            json!({"url": url.replace("http", "ftp"), "events": ["*"]}),
        ),
        (
            "url",
            json!({"url": url.replace("//", "//a:b@"), "events": ["*"]}),
        ),
        (
            "secret",
            json!({"url": url, "events": ["*"], "secret": "short"}),
        ),
        // Disabled, so that nothing could be sent there even if it were saved.
        (
            "url",
            json!({"url": "http://169.254.1.1/", "events": ["*"], "enabled": false}),
        ),
    ];
    let streams = [
        ("url", json!({"name": "a", "type": "http"})),
        ("url", json!({"name": "a", "type": "syslog", "url": url})),
        ("url", json!({"name": "a", "type": "stdout", "url": url})),
        (
            "index",
            json!({"name": "a", "type": "http", "url": url, "index": "b"}),
        ),
        (
            "auth.token",
            json!({"name": "a", "type": "splunk", "url": url}),
        ),
        (
            "auth.token",
            json!({"name": "a", "type": "http", "url": url, "auth": {"token": "a\nb"}}),
        ),
        (
            "url",
            json!({"name": "a", "type": "syslog", "url": "tcp://[fe80::1]", "enabled": false}),
        ),
    ];
    for (collection, cases) in [(WEBHOOKS, &webhooks[..]), (STREAMS, &streams)] {
        for (field, record) in cases {
            let answer = gateway
                .admin
                .post(collection, record.clone())
                .await
                .expect(400);
            assert_eq!(answer.field("field"), *field, "{record}");
        }
        assert_eq!(gateway.admin.get(collection).await.json()["total"], 0);
    }
}

#[tokio::test]
async fn secrets_are_used_and_kept_but_never_shown() {
    let gateway = Gateway::start().await;
    let admin = &gateway.admin;
    let receiver = Upstream::start();
    let webhook = json!({
        "url": receiver.url("/services/hush-path"), "events": ["job.retried"],
        "secret": "whsec_hushhushhushhushhushhushhushhush",
    });
    let stream = json!({
        "name": "siem", "type": "http", "url": receiver.url("/hush-in?key=hush-query"),
        "auth": {"token": "hush-token"}, "events": ["job.retried"],
    });
    let records = [
        add(&gateway, WEBHOOKS, webhook).await,
        add(&gateway, STREAMS, stream).await,
    ];
    let mut shown = Vec::new();
    for record in &records {
        let mut as_read = admin.get(record).await.expect(200).json();
        as_read["name"] = json!("renamed");
        shown.push(admin.put(record, as_read).await.expect(200).text());
        let attempt = send_test(&gateway, record).await;
        assert_eq!(attempt["status"], 404);
        shown.push(attempt.to_string());
    }
    let requests = receiver.requests();
    assert_eq!(requests[0].target, "/services/hush-path");
    assert_eq!(requests[1].target, "/hush-in?key=hush-query");
    assert_eq!(
        requests[1].header("authorization"),
        Some("Bearer hush-token")
    );
    receiver.go_down().await;
    shown.push(send_test(&gateway, &records[0]).await.to_string());

    let elsewhere = Upstream::start().url("/in");
    let moved = admin
        .put(&records[1], json!({"url": elsewhere}))
        .await
        .expect(400);
    assert_eq!(moved.field("field"), "auth");
    let moved = admin
        .put(&records[1], json!({"url": elsewhere, "auth": null}))
        .await;
    assert_eq!(moved.expect(200).json()["hasAuth"], false);
    admin
        .get(&records[0].replace(WEBHOOKS, STREAMS))
        .await
        .expect(404);

    shown.push(gateway.database().sql("SELECT * FROM receivers").await);
    for record in &records {
        admin.delete(record).await.expect(204);
    }
    for (feature, changes) in [("webhooks", 3), ("log-streaming", 4)] {
        let audit = admin
            .get(&format!("/api/admin/audit-events?feature={feature}"))
            .await;
        assert_eq!(audit.json()["items"].as_array().unwrap().len(), changes);
        shown.push(audit.text());
    }
    shown.push(gateway.log());
    for text in shown {
        assert!(!text.contains("hush"), "{text}");
    }
    assert_eq!(
        gateway.database().sql("SELECT count(*) FROM secrets").await,
        "0"
    );
}

#[tokio::test]
async fn retention_drops_and_counts_what_has_waited_too_long() {
    let gateway = Gateway::start().await;
    let receiver = Upstream::start();
    let (url, events) = (receiver.url("/missing"), ["policy.created"]);
    let stream = json!({"name": "a", "type": "http", "url": url, "events": events});
    let records = [
        add(&gateway, WEBHOOKS, json!({"url": url, "events": events})).await,
        add(&gateway, STREAMS, stream).await,
    ];
    add_policy(&gateway, "old").await;
    add_policy(&gateway, "recent").await;
    let age = "
        UPDATE webhook_deliveries SET queued_at = now() - interval '31 days'
            WHERE event::text LIKE '%\"old\"%';
        UPDATE stream_backlog SET queued_at = now() - interval '31 days'
            WHERE lines LIKE '%\"old\"%'";
    gateway.database().sql(age).await;
    for record in &records {
        health(&gateway, record, |it| {
            it["lagSeconds"].as_i64() >= Some(30 * 86_400)
        })
        .await;
    }
    eventually("retention to be queued", async || {
        let job = gateway
            .admin
            .post("/api/admin/jobs", json!({"kind": "retention"}));
        job.await.status == 201
    })
    .await;
    for record in &records {
        assert_eq!(
            health(&gateway, record, |it| it["dropped"] == 1).await["pending"],
            1
        );
    }
}

#[tokio::test]
async fn a_full_queue_gives_up_its_oldest_events_and_says_so() {
    let gateway = Gateway::start().await;
    let receiver = Upstream::start();
    let (url, events) = (receiver.url("/missing"), ["policy.created"]);
    let limited = json!({"name": "a", "url": url, "events": events, "queueLimit": 1000});
    let mut stream = limited.clone();
    stream["type"] = json!("http");
    let records = [
        add(&gateway, WEBHOOKS, limited).await,
        add(&gateway, STREAMS, stream).await,
    ];
    let roomy = add(&gateway, WEBHOOKS, json!({"url": url, "events": events})).await;
    add_policy(&gateway, "old").await;
    let multiply = "
        INSERT INTO webhook_deliveries (id, receiver_id, type, event)
            SELECT ('00' || substr(gen_random_uuid()::text, 3))::uuid, receiver_id, type, event
            FROM webhook_deliveries, generate_series(1, 999);
        INSERT INTO stream_backlog (receiver_id, events, lines)
            SELECT receiver_id, events, lines FROM stream_backlog, generate_series(1, 999)";
    gateway.database().sql(multiply).await;
    for name in ["new-1", "new-2"] {
        add_policy(&gateway, name).await;
    }

    for record in &records {
        let health = health(&gateway, record, |it| it["overflowed"] == 2).await;
        assert_eq!([&health["pending"], &health["dropped"]], [1000, 2]);
        let too_low = gateway.admin.put(record, json!({"queueLimit": 999})).await;
        assert_eq!(too_low.expect(400).field("field"), "queueLimit");
    }
    health(&gateway, &roomy, |it| it["pending"] == 1002).await;
    let newest = "
        SELECT (SELECT count(*) FROM webhook_deliveries WHERE event::text LIKE '%new-%')
            + (SELECT count(*) FROM stream_backlog WHERE lines LIKE '%new-%')";
    assert_eq!(gateway.database().sql(newest).await, "6");
    let series = r#"gateway_delivery_events_total{kind="stream",result="overflowed"}"#;
    eventually("the metric", async || {
        gateway.metric(series).await == Some(2.0)
    })
    .await;
}
