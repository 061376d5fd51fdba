//! Package check, steering and download agree, warm or cold, and monitoring changes nothing.

use super::*;

/// For each release: the download's status, whether it is offered, and package check's word.
async fn outcomes(repository: &Repository<'_>, releases: &[&Release]) -> Vec<(u16, bool, String)> {
    // Files come first, as from a lockfile, so that no earlier request has supplied their facts.
    let mut statuses = Vec::new();
    for release in releases {
        statuses.push(repository.download(release).await.status);
    }
    let name = &releases[0].name;
    let (offered, checked) = (repository.offered(name).await, repository.check(name).await);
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
async fn all_three_agree_on_a_warm_and_on_a_cold_replica() {
    let gateway = Gateway::builder().cache().start().await;
    let replica = gateway.replica().start().await;
    each_ecosystem(&gateway, async |scene| {
        let [good, named, young] = scene.releases("widget", ["1.0.0", "1.1.0", "1.2.0"]);
        let young = young.published_at(Utc::now() - TimeDelta::hours(1));
        let all = [&good, &named, &young];
        let warm = scene.public("main", &all).await;
        assert_eq!(
            outcomes(&warm, &all).await,
            [allowed(), allowed(), allowed()]
        );

        scene.block("by-name", &named).await;
        scene
            .policy("cooldown", json!({"conditions": {"youngerThan": "3d"}}))
            .await;
        let cold = warm.on(&replica);
        // A replica that takes a write has loaded all the earlier ones.
        cold.scene.public("unused", &[]).await;

        for repository in [&warm, &cold, &cold] {
            assert_eq!(
                outcomes(repository, &all).await,
                [allowed(), blocked(), blocked()]
            );
            let check = repository
                .ask_check(json!({"package": good.name}))
                .await
                .json();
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
    let gateway = Gateway::start().await;
    each_ecosystem(&gateway, async |scene| {
        let [good, denied] = scene.releases("widget", ["1.0.0", "1.1.0"]);
        let denied = denied.licensed(Some("Apache-2.0"));
        let all = [&good, &denied];
        scene
            .policy(
                "licences",
                json!({"conditions": {"licenses": {"allow": ["MIT"]}}}),
            )
            .await;

        let files_first = scene.public("files-first", &all).await;
        assert_eq!(outcomes(&files_first, &all).await, [allowed(), blocked()]);
        let metadata_first = scene.public("metadata-first", &all).await;
        assert_eq!(metadata_first.offered(&good.name).await, versions(&[&good]));
    })
    .await;
}

#[tokio::test]
async fn how_blocked_versions_are_shown_never_changes_the_download() {
    let gateway = Gateway::start().await;
    each_ecosystem(&gateway, async |scene| {
        let [good, bad] = scene.releases("widget", ["1.0.0", "1.77.0"]);
        let main = scene.public("main", &[&good, &bad]).await;
        let before = main.metadata(&good.name).await.expect(200);
        let revalidate = || {
            main.metadata(&good.name)
                .header("if-none-match", before.header("etag").unwrap())
        };
        revalidate().await.expect(304);
        scene.block("no-widget", &bad).await;
        revalidate().await.expect(200);

        for (mode, is_offered) in [("list", true), ("steer", false), ("hide", false)] {
            main.update(json!({"blockedVersions": mode})).await;
            let expected = [allowed(), (403, is_offered, "blocked".to_owned())];
            assert_eq!(outcomes(&main, &[&good, &bad]).await, expected, "{mode}");
        }
        let hidden = main.metadata(&good.name).await;
        assert!(!hidden.text().contains("1.77.0"), "{hidden:?}");
    })
    .await;
}

#[tokio::test]
async fn no_monitor_policy_changes_an_outcome() {
    let gateway = Gateway::start().await;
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
    for (position, rule) in rules.iter().enumerate() {
        for decision in ["BLOCK", "ALLOW", "WARN"] {
            let fields =
                json!({"mode": "monitor", "decision": decision, "priority": 1, "conditions": rule});
            gateway
                .policy(&format!("watch-{decision}-{position}"), fields)
                .await;
        }
    }

    each_ecosystem(&gateway, async |scene| {
        let [good, bad] = scene.releases("widget", ["1.0.0", "1.1.0"]);
        let main = scene.public("main", &[&good, &bad]).await;
        scene.block("no-widget", &bad).await;

        assert_eq!(
            outcomes(&main, &[&good, &bad]).await,
            [allowed(), blocked()]
        );
        let entry = main.recorded("ALLOW", &good, 1).await.remove(0);
        assert!(entry.to_string().contains("watch-BLOCK-0"), "{entry}");
    })
    .await;
}

#[tokio::test]
async fn missing_data_is_not_clean_data() {
    let gateway = Gateway::builder().cache().start().await;
    each_ecosystem(&gateway, async |scene| {
        let widget = scene.fixture.release("widget", "1.0.0");
        let main = scene.public("main", &[&widget]).await;
        main.serves(&widget).await;
        let policy = scene
            .policy("needs-osv", json!({"conditions": {"cvssMin": 9}}))
            .await;

        let answer = main.download(&widget).await.expect(503);
        assert!(answer.text().contains("needs-osv"), "{answer:?}");
        assert_eq!(main.check(&widget.name).await[&widget.version], "unknown");

        gateway
            .update("policies", &policy, json!({"onUnknown": "allow"}))
            .await;
        main.serves(&widget).await;
    })
    .await;
}

#[tokio::test]
async fn an_allow_that_needs_a_fetched_fact_counts_in_the_recommendation() {
    let gateway = Gateway::start().await;
    each_ecosystem(&gateway, async |scene| {
        let widget = scene.fixture.release("widget", "1.0.0");
        let main = scene.public("main", &[&widget]).await;
        let mit = json!({"decision": "ALLOW", "priority": 1, "onUnknown": "allow",
                         "conditions": {"licenses": {"deny": ["MIT"]}}});
        scene.policy("let-in", mit).await;
        scene.block("keep-out", &widget).await;

        main.serves(&widget).await;
        let report = main.ask_check(json!({"package": widget.name})).await;
        let recommended = &report.expect(200).json()["recommended"];
        assert_eq!(recommended["version"], widget.version);
    })
    .await;
}
