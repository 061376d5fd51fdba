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
    let slack = json!({
        "url": receiver.url("/services/hush-path"), "format": "slack", "events": ["job.retried"],
        "secret": "whsec_hushhushhushhushhushhushhushhush",
    });
    let stream = json!({
        "name": "siem", "type": "http", "url": receiver.url("/in?key=hush-query"),
        "auth": {"token": "hush-token"}, "events": ["job.retried"],
    });
    let records = [
        add(&gateway, WEBHOOKS, slack).await,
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
    assert_eq!(requests[1].target, "/in?key=hush-query");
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
