//! The rules about a release's own facts, from the API through to downloads and package check.

use chrono::{TimeDelta, Utc};
use gateway_e2e::{
    Fixture, Gateway, Release,
    fixtures::{self, Npm},
};
use serde_json::{Value, json};

/// Under `rule`, the first release is blocked for `reason` and the second is served.
async fn assert_tells_apart(
    gateway: &Gateway,
    fixture: &dyn Fixture,
    (rule, reason): (Value, &str),
    [caught, spared]: [&Release; 2],
) {
    let ecosystem = fixture.ecosystem();
    let policy = gateway
        .policy(
            "under-test",
            json!({"ecosystems": [ecosystem], "conditions": rule}),
        )
        .await;
    let refusal = gateway
        .download(fixture, "default", caught)
        .await
        .expect(403)
        .text();
    assert!(refusal.contains(reason), "{ecosystem}, {rule}: {refusal}");
    gateway
        .download(fixture, "default", spared)
        .await
        .expect(200);

    let question =
        json!({"ecosystem": ecosystem, "package": caught.name, "versions": [caught.version]});
    let report = gateway
        .admin
        .post("/api/package-check", question)
        .await
        .expect(200)
        .json();
    assert_eq!(
        report["versions"][0]["status"], "blocked",
        "{ecosystem}, {rule}"
    );
    gateway.delete("policies", &policy).await;
}

#[tokio::test]
async fn neglect_and_prereleases_are_caught_in_every_ecosystem() {
    let gateway = Gateway::start().await;
    for &fixture in fixtures::ALL {
        let neglected = fixture.release("neglected", "1.0.0");
        let early = fixture.release("tended", "1.0.0");
        let recent = fixture
            .release("tended", "1.1.0")
            .published_at(Utc::now() - TimeDelta::days(30));
        let stable = fixture.release("trial", "1.0.0");
        let candidate = match fixture.ecosystem() {
            "pypi" => "2.0.0rc1",
            "rubygems" => "2.0.0.rc1",
            _ => "2.0.0-rc1",
        };
        let candidate = fixture.release("trial", candidate);
        gateway
            .upstream
            .publish(fixture, [&neglected, &early, &recent, &stable, &candidate]);

        let rule = (
            json!({"unmaintainedFor": "730d"}),
            "no release since 2020-01-01",
        );
        assert_tells_apart(&gateway, fixture, rule, [&neglected, &early]).await;
        let rule = (json!({"releaseTypes": ["prerelease"]}), "is a prerelease");
        assert_tells_apart(&gateway, fixture, rule, [&candidate, &stable]).await;
    }
}

#[tokio::test]
async fn deprecation_scripts_and_provenance_are_read_from_the_registry() {
    let gateway = Gateway::start().await;
    let releases = ["1.0.0", "1.1.0", "1.2.0"].map(|version| Release::new("demo", version));
    gateway.upstream.publish(&Npm, &releases);
    let mut document: Value =
        serde_json::from_slice(&gateway.upstream.reply("/npm/demo").bytes()).unwrap();
    let versions = &mut document["versions"];
    versions["1.0.0"]["dist"]["attestations"] = json!({"provenance": {"predicateType": "slsa"}});
    versions["1.1.0"]["deprecated"] = json!("use 1.2.0");
    for version in ["1.1.0", "1.2.0"] {
        versions[version]["scripts"] = json!({"postinstall": "node setup.js"});
    }
    gateway.upstream.put("/npm/demo", document);

    let [clean, changed, successor] = &releases;
    for (rule, reason, spared) in [
        (
            json!({"deprecated": true}),
            "deprecated: use 1.2.0",
            successor,
        ),
        (
            json!({"installScripts": "any"}),
            "runs code when installed",
            clean,
        ),
        (
            json!({"installScripts": "added"}),
            "the version before did not",
            successor,
        ),
        (
            json!({"provenanceLost": true}),
            "lacks the provenance attestation",
            successor,
        ),
    ] {
        assert_tells_apart(&gateway, &Npm, (rule, reason), [changed, spared]).await;
    }
}
