//! An exception never widens, and expires on the second.

use chrono::SubsecRound;
use futures::future::join_all;
use gateway_e2e::eventually;

use super::*;

#[tokio::test]
async fn it_covers_only_what_it_names() {
    let gateway = Gateway::start().await;
    // For all ecosystems at once, since some of them have the same names.
    let everything = json!({"conditions": {"packages": [{"name": "*"}]}});
    let general = gateway.policy("nothing-at-all", everything).await;

    each_ecosystem(&gateway, async |scene| {
        let [lifted, next, longer] = scene.releases("widget", ["1.0.1", "1.0.2", "1.0.10"]);
        let namesake = scene.fixture.release("widgets", "1.0.1");
        let all = [&lifted, &next, &longer, &namesake];
        let (main, other) = (
            scene.public("main", &all).await,
            scene.public("other", &all).await,
        );
        main.refuses(&lifted, "nothing-at-all").await;

        let scope = json!({"repositoryIds": [main.id], "policyIds": [general]});
        let exception = scene.exception(&lifted, scope).await;
        main.serves(&lifted).await;
        assert_eq!(main.offered(&lifted.name).await, versions(&[&lifted]));
        for release in &all[1..] {
            main.refuses(release, "nothing-at-all").await;
        }
        other.refuses(&lifted, "nothing-at-all").await;
        let unnamed = scene.block("unnamed", &lifted).await;
        main.refuses(&lifted, "unnamed").await;

        // Losing the one repository that it names must not make it apply to all.
        gateway.delete("policies", &unnamed).await;
        gateway
            .admin
            .delete(&format!("/api/admin/repositories/{}", main.id))
            .await;
        other.refuses(&lifted, "nothing-at-all").await;

        gateway
            .admin
            .delete(&format!("/api/admin/exceptions/{exception}"))
            .await;
        scene
            .exception(&Release::new(&lifted.name, "*"), json!({}))
            .await;
        other.serves(&longer).await;
        other.refuses(&namesake, "nothing-at-all").await;
    })
    .await;
}

/// Compares clocks instead of timing anything, so a slow machine cannot fail it.
#[tokio::test]
async fn it_ends_at_its_time() {
    let gateway = Gateway::builder().cache().start().await;
    let watch = async |scene: Scene<'_>| {
        let [old, widget] = scene.releases("widget", ["1.0.0", "1.1.0"]);
        let main = scene.public("main", &[&old, &widget]).await;
        scene.block("no-widget", &widget).await;
        let exception = scene.exception(&widget, json!({})).await;
        main.serves(&widget).await;
        assert_eq!(main.offered(&old.name).await, versions(&[&old, &widget]));

        let end = Utc::now().trunc_subsecs(0) + TimeDelta::seconds(6);
        gateway
            .update("exceptions", &exception, json!({"expiresAt": end}))
            .await;
        eventually("the exception to end", async || {
            let asked = Utc::now();
            let is_offered = main.offered(&old.name).await.contains(&widget.version);
            let status = main.download(&widget).await.status;
            let outcome = (scene.ecosystem(), status, is_offered);
            if asked >= end {
                assert_eq!(outcome, (scene.ecosystem(), 403, false));
            } else if Utc::now() < end {
                assert_eq!(outcome, (scene.ecosystem(), 200, true));
            }
            asked >= end
        })
        .await;
    };
    let gateway = &gateway;
    join_all(
        fixtures::ALL
            .iter()
            .map(|&fixture| watch(Scene { gateway, fixture })),
    )
    .await;
}
