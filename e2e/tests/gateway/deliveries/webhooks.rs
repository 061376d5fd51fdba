use std::{fs, process::Command};

use gateway_e2e::{Gateway, Reply, Request, SECRET_KEY, Upstream, find_tool, fixtures::Npm, skip};
use serde_json::json;

use super::{
    WEBHOOKS, add, add_policy, allowed, blocked, body, download_blocked, health, received,
    send_test, set_scene,
};

const VERIFY: &str = r#"
import json, sys
from standardwebhooks import Webhook, WebhookVerificationError
secret, body, headers = sys.argv[1:]
try:
    Webhook(secret).verify(body, json.loads(headers))
    print("valid")
except WebhookVerificationError:
    print("invalid")
"#;

#[tokio::test]
async fn the_standard_library_verifies_a_webhook_through_both_rotations() {
    let Some(link) = find_tool("python-standardwebhooks") else {
        return skip("the standardwebhooks library is not installed");
    };
    let verifies = |secret: &str, request: &Request| {
        let headers = json!({
            "webhook-id": request.header("webhook-id"),
            "webhook-timestamp": request.header("webhook-timestamp"),
            "webhook-signature": request.header("webhook-signature"),
        });
        let body = str::from_utf8(&request.body).unwrap();
        // Python finds its environment only when started by its own path.
        let mut python = Command::new(fs::read_link(&link).unwrap());
        let output = python
            .args(["-c", VERIFY, secret, body, &headers.to_string()])
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        output.stdout == b"valid\n"
    };
    let mut gateway = Gateway::builder().trusting_test_ca().start().await;
    let receiver = Upstream::start_https();
    receiver.put("/hook", "ok");
    let webhook = json!({"url": receiver.url("/hook"), "events": ["policy.*"]});
    let created = gateway.admin.post(WEBHOOKS, webhook).await.expect(201);
    let (first, webhook) = (
        created.field("secret"),
        format!("{WEBHOOKS}/{}", created.field("id")),
    );

    add_policy(&gateway, "Größe ☃").await;
    let mut request = received(&receiver, "/hook", 1).await.remove(0);
    let audit = gateway
        .admin
        .get("/api/admin/audit-events?limit=1")
        .await
        .json();
    assert_eq!(body(&request)["type"], "policy.created");
    assert_eq!(body(&request)["data"], audit["items"][0]);
    assert!(verifies(&first, &request));
    request.body = "{}".into();
    assert!(!verifies(&first, &request));

    let rotate = gateway
        .admin
        .request("POST", &format!("{webhook}/rotate-secret"));
    let second = rotate.await.expect(200).field("secret");
    assert_ne!(first, second);
    gateway.set_env("SECRET_KEY", "another-secret-key-for-tests-0123456789");
    gateway.set_env("SECRET_KEY_PREVIOUS", SECRET_KEY);
    gateway.restart().await;
    gateway.set_env("SECRET_KEY_PREVIOUS", "");
    add_policy(&gateway, "later").await;
    received(&receiver, "/hook", 2).await;
    gateway.restart().await;
    let session = gateway.sign_in(gateway_e2e::ADMIN_EMAIL, gateway_e2e::ADMIN_PASSWORD);
    gateway.admin = gateway.caller(&session.await.field("token"));
    assert_eq!(send_test(&gateway, &webhook).await["delivered"], true);
    let request = receiver.requests().pop().unwrap();
    assert_eq!(body(&request)["type"], "gateway.test");
    assert!(verifies(&first, &request) && verifies(&second, &request));
}

#[tokio::test]
async fn a_clients_retries_raise_one_webhook_on_whichever_replica_they_land() {
    let gateway = Gateway::start().await;
    set_scene(&gateway).await;
    let replica = gateway.replica().start().await;
    let receiver = Upstream::start();
    receiver.put("/hook", "ok");
    receiver.put("/services/T0/key", "ok");
    let events = ["download.blocked"];
    let webhook = add(
        &gateway,
        WEBHOOKS,
        json!({"url": receiver.url("/hook"), "events": events}),
    )
    .await;
    let slack =
        json!({"url": receiver.url("/services/T0/key"), "events": events, "format": "slack"});
    add(&gateway, WEBHOOKS, slack).await;
    let queued = async |entries| {
        gateway.ledger("", entries).await;
        gateway
            .admin
            .get(&format!("{webhook}/deliveries"))
            .await
            .json()["total"]
            .clone()
    };

    let first = download_blocked(&gateway).await;
    download_blocked(&gateway).await;
    gateway
        .download(&Npm, "default", &allowed())
        .await
        .expect(200);
    assert_eq!(queued(3).await, 1);
    download_blocked(&replica).await;
    assert_eq!(queued(4).await, 1);
    let event = body(&received(&receiver, "/hook", 1).await[0]);
    assert_eq!(
        [&event["id"], &event["data"]["policyName"]],
        [&first, "not-two"]
    );

    let job = gateway.ci_token("<!channel>", json!({})).await;
    let file = gateway_e2e::Fixture::file_path(&Npm, &blocked());
    job.get(&gateway_e2e::Fixture::path_in(&Npm, "default", &file))
        .await
        .expect(403);
    assert_eq!(queued(5).await, 2, "another client is news");
    let message = body(&received(&receiver, "/services/T0/key", 2).await[1]);
    let start = "Download blocked: npm left-pad 2.0.0, for &lt;!channel&gt;";
    assert!(
        message["text"].as_str().unwrap().starts_with(start),
        "{message}"
    );

    let later = "UPDATE announced_blocks SET at = at - interval '5 minutes'";
    gateway.database().sql(later).await;
    download_blocked(&gateway).await;
    assert_eq!(queued(6).await, 3);
}

