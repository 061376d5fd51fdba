//! The checks, replay, steering and download agree, warm or cold, and monitoring changes nothing.

use std::collections::BTreeMap;

use gateway_model::BlockedVersions::{Hide, List, Steer};

use crate::harness::*;

/// For each release: the download's status, whether it is offered, and the word of both checks.
async fn outcomes(repository: &Repository<'_>, releases: &[&Release]) -> Vec<(u16, bool, String)> {
    // Files come first, as from a lockfile, so that no earlier request has supplied their facts.
    let mut statuses = Vec::new();
    for release in releases {
        statuses.push(repository.download(release).await.status);
    }
    let name = &releases[0].name;
    let (offered, checked) = (repository.offered(name).await, repository.check(name).await);
    assert_eq!(repository.check_pins(releases).await, checked);
    let outcome = |(Release { version, .. }, status): (&Release, _)| {
        (status, offered.contains(version), checked[version].clone())
    };
    releases
        .iter()
        .copied()
        .zip(statuses)
        .map(outcome)
        .collect()
}

fn allowed() -> (u16, bool, String) {
    (200, true, "allowed".to_owned())
}

fn blocked() -> (u16, bool, String) {
    (403, false, "blocked".to_owned())
}

#[tokio::test]
async fn they_agree_on_a_warm_and_on_a_cold_replica() {
    each_ecosystem(Options::CACHE, async |scene| {
        let [good, named, young] = scene.releases("widget", ["1.0.0", "1.1.0", "1.2.0"]);
        let young = young.published_at(Utc::now() - TimeDelta::hours(1));
        let all = [&good, &named, &young];
        let warm = scene.public("main", &all);
        assert_eq!(
            outcomes(&warm, &all).await,
            [allowed(), allowed(), allowed()]
        );

        scene.block("by-name", &named);
        scene.cooldown();
        let replica = scene.gateway.replica();
        let cold = warm.on(&replica);

        for repository in [&warm, &cold, &cold] {
            assert_eq!(
                outcomes(repository, &all).await,
                [allowed(), blocked(), blocked()]
            );
            let check = repository.report(&good.name).await.unwrap();
            assert_eq!(
                check["recommended"],
                json!({"version": good.version, "license": "MIT"})
            );
        }
    })
    .await;
}

#[tokio::test]
async fn they_agree_on_a_licence_wherever_it_is_kept() {
    each_ecosystem(Options::NO_CACHE, async |scene| {
        let [good, denied] = scene.releases("widget", ["1.0.0", "1.1.0"]);
        let denied = denied.licensed(Some("Apache-2.0"));
        let all = [&good, &denied];
        scene.allow_only_mit();

        let files_first = scene.public("files-first", &all);
        assert_eq!(outcomes(&files_first, &all).await, [allowed(), blocked()]);
        let metadata_first = scene.public("metadata-first", &all);
        assert_eq!(metadata_first.offered(&good.name).await, versions(&[&good]));
    })
    .await;
}

#[tokio::test]
async fn how_blocked_versions_are_shown_never_changes_the_download() {
    each_ecosystem(Options::NO_CACHE, async |scene| {
        let [good, bad] = scene.releases("widget", ["1.0.0", "1.77.0"]);
        let main = scene.public("main", &[&good, &bad]);
        let before = main.metadata(&good.name).await.expect(200);
        let revalidate = || {
            main.metadata(&good.name)
                .header("if-none-match", before.header("etag").unwrap())
        };
        revalidate().await.expect(304);
        scene.block("no-widget", &bad);
        revalidate().await.expect(200);

        for (mode, is_offered) in [(List, true), (Steer, false), (Hide, false)] {
            main.update(|spec| spec.blocked_versions = mode);
            let expected = [allowed(), (403, is_offered, "blocked".to_owned())];
            assert_eq!(outcomes(&main, &[&good, &bad]).await, expected, "{mode:?}");
        }
        let hidden = main.metadata(&good.name).await;
        assert!(!hidden.text().contains("1.77.0"), "{hidden:?}");
    })
    .await;
}

