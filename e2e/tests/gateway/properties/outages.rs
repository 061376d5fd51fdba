//! A restarted gateway serves through an outage from its data directory.

use gateway_e2e::eventually;

use super::*;

#[tokio::test]
async fn what_is_known_is_served_and_the_rest_fails_after_a_restart() {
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
            let answer = main.download(&uncached).await;
            assert!(matches!(answer.status, 502 | 503), "{answer:?}");
            answer.status == 503 && answer.header("retry-after").is_some()
        })
        .await;
    })
    .await;
}
