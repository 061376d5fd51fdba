use futures::future::join_all;
use gateway_e2e::Database;
use gateway_model::LedgerEntry;
use gateway_store::Store;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::support::{Scene, assert_refused, filter, overlay};

pub fn entry(fields: Value) -> LedgerEntry {
    let base = json!({
        "id": Uuid::now_v7(), "at": "2026-01-07T12:00:00Z", "ecosystem": "npm",
        "repository": "default", "packageName": "left-pad", "version": "1.3.0",
        "decision": "ALLOW", "feature": "policy", "reasons": [], "monitored": [],
        "status": 200, "actor": "ada@example.org",
    });
    overlay::<LedgerEntry>(base, fields).with_project()
}

/// Moves the entries at or before `end` to where release 0.1.0 stores them.
pub async fn store_as_release_0_1(database: &Database, end: &str) {
    let statements = format!(
        "CREATE TABLE ledger_20251201 PARTITION OF ledger FOR VALUES FROM (MINVALUE) TO (MAXVALUE);
         INSERT INTO ledger
         SELECT entry.at, entry.id, status, facet.ecosystem, repository, remote, outcome.package_name,
                package_key, outcome.version, nullif(version_key, ''), file, decision, feature,
                policy_id, policy_name, reasons, exception_id, monitored, caller.actor, token_name,
                replace(replace(metadata::text, '\": ', '\":'), ', \"', ',\"')::json,
                release_id, facet_id, consumer_id, guard
         FROM ledger_runs AS run
         CROSS JOIN unnest(times, ids, outcome_ids) AS entry (at, id, outcome_id)
         JOIN ledger_facets AS facet ON facet.id = facet_id
         JOIN ledger_callers AS caller ON caller.id = caller_id
         JOIN ledger_outcomes AS outcome ON outcome.id = outcome_id
         JOIN ledger_releases AS release ON release.id = release_id
         WHERE run.at <= '{end}';
         DELETE FROM ledger_runs WHERE at <= '{end}';
         DELETE FROM ledger_postings WHERE at <= '{end}'"
    );
    database.sql(&statements).await;
}

async fn find(store: &Store, fields: Value) -> Vec<LedgerEntry> {
    store.ledger_entries(&filter(fields)).await.unwrap().items
}

#[tokio::test]
async fn an_entry_comes_back_as_it_went_in() {
    let Scene { store, .. } = &Scene::new().await;
    let odd = "tab\t, line\n, \\N, \"quotes\", \u{1f4e6}";
    let monitored = json!({"policyId": Uuid::now_v7(), "policyName": "watch", "decision": "WARN", "reasons": [odd]});
    let full = entry(json!({
        "at": "2026-01-08T12:00:00.123456Z", "remote": "mirror", "file": odd, "decision": "BLOCK",
        "policyId": Uuid::now_v7(), "policyName": "strict", "reasons": [odd, "\0"],
        "exceptionId": Uuid::now_v7(), "monitored": [monitored], "status": 403,
        "tokenName": "build", "metadata": {"message": odd, "repository": "acme/shop"},
        "sha256": "ab".repeat(32), "tokenId": Uuid::now_v7(), "clientAddress": "2001:db8::1",
        "userAgent": odd,
    }));
    let entries = [full, entry(json!({"version": null}))];
    store.append_to_ledger(&entries).await.unwrap();
    assert_eq!(find(store, json!({})).await, entries);

    // Neither may cost the rest of its batch.
    let endless: String = (0..500).map(|_| Uuid::new_v4().to_string()).collect();
    let unstorable = [
        entry(json!({"file": "a\0"})),
        entry(json!({"packageName": endless})),
    ];
    store.append_to_ledger(&unstorable).await.unwrap();
    assert_eq!(find(store, json!({})).await.len(), 4);
}

#[tokio::test]
async fn entries_sent_again_or_by_several_at_once_are_kept_once() {
    let Scene { store, database } = &Scene::new().await;
    let entries: Vec<_> = (0..300).map(|_| entry(json!({}))).collect();
    let batches = [
        &entries[..200],
        &entries[..200],
        &entries[100..],
        &entries[..],
    ];
    for outcome in join_all(batches.map(|batch| store.append_to_ledger(batch))).await {
        outcome.unwrap();
    }
    assert_eq!(
        database.sql("SELECT count(*) FROM ledger_entries").await,
        "300"
    );

    store_as_release_0_1(database, "infinity").await;
    store.append_to_ledger(&entries).await.unwrap();
    let counts =
        "SELECT count(*) FROM ledger_entries UNION SELECT sum(allowed) FROM download_counts";
    assert_eq!(database.sql(counts).await, "300");
}