#[tokio::test]
async fn no_monitor_policy_changes_an_outcome() {
    let rules = [
        json!({"packages": [{"name": "*"}]}),
        // Their feeds are off, which would be a 503 if they were enforced.
        json!({"cvssMin": 0.1}),
        json!({"advisories": ["CVE-2020-0001"]}),
        json!({"epssMin": 0.1}),
        json!({"knownExploited": true}),
        json!({"youngerThan": "3650d"}),
        json!({"unmaintainedFor": "1d"}),
        json!({"deprecated": true}),
        json!({"releaseTypes": ["prerelease"]}),
        json!({"licenses": {"deny": ["MIT"]}}),
        json!({"installScripts": "added"}),
        json!({"provenanceLost": true}),
    ];
    each_ecosystem(Options::NO_CACHE, async |scene| {
    for (position, rule) in rules.iter().enumerate() {
        for decision in ["BLOCK", "ALLOW", "WARN"] {
            let fields =
                json!({"mode": "monitor", "decision": decision, "priority": 1, "conditions": rule});
            scene.policy(&format!("watch-{decision}-{position}"), fields);
        }
    }

        let [good, bad] = scene.releases("widget", ["1.0.0", "1.1.0"]);
        let main = scene.public("main", &[&good, &bad]);
        scene.block("no-widget", &bad);

        assert_eq!(
            outcomes(&main, &[&good, &bad]).await,
            [allowed(), blocked()]
        );
        let entry = main.recorded("ALLOW", &good, 1).await.remove(0);
        let mut watchers = entry.monitored.iter();
assert!(watchers.any(|it| &*it.policy_name == "watch-BLOCK-0"), "{entry:?}");
    })
    .await;
}

#[tokio::test]
async fn missing_data_is_not_clean_data() {
    each_ecosystem(Options::CACHE, async |scene| {
        let widget = scene.fixture.release("widget", "1.0.0");
        let main = scene.public("main", &[&widget]);
        main.serves(&widget).await;
        let policy = scene.policy("needs-osv", json!({"conditions": {"cvssMin": 9}}));

        let answer = main.download(&widget).await.expect(503);
        assert!(answer.text().contains("needs-osv"), "{answer:?}");
        assert_eq!(main.check(&widget.name).await[&widget.version], "unknown");
        assert_eq!(
            main.check_pins(&[&widget]).await[&widget.version],
            "unknown"
        );

        scene.delete(policy);
        scene.policy(
            "needs-osv",
            json!({"conditions": {"cvssMin": 9}, "onUnknown": "allow"}),
        );
        main.serves(&widget).await;
    })
    .await;
}

#[tokio::test]
async fn an_allow_that_needs_a_fetched_fact_counts_in_the_recommendation() {
    each_ecosystem(Options::NO_CACHE, async |scene| {
        let widget = scene.fixture.release("widget", "1.0.0");
        let main = scene.public("main", &[&widget]);
        let mit = json!({"decision": "ALLOW", "priority": 1, "onUnknown": "allow",
                         "conditions": {"licenses": {"deny": ["MIT"]}}});
        scene.policy("let-in", mit);
        scene.block("keep-out", &widget);

        main.serves(&widget).await;
        let report = main.report(&widget.name).await.unwrap();
        assert_eq!(report["recommended"]["version"], widget.version);
    })
    .await;
}

#[tokio::test]
async fn replay_foretells_what_a_policy_does_to_downloads() {
    each_ecosystem(Options::CACHE, async |scene| {
        let [good, bad] = scene.releases("widget", ["1.0.0", "1.1.0"]);
        let bad = bad
            .licensed(Some("Apache-2.0"))
            .published_at(Utc::now() - TimeDelta::hours(1));
        let main = scene.public("main", &[&good, &bad]);
        main.serves(&good).await;
        main.serves(&bad).await;

        let (licences, cooldown) = (
            json!({"licenses": {"allow": ["MIT"]}}),
            json!({"youngerThan": "3d"}),
        );
        for conditions in [only(&bad), licences, cooldown] {
            let fields = json!({"conditions": conditions});
            let foretold = scene
                .replay(Scene::policy_spec("draft", fields.clone()))
                .await;
            assert_eq!(
                foretold,
                BTreeMap::from([(bad.version.clone(), "block".to_owned())])
            );

            let policy = scene.policy("draft", fields);
            assert_eq!(
                outcomes(&main, &[&good, &bad]).await,
                [allowed(), blocked()]
            );
            scene.delete(policy);
        }
    })
    .await;
}
