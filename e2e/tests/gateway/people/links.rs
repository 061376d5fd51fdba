//! Links on a gateway that sends no mail.

use gateway_e2e::{ADMIN_EMAIL, Call, Gateway, eventually};
use serde_json::json;

use super::{CHOSEN, ask_for_reset, invite, set_password, token_of};

fn check(gateway: &Gateway, link: &str) -> Call {
    (gateway.anonymous).post("/api/auth/check-link", json!({"token": token_of(link)}))
}

#[tokio::test]
async fn an_admin_gets_the_link_and_it_ends_when_replaced_disabled_or_expired() {
    let builder = Gateway::builder().env("PASSWORD_RESET_LIFETIME", "1s");
    let gateway = builder.start().await;
    let known = ask_for_reset(&gateway, ADMIN_EMAIL).await.expect(409);
    assert_eq!(known.field("code"), "mail_off");
    assert_eq!(
        known.body,
        ask_for_reset(&gateway, "no@example.org").await.body
    );
    invite(&gateway, ADMIN_EMAIL, "developer").await.expect(409);
    let injected = "pat@example.org\r\nBcc: other@example.org";
    invite(&gateway, injected, "developer").await.expect(400);

    let first = invite(&gateway, "pat@example.org", "developer").await;
    let first = first.expect(201);
    assert_eq!(first.json()["emailed"], false);
    let id = first.json()["user"]["id"].as_str().unwrap().to_owned();
    let path = format!("/api/admin/users/{id}/password-link");
    let renew = || gateway.admin.request("POST", &path);
    let second = renew().await.expect(201).field("url");
    check(&gateway, &first.field("url")).await.expect(400);
    let open = check(&gateway, &second).await.expect(200);
    assert_eq!(
        [open.field("email"), open.field("purpose")],
        ["pat@example.org", "invitation"]
    );

    gateway
        .update("users", &id, json!({"disabled": true}))
        .await;
    renew().await.expect(409);
    gateway
        .update("users", &id, json!({"disabled": false}))
        .await;
    set_password(&gateway, &second, CHOSEN).await.expect(400);
    let user = format!("/api/admin/users/{id}");
    let has_expired = async || gateway.admin.get(&user).await.json()["invitationExpired"] == true;
    renew().await.expect(201);
    assert!(!has_expired().await);
    let age = "UPDATE password_links SET expires_at = now() - interval '1 second'";
    gateway.database().sql(age).await;
    assert!(has_expired().await);
    let third = renew().await.expect(201).field("url");
    set_password(&gateway, &third, CHOSEN).await.expect(204);
    assert!(!has_expired().await);

    let reset = renew().await.expect(201);
    assert_eq!(reset.field("purpose"), "reset");
    let reset = reset.field("url");
    eventually("the link to expire", async || {
        check(&gateway, &reset).await.status == 400
    })
    .await;
    let expired = set_password(&gateway, &reset, "too late now").await;
    let made_up = set_password(&gateway, "#pgw_link_0", "too late now").await;
    assert_eq!(expired.expect(400).body, made_up.body);
    gateway.sign_in("pat@example.org", CHOSEN).await.expect(200);

    for _ in 0..200 {
        check(&gateway, "#pgw_link_0").await;
    }
    set_password(&gateway, "#pgw_link_0", CHOSEN)
        .await
        .expect(429);
}

#[tokio::test]
async fn the_link_leads_to_a_page_under_the_public_url() {
    let public_url = "https://tools.example/packages/";
    let gateway = Gateway::builder().env("PUBLIC_URL", public_url);
    let gateway = gateway.start().await;
    let invitation = invite(&gateway, "pat@example.org", "developer").await;
    let link = invitation.expect(201).field("url");
    assert!(link.starts_with("https://tools.example/packages/set-password#pgw_link_"));

    let page = gateway.anonymous.get("/packages/set-password").await;
    page.expect(200);
}
