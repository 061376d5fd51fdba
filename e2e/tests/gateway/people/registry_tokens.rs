//! A person's own registry tokens.

use gateway_e2e::{ADMIN_PASSWORD, Gateway, eventually};
use serde_json::json;

use super::{CHOSEN, audited, standing};

const TOKENS: &str = "/api/me/registry-tokens";

#[tokio::test]
async fn people_list_create_and_revoke_only_their_own_tokens() {
    let gateway = Gateway::start().await;
    let replica = gateway.replica().start().await;
    let person = gateway.person("pat@example.org", "developer").await;
    let session = &person.session;
    for (request, field) in [
        (json!({"name": " "}), "name"),
        (json!({"name": "laptop", "expiresIn": "31d"}), "expiresIn"),
    ] {
        let refusal = session.post(TOKENS, request).await.expect(400);
        assert_eq!(refusal.field("field"), field);
    }
    let create = async |request| session.post(TOKENS, request).await.expect(201);
    let brief = create(json!({"name": "brief", "expiresIn": "1s"})).await;
    let desk = create(json!({"name": "desk"})).await;
    let laptop = create(json!({"name": "laptop", "expiresIn": "7d"})).await;
    let [on_brief, on_desk, on_laptop] =
        [&brief, &desk, &laptop].map(|token| replica.caller(&token.field("token")));
    on_laptop.get("/npm/default/absent").await.expect(404);
    on_laptop.get(TOKENS).await.expect(403);
    eventually("one to expire", async || standing(&on_brief).await == 401).await;

    let listed = session.get(TOKENS).await.expect(200);
    assert!(!listed.text().contains("pgw_"));
    let listed = listed.json();
    let items = listed["items"].as_array().unwrap();
    let names: Vec<_> = items.iter().map(|item| item["name"].clone()).collect();
    assert_eq!(names, ["laptop", "desk", "Sign-in"]);
    let found = session.get(&format!("{TOKENS}?search=LAP")).await;
    assert_eq!(found.json()["total"], 1);

    let path = format!("{TOKENS}/{}", laptop.field("id"));
    gateway.admin.get(&path).await.expect(404);
    gateway.admin.delete(&path).await.expect(404);
    assert_eq!(session.get(&path).await.expect(200).json(), items[0]);
    session.delete(&path).await.expect(204);
    session.delete(&path).await.expect(404);
    assert_eq!(standing(&gateway.caller(on_laptop.token())).await, 401);
    eventually("the replica to refuse", async || {
        on_laptop.get("/npm/default/absent").await.status == 401
    })
    .await;

    let from_sign_in = format!("{TOKENS}/{}", items[2]["id"].as_str().unwrap());
    session.delete(&from_sign_in).await.expect(204);
    assert_eq!(standing(&person.downloader).await, 401);
    assert_eq!(standing(&on_desk).await, 200);
    assert_eq!(
        audited(&gateway, "feature=registry-tokens&target=laptop").await,
        [
            "registry_token.created by pat@example.org",
            "registry_token.revoked by pat@example.org"
        ]
    );

    let change = json!({"currentPassword": ADMIN_PASSWORD, "newPassword": CHOSEN});
    let renewed = session.post("/api/auth/password", change).await.expect(200);
    let renewed = gateway.caller(&renewed.field("token"));
    assert_eq!(renewed.get(TOKENS).await.json()["total"], 1);
    eventually("all to end", async || standing(&on_desk).await == 401).await;

    for status in [201; 100].into_iter().chain([429]) {
        let request = gateway.admin.post(TOKENS, json!({"name": "one more"}));
        request.await.expect(status);
    }
}
