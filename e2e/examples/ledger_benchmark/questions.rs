//! Times the API's answers.

use std::time::{Duration, Instant};

use chrono::{DateTime, TimeDelta, Utc};
use gateway_e2e::{Gateway, generated_feeds::VULNERABLE};
use serde_json::{Value, json};

use crate::report;

const TRIES: usize = 3;
/// For each filter: a common value, a rare one, and where there can be one, an absent one.
const FILTERS: [(&str, &[&str]); 7] = [
    ("ecosystem", &["npm", "composer"]),
    ("decision", &["ALLOW", "BLOCK"]),
    ("feature", &["policy", "malware", "namespace"]),
    ("repository", &["all", "absent"]),
    (
        "actor",
        &["pipeline-0", "developer-399@example.com", "absent"],
    ),
    ("packageName", &[VULNERABLE, "some-gem-299", "absent"]),
    ("version", &["1.0.0", "1.60.11", "9.9.9"]),
];

pub async fn ask_all(gateway: &Gateway, start: DateTime<Utc>) {
    ledger_pages(gateway, start).await;
    for period in ["1d", "30d", "366d"] {
        let (took, _) = time(gateway, &format!("dashboard/stats?period={period}")).await;
        report(format!("Dashboard, {period}"), format!("{took:.0?}"));
    }
    let package = format!("ecosystem=npm&packageName={VULNERABLE}");
    for (label, question) in [
        ("the most used version", format!("{package}&version=1.0.0")),
        ("all versions of that package", package),
        ("its CVE", "advisory=CVE-2000-00000".to_owned()),
        ("an unknown advisory", "advisory=CVE-1999-1".to_owned()),
    ] {
        let (took, answer) = time(gateway, &format!("exposure?{question}")).await;
        let result = format!("{took:.0?}; {} people and builds", answer["total"]);
        report(format!("Exposure to {label}"), result);
    }
    replays(gateway, start).await;
}

/// Every value of every filter, every two of them, and those with a period in the past.
async fn ledger_pages(gateway: &Gateway, start: DateTime<Utc>) {
    let day = (start + TimeDelta::days(20)).date_naive();
    let with = |(name, values): &(&str, &[&str])| -> Vec<String> {
        values.iter().map(|it| format!("{name}={it}")).collect()
    };
    let mut alone: Vec<_> = FILTERS.iter().flat_map(with).collect();
    let mut pairs = Vec::new();
    for (position, filter) in FILTERS.iter().enumerate() {
        for other in FILTERS[..position].iter().flat_map(with) {
            pairs.extend(with(filter).iter().map(|it| format!("{other}&{it}")));
        }
    }
    let dated = alone.iter().map(|it| format!("{it}&to={day}")).collect();
    let long = alone.iter().map(|it| format!("{it}&limit=1000")).collect();
    let several = [
        "ecosystem=maven&decision=ALLOW&repository=all&actor=pipeline-0&version=1.0.0",
        "type=download.warned&repository=default&actor=pipeline-1&version=1.0.0",
        "type=download.blocked&feature=policy&ecosystem=npm&actor=pipeline-0&version=1.0.0",
        &format!("target={VULNERABLE}@1.0.0&decision=BLOCK&repository=all"),
    ];
    alone.extend([
        String::new(),
        format!("from={day}&to={day}"),
        format!("target={VULNERABLE}@1.0.0"),
        "type=download.warned".to_owned(),
    ]);
    for (label, filters) in [
        ("one filter", alone),
        ("two filters", pairs),
        ("three to five filters", several.map(str::to_owned).into()),
        ("a filter and `to`", dated),
        ("a filter and `limit=1000`", long),
    ] {
        let mut times = Vec::new();
        for filter in filters {
            let (took, page) = time(gateway, &format!("decision-ledger?{filter}")).await;
            if let Some(cursor) = page["nextCursor"].as_str() {
                let next = format!("decision-ledger?{filter}&cursor={cursor}");
                times.push((time(gateway, &next).await.0, format!("{filter}&cursor=…")));
            }
            times.push((took, filter));
        }
        times.sort();
        let (median, (slowest, filter)) = (times[times.len() / 2].0, &times[times.len() - 1]);
        report(
            format!("{} ledger pages with {label}: median, slowest", times.len()),
            format!("{median:.0?}, {slowest:.0?} (`{filter}`)"),
        );
    }
}

async fn replays(gateway: &Gateway, start: DateTime<Utc>) {
    let cooldown = json!({"youngerThan": "3d"});
    for (label, conditions, ecosystems) in [
        ("`cvssMin: 9`", json!({"cvssMin": 9}), &[][..]),
        ("a block of all", json!({"packages": [{"name": "*"}]}), &[]),
        (
            "a cooldown on npm, metadata cold",
            cooldown.clone(),
            &["npm"],
        ),
        ("a cooldown on npm, metadata warm", cooldown, &["npm"]),
    ] {
        let policy = json!({"name": "draft", "decision": "BLOCK", "conditions": conditions, "ecosystems": ecosystems});
        let request = json!({"policy": policy, "from": start});
        let started = Instant::now();
        let answer = gateway.admin.post("/api/admin/policies/replay", request);
        let answer = answer.await.expect(200).json();
        let result = format!(
            "{:.1?}; of {} downloads, {} blocked and {} unknown",
            started.elapsed(),
            answer["downloads"],
            answer["wouldBlock"],
            answer["unknown"]
        );
        report(format!("30-day replay of {label}"), result);
    }
}

/// The median time of a `GET` under `/api/admin/`, and its answer.
pub async fn time(gateway: &Gateway, path: &str) -> (Duration, Value) {
    let path = format!("/api/admin/{path}");
    let mut tries = Vec::new();
    for _ in 0..TRIES {
        let started = Instant::now();
        let answer = gateway.admin.get(&path).await.expect(200);
        tries.push((started.elapsed(), answer));
    }
    tries.sort_by_key(|(took, _)| *took);
    let (took, answer) = &tries[TRIES / 2];
    (*took, answer.json())
}
