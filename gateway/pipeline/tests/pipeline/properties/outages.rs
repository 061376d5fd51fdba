//! An outage is never a 404, which clients take as leave to try elsewhere.

use crate::harness::*;

const SIGN_IN: &str = "<!DOCTYPE html><html><a href='/sign-in'>Sign in</a></html>";

#[tokio::test]
async fn what_is_known_is_served_and_the_rest_fails_also_after_a_restart() {
    each_ecosystem(Options::CACHE.with_short_ttl(), async |scene| {
        let [cached, uncached] = scene.releases("widget", ["1.0.0", "1.1.0"]);
        let main = scene.public("main", &[&cached, &uncached]);
        main.metadata(&cached.name).await.expect(200);
        main.serves(&cached).await;
        main.upstream().go_down().await;
        scene.gateway.restart().await;

        eventually("requests to be paused", async || {
            assert_eq!(main.serves(&cached).await, "HIT");
            assert_eq!(
                main.offered(&cached.name).await,
                versions(&[&cached, &uncached])
            );
            let unknown = main.metadata(&scene.fixture.name("gadget")).await;
            assert_failed(&unknown);
            let since_published = scene.fixture.release("widget", "1.2.0");
            let unlisted = main.download(&since_published).await;
            assert_failed(&unlisted);
            let answer = main.download(&uncached).await;
            assert_failed(&answer);
            answer.status == 503 && answer.header("retry-after").is_some()
        })
        .await;
    })
    .await;
}

#[tokio::test]
async fn absence_is_404_and_a_broken_file_is_never_kept() {
    each_ecosystem(Options::CACHE, async |scene| {
        let [widget, unpublished] = scene.releases("widget", ["1.0.0", "1.1.0"]);
        let absent = scene.fixture.release("gadget", "1.0.0");
        let main = scene.public("main", &[&widget]);
        main.metadata(&absent.name).await.expect(404);
        main.download(&absent).await.expect(404);
        main.download(&unpublished).await.expect(404);

        let file = scene.fixture.upstream_file_path(&widget);
        let whole = main.upstream().reply(&file);
        for broken in [
            whole.clone().cut_after(20),
            whole.clone().chunked().cut_after(20),
            Reply::status(500),
        ] {
            main.upstream().put(&file, broken);
            if let Ok(answer) = main.download(&widget).attempt().await {
                answer.expect(502);
            }
        }
        main.upstream().put(&file, whole);
        assert_ne!(main.serves(&widget).await, "HIT");
    })
    .await;
}

#[tokio::test]
async fn a_sign_in_page_passes_for_neither_a_file_nor_metadata() {
    each_ecosystem(Options::CACHE, async |scene| {
        let widget = scene.fixture.release("widget", "1.0.0");
        let main = scene.public("main", &[&widget]);
        let file = scene.fixture.upstream_file_path(&widget);
        let whole = main.upstream().reply(&file);
        main.upstream().put(&file, Reply::ok(SIGN_IN));
        main.download(&widget).await.expect(502);
        main.upstream().put(&file, whole);
        assert_eq!(main.serves(&widget).await, "MISS");

        let walled = scene.public("walled", &[&widget]);
        walled.upstream().fail_with(Reply::ok(SIGN_IN));
        walled.metadata(&widget.name).await.expect(502);
        walled.download(&widget).await.expect(502);
    })
    .await;
}
