//! The ledger's indexes and their catalogue.

use chrono::{DateTime, TimeDelta, Utc};
use fastrand::Rng;
use gateway_model::{Ecosystem, LedgerEntry, PackageName};
use gateway_store::Store;
use serde_json::{Map, Value, json};
use uuid::Uuid;

use crate::{
    ledger::{entry, store_as_release_0_1},
    support::{Scene, filter},
};

const VALUES: [(&str, &[&str]); 7] = [
    ("ecosystem", &["npm", "cargo", "rubygems"]),
    ("decision", &["ALLOW", "BLOCK", "WARN"]),
    ("feature", &["policy", "malware"]),
    ("repository", &["default", "all", "partner"]),
    ("actor", &["ci", "a@example.com", "b@example.com"]),
    ("packageName", &["one", "two", "three", "four"]),
    ("version", &["1.0.0", "2.0.0", "3.0.0"]),
];

/// The first is common and the second rare.
const TEAMS: [Uuid; 2] = [Uuid::from_u128(1), Uuid::from_u128(2)];

/// Each value is far rarer than the one before, and many entries share their time or their second.
fn random_entry(rng: &mut Rng) -> LedgerEntry {
    let start: DateTime<Utc> = "2026-01-01T00:00:00Z".parse().unwrap();
    let at =
        start + TimeDelta::hours(rng.i64(0..400)) + TimeDelta::milliseconds(rng.i64(0..6) * 300);
    let mut fields = json!({"at": at, "metadata": {"run": rng.u8(..4).to_string()}});
    for (field, values) in VALUES {
        let rank = values.iter().take_while(|_| rng.u8(..5) == 0).count();
        fields[field] = json!(values[rank.min(values.len() - 1)]);
    }
    let teams = TEAMS.into_iter().zip([2, 50]);
    let teams = teams.filter(|(_, odds)| rng.u8(..*odds) == 0);
    fields["teamIds"] = teams.map(|(team, _)| json!(team)).collect();
    entry(fields)
}

async fn first_pages(store: &Store, mut fields: Map<String, Value>) -> Vec<LedgerEntry> {
    let mut found = Vec::new();
    for _ in 0..4 {
        let request = filter(fields.clone().into());
        let page = store.ledger_entries(&request).await.unwrap();
        found.extend(page.items);
        let Some(cursor) = page.next_cursor else {
            break;
        };
        fields.insert("cursor".into(), cursor.into());
    }
    found
}

#[tokio::test]
async fn any_filter_pages_through_what_a_scan_would_find() {
    let Scene { store, database } = &Scene::new().await;
    let mut rng = Rng::with_seed(1);
    let mut entries: Vec<_> = (0..3000).map(|_| random_entry(&mut rng)).collect();
    store.append_to_ledger(&entries[..1000]).await.unwrap();
    store_as_release_0_1(database, "2026-01-12Z").await;
    for batch in entries[1000..].chunks(1000) {
        store.append_to_ledger(batch).await.unwrap();
    }
    entries.sort_by_key(|entry| std::cmp::Reverse((entry.at, entry.id)));
    let written: Vec<_> = entries.iter().map(|entry| json!(entry)).collect();

    for _ in 0..120 {
        let (count, limit) = (rng.usize(1..4), rng.usize(1..5));
        let mut fields = Map::new();
        for (field, values) in rng.choose_multiple(VALUES, count) {
            fields.insert(field.into(), json!(rng.choice(values)));
        }
        let [from, to] = [2000..3000, 0..1000].map(|range| entries[rng.usize(range)].at);
        let team = TEAMS.get(rng.usize(..4));
        let run = (rng.u8(..3) == 0).then(|| rng.u8(..4).to_string());
        let expected: Vec<_> = (entries.iter().zip(&written))
            .filter(|(_, json)| run.as_ref().is_none_or(|it| json["metadata"]["run"] == *it))
            .filter(|(_, json)| fields.iter().all(|(field, value)| json[field] == *value))
            .filter(|(entry, _)| (from..=to).contains(&entry.at))
            .filter(|(entry, _)| team.is_none_or(|team| entry.team_ids.contains(team)))
            .map(|(entry, _)| entry.clone())
            .take(limit * 4)
            .collect();

        fields.extend([("from", json!(from)), ("to", json!(to))].map(|(k, v)| (k.into(), v)));
        fields.insert("teamId".into(), json!(team));
        fields.insert(
            "metadata".into(),
            run.iter().map(|it| format!("run={it}")).collect(),
        );
        fields.insert("limit".into(), limit.into());
        let found = first_pages(store, fields.clone()).await;
        assert_eq!(found, expected, "{fields:?}");
    }
}

