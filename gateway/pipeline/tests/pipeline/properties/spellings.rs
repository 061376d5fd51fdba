//! Equivalent spellings decide alike, and distinct names stay distinct.

use gateway_model::{
    Affected, AffectedRange, Feed, FeedContent, OsvEntry, OsvIndex, OsvKind, ThreatData, Version,
};
use gateway_pipeline::Selection;

use crate::harness::*;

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
    each_ecosystem(Options::CACHE, async |scene| {
        let widget = scene.fixture.release("big-widget", "1.0.0");
        let main = scene.public("main", &[&widget]);
        let paths = scene.fixture.file_path_spellings(&widget);

        // A registry may lack the file under another spelling, but never has another file there.
        for path in &paths {
            let answer = main.get(path).await;
            let is_the_file = answer.status == 200 && answer.body == scene.fixture.archive(&widget);
            assert!(is_the_file || answer.status == 404, "{answer:?}");
        }
        main.serves(&widget).await;

        scene.block("no-widget", &widget);
        for path in &paths {
            main.get(path).await.expect(403);
        }
    })
    .await;
}

#[tokio::test]
async fn in_policies_exceptions_and_malware_entries() {
    each_ecosystem(Options::CACHE, async |scene| {
        let widget = scene.fixture.release("big-widget", "1.0.0");
        let main = scene.public("main", &[&widget]);
        main.serves(&widget).await;

        for spelled in respelled(scene.fixture, &widget) {
            let policy = scene.block("spelled", &spelled);
            main.refuses(&widget, "spelled").await;
            let exception = scene.exception(&spelled, json!({}));
            assert_eq!(main.serves(&widget).await, "HIT");
            scene.delete(exception);
            scene.delete(policy);

            scene.set_malware(&[&spelled]);
            main.refuses(&widget, "steals-secrets").await;
            scene.set_malware(&[]);
        }
    })
    .await;
}

#[tokio::test]
async fn neighbouring_names_and_versions_stay_distinct() {
    each_ecosystem(Options::CACHE, async |scene| {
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
        let main = scene.public("main", &all);
        main.serves(&blocked).await;
        scene.block("just-one", &blocked);

        main.refuses(&blocked, "just-one").await;
        for release in &neighbours {
            assert_eq!(main.serves(release).await, "MISS");
        }
    })
    .await;
}

/// Loads a feed whose one advisory, `TEST-1`, covers exactly `release`.
fn advise_against(scene: Scene<'_>, release: &Release) {
    let affected = Affected::from(AffectedRange {
        introduced: Some(release.version.clone()),
        last_affected: Some(release.version.clone()),
        fixed: None,
    });
    let entry = OsvEntry::new("TEST-1", OsvKind::Vulnerability, &release.name, affected);
    let threats = ThreatData::default()
        .with_content([FeedContent::Osv(OsvIndex::new(scene.ecosystem(), [entry]))])
        .with_sync(Feed::Osv(scene.ecosystem()), Utc::now(), TimeDelta::days(1));
    scene.gateway.database.set_threats(threats);
}

#[tokio::test]
async fn in_advisories_where_an_unreadable_version_is_never_cleared() {
    each_ecosystem(Options::NO_CACHE, async |scene| {
        let [affected, fixed] = scene.releases("big-widget", ["1.0.0", "1.1.0"]);
        let main = scene.public("main", &[&affected, &fixed]);
        scene.policy("advised", json!({"conditions": {"advisories": ["TEST-1"]}}));
        for spelled in respelled(scene.fixture, &affected) {
            advise_against(scene, &spelled);
            main.serves(&fixed).await;
            main.refuses(&affected, "TEST-1").await;
        }

        advise_against(scene, &affected);
        let unreadable = Release::new(&affected.name, "1.0.0%20or%20so");
        let answer = main.download(&unreadable).await;
        assert!(matches!(answer.status, 400 | 403 | 404), "{answer:?}");
        let asked = main.upstream().requests();
        assert!(
            asked.iter().all(|request| !request.path.contains("or so")),
            "{asked:?}"
        );
        // Where it does not parse, no check can be asked about it.
        if let Ok(version) = Version::parse(scene.ecosystem(), "1.0.0 or so") {
            let report = main.report_on(&affected.name, Selection::Named(vec![version]));
            assert_ne!(report.await.unwrap()["versions"][0]["status"], "allowed");
        }
    })
    .await;
}
