//! Equivalent spellings decide alike, and distinct names stay distinct.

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
async fn in_requests() {
    let gateway = Gateway::builder().cache().start().await;
    each_ecosystem(&gateway, async |scene| {
        let widget = scene.fixture.release("big-widget", "1.0.0");
        let main = scene.public("main", &[&widget]).await;
        let paths = scene.fixture.file_path_spellings(&widget);

        // A registry may lack the file under another spelling, but never has another file there.
        for path in &paths {
            let answer = main.get(path).await;
            let is_the_file = answer.status == 200 && answer.body == scene.fixture.archive(&widget);
            assert!(is_the_file || answer.status == 404, "{answer:?}");
        }
        main.serves(&widget).await;

        scene.block("no-widget", &widget).await;
        for path in &paths {
            main.get(path).await.expect(403);
        }
    })
    .await;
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

#[tokio::test]
async fn neighbouring_names_and_versions_stay_distinct() {
    let gateway = Gateway::builder().cache().start().await;
    each_ecosystem(&gateway, async |scene| {
        let blocked = scene.fixture.release("big-widget", "1.0.1");
        let neighbours = [
            ("bigwidget", "1.0.1"),
            ("big-widgets", "1.0.1"),
            ("big", "1.0.1"),
            ("big-widget", "1.0.10"),
            ("big-widget", "1.1.0"),
        ]
        .map(|(word, version)| scene.fixture.release(word, version));
        let all: Vec<_> = neighbours.iter().chain([&blocked]).collect();
        let main = scene.public("main", &all).await;
        main.serves(&blocked).await;
        scene.block("just-one", &blocked).await;

        main.refuses(&blocked, "just-one").await;
        for release in &neighbours {
            assert_eq!(main.serves(release).await, "MISS");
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
        let unreadable = Release::new(&affected.name, "1.0.0%20or%20so");
        let answer = main.download(&unreadable).await;
        assert!(matches!(answer.status, 400 | 403 | 404), "{answer:?}");
        let asked = main.upstream().requests();
        assert!(
            asked.iter().all(|request| !request.path.contains("or so")),
            "{asked:?}"
        );
        let check = main
            .ask_check(json!({"package": affected.name, "versions": ["1.0.0 or so"]}))
            .await;
        assert!(
            check.status == 400 || check.expect(200).json()["versions"][0]["status"] != "allowed"
        );
    })
    .await;
}
