//! Links follow `PUBLIC_URL`, with its path.

use super::*;

const PUBLIC_URL: &str = "https://packages.example/gateway";

#[tokio::test]
async fn every_link_is_under_the_public_address() {
    let gateway = Gateway::builder()
        .env("PUBLIC_URL", PUBLIC_URL)
        .start()
        .await;
    each_ecosystem(&gateway, async |scene| {
        let [widget, blocked] = scene.releases("widget", ["1.0.0", "1.1.0"]);
        let main = scene.public("main", &[&widget, &blocked]).await;
        scene.block("no-widget", &blocked).await;

        let refusal = main
            .refuses(&blocked, &format!("{PUBLIC_URL}/check?"))
            .await;
        // Both the upstream and the listener are on loopback.
        let told = format!("{:?} {}", refusal.headers, refusal.text());
        assert!(!told.contains("127.0.0.1"), "{refusal:?}");
        let own = format!("{PUBLIC_URL}/{}/main", scene.ecosystem());
        for path in main.documents(&widget) {
            let answer = main.get(&path).await.expect(200);
            let elsewhere = answer.text().replace(&own, "");
            for host in ["packages.example", "127.0.0.1"] {
                assert!(!elsewhere.contains(host), "{answer:?}");
            }
        }
    })
    .await;
}
