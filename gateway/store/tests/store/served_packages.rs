use chrono::{DateTime, Utc};
use futures::future::join_all;
use gateway_model::{LedgerEntry, Repository, RepositorySpec, ServedPackage, Visibility};
use serde_json::{Value, json};

use crate::{
    ledger::entry,
    support::{Scene, remote},
};

fn download(name: &str, at: &str, mut fields: Value) -> LedgerEntry {
    fields["packageName"] = name.into();
    fields["at"] = time(at).to_rfc3339().into();
    if fields["remote"].is_null() {
        fields["remote"] = "default".into();
    }
    entry(fields)
}

/// From `01-07T12`.
fn time(text: &str) -> DateTime<Utc> {
    format!("2026-{text}:00:00Z").parse().unwrap()
}

fn lines(packages: &[ServedPackage]) -> Vec<String> {
    let line = |it: &ServedPackage| {
        let [first, last] = [it.first_at, it.last_at].map(|at| at.format("%m-%dT%H"));
        let internal = if it.is_internal { " internal" } else { "" };
        format!("{} {} {first} {last}{internal}", it.name, it.remote)
    };
    let mut lines: Vec<_> = packages.iter().map(line).collect();
    lines.sort();
    lines
}

#[tokio::test]
async fn only_files_that_were_served_count_and_the_migration_finds_the_same() {
    let scene = Scene::new().await;
    let mut change = scene.change().await;
    let ours = RepositorySpec {
        visibility: Visibility::Internal,
        ..remote("ours")
    };
    change.create::<Repository>(ours).await.unwrap();
    change.commit().await.unwrap();
    let entries = [
        ("tide-table", "01-07T12", json!({"ecosystem": "pypi"})),
        (
            "Tide_Table",
            "01-20T12",
            json!({"ecosystem": "pypi", "version": "2.0"}),
        ),
        ("warned", "01-07T12", json!({"decision": "WARN"})),
        ("warned", "01-08T12", json!({"remote": "ours"})),
        (
            "refused",
            "01-07T12",
            json!({"decision": "BLOCK", "status": 403}),
        ),
        ("absent", "01-07T12", json!({"status": 404})),
        (
            "com.acme:parent",
            "01-07T12",
            json!({"ecosystem": "maven", "file": "parent-1.3.0.pom"}),
        ),
        ("not a name", "01-07T12", json!({})),
    ];
    let entries = entries.map(|(name, at, fields)| download(name, at, fields));
    scene.store.append_to_ledger(&entries).await.unwrap();

    let all = async || lines(&scene.store.served_packages_after(None).await.unwrap().1);
    let expected = [
        "tide-table default 01-07T12 01-20T12",
        "warned default 01-07T12 01-07T12",
        "warned ours 01-08T12 01-08T12 internal",
    ];
    assert_eq!(all().await, expected);
    let lately = scene.store.packages_served_since(time("01-20T12")).await;
    assert_eq!(lines(&lately.unwrap()), expected[..1]);

    crate::ledger::store_as_release_0_1(&scene.database, "infinity").await;
    let undo = "DROP TABLE served_packages; DELETE FROM _sqlx_migrations WHERE version = 150";
    scene.database.sql(undo).await;
    scene.store.migrate().await.unwrap();
    assert_eq!(all().await, expected);
}

#[tokio::test]
async fn replicas_read_a_package_again_only_when_it_has_changed() {
    let Scene { store, .. } = &Scene::new().await;
    let changes_after = async |name, at| {
        let (known, _) = store.served_packages_after(None).await.unwrap();
        let entries = [download(name, at, json!({}))];
        store.append_to_ledger(&entries).await.unwrap();
        let (latest, changed) = store.served_packages_after(Some(known)).await.unwrap();
        assert_eq!(latest == known, changed.is_empty());
        lines(&changed).concat()
    };
    assert_eq!(
        changes_after("a", "01-07T12").await,
        "a default 01-07T12 01-07T12"
    );
    assert_eq!(
        changes_after("b", "01-07T12").await,
        "b default 01-07T12 01-07T12"
    );
    assert_eq!(changes_after("a", "01-08T11").await, "");
    assert_eq!(
        changes_after("a", "01-08T13").await,
        "a default 01-07T12 01-08T13"
    );
    assert_eq!(
        changes_after("a", "01-06T12").await,
        "a default 01-06T12 01-08T13"
    );
}

#[tokio::test]
async fn replicas_may_report_the_same_packages_at_once() {
    let Scene { store, .. } = &Scene::new().await;
    let batches = ["01-09T12", "01-05T12", "01-11T12", "01-07T12"]
        .map(|at| ["a", "b"].map(|name| download(name, at, json!({}))));
    for outcome in join_all(batches.iter().map(|it| store.append_to_ledger(it))).await {
        outcome.unwrap();
    }
    assert_eq!(
        lines(&store.served_packages_after(None).await.unwrap().1),
        ["a default 01-05T12 01-11T12", "b default 01-05T12 01-11T12"]
    );
}

#[tokio::test]
async fn a_package_outlasts_its_entries_for_as_long_as_it_was_in_use() {
    let Scene { store, .. } = &Scene::new().await;
    let entries = [("old", "01-07T12"), ("recent", "05-07T12")];
    let entries = entries.map(|(name, at)| download(name, at, json!({})));
    store.append_to_ledger(&entries).await.unwrap();
    assert_eq!(store.prune_ledger(time("06-01T00")).await.unwrap(), 2);
    assert_eq!(
        lines(&store.served_packages_after(None).await.unwrap().1),
        ["recent default 05-07T12 05-07T12"]
    );
}
