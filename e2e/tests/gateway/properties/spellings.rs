//! The API and the feeds take every spelling of a name or a version.

use std::fs;

use gateway_e2e::{eventually, zip};

use super::*;

/// `release` under each other spelling of its name, and then of its version.
fn respelled(fixture: &dyn Fixture, release: &Release) -> Vec<Release> {
    let names = fixture.name_spellings(&release.name).into_iter();
    let versions = fixture.version_spellings(&release.version).into_iter();
    let renamed = names.map(|name| Release::new(&name, &release.version));
    let renumbered = versions.map(|version| Release::new(&release.name, &version));
    [release.clone()]
        .into_iter()
        .chain(renamed)
        .chain(renumbered)
        .collect()
}

#[tokio::test]
async fn in_policies_exceptions_malware_entries_and_purges() {
    let gateway = Gateway::builder().cache().start().await;
    each_ecosystem(&gateway, async |scene| {
        let widget = scene.fixture.release("big-widget", "1.0.0");
        let main = scene.public("main", &[&widget]).await;
        main.serves(&widget).await;

        for spelled in respelled(scene.fixture, &widget) {
            eprintln!("as {} {}", spelled.name, spelled.version);
            let policy = scene.block("spelled", &spelled).await;
            main.refuses(&widget, "spelled").await;
            let exception = scene.exception(&spelled, json!({})).await;
            assert_eq!(main.serves(&widget).await, "HIT");
            gateway.delete("exceptions", &exception).await;
            gateway.delete("policies", &policy).await;

            let entry = scene.list_as_malware(&spelled).await;
            main.refuses(&widget, "steals-secrets").await;
            gateway.delete("malicious-packages", &entry).await;

            let purge = json!({"ecosystem": scene.ecosystem(), "package": spelled.name, "version": spelled.version});
            gateway.admin.post("/api/artifact-cache/purge", purge).await.expect(200);
            eventually("the purge", async || main.serves(&widget).await == "MISS").await;
        }
    })
    .await;
}

fn osv_name(ecosystem: &str) -> &str {
    match ecosystem {
        "pypi" => "PyPI",
        "go" => "Go",
        "maven" => "Maven",
        "nuget" => "NuGet",
        "cargo" => "crates.io",
        "composer" => "Packagist",
        "rubygems" => "RubyGems",
        other => other,
    }
}

/// One advisory for each spelling of `big-widget` 1.0.0, called `TEST-<ecosystem>-<position>`.
fn advisories(fixture: &dyn Fixture) -> Vec<(String, Value)> {
    let spellings = respelled(fixture, &fixture.release("big-widget", "1.0.0")).into_iter();
    let advisory = |(position, Release { name, version, .. })| {
        let id = format!("TEST-{}-{position}", fixture.ecosystem());
        let package = json!({"ecosystem": osv_name(fixture.ecosystem()), "name": name});
        let events = json!([{"introduced": version}, {"last_affected": version}]);
        let affected =
            json!({"package": package, "ranges": [{"type": "ECOSYSTEM", "events": events}]});
        let record = json!({"id": id, "modified": "2024-01-01T00:00:00Z", "affected": [affected]});
        (id, record)
    };
    spellings.enumerate().map(advisory).collect()
}

#[tokio::test]
async fn in_feeds_where_an_unreadable_version_is_never_cleared() {
    let feed = tempfile::tempdir().unwrap();
    for &fixture in fixtures::ALL {
        let records = advisories(fixture).into_iter();
        let files: Vec<_> = records
            .map(|(id, record)| (format!("{id}.json"), record.to_string()))
            .collect();
        let folder = feed.path().join(osv_name(fixture.ecosystem()));
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join("all.zip"), zip(&files)).unwrap();
    }
    let feed_url = format!("file://{}", feed.path().display());
    let gateway = Gateway::builder().env("OSV_URL", feed_url).start().await;

    each_ecosystem(&gateway, async |scene| {
        let [affected, fixed] = scene.releases("big-widget", ["1.0.0", "1.1.0"]);
        let main = scene.public("main", &[&affected, &fixed]).await;
        for (id, _) in advisories(scene.fixture) {
            let policy = scene
                .policy("advised", json!({"conditions": {"advisories": [id]}}))
                .await;
            eventually("the feed", async || {
                main.download(&fixed).await.status != 503
            })
            .await;
            main.serves(&fixed).await;
            main.refuses(&affected, &id).await;
            gateway.delete("policies", &policy).await;
        }

        let (id, _) = advisories(scene.fixture).remove(0);
        scene
            .policy("advised", json!({"conditions": {"advisories": [id]}}))
            .await;
        let check = main
            .ask_check(json!({"package": affected.name, "versions": ["1.0.0 or so"]}))
            .await;
        assert!(
            check.status == 400 || check.expect(200).json()["versions"][0]["status"] != "allowed"
        );
    })
    .await;
}