#[tokio::test]
async fn every_filter_narrows_and_equivalent_spellings_match() {
    let Scene { store, .. } = &Scene::new().await;
    let entries = [
        json!({"at": "2026-01-09T00:00:00Z", "packageName": "@acme/ui", "decision": "BLOCK", "feature": "namespace"}),
        json!({"at": "2026-01-08T23:59:59Z", "ecosystem": "pypi", "packageName": "left-pad", "version": "1.3", "decision": "WARN"}),
        json!({"at": "2026-01-08T00:00:00Z", "repository": "all", "remote": "mirror", "actor": "CI-\u{c9}"}),
        json!({"at": "2026-01-01T00:00:00Z", "version": "1.0.0", "decision": "BLOCK", "feature": "malware"}),
    ]
    .map(entry);
    store.append_to_ledger(&entries).await.unwrap();

    for (fields, positions) in [
        (
            json!({"from": "2026-01-08", "to": "2026-01-08"}),
            &[1, 2][..],
        ),
        (json!({"ecosystem": "pypi"}), &[1]),
        (json!({"decision": "block"}), &[0, 3]),
        (json!({"type": "download.warned"}), &[1]),
        (json!({"type": "policy.created"}), &[]),
        (json!({"feature": "malware"}), &[3]),
        (json!({"feature": "downloads", "actor": ""}), &[0, 1, 2, 3]),
        (json!({"repository": "all"}), &[2]),
        (json!({"repository": "mirror"}), &[2]),
        (json!({"actor": "ci-\u{c9}"}), &[2]),
        (json!({"packageName": "left-pad"}), &[1, 2, 3]),
        (json!({"packageName": "Left_Pad"}), &[1]),
        (
            json!({"packageName": "left-pad", "version": "1.3.0"}),
            &[1, 2],
        ),
        (json!({"target": "@acme/ui"}), &[0]),
        (json!({"target": "@acme/ui@1.3.0"}), &[0]),
        (json!({"target": "left-pad@1.0.0"}), &[3]),
        (json!({"target": "' OR true --"}), &[]),
    ] {
        let expected: Vec<_> = positions.iter().map(|&at| entries[at].clone()).collect();
        assert_eq!(find(store, fields.clone()).await, expected, "{fields}");
    }
    for (field, value) in [
        ("cursor", json!("-9000000000000000000_0")),
        ("decision", json!("maybe")),
        ("actor", json!("a\0")),
        ("limit", json!(1001)),
    ] {
        assert_refused(
            store.ledger_entries(&filter(json!({field: value}))).await,
            field,
        );
    }
}

#[tokio::test]
async fn pages_neither_repeat_nor_skip_across_weeks_ties_and_new_entries() {
    let Scene { store, .. } = &Scene::new().await;
    let times = ["2026-01-04T23:59:59.999999Z", "2026-01-05T00:00:00Z"];
    let entries: Vec<_> = (0..9).map(|n| entry(json!({"at": times[n / 5]}))).collect();
    store.append_to_ledger(&entries).await.unwrap();

    let (mut seen, mut cursor) = (Vec::new(), None);
    for _ in 0..3 {
        let request = filter(json!({"limit": 3, "cursor": cursor}));
        let page = store.ledger_entries(&request).await.unwrap();
        seen.extend(page.items);
        cursor = page.next_cursor;
        store.append_to_ledger(&[entry(json!({}))]).await.unwrap();
    }
    seen.reverse();
    assert_eq!((seen, cursor), (entries, None));
}

#[tokio::test]
async fn pruning_drops_only_weeks_that_have_ended() {
    let Scene { store, .. } = &Scene::new().await;
    let times = [
        "2026-01-05T00:00:00Z",
        "2026-01-04T23:59:59Z",
        "2025-06-01T00:00:00Z",
    ];
    let entries = times.map(|at| entry(json!({"at": at})));
    store.append_to_ledger(&entries).await.unwrap();

    let cutoff = "2026-01-11T23:59:59Z".parse().unwrap();
    assert_eq!(store.prune_ledger(cutoff).await.unwrap(), 2);
    assert_eq!(store.prune_ledger(cutoff).await.unwrap(), 0);
    assert_eq!(find(store, json!({})).await, entries[..1]);

    // A spool may be older than the retention.
    store.append_to_ledger(&entries[2..]).await.unwrap();
    assert_eq!(find(store, json!({})).await.len(), 2);
}

#[tokio::test]
async fn a_build_is_found_by_its_token_its_project_and_any_of_its_metadata() {
    let Scene { store, database } = &Scene::new().await;
    let token = Uuid::now_v7();
    let build = |project, run| json!({"repository": project, "run": run, "branch": "a=b"});
    let entries = [
        json!({"at": "2026-01-09T00:00:00Z", "tokenId": token, "metadata": build("shop", "2"), "file": "a", "sha256": "ab".repeat(32)}),
        json!({"at": "2026-01-08T00:00:00Z", "metadata": build("blog", "2"), "file": "a"}),
        json!({"at": "2026-01-07T00:00:00Z", "metadata": build("shop", "1"), "file": "b"}),
        json!({"at": "2026-01-06T00:00:00Z", "file": "b", "decision": "BLOCK", "status": 403}),
    ]
    .map(entry);
    store.append_to_ledger(&entries).await.unwrap();
    store_as_release_0_1(database, "2026-01-08Z").await;
    store.index_earlier_ledger().await.unwrap();

    for (fields, positions) in [
        (json!({"tokenId": token}), &[0][..]),
        (json!({"project": "shop"}), &[0, 2]),
        (json!({"metadata": ["run=2"]}), &[0, 1]),
        (json!({"metadata": ["run=2", "repository=blog"]}), &[1]),
        (
            json!({"metadata": ["branch=a=b"], "to": "2026-01-08"}),
            &[1, 2],
        ),
        (json!({"metadata": ["run=1", "run=2"]}), &[]),
    ] {
        let expected: Vec<_> = positions.iter().map(|&at| entries[at].clone()).collect();
        assert_eq!(find(store, fields.clone()).await, expected, "{fields}");
        let served = store.served_files(&filter(fields.clone())).await.unwrap();
        let mut served: Vec<_> = served
            .iter()
            .map(|it| (it.last_at, it.sha256.clone()))
            .collect();
        served.sort();
        let expected = expected
            .iter()
            .rev()
            .map(|it| (it.at, it.sha256.map(String::from)));
        assert_eq!(served, expected.collect::<Vec<_>>(), "{fields}");
    }
    let without_value = filter(json!({"metadata": ["run"]}));
    assert_refused(store.ledger_entries(&without_value).await, "metadata");
}