#[tokio::test]
async fn a_failing_delivery_is_retried_given_up_and_sent_again_on_request() {
    let gateway = Gateway::builder()
        .env("WEBHOOK_MAX_ATTEMPTS", "2")
        .env("WEBHOOK_RETRY_DELAY", "1s");
    let gateway = gateway.start().await;
    let admin = &gateway.admin;
    let receiver = Upstream::start();
    receiver.put("/hook", Reply::status(307).header("location", "/elsewhere"));
    let webhook = json!({"url": receiver.url("/hook"), "events": ["policy.created"]});
    let webhook = add(&gateway, WEBHOOKS, webhook).await;
    add_policy(&gateway, "one").await;
    health(&gateway, &webhook, |it| it["dropped"] == 1).await;
    let failed = admin
        .get(&format!("{webhook}/deliveries?state=failed"))
        .await
        .json();
    let attempts = failed["items"][0]["attempts"].as_array().unwrap();
    assert_eq!(attempts.len(), 2);
    assert_eq!(
        attempts[1]["error"],
        "answered 307 Temporary Redirect: redirects are not followed"
    );
    assert_eq!(receiver.hits("/elsewhere"), 0);

    receiver.put("/hook", Reply::status(204));
    let delivery = format!(
        "{webhook}/deliveries/{}",
        failed["items"][0]["id"].as_str().unwrap()
    );
    let redeliver = |path: &str| admin.request("POST", &format!("{path}/redeliver"));
    assert_eq!(redeliver(&webhook).await.expect(202).json()["queued"], 1);
    health(&gateway, &webhook, |it| {
        it["delivered"] == 1 && it["lastError"].is_null()
    })
    .await;
    assert_eq!(admin.get(&delivery).await.field("state"), "delivered");
    assert_eq!(redeliver(&webhook).await.json()["queued"], 0);

    receiver.put("/hook", Reply::status(410));
    redeliver(&delivery).await.expect(202);
    let is_disabled = async || admin.get(&webhook).await.json()["enabled"] == false;
    gateway_e2e::eventually("410 to disable the webhook", is_disabled).await;
    redeliver(&delivery).await.expect(409);
    add_policy(&gateway, "two").await;
    assert_eq!(admin.get(&webhook).await.json()["health"]["pending"], 1);
    let requests = receiver.requests();
    let id = failed["items"][0]["event"]["id"].as_str();
    assert_eq!(
        requests
            .iter()
            .map(|it| it.header("webhook-id"))
            .collect::<Vec<_>>(),
        [id; 4]
    );
    let audit = admin
        .get("/api/admin/audit-events?feature=webhooks")
        .await
        .json();
    assert_eq!(audit["items"][0]["actor"], "system");
    assert_eq!(audit["items"][1]["type"], "webhook.redelivered");
}

#[tokio::test]
async fn a_delivery_shows_its_latest_twenty_attempts() {
    let (gateway, receiver) = (Gateway::start().await, Upstream::start());
    receiver.put("/hook", Reply::status(200));
    let webhook = json!({"url": receiver.url("/hook"), "events": ["policy.created"]});
    let webhook = add(&gateway, WEBHOOKS, webhook).await;
    add_policy(&gateway, "one").await;
    health(&gateway, &webhook, |it| it["delivered"] == 1).await;
    let numbered = "UPDATE webhook_deliveries SET attempts = (
        SELECT jsonb_agg(attempts -> 0 || jsonb_build_object('status', 500 + n) ORDER BY n)
        FROM generate_series(1, 20) AS n) RETURNING id";
    let id = gateway.database().sql(numbered).await;

    let delivery = format!("{webhook}/deliveries/{}", id.lines().next().unwrap());
    let redeliver = format!("{delivery}/redeliver");
    gateway.admin.request("POST", &redeliver).await.expect(202);
    health(&gateway, &webhook, |it| it["delivered"] == 2).await;
    let delivery = gateway.admin.get(&delivery).await.json();
    let attempts = delivery["attempts"].as_array().unwrap();
    let statuses: Vec<_> = attempts.iter().map(|it| it["status"].clone()).collect();
    assert_eq!(statuses, (502..=520).chain([200]).collect::<Vec<_>>());
}
