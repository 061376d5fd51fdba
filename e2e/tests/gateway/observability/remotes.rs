use gateway_e2e::{Fixture, Gateway, Redis, Reply, fixtures::Npm, wait_for};
use serde_json::{Value, json};

async fn metric(gateway: &Gateway, name: &str, label: &str) -> Option<f64> {
    let series = format!(r#"gateway_upstream_{name}{{ecosystem="npm",remote="mirror"{label}}}"#);
    gateway.metric(&series).await
}

async fn health(gateway: &Gateway) -> Value {
    let list = gateway.admin.get("/api/admin/repositories/health").await;
    let items = list.expect(200).json()["items"].take();
    let mut items = items.as_array().unwrap().iter();
    let mirror = items.find(|it| it["key"] == "mirror");
    mirror.cloned().unwrap_or_default()
}

#[tokio::test]
#[expect(clippy::cast_precision_loss, reason = "the counts are small")]
async fn a_remotes_requests_are_counted_and_its_health_is_shared_among_replicas() {
    let redis = Redis::start().await;
    let builder = Gateway::builder().cache().redis(&redis);
    let one = builder.env("REPLICA_NAME", "one").start().await;
    let url = one.upstream.remote_url("npm");
    let mirror = json!({"ecosystem": "npm", "key": "mirror", "type": "remote", "url": url});
    let id = one.create("repositories", mirror).await;
    let two = one.replica().env("REPLICA_NAME", "two").start().await;
    assert_eq!(health(&one).await["status"], "idle");

    let widget = Npm.release("widget", "1.0.0");
    one.upstream.publish(&Npm, [&widget]);
    let (mut file, mut document) = (0, 0);
    for _ in 0..3 {
        let answer = one.metadata(&Npm, "mirror", &widget.name).await;
        document = answer.expect(200).body.len();
        let answer = one.download(&Npm, "mirror", &widget).await;
        file = answer.expect(200).body.len();
    }
    one.metadata(&Npm, "mirror", "absent").await.expect(404);
    let asked = one.upstream.requests().len();
    for (name, label, expected) in [
        ("response_seconds_count", "", asked),
        ("saved_requests_total", r#",kind="file""#, 2),
        ("saved_bytes_total", r#",kind="file""#, 2 * file),
        ("saved_requests_total", r#",kind="metadata""#, 2),
        ("saved_bytes_total", r#",kind="metadata""#, 2 * document),
        ("paused", "", 0),
    ] {
        let value = metric(&one, name, label).await;
        assert_eq!(value, Some(expected as f64), "{name}{label}");
    }
    assert!(metric(&one, "received_bytes_total", "").await > Some(file as f64));
    assert_eq!(health(&one).await["errors"], 0);

    one.upstream.fail_with(Reply::status(500));
    for name in ["a", "b", "c", "d", "e", "refused-by-the-pause"] {
        two.metadata(&Npm, "mirror", name).await;
    }
    for (name, label, expected) in [
        ("errors_total", r#",cause="status""#, 5.0),
        ("pauses_total", "", 1.0),
    ] {
        assert!(metric(&two, name, label).await >= Some(expected), "{name}");
    }
    let wait = Reply::status(429).header("retry-after", "600");
    one.upstream.fail_with(wait);
    one.metadata(&Npm, "mirror", "f").await.expect(503);
    assert_eq!(metric(&one, "paused", "").await, Some(1.0));
    let limited = metric(&one, "errors_total", r#",cause="rate_limited""#);
    assert_eq!(limited.await, Some(1.0));

    let shared = wait_for("the other replica's report", async || {
        Some(health(&two).await).filter(|it| it["replicas"][0]["errors"] == 1)
    })
    .await;
    assert_eq!(shared["status"], "paused");
    assert_eq!(shared["savedRequests"], 4);
    assert_eq!(shared["requests"], one.upstream.requests().len());
    let of_two = &shared["replicas"][1];
    assert_eq!(of_two["name"], "two");
    assert_eq!(
        of_two["lastError"]["message"],
        "The registry answered 500 Internal Server Error"
    );

    one.delete("repositories", &id).await;
    assert_eq!(metric(&one, "paused", "").await, None);
    assert_eq!(health(&one).await, Value::Null);
}
