//! `GET /api/setup`. The client tests install with what it gives.

use gateway_e2e::{Gateway, fixtures::ALL};
use serde_json::json;

#[tokio::test]
async fn covers_the_repositories_that_clients_may_use_and_holds_no_secret() {
    let public_url = "https://tools.example/gateway";
    let gateway = Gateway::builder()
        .env("PUBLIC_URL", public_url)
        .start()
        .await;
    let hidden = json!({"directAccess": false, "auth": {"token": "upstream-secret"}});
    gateway
        .remote("npm", "inner", &gateway.upstream, hidden)
        .await;
    gateway.virtual_repository("npm", "all", &["inner"]).await;
    let get = |query: &str| gateway.downloader.get(&format!("/api/setup?{query}"));

    let all = get("").await.expect(200);

    let page = all.json();
    let items = page["items"].as_array().unwrap();
    for fixture in ALL {
        assert!(
            items
                .iter()
                .any(|it| it["ecosystem"] == fixture.ecosystem())
        );
    }
    for item in items {
        let [ecosystem, key] = ["ecosystem", "repository"].map(|it| item[it].as_str().unwrap());
        let text = item.to_string();
        assert!(
            text.contains(&format!("tools.example/gateway/{ecosystem}/{key}")),
            "{text}"
        );
        assert!(text.contains("YOUR_TOKEN"), "{text}");
    }
    for secret in ["inner", "upstream-secret", gateway.downloader.token()] {
        assert!(!all.text().contains(secret));
    }

    let one = get("repository=all&client=pnpm").await.expect(200).json();
    assert_eq!(one["total"], 1);
    assert_eq!(
        one["items"][0]["files"][0]["content"],
        format!(
            "registry={public_url}/npm/all/\n//tools.example/gateway/npm/all/:_authToken=YOUR_TOKEN\n"
        )
    );
    for absent in ["repository=inner", "ecosystem=pypi&client=pnpm"] {
        get(absent).await.expect(404);
    }
    get("ecosystem=cpan").await.expect(400);
}
