//! A cached npm file is served only while its registry lists the version.

use crate::harness::*;

const SHORT_LISTING: Options = Options {
    listing_max_age: SHORT,
    ..Options::CACHE.with_short_ttl()
};

#[tokio::test]
async fn a_removed_version_stops_being_served_in_npm_only() {
    each_ecosystem(SHORT_LISTING, async |scene| {
        let [removed, kept] = scene.releases("widget", ["1.0.0", "1.1.0"]);
        let main = scene.public("main", &[&removed, &kept]);
        for release in [&removed, &kept] {
            main.serves(release).await;
        }
        main.upstream().unpublish(scene.fixture, &removed);
        let_expire().await;

        let is_npm = scene.fixture.ecosystem() == "npm";
        main.download(&removed)
            .await
            .expect(if is_npm { 404 } else { 200 });
        assert_eq!(main.serves(&kept).await, "HIT");
    })
    .await;
}

#[tokio::test]
async fn npm_notices_a_removal_even_within_a_longer_ttl() {
    let options = Options {
        listing_max_age: SHORT,
        ..Options::CACHE
    };
    each_of(&["npm"], options, async |scene| {
        let widget = scene.fixture.release("widget", "1.0.0");
        let main = scene.public("main", &[&widget]);
        main.serves(&widget).await;
        assert_eq!(main.serves(&widget).await, "HIT");
        main.upstream().unpublish(scene.fixture, &widget);
        eventually("the removal", async || {
            main.download(&widget).await.status == 404
        })
        .await;
    })
    .await;
}

#[tokio::test]
async fn an_npm_hit_with_too_old_a_listing_is_served_while_the_registry_hangs() {
    each_of(&["npm"], SHORT_LISTING, async |scene| {
        let widget = scene.fixture.release("widget", "1.0.0");
        let main = scene.public("main", &[&widget]);
        main.serves(&widget).await;
        main.hang();
        let_expire().await;
        assert_eq!(main.serves(&widget).await, "HIT");
    })
    .await;
}
