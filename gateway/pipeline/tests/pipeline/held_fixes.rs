//! A version that is blocked for a vulnerability, whose fix is still in a cooldown.

use gateway_model::{
    Affected, Feed, FeedContent, OsvEntry, OsvIndex, OsvKind, ThreatData, Version,
};
use gateway_pipeline::Selection;
use uuid::Uuid;

use crate::harness::*;

const CVE: &str = "CVE-2030-0001";

/// Blocks the versions before `fix`.
fn block_before(scene: Scene<'_>, fix: &Release) {
    let affected = Affected::before(&fix.version);
    let entry = OsvEntry::new(CVE, OsvKind::Vulnerability, &fix.name, affected);
    let threats = ThreatData::default()
        .with_content([FeedContent::Osv(OsvIndex::new(scene.ecosystem(), [entry]))])
        .with_sync(Feed::Osv(scene.ecosystem()), Utc::now(), TimeDelta::days(1));
    scene.gateway.database.set_threats(threats);
    scene.policy("vulnerable", json!({"conditions": {"advisories": [CVE]}}));
}

/// Two vulnerable versions, and a fix from an hour ago.
fn history(scene: Scene<'_>) -> [Release; 3] {
    let [old, later, fix] = scene.releases("widget", ["1.0.0", "1.0.1", "1.0.2"]);
    [
        old,
        later,
        fix.published_at(Utc::now() - TimeDelta::hours(1)),
    ]
}

async fn checked(main: &Repository<'_>, scene: Scene<'_>, release: &Release) -> Value {
    let version = Version::parse(scene.ecosystem(), &release.version).unwrap();
    let report = main.report_on(&release.name, Selection::Named(vec![version]));
    report.await.unwrap()["versions"][0].take()
}

#[tokio::test]
async fn both_versions_say_so_and_only_a_waiver_of_every_cooldown_serves_the_fix() {
    each_ecosystem(Options::CACHE, async |scene| {
        let [old, later, fix] = history(scene);
        let main = scene.public("main", &[&old, &later, &fix]);
        block_before(scene, &fix);
        // The longer one comes first, and so hides the other for as long as that lasts.
        let longer = json!({"priority": 1, "conditions": {"youngerThan": "14d"}});
        let cooldowns: [Uuid; 2] = [scene.policy("longer", longer), scene.cooldown()];

        let said = format!(
            "has {CVE}, and its fix, {}, is in a cooldown until",
            fix.version
        );
        for (release, vulnerable) in [(&old, &old), (&fix, &later)] {
            main.refuses(release, &format!("{} {said}", vulnerable.version))
                .await;
            let held = checked(&main, scene, release).await["heldFix"].take();
            assert_eq!(held["version"], fix.version);
            assert_eq!(held["vulnerableVersion"], vulnerable.version);
            assert_eq!(held["policyIds"], json!(cooldowns));
            let end: chrono::DateTime<Utc> = held["allowedAt"].as_str().unwrap().parse().unwrap();
            assert_eq!((end - Utc::now()).num_days(), 13);
        }

        scene.exception(&fix, json!({"policyIds": cooldowns}));
        main.serves(&fix).await;
        let refusal = main.refuses(&old, CVE).await.text();
        assert!(!refusal.contains("cooldown"), "{refusal}");
    })
    .await;
}

#[tokio::test]
async fn a_fix_that_waiting_would_not_bring_is_not_offered() {
    each_of(&["npm"], Options::CACHE, async |scene| {
        let [old, later, fix] = history(scene);
        let main = scene.public("main", &[&old, &later, &fix]);
        block_before(scene, &fix);
        scene.cooldown();
        scene.policy(
            "hijacked",
            json!({"priority": 90, "conditions": only(&fix)}),
        );
        for release in [&old, &fix] {
            let report = checked(&main, scene, release).await;
            assert_eq!(report["status"], "blocked");
            assert_eq!(report.get("heldFix"), None);
        }
    })
    .await;
}

#[tokio::test]
async fn a_silent_registry_does_not_hold_the_refusal_up() {
    each_of(&["npm"], Options::CACHE, async |scene| {
        let [old, later, fix] = history(scene);
        let main = scene.public("main", &[&old, &later, &fix]);
        block_before(scene, &fix);
        scene.policy(
            "cooldown",
            json!({"priority": 90, "conditions": {"youngerThan": "3d"}}),
        );
        main.hang();
        main.refuses(&old, "affects this version").await;
    })
    .await;
}
