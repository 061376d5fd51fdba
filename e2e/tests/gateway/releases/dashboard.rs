use gateway_e2e::{Gateway, Redis, Reply, Upstream, eventually, workspace, zip};
use serde_json::{Value, json};

use super::read_json;

/// Each metric that a query reads, with the labels that it selects or groups by.
fn needs(query: &str) -> Vec<(&str, Vec<&str>)> {
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let groups = query.split("by (").skip(1);
    let groups: Vec<_> = groups
        .flat_map(|it| it.split(')').next().unwrap().split(", "))
        .collect();
    let selectors = query.match_indices("gateway_").map(|(start, _)| {
        let (name, rest) = query[start..].split_once('{').unwrap();
        let matchers = rest.split('}').next().unwrap().split(", ");
        let labels = matchers.map(|it| it.split(|c| !is_name(c)).next().unwrap());
        // Prometheus adds these two.
        let own = labels
            .chain(groups.clone())
            .filter(|it| !["job", "instance"].contains(it));
        (name, own.collect())
    });
    selectors.collect()
}

#[tokio::test]
async fn every_metric_and_label_that_it_reads_exists() {
    let dashboard: Value =
        read_json(&workspace().join("charts/package-gateway/dashboards/gateway.json"));
    let panels = dashboard["panels"].as_array().unwrap().iter();
    let targets = panels
        .filter_map(|panel| panel["targets"].as_array())
        .flatten();
    let needed: Vec<_> = targets
        .flat_map(|it| needs(it["expr"].as_str().unwrap()))
        .collect();
    assert!(needed.len() > 20);

    let (redis, others) = (Redis::start().await, Upstream::start());
    let record = json!({
        "id": "MAL-1", "modified": "2024-01-01T00:00:00Z",
        "affected": [{"package": {"ecosystem": "npm", "name": "any"}, "versions": ["1.0.0"]}],
    });
    others.put("/npm/all.zip", zip(&[("MAL-1.json", record.to_string())]));
    others.put("/hook", Reply::status(204));
    let builder = Gateway::builder()
        .cache()
        .redis(&redis)
        .env("OSV_ECOSYSTEMS", "npm");
    let gateway = builder.env("OSV_URL", others.url("")).start().await;
    gateway
        .create(
            "webhooks",
            json!({"url": others.url("/hook"), "events": ["*"]}),
        )
        .await;
    gateway.service_account("raises-an-event").await;

    for (name, labels) in needed {
        let is_it = |line: &str| {
            line.split(['{', ' ']).next() == Some(name)
                && labels
                    .iter()
                    .all(|label| line.contains(&format!("{label}=\"")))
        };
        let exists = async || {
            gateway
                .anonymous
                .get("/metrics")
                .await
                .text()
                .lines()
                .any(is_it)
        };
        eventually(&format!("{name} with {labels:?}"), exists).await;
    }
}
