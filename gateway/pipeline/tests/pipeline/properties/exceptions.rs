//! An exception never widens, and expires on the second.

use std::collections::BTreeMap;

use gateway_model::Caller;
use uuid::Uuid;

use crate::harness::*;

#[tokio::test]
async fn it_covers_only_what_it_names() {
    each_ecosystem(Options::NO_CACHE, async |scene| {
        let everything = json!({"conditions": {"packages": [{"name": "*"}]}});
        let general = scene.policy("nothing-at-all", everything);
        let [lifted, next, longer] = scene.releases("widget", ["1.0.1", "1.0.2", "1.0.10"]);
        let namesake = scene.fixture.release("widgets", "1.0.1");
        let all = [&lifted, &next, &longer, &namesake];
        let (main, other) = (scene.public("main", &all), scene.public("other", &all));
        main.refuses(&lifted, "nothing-at-all").await;

        let scope = json!({"repositoryIds": [main.id], "policyIds": [general]});
        let exception = scene.exception(&lifted, scope);
        main.serves(&lifted).await;
        assert_eq!(main.offered(&lifted.name).await, versions(&[&lifted]));
        for release in &all[1..] {
            main.refuses(release, "nothing-at-all").await;
        }
        other.refuses(&lifted, "nothing-at-all").await;
        let unnamed = scene.block("unnamed", &lifted);
        main.refuses(&lifted, "unnamed").await;

        scene.delete(unnamed);
        scene.delete(exception);
        scene.exception(&Release::new(&lifted.name, "*"), json!({}));
        other.serves(&longer).await;
        other.refuses(&namesake, "nothing-at-all").await;
    })
    .await;
}

/// Compares clocks instead of timing anything, so a slow machine cannot fail it.
#[tokio::test]
async fn it_ends_at_its_time() {
    each_ecosystem(Options::CACHE, async |scene| {
        let [old, widget] = scene.releases("widget", ["1.0.0", "1.1.0"]);
        let main = scene.public("main", &[&old, &widget]);
        scene.block("no-widget", &widget);
        let lasting = scene.exception(&widget, json!({}));
        main.serves(&widget).await;
        assert_eq!(main.offered(&old.name).await, versions(&[&old, &widget]));

        let end = Utc::now() + TimeDelta::milliseconds(700);
        scene.delete(lasting);
        scene.exception(&widget, json!({"expiresAt": end}));
        eventually("the exception to end", async || {
            let asked = Utc::now();
            let is_offered = main.offered(&old.name).await.contains(&widget.version);
            let outcome = (main.download(&widget).await.status, is_offered);
            if asked >= end {
                assert_eq!(outcome, (403, false));
            } else if Utc::now() < end {
                assert_eq!(outcome, (200, true));
            }
            asked >= end
        })
        .await;
    })
    .await;
}

fn build(project: &str, team: Uuid) -> Caller {
    let project = (Caller::PROJECT_KEY.to_owned(), project.to_owned());
    Caller {
        service_account_id: Some(Uuid::max()),
        metadata: Some(BTreeMap::from([project]).into()),
        teams: vec![team].into(),
        ..Caller::default()
    }
}

/// Projects share a ruling, so each round but the first meets another project's.
#[tokio::test]
async fn a_remembered_answer_gives_each_project_only_its_own() {
    each_ecosystem(Options::CACHE, async |scene| {
        let [old, widget] = scene.releases("widget", ["1.0.0", "1.1.0"]);
        let main = scene.public("main", &[&old, &widget]);
        let policy = scene.block("no-widget", &widget);
        let blue = json!({"teamIds": [BLUE], "conditions": only(&widget)});
        let blue = scene.policy("not-for-blue", blue);
        let keep = |project: &str, policy: Uuid| {
            let limits = json!({"projects": [project], "policyIds": [policy]});
            scene.exception(&widget, limits)
        };
        let kept = [("shop", keep("shop", policy)), ("web", keep("web", policy))];
        keep("other-policy", blue);
        let by = |project: &str, team: Uuid| {
            let mut repository = main.clone();
            repository.caller = build(project, team);
            repository
        };

        let mut expected = Vec::new();
        for _ in 0..3 {
            for (project, id) in kept {
                by(project, RED).serves(&widget).await;
                let offered = by(project, RED).offered(&old.name).await;
                assert_eq!(offered, versions(&[&old, &widget]));
                expected.push(Some(id));
            }
            by("shop", BLUE).refuses(&widget, "not-for-blue").await;
            for project in ["new", "other-policy"] {
                by(project, RED).refuses(&widget, "no-widget").await;
                assert_eq!(by(project, RED).offered(&old.name).await, versions(&[&old]));
            }
        }
        let entries = main.recorded("ALLOW", &widget, expected.len()).await;
        let recorded: Vec<_> = entries.iter().map(|it| it.exception_id).collect();
        assert_eq!(recorded, expected);
    })
    .await;
}
