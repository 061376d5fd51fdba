//! Times what a security team does with the ledger: an inventory, a rollout and an incident.

use std::time::Instant;

use chrono::{TimeDelta, Utc};
use gateway_e2e::Gateway;
use serde_json::{Value, json};

use crate::{organisation::Organisation, questions::time, report};

const BUILDS: usize = 9;
const LISTED: usize = 500;
const TRIES: usize = 3;

pub async fn inventories(gateway: &Gateway) {
    let mut builds = Vec::new();
    for number in 0..BUILDS {
        let (_, page) = time(gateway, &format!("decision-ledger?actor=pipeline-{number}")).await;
        builds.push(page["items"][0]["metadata"].clone());
    }
    for (label, path, key) in [
        (
            "A build's ledger page",
            "decision-ledger?metadata=run_id=",
            "run_id",
        ),
        (
            "A build's SBOM",
            "inventory/export?format=cyclonedx&metadata=run_id=",
            "run_id",
        ),
        ("A project's inventory", "inventory?project=", "repository"),
    ] {
        let mut times = Vec::new();
        for build in &builds {
            let value = build[key].as_str().expect("a build has metadata");
            times.push(time(gateway, &format!("{path}{value}")).await.0);
        }
        times.sort();
        let (median, slowest) = (times[BUILDS / 2], times[BUILDS - 1]);
        let label = format!("{label}, for {BUILDS} of them: median, slowest");
        report(label, format!("{median:.0?}, {slowest:.0?}"));
    }
    let (took, page) = time(gateway, "inventory").await;
    report(
        "The company's inventory",
        format!("{took:.1?}; {} releases", page["total"]),
    );
}

pub async fn rollouts(gateway: &Gateway) {
    let (_, known) = time(gateway, "service-accounts").await;
    if known["total"].as_u64() < Some(10) {
        for name in Organisation::service_accounts() {
            gateway
                .create("service-accounts", json!({"name": name}))
                .await;
        }
    }
    for _ in 0..TRIES {
        let critical = json!({"conditions": {"cvssMin": 9}, "mode": "monitor"});
        let policy = gateway.policy("no-critical", critical).await;
        let until = Utc::now() + TimeDelta::days(30);
        let request = json!({"policyId": policy, "expiresAt": until, "reason": "In use"});
        let rollout = post(gateway, "Keeping what projects use", "rollouts", request).await;
        let id = rollout["id"].as_str().expect("a rollout has an id");
        let (took, left) = time(gateway, &format!("rollouts/{id}/projects?limit=25")).await;
        report(
            "What is left of it",
            format!("{took:.1?}; {} projects", left["total"]),
        );
        gateway.delete("policies", &policy).await;
    }
}

/// Last of all, since it blocks releases that the other questions ask about.
pub async fn incidents(gateway: &Gateway, organisation: &Organisation) {
    let releases = organisation.npm_releases();
    let lists = releases.len() / LISTED;
    for first in 0..TRIES {
        let listed = releases.iter().skip(first).step_by(lists).take(LISTED);
        let lines: Vec<_> = listed
            .map(|it| format!("{}@{}", it.name, it.version))
            .collect();
        for (label, is_preview) in [("Previewing", true), ("Importing", false)] {
            let request = json!({
                "name": format!("List {first} of {}", Utc::now().timestamp()),
                "ecosystem": "npm", "text": lines.join("\n"), "dryRun": is_preview,
            });
            let label = format!("{label} {} lines, with their exposure", lines.len());
            post(gateway, &label, "malicious-packages/import", request).await;
        }
    }
}

async fn post(gateway: &Gateway, label: &str, path: &str, body: Value) -> Value {
    let started = Instant::now();
    let answer = gateway
        .admin
        .post(&format!("/api/admin/{path}"), body)
        .await;
    let took = started.elapsed();
    assert!(answer.status < 300, "{answer:?}");
    let answer = answer.json();
    let (projects, exposed) = (&answer["projects"], &answer["exposure"]["total"]);
    if exposed.is_null() {
        report(label, format!("{took:.1?}; {projects} projects"));
    } else {
        report(label, format!("{took:.1?}; {exposed} people and builds"));
    }
    answer
}
