//! An outage is never a 404, which clients take as leave to try elsewhere.

use gateway_e2e::{Reply, eventually};

use super::*;

const SIGN_IN: &str = "<!DOCTYPE html><html><a href='/sign-in'>Sign in</a></html>";

#[tokio::test]
async fn what_is_known_is_served_and_the_rest_fails_also_after_a_restart() {
    let mut gateway = Gateway::builder()
        .cache()
        .env("METADATA_TTL", "1s")
        .start()
        .await;
    for &fixture in fixtures::ALL {
        let releases = ["1.0.0", "1.1.0"].map(|version| fixture.release("widget", version));
        gateway.upstream.publish(fixture, &releases);
        gateway
            .metadata(fixture, "default", &releases[0].name)
            .await
            .expect(200);
        gateway
            .download(fixture, "default", &releases[0])
            .await
            .expect(200);
    }
    gateway.upstream.go_down().await;
    gateway.restart().await;

    each_ecosystem(&gateway, async |scene| {
        let [cached, uncached] = scene.releases("widget", ["1.0.0", "1.1.0"]);
        let id = gateway.repository_id(scene.ecosystem(), "default").await;
        let main = Repository {
            scene,
            key: "default".to_owned(),
            id,
            upstream: None,
        };

        eventually("requests to be paused", async || {
            assert_eq!(main.serves(&cached).await, "HIT");
            assert_eq!(
                main.offered(&cached.name).await,
                versions(&[&cached, &uncached])
            );
            let unknown = main.metadata(&scene.fixture.name("gadget")).await;
            assert!(matches!(unknown.status, 502 | 503), "{unknown:?}");
            let since_published = scene.fixture.release("widget", "1.2.0");
            let unlisted = main.download(&since_published).await;
            assert!(matches!(unlisted.status, 502 | 503), "{unlisted:?}");
            let answer = main.download(&uncached).await;
            assert!(matches!(answer.status, 502 | 503), "{answer:?}");
            answer.status == 503 && answer.header("retry-after").is_some()
        })
        .await;
    })
    .await;
}

#[tokio::test]
async fn absence_is_404_and_a_broken_file_is_never_kept() {
    let gateway = Gateway::builder().cache().start().await;
    each_ecosystem(&gateway, async |scene| {
        let [widget, unpublished] = scene.releases("widget", ["1.0.0", "1.1.0"]);
        let absent = scene.fixture.release("gadget", "1.0.0");
        let main = scene.public("main", &[&widget]).await;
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
    let gateway = Gateway::builder().cache().start().await;
    each_ecosystem(&gateway, async |scene| {
        let widget = scene.fixture.release("widget", "1.0.0");
        let main = scene.public("main", &[&widget]).await;
        let file = scene.fixture.upstream_file_path(&widget);
        let whole = main.upstream().reply(&file);
        main.upstream().put(&file, Reply::ok(SIGN_IN));
        main.download(&widget).await.expect(502);
        main.upstream().put(&file, whole);
        assert_eq!(main.serves(&widget).await, "MISS");

        let walled = scene.public("walled", &[&widget]).await;
        walled.upstream().fail_with(Reply::ok(SIGN_IN));
        walled.metadata(&widget.name).await.expect(502);
        walled.download(&widget).await.expect(502);
    })
    .await;
}
