//! Go and Composer releases carry their authors' dates, so a cooldown also goes by first sight.

use gateway_e2e::{
    Fixture, Gateway, Release, Upstream, eventually,
    fixtures::{Composer, Go},
};
use serde_json::json;

const FIXTURES: [&dyn Fixture; 2] = [&Go, &Composer];

async fn cooldown(gateway: &Gateway, age: &str) -> String {
    let fields = json!({"conditions": {"youngerThan": age}});
    gateway.policy("cooldown", fields).await
}

async fn offered(gateway: &Gateway, fixture: &dyn Fixture, name: &str) -> Vec<String> {
    fixture.offered_versions(&gateway.metadata(fixture, "default", name).await.expect(200))
}

/// Both are dated 2020.
fn old_and_backdated(fixture: &dyn Fixture) -> [Release; 2] {
    ["1.0.0", "1.1.0"].map(|version| fixture.release("widget", version))
}

async fn assert_only_the_backdated_is_held(gateway: &Gateway) {
    for fixture in FIXTURES {
        let [old, backdated] = old_and_backdated(fixture);
        // The file first, as from a lockfile.
        let refusal = gateway.download(fixture, "default", &backdated).await;
        assert!(refusal.expect(403).text().contains("cooldown"));
        gateway.download(fixture, "default", &old).await.expect(200);
        assert_eq!(offered(gateway, fixture, &old.name).await, [old.version]);
    }
}

#[tokio::test]
async fn package_check_takes_a_go_version_without_its_v_and_sees_nothing_new() {
    let gateway = Gateway::start().await;
    let release = Go.release("widget", "0.3.0");
    gateway.upstream.publish(&Go, [&release]);
    cooldown(&gateway, "3d").await;
    for version in ["0.3.0", " 0.3.0 ", "v0.3.0"] {
        let check = json!({"ecosystem": "go", "package": release.name, "versions": [version]});
        let report = gateway.admin.post("/api/package-check", check).await;
        let answer = report.expect(200).json()["versions"][0].take();
        assert_eq!(
            [&answer["version"], &answer["status"]],
            ["v0.3.0", "allowed"],
            "{answer}"
        );
        assert_eq!(answer["publishedAt"], json!(release.published));
    }
    let requests = gateway.upstream.requests();
    assert!(
        requests.iter().all(|it| !it.path.contains("/0.3.0")),
        "{requests:?}"
    );
}

#[tokio::test]
async fn a_backdated_release_of_a_known_package_is_held_on_every_replica() {
    let mut gateway = Gateway::builder().env("METADATA_TTL", "1s").start().await;
    let running = gateway.replica().start().await;
    // Packages become known before there is any cooldown.
    for fixture in FIXTURES {
        let [old, backdated] = old_and_backdated(fixture);
        gateway.upstream.publish(fixture, [&old]);
        assert_eq!(offered(&gateway, fixture, &old.name).await.len(), 1);
        gateway.upstream.publish(fixture, [&backdated]);
        eventually("the new release", async || {
            offered(&gateway, fixture, &old.name).await.len() == 2
        })
        .await;
    }
    let policy = cooldown(&gateway, "3d").await;
    assert_only_the_backdated_is_held(&gateway).await;

    // By themselves, the others would take both releases for part of a package that is new.
    eventually("the other replica to hear of it", async || {
        let [_, backdated] = old_and_backdated(&Composer);
        running
            .download(&Composer, "default", &backdated)
            .await
            .status
            == 403
    })
    .await;
    assert_only_the_backdated_is_held(&running).await;
    gateway.restart().await;
    assert_only_the_backdated_is_held(&gateway).await;
    assert_only_the_backdated_is_held(&gateway.replica().start().await).await;

    let brief = json!({"conditions": {"youngerThan": "1s"}});
    gateway.update("policies", &policy, brief).await;
    for fixture in FIXTURES {
        let [_, backdated] = old_and_backdated(fixture);
        eventually("the cooldown to end", async || {
            gateway
                .download(fixture, "default", &backdated)
                .await
                .status
                == 200
        })
        .await;
    }
}

#[tokio::test]
async fn a_new_package_is_held_only_where_author_dates_are_not_trusted() {
    let gateway = Gateway::start().await;
    cooldown(&gateway, "3d").await;
    for fixture in FIXTURES {
        let widget = fixture.release("widget", "1.0.0");
        for (key, is_trusted, status) in [("trusting", true, 200), ("wary", false, 403)] {
            let upstream = Upstream::start();
            upstream.publish(fixture, [&widget]);
            let fields = json!({"trustAuthorDates": is_trusted});
            gateway
                .remote(fixture.ecosystem(), key, &upstream, fields)
                .await;

            gateway.download(fixture, key, &widget).await.expect(status);
        }
    }
}

/// A pipeline that installs from a lockfile asks for no metadata.
#[tokio::test]
async fn a_package_also_becomes_known_by_a_download() {
    let gateway = Gateway::builder().env("METADATA_TTL", "1s").start().await;
    cooldown(&gateway, "3d").await;
    for fixture in FIXTURES {
        let [old, backdated] = old_and_backdated(fixture);
        gateway.upstream.publish(fixture, [&old]);
        gateway.download(fixture, "default", &old).await.expect(200);

        gateway.upstream.publish(fixture, [&backdated]);
        eventually("the new release to be refused", async || {
            let answer = gateway.download(fixture, "default", &backdated).await;
            assert_ne!(answer.status, 200);
            answer.status == 403
        })
        .await;
    }
}
