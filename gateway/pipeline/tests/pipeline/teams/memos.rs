//! Many teams cost little more than none: they share what is remembered wherever they agree.

use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::harness::*;

fn team(number: u128) -> Uuid {
    Uuid::from_u128(1000 + number)
}

#[tokio::test]
async fn one_ruling_serves_every_team_whose_policies_pass_the_file() {
    // In Go and Composer a ruling lasts only a second.
    let ecosystems = ["npm", "pypi", "maven", "nuget", "cargo", "rubygems"];
    each_of(&ecosystems, Options::CACHE, async |scene| {
        let widget = scene.fixture.release("widget", "1.0.0");
        let main = scene.public("main", &[&widget]);
        let rules = [
            json!({"youngerThan": "3d"}),
            json!({"licenses": {"allow": ["MIT"]}}),
        ];
        for (number, rule) in (0..40).zip(rules.iter().cycle()) {
            let fields = json!({"conditions": rule, "teamIds": [team(number)]});
            scene.policy(&format!("policy {number}"), fields);
        }
        let warns = json!({"decision": "WARN", "conditions": only(&widget), "teamIds": [BLUE]});
        scene.policy("careful", warns);
        scene.policy(
            "strict",
            json!({"conditions": only(&widget), "teamIds": [RED]}),
        );

        // One team for each kind of fact, so that the ruling comes to have them all.
        for first in [team(0), team(1)] {
            let caller = main.in_teams(&[first]);
            eventually("a ruling", async || {
                caller.download(&widget).hits_ruling().await
            })
            .await;
        }
        for number in 0..40 {
            let caller = main.in_teams(&[team(number), team(39 - number), GREEN]);
            assert!(caller.download(&widget).hits_ruling().await, "{number}");
        }
        main.in_teams(&[team(0), RED])
            .refuses(&widget, "strict")
            .await;

        // A team that is warned has a ruling of its own, for all callers with those rights.
        assert!(!main.in_teams(&[BLUE]).download(&widget).hits_ruling().await);
        let warned = main.in_teams(&[BLUE, GREEN]);
        assert!(warned.download(&widget).hits_ruling().await);
        assert!(
            warned
                .download(&widget)
                .await
                .header("x-gateway-warning")
                .is_some()
        );
        assert!(main.download(&widget).hits_ruling().await);
        assert!(
            main.download(&widget)
                .await
                .header("x-gateway-warning")
                .is_none()
        );
    })
    .await;
}

#[tokio::test]
async fn a_team_that_passed_is_tried_again_when_the_facts_change() {
    each_of(&["npm"], Options::CACHE.with_short_ttl(), async |scene| {
        let widget = scene.fixture.release("widget", "1.0.0");
        let main = scene.public("main", &[&widget]);
        let (member, rule) = (main.in_teams(&[RED]), json!({"deprecated": true}));
        scene.policy("careful", json!({"decision": "WARN", "conditions": rule}));
        scene.policy("strict", json!({"conditions": rule, "teamIds": [RED]}));
        eventually("a ruling", async || {
            member.download(&widget).hits_ruling().await
        })
        .await;

        main.edit_reply(&format!("/npm/{}", widget.name), |reply| {
            let mut document: Value = serde_json::from_slice(&reply.bytes()).unwrap();
            document["versions"]["1.0.0"]["deprecated"] = "use gadget".into();
            document.into()
        });
        eventually("a ruling from the new facts", async || {
            let answer = main.download(&widget).await;
            answer.header("x-gateway-warning").is_some()
                && main.download(&widget).hits_ruling().await
        })
        .await;
        member.refuses(&widget, "strict").await;
    })
    .await;
}

/// As with a real package, its versions have much in common, and each has digests of its own.
fn large_document(name: &str) -> Value {
    let dependencies = (0..60).map(|it| (format!("dependency-{it}"), format!("^{it}.0.0")));
    let dependencies: Value = dependencies.collect();
    let version = |minor| {
        let number = format!("1.{minor}.0");
        let digest = hex::encode(Sha256::digest(&number));
        let tarball = format!("https://registry.example/{name}/-/{name}-{number}.tgz");
        let manifest = json!({
            "name": name, "version": number, "license": "MIT", "dependencies": dependencies,
            "gitHead": digest, "dist": {"tarball": tarball, "shasum": digest[..40]},
        });
        (number, manifest)
    };
    let versions: Value = (0..300).map(version).collect();
    json!({"name": name, "dist-tags": {"latest": "1.299.0"}, "versions": versions})
}

#[tokio::test]
async fn teams_views_of_a_large_document_do_not_multiply_its_memory() {
    each_of(&["npm"], Options::CACHE, async |scene| {
        let main = scene.public("main", &[]);
        main.upstream().put("/npm/large", large_document("large"));
        for (team, range) in [(RED, ">=1.200.0"), (BLUE, "<1.100.0")] {
            let conditions = json!({"packages": [{"name": "large", "versions": range}]});
            scene.policy(range, json!({"conditions": conditions, "teamIds": [team]}));
        }
        let others: Vec<_> = (0..20).map(team).collect();
        let prereleases = json!({"releaseTypes": ["prerelease"]});
        scene.policy(
            "stable",
            json!({"conditions": prereleases, "teamIds": others}),
        );
        let bytes = || {
            scene
                .gateway
                .memory_of(&["documents", "listings", "replies"])
        };

        let common = main.metadata("large").await.expect(200);
        let alone = bytes();
        assert!(alone > common.body.len() as u64);

        // Equal views are one buffer.
        for &team in &others {
            let view = main.in_teams(&[team]).metadata("large").await;
            assert_eq!(view.body.as_ptr(), common.body.as_ptr());
        }
        assert!(bytes() - alone < alone / 25, "{alone} became {}", bytes());

        for (team, offered) in [(RED, "1.0.0"), (BLUE, "1.299.0")] {
            let member = main.in_teams(&[team]);
            let versions = member.offered("large").await;
            assert!(versions.len() == 200 && versions.iter().any(|it| it == offered));

            let plain = member.metadata("large").await;
            let length = plain.body.len().to_string();
            assert_eq!(plain.header("content-length"), Some(length.as_str()));
            let packed = member
                .metadata("large")
                .header("accept-encoding", "gzip")
                .await;
            assert_eq!(packed.header("content-encoding"), Some("gzip"));
        }
        println!("one view: {alone} bytes; with two teams' own: {}", bytes());
        assert!(bytes() - alone < alone / 5, "{alone} became {}", bytes());
        assert_eq!(main.upstream().hits("/npm/large"), 1);
    })
    .await;
}
