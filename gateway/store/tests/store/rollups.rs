use std::collections::BTreeSet;

use chrono::{DateTime, TimeDelta, Utc};
use futures::future::join_all;
use gateway_store::{Days, MonitorGroup, PageRequest, Store};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::{
    ledger::entry,
    support::{Scene, assert_refused},
};

const POLICY: Uuid = Uuid::from_u128(7);

fn matched(reason: &str) -> Value {
    json!([{"policyId": POLICY, "policyName": "watch", "decision": "BLOCK", "reasons": [reason]}])
}

fn days(from: &str, to: &str) -> Days {
    let (from, to) = (from.parse().ok(), to.parse().ok());
    Days {
        from,
        to,
        current_rule: None,
    }
}

async fn activity(store: &Store, hours: i64) -> Value {
    let now: DateTime<Utc> = "2026-01-07T12:30:00Z".parse().unwrap();
    json!(store.activity(TimeDelta::hours(hours), now).await.unwrap())
}

#[tokio::test]
async fn each_entry_counts_once_however_often_it_is_sent() {
    let Scene { store, .. } = &Scene::new().await;
    let kinds = [
        json!({"monitored": matched("new")}),
        json!({"decision": "WARN", "ecosystem": "pypi", "at": "2026-01-07T10:59:59Z"}),
        json!({"decision": "BLOCK", "status": 403, "policyName": "strict", "monitored": matched("new")}),
        json!({"decision": "BLOCK", "status": 503, "policyName": "unfed"}),
        json!({"at": "2026-01-01T00:00:00Z"}),
    ];
    let entries: Vec<_> = kinds.into_iter().cycle().take(100).map(entry).collect();
    let batches = [&entries[..60], &entries[..60], &entries[40..], &entries[..]];
    for outcome in join_all(batches.map(|batch| store.append_to_ledger(batch))).await {
        outcome.unwrap();
    }

    let recent = activity(store, 2).await;
    assert_eq!(
        recent["totals"],
        json!({"downloads": 80, "allowed": 20, "warned": 20, "blocked": 20, "undecided": 20, "wouldBlock": 20})
    );
    let downloads = |list: &Value| -> Vec<Value> {
        list.as_array()
            .unwrap()
            .iter()
            .map(|it| it["downloads"].clone())
            .collect()
    };
    assert_eq!(downloads(&recent["series"]), [20, 0, 60]);
    assert_eq!(downloads(&recent["ecosystems"]), [60, 20]);
    assert_eq!(
        recent["topBlockingPolicies"],
        json!([{"policyName": "strict", "blocked": 20}])
    );
    assert_eq!(recent["topBlockedPackages"][0]["packageName"], "left-pad");
    assert_eq!(
        downloads(&activity(store, 6 * 24).await["series"]),
        [20, 0, 0, 0, 0, 0, 80]
    );

    let january = days("2026-01-01", "2026-01-31");
    assert_eq!(
        store.monitor_totals(january, None).await.unwrap()[0]
            .1
            .downloads,
        40
    );
    store
        .prune_ledger("2026-02-01T00:00:00Z".parse().unwrap())
        .await
        .unwrap();
    assert_eq!(store.monitor_totals(january, None).await.unwrap(), []);
    assert_eq!(activity(store, 2).await["topBlockedPackages"], json!([]));
}

#[tokio::test]
async fn a_report_groups_equivalent_spellings_and_keeps_to_its_days() {
    let Scene { store, .. } = &Scene::new().await;
    let long: String = (0..100).map(|_| Uuid::new_v4().to_string()).collect();
    let entries = [
        json!({"ecosystem": "pypi", "packageName": "a-b", "version": "1.0", "monitored": matched("old"), "at": "2026-01-06T23:59:59Z"}),
        json!({"ecosystem": "pypi", "packageName": "A_b", "version": "1.0.0", "monitored": matched("new"), "repository": "all"}),
        json!({"monitored": matched("\0"), "actor": "ci", "metadata": {"repository": long}}),
    ];
    store.append_to_ledger(&entries.map(entry)).await.unwrap();
    let report = async |days, group| {
        let page = PageRequest::default();
        store
            .monitor_report(POLICY, days, None, group, &page)
            .await
            .map(|page| json!(page))
    };

    let both_days = days("2026-01-06", "2026-01-07");
    let packages = report(both_days, MonitorGroup::Package).await.unwrap();
    assert_eq!(packages["total"], 2);
    assert_eq!(packages["items"][0]["downloads"], 2);
    assert_eq!(packages["items"][0]["reasons"], json!(["new"]));
    assert_eq!(
        report(both_days, MonitorGroup::Repository).await.unwrap()["total"],
        3
    );
    let consumers = report(both_days, MonitorGroup::Consumer).await.unwrap();
    assert_eq!(consumers["items"][1]["project"], long);

    let first_day = report(days("", "2026-01-06"), MonitorGroup::Package)
        .await
        .unwrap();
    assert_eq!(first_day["total"], 1);
    assert_eq!(first_day["items"][0]["reasons"], json!(["old"]));
    let backwards = days("2026-01-07", "2026-01-06");
    assert_refused(report(backwards, MonitorGroup::Package).await, "from");
}

#[tokio::test]
async fn an_export_longer_than_a_batch_has_every_match_once() {
    let Scene { store, .. } = &Scene::new().await;
    let entries: Vec<_> = (0..2400)
        .map(|n| {
            let (name, at) = (
                format!("p{}", n / 2),
                format!("2026-01-0{}T00:00:00Z", 1 + n % 2),
            );
            entry(json!({"packageName": name, "at": at, "monitored": matched("why")}))
        })
        .collect();
    store.append_to_ledger(&entries).await.unwrap();

    let (mut rows, mut after) = (Vec::new(), String::new());
    loop {
        let batch = store
            .monitor_matches(POLICY, days("", "2026-01-02"), None, &after)
            .await
            .unwrap();
        let Some(last) = batch.last() else { break };
        after.clone_from(&last.key);
        rows.extend(batch);
    }
    let names: BTreeSet<_> = rows.iter().map(|row| &row.package_name).collect();
    assert_eq!((rows.len(), names.len()), (1200, 1200));
    assert!(rows.iter().all(|row| row.downloads == 2));
}