#[tokio::test]
async fn the_migration_gives_earlier_entries_the_ids_that_new_ones_get() {
    let Scene { store, database } = &Scene::new().await;
    let maven = |version, file| json!({"ecosystem": "maven", "packageName": "a.b:c", "version": version, "file": file});
    let entries = [
        json!({"version": null, "decision": "BLOCK", "status": 403}),
        json!({"remote": "mirror", "status": 502, "actor": "CI-\u{c9}"}),
        json!({"tokenName": "build", "metadata": {"repository": "acme/\"shop\"", "a": "\u{1f4e6}"}}),
        json!({"ecosystem": "go", "packageName": "a.example/b", "version": "v1.0.0", "file": "v1.0.0.mod"}),
        maven("1.0", "c-1.0.pom.asc.sha1"),
        maven("1.0", "c-1.0-extra.pom"),
        maven("1.0-SNAPSHOT", "c-1.0-20260101.000000-1.module"),
        maven("1.0-SNAPSHOT", "c-1.0-20260101.000000-1.jar"),
    ];
    store.append_to_ledger(&entries.map(entry)).await.unwrap();
    store_as_release_0_1(database, "infinity").await;
    let state = "SELECT array(SELECT row::text FROM ledger row ORDER BY 1),
                        array(SELECT row::text FROM ledger_releases row ORDER BY 1),
                        array(SELECT row::text FROM ledger_facets row ORDER BY 1)";
    let written = database.sql(state).await;
    let descriptors = "SELECT count(*) FROM ledger WHERE facet_id & 1 = 1";
    assert_eq!(database.sql(descriptors).await, "3");

    let undo =
        "DROP VIEW ledger_downloads, ledger_entries; DROP TABLE ledger_releases, ledger_facets;
                ALTER TABLE ledger DROP release_id, DROP facet_id, DROP consumer_id, DROP guard;
                ALTER TABLE monitor_matches DROP team_ids, DROP remote";
    database.sql(undo).await;
    let migration = include_str!("../../../../migrations/0090_ledger_catalogue.sql");
    let later = include_str!("../../../../migrations/0180_ledger_guard.sql");
    let teams = include_str!("../../../../migrations/0250_ledger_teams.sql");
    let redo = format!("BEGIN; {migration} {later} {teams} COMMIT");
    database.sql(&redo).await;
    assert_eq!(database.sql(state).await, written);
}

#[tokio::test]
async fn pruning_forgets_the_names_that_only_removed_entries_had() {
    let Scene { store, .. } = &Scene::new().await;
    let old = "2025-06-01T00:00:00Z";
    let entries = [
        json!({}),
        json!({"at": old}),
        json!({"at": old, "version": "0.1.0", "actor": "former@example.com"}),
    ]
    .map(entry);
    store.append_to_ledger(&entries).await.unwrap();
    store.prune_ledger(entries[0].at).await.unwrap();

    let facets = store.ledger_facets(None).await.unwrap();
    let actors: Vec<_> = facets.values().map(|facet| &*facet.actor).collect();
    assert_eq!(actors, [&*entries[0].actor]);
    let name = PackageName::parse(Ecosystem::Npm, "left-pad").unwrap();
    let releases = store.recorded_releases_of(&[name]).await.unwrap();
    let versions: Vec<_> = releases.iter().map(|it| it.version.as_str()).collect();
    assert_eq!(versions, ["1.3.0"]);
}
