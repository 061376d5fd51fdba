//! How fast manifests take effect, and what an idle operator writes. Prints a Markdown table.
//!
//! `e2e/cluster/run --no-node target/debug/examples/operator_benchmark`

use std::time::{Duration, Instant};

use gateway_e2e::{
    Fixture, Gateway, eventually,
    fixtures::Npm,
    kubernetes::{Installation, Namespace, Operator, condition, manifest},
};
use serde_json::{Value, json};

const MANIFESTS: usize = 1000;
const ROUNDS: usize = 20;
/// Longer than two periodic passes.
const IDLE: Duration = Duration::from_secs(70);

#[tokio::main]
async fn main() {
    let installation = Installation::start(Gateway::builder()).await;
    let Installation {
        operator,
        gateway,
        namespace,
    } = &mut installation.expect("a cluster");
    println!("| Measure | Result |\n|---|---|");
    time_one_policy(gateway, namespace, "alone").await;

    // With the operator away, so that the time is its own rather than kubectl's.
    operator.terminate().await;
    let objects: Vec<_> = (0..MANIFESTS).map(numbered).collect();
    let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
    namespace
        .run("kubectl", &["create", "-f", "-"], &list.to_string())
        .await;
    let operator = Operator::start(namespace).await;
    let started = Instant::now();
    let statuses = async || operator.metric(r#"writes_total{target="status"}"#).await;
    eventually("every status", async || {
        statuses().await >= MANIFESTS as u64
    })
    .await;
    let all_ready = |list: &Value| {
        let mut items = list["items"].as_array().into_iter().flatten();
        items.all(|item| condition(item, "Ready")["status"] == "True")
    };
    namespace.until("package-gateway", all_ready).await;
    println!(
        "| {MANIFESTS} manifests, from the operator's start to all `Ready` | {:.1?} |",
        started.elapsed()
    );

    tokio::time::sleep(Duration::from_secs(20)).await;
    time_one_policy(gateway, namespace, "beside those").await;
    tokio::time::sleep(Duration::from_secs(3)).await;
    let writes = async || {
        let rows = "SELECT (SELECT count(*) FROM audit_events) + (SELECT sum(generation) FROM generations)";
        let rows: u64 = gateway
            .database()
            .sql(rows)
            .await
            .parse()
            .expect("a number");
        (
            operator.metric("writes_total").await,
            api_server_writes(namespace).await,
            rows,
        )
    };
    let before = writes().await;
    tokio::time::sleep(IDLE).await;
    let after = writes().await;
    println!(
        "| Writes in {IDLE:?} of idleness: by its own count, the API server's, the database's | {}, {}, {} |",
        after.0 - before.0,
        after.1 - before.1,
        after.2 - before.2
    );
}

fn blocking(name: &str, package: &str) -> Value {
    manifest(
        "Policy",
        name,
        json!({"decision": "BLOCK", "conditions": {"packages": [{"name": package}]}}),
    )
}

/// Of every ten: a repository, two exceptions and seven policies.
fn numbered(number: usize) -> Value {
    let name = format!("number-{number}");
    match number % 10 {
        0 => manifest(
            "Repository",
            &name,
            json!({"ecosystem": "npm", "type": "virtual", "members": ["default"]}),
        ),
        1 | 2 => {
            let spec = json!({
                "ecosystem": "npm", "packageName": name, "version": "*",
                "reason": "a benchmark", "expiresAt": "2999-01-01T00:00:00Z",
            });
            manifest("Exception", &name, spec)
        }
        _ => blocking(&name, &name),
    }
}

async fn time_one_policy(gateway: &Gateway, namespace: &Namespace, company: &str) {
    let release = Npm.release("widget", "1.0.0");
    gateway.upstream.publish(&Npm, [&release]);
    let until = async |status| {
        let answers = async || gateway.download(&Npm, "default", &release).await.status == status;
        eventually("the decision to change", answers).await;
    };
    let mut delays = Vec::new();
    for _ in 0..ROUNDS {
        namespace
            .apply([blocking("no-widget", &release.name)])
            .await;
        let applied = Instant::now();
        until(403).await;
        delays.push(applied.elapsed());
        namespace.delete("policy/no-widget").await;
        until(200).await;
    }
    delays.sort();
    let (median, worst) = (delays[ROUNDS / 2], delays[ROUNDS - 1]);
    println!(
        "| One Policy {company}, from `kubectl apply` to 403: median, worst of {ROUNDS} | {median:.2?}, {worst:.2?} |"
    );
}

/// Requests that change our kinds or Events, as the API server counts them.
async fn api_server_writes(namespace: &Namespace) -> u64 {
    let page = namespace.kubectl(&["get", "--raw", "/metrics"]).await;
    let has_any = |line: &str, label: &str, values: &[&str]| {
        values
            .iter()
            .any(|value| line.contains(&format!("{label}=\"{value}\"")))
    };
    page.lines()
        .filter(|line| line.starts_with("apiserver_request_total"))
        .filter(|line| has_any(line, "group", &["packagegateway.dev", "events.k8s.io"]))
        .filter(|line| has_any(line, "verb", &["APPLY", "PATCH", "POST", "PUT", "DELETE"]))
        .filter_map(|line| line.rsplit(' ').next()?.parse::<u64>().ok())
        .sum()
}
