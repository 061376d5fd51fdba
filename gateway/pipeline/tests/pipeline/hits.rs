//! A cache hit waits for no registry, and still follows what the registry says.

use crate::harness::*;

const OPTIONS: Options = Options::CACHE.with_short_ttl();

/// Caches a file, runs `meanwhile`, and expects hits while the registry hangs.
async fn assert_hits_while_hanging(scene: Scene<'_>, meanwhile: impl AsyncFn()) {
    let widget = scene.fixture.release("widget", "1.0.0");
    let main = scene.public("main", &[&widget]);
    assert_eq!(main.serves(&widget).await, "MISS");
    main.hang();
    meanwhile().await;
    for _ in 0..2 {
        assert_eq!(main.serves(&widget).await, "HIT");
    }
}

#[tokio::test]
async fn a_hit_past_the_ttl_is_served_while_the_registry_hangs() {
    each_ecosystem(OPTIONS, async |scene| {
        assert_hits_while_hanging(scene, let_expire).await;
    })
    .await;
}

#[tokio::test]
async fn also_under_a_cooldown() {
    each_ecosystem(OPTIONS, async |scene| {
        scene.cooldown();
        assert_hits_while_hanging(scene, let_expire).await;
    })
    .await;
}

#[tokio::test]
async fn also_after_a_restart() {
    each_ecosystem(OPTIONS, async |scene| {
        assert_hits_while_hanging(scene, async || scene.gateway.restart().await).await;
    })
    .await;
}

#[tokio::test]
async fn also_under_a_cooldown_after_a_restart() {
    each_ecosystem(OPTIONS, async |scene| {
        scene.cooldown();
        assert_hits_while_hanging(scene, async || scene.gateway.restart().await).await;
    })
    .await;
}

#[tokio::test]
async fn also_where_only_the_release_store_has_the_facts() {
    each_ecosystem(OPTIONS, async |scene| {
        scene.cooldown();
        scene.allow_only_mit();
        let restart = async || scene.gateway.restart_without_metadata().await;
        assert_hits_while_hanging(scene, restart).await;
    })
    .await;
}

#[tokio::test]
async fn a_hit_within_the_ttl_asks_nothing() {
    each_ecosystem(Options::CACHE, async |scene| {
        let widget = scene.fixture.release("widget", "1.0.0");
        let main = scene.public("main", &[&widget]);
        scene.cooldown();
        main.serves(&widget).await;
        main.upstream().forget_requests();

        for _ in 0..3 {
            assert_eq!(main.serves(&widget).await, "HIT");
        }
        assert!(main.upstream().requests().is_empty());
    })
    .await;
}

/// Two old releases, and a recent one that keeps the policy `unmaintained` from blocking them.
fn maintained(scene: Scene<'_>) -> (Repository<'_>, [Release; 3]) {
    let [old, other, recent] = scene.releases("widget", ["1.0.0", "1.1.0", "1.2.0"]);
    let recent = recent.published_at(Utc::now() - TimeDelta::days(10));
    scene.policy(
        "unmaintained",
        json!({"conditions": {"unmaintainedFor": "365d"}}),
    );
    (
        scene.public("main", &[&old, &other, &recent]),
        [old, other, recent],
    )
}

#[tokio::test]
async fn the_listing_is_refreshed_behind_a_hit_and_then_counts() {
    each_ecosystem(OPTIONS, async |scene| {
        let (main, [old, _, recent]) = maintained(scene);
        main.serves(&old).await;
        main.hang();
        main.upstream().unpublish(scene.fixture, &recent);
        main.upstream().forget_requests();
        let_expire().await;

        assert_eq!(main.serves(&old).await, "HIT");
        eventually("the refresh", async || {
            !main.upstream().requests().is_empty()
        })
        .await;
        main.upstream().resume();
        eventually("the block", async || {
            main.download(&old).await.status == 403
        })
        .await;
    })
    .await;
}

#[tokio::test]
async fn a_deprecation_reaches_a_cached_file() {
    each_of(&["npm"], OPTIONS, async |scene| {
        let widget = scene.fixture.release("widget", "1.0.0");
        let main = scene.public("main", &[&widget]);
        scene.policy("deprecated", json!({"conditions": {"deprecated": true}}));
        main.serves(&widget).await;
        assert_eq!(main.serves(&widget).await, "HIT");

        main.edit_reply(&format!("/npm/{}", widget.name), |reply| {
            let mut document: Value = serde_json::from_slice(&reply.bytes()).unwrap();
            document["versions"]["1.0.0"]["deprecated"] = "use gadget".into();
            document.into()
        });
        eventually("the block", async || {
            main.download(&widget).await.status == 403
        })
        .await;
    })
    .await;
}

#[tokio::test]
async fn nothing_is_refused_on_a_stale_listing() {
    each_ecosystem(OPTIONS, async |scene| {
        let (main, [old, _, recent]) = maintained(scene);
        main.serves(&old).await;
        main.upstream().unpublish(scene.fixture, &recent);
        let_expire().await;
        main.metadata(&old.name).await.expect(200);
        main.refuses(&old, "unmaintained").await;

        main.upstream().publish(scene.fixture, [&recent]);
        let_expire().await;
        assert_eq!(main.serves(&old).await, "HIT");
    })
    .await;
}

#[tokio::test]
async fn an_uncached_file_needs_a_current_listing() {
    each_ecosystem(OPTIONS, async |scene| {
        let (main, [old, other, recent]) = maintained(scene);
        main.serves(&old).await;
        main.upstream().unpublish(scene.fixture, &recent);
        let_expire().await;
        main.refuses(&other, "unmaintained").await;
    })
    .await;
}

#[tokio::test]
async fn metadata_for_clients_is_current_even_beside_a_hit() {
    each_ecosystem(OPTIONS, async |scene| {
        let [old, new] = scene.releases("widget", ["1.0.0", "1.1.0"]);
        let main = scene.public("main", &[&old]);
        scene.allow_only_mit();
        main.serves(&old).await;
        assert_eq!(main.offered(&old.name).await, versions(&[&old]));
        main.hang();
        main.upstream().publish(scene.fixture, [&new]);
        let_expire().await;

        let hit = async {
            assert_eq!(main.serves(&old).await, "HIT");
            main.upstream().resume();
        };
        let (offered, ()) = tokio::join!(main.offered(&old.name), hit);
        assert_eq!(offered, versions(&[&old, &new]));
    })
    .await;
}
