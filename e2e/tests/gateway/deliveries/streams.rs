//! The HTTP vendors' requests and answers, as their documentation gives them, and stdout.

use gateway_e2e::{Gateway, Reply, Upstream, eventually};
use serde_json::{Value, json};

use super::{
    STREAMS, add, add_policy, body, download_blocked, health, json_lines, received, send_test,
    set_scene,
};

const HEC: &str = "/services/collector/event";

async fn add_stream(gateway: &Gateway, kind: &str, receiver: &Upstream) -> String {
    let stream = json!({
        "name": kind, "type": kind, "url": receiver.url(""), "auth": {"token": "key"},
        "events": ["download.blocked", "policy.created"],
    });
    add(gateway, STREAMS, stream).await
}

fn answer(status: u16, body: &Value) -> Reply {
    Reply::status(status).body(body.to_string())
}

#[tokio::test]
async fn each_vendor_gets_its_own_form() {
    let gateway = Gateway::start().await;
    set_scene(&gateway).await;
    let receiver = Upstream::start();
    receiver.put("/", Reply::status(204));
    receiver.put(HEC, json!({"text": "Success", "code": 0}));
    receiver.put("/api/v2/logs", answer(202, &json!({})));
    receiver.put("/_bulk", json!({"errors": false, "items": []}));
    let mut streams = Vec::new();
    for kind in ["http", "splunk", "datadog", "elasticsearch"] {
        streams.push(add_stream(&gateway, kind, &receiver).await);
    }
    streams.push(add(&gateway, STREAMS, json!({"name": "out", "type": "stdout"})).await);
    let id = download_blocked(&gateway).await;
    let first_to = async |path| received(&receiver, path, 1).await.remove(0);

    let event = body(&first_to("/").await)[0].clone();
    assert_eq!([&event["id"], &event["type"]], [&id, "download.blocked"]);
    assert_eq!(event["data"]["packageName"], "left-pad");

    let splunk = first_to(HEC).await;
    assert_eq!(splunk.header("authorization"), Some("Splunk key"));
    assert_eq!(body(&splunk)["event"], event);

    let datadog = first_to("/api/v2/logs").await;
    assert_eq!(datadog.header("dd-api-key"), Some("key"));
    assert_eq!(datadog.header("authorization"), None);
    assert_eq!(body(&datadog)[0]["event"], event);

    let bulk = first_to("/_bulk").await;
    assert_eq!(bulk.header("authorization"), Some("ApiKey key"));
    assert_eq!(bulk.header("content-type"), Some("application/x-ndjson"));
    assert!(bulk.body.ends_with(b"\n"));
    let lines = json_lines(&bulk.body);
    assert_eq!(
        lines[0],
        json!({"create": {"_index": "package-gateway", "_id": id}})
    );
    assert_eq!(lines[1]["@timestamp"], event["timestamp"]);

    let line = event.to_string();
    eventually("the event on stdout", async || {
        gateway.log().contains(&line)
    })
    .await;
    for stream in &streams {
        health(&gateway, stream, |it| {
            it["pending"] == 0 && it["lastError"].is_null()
        })
        .await;
        assert_eq!(
            send_test(&gateway, stream).await["delivered"],
            true,
            "{stream}"
        );
    }
}

#[tokio::test]
async fn a_stream_waits_out_a_failure_and_passes_over_only_the_event_at_fault() {
    let gateway = Gateway::start().await;
    let receiver = Upstream::start();
    receiver.fail_with(Reply::status(403));
    let mut streams = Vec::new();
    for kind in ["http", "splunk", "elasticsearch"] {
        streams.push(add_stream(&gateway, kind, &receiver).await);
    }
    for name in ["a", "b", "c"] {
        add_policy(&gateway, name).await;
    }
    let bulk = |status: u16, kind: &str| {
        let failed = json!({"create": {"status": status, "error": {"type": kind}}});
        let items = json!([{"create": {"status": 201}}, failed, {"create": {"status": 409}}]);
        json!({"errors": true, "items": items})
    };
    for stream in &streams {
        let health = health(&gateway, stream, |it| it["lastError"].is_string()).await;
        assert_eq!(health["lastError"], "answered 403 Forbidden");
        assert_eq!(health["pending"], 3);
    }
    // Once a stream has sent all three together, no smaller batch is on its way.
    for path in ["/", HEC, "/_bulk"] {
        eventually("a batch of three", async || {
            let mut requests = received(&receiver, path, 1).await;
            String::from_utf8_lossy(&requests.pop().unwrap().body)
                .matches("targetId")
                .count()
                == 3
        })
        .await;
    }
    receiver.put("/", Reply::status(413));
    let invalid = json!({"text": "Invalid data format", "code": 6, "invalid-event-number": 2});
    receiver.put(HEC, answer(400, &invalid));
    receiver.put("/_bulk", bulk(429, "es_rejected_execution_exception"));
    receiver.come_back();
    let is_throttled = |it: &Value| it["lastError"].as_str().unwrap().contains("429");
    assert_eq!(
        health(&gateway, &streams[2], is_throttled).await["pending"],
        3
    );
    receiver.put("/_bulk", bulk(400, "document_parsing_exception"));
    gateway
        .admin
        .put(&streams[2], json!({"name": "now"}))
        .await
        .expect(200);

    for (stream, expected) in streams.iter().zip([[0, 3], [2, 1], [2, 1]]) {
        let health = health(&gateway, stream, |it| it["pending"] == 0).await;
        assert_eq!(
            [&health["delivered"], &health["dropped"]],
            expected,
            "{health}"
        );
    }
    let halved = body(&received(&receiver, "/", 1).await.pop().unwrap());
    assert_eq!(halved[0]["data"]["target"], "c");
    let bulk = received(&receiver, "/_bulk", 1).await.pop().unwrap();
    assert!(json_lines(&bulk.body)[1]["data"]["after"].is_string());
}
