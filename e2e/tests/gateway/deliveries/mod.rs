//! Webhooks and log streaming. Receivers are stand-ins on loopback, except for rsyslog.

mod outages;
mod records;
mod streams;
mod syslog;
mod test_events;
mod webhooks;

use gateway_e2e::{Gateway, Release, Request, Upstream, fixtures::Npm, wait_for};
use serde_json::{Value, json};

const WEBHOOKS: &str = "/api/admin/webhooks";
const STREAMS: &str = "/api/admin/stream-destinations";

fn allowed() -> Release {
    Release::new("left-pad", "1.0.0")
}

fn blocked() -> Release {
    Release::new("left-pad", "2.0.0")
}

async fn set_scene(gateway: &Gateway) {
    gateway.upstream.publish(&Npm, [&allowed(), &blocked()]);
    gateway.block("not-two", &Npm, &blocked()).await;
}

/// Returns the id of its ledger entry.
async fn download_blocked(gateway: &Gateway) -> String {
    let answer = gateway
        .download(&Npm, "default", &blocked())
        .await
        .expect(403);
    answer.header("x-request-id").unwrap().to_owned()
}

/// Returns the new record's path.
async fn add(gateway: &Gateway, collection: &str, record: Value) -> String {
    let created = gateway.admin.post(collection, record).await.expect(201);
    format!("{collection}/{}", created.field("id"))
}

/// Raises `policy.created`.
async fn add_policy(gateway: &Gateway, name: &str) {
    let rule = json!({"conditions": {"packages": [{"name": "other"}]}});
    gateway.policy(name, rule).await;
}

async fn send_test(gateway: &Gateway, record: &str) -> Value {
    let call = gateway.admin.request("POST", &format!("{record}/test"));
    call.await.expect(200).json()
}

/// Waits until the record's health is as `wanted`, and returns it.
async fn health(gateway: &Gateway, record: &str, wanted: impl Fn(&Value) -> bool) -> Value {
    wait_for(&format!("the health of {record}"), async || {
        Some(gateway.admin.get(record).await.json()["health"].clone()).filter(&wanted)
    })
    .await
}

/// Waits for at least `count` requests to `path`.
async fn received(receiver: &Upstream, path: &str, count: usize) -> Vec<Request> {
    wait_for(&format!("{count} requests to {path}"), async || {
        let mut requests = receiver.requests();
        requests.retain(|request| request.path == path);
        (requests.len() >= count).then_some(requests)
    })
    .await
}

fn body(request: &Request) -> Value {
    serde_json::from_slice(&request.body).unwrap()
}

fn json_lines(text: &[u8]) -> Vec<Value> {
    let values = serde_json::Deserializer::from_slice(text).into_iter();
    values.map(Result::unwrap).collect()
}
