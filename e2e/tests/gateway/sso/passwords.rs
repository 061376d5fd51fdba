//! Switching password sign-in off.

use std::process::Command;

use gateway_e2e::{
    ADMIN_EMAIL, ADMIN_PASSWORD, Gateway, SECRET_KEY, Smtp, built_program,
    identity::IdentityProvider,
};
use serde_json::json;

use super::{DEVELOPER, PUBLIC_URL, SETTINGS, audited, me, outcome, start};

async fn the_last_provider_stays(gateway: &Gateway) {
    let providers = gateway.admin.get("/api/admin/sso-providers").await.json();
    let last = providers["items"][0]["id"].as_str().unwrap();
    let last = format!("/api/admin/sso-providers/{last}");
    for call in [
        gateway.admin.delete(&last),
        gateway.admin.put(&last, json!({"enabled": false})),
    ] {
        let refusal = call.await.expect(409).field("error");
        assert!(refusal.contains("last enabled provider"), "{refusal}");
    }
}

#[tokio::test]
async fn with_passwords_off_only_the_break_glass_user_has_one() {
    let (Some(mut provider), Some(smtp)) =
        (IdentityProvider::oidc().await, Smtp::start("none").await)
    else {
        return;
    };
    let gateway = start(smtp.gateway()).await;
    let admin = me(&gateway.admin, "id").await;
    let local = gateway.person("local@example.com", "developer").await;
    gateway.person("deputy@example.com", "security").await;
    let reset_path = format!("/api/admin/users/{}/password-link", local.id);
    gateway.admin.post(&reset_path, json!({})).await.expect(201);
    let mail = smtp.mail(0).await.body;
    let token = mail.split_once('#').unwrap().1.lines().next().unwrap();

    let off = |user| json!({"passwordSignIn": false, "breakGlassUserId": user});
    for (settings, field) in [
        (off(None), "breakGlassUserId"),
        (off(Some(&local.id)), "breakGlassUserId"),
        (off(Some(&admin)), "passwordSignIn"),
    ] {
        let refusal = gateway.admin.put(SETTINGS, settings).await.expect(400);
        assert_eq!(refusal.field("field"), field);
    }
    provider.register(&gateway, "corp", json!({})).await;
    gateway
        .admin
        .put(SETTINGS, off(Some(&admin)))
        .await
        .expect(200);
    let methods = gateway.anonymous.get("/api/auth/methods").await.json();
    let start_url = format!("{PUBLIC_URL}/api/auth/sso/corp/start");
    let offered = json!([{"key": "corp", "name": "CORP", "type": "oidc", "startUrl": start_url}]);
    assert_eq!(
        methods,
        json!({"password": false, "passwordReset": false, "providers": offered})
    );

    gateway
        .sign_in(ADMIN_EMAIL, ADMIN_PASSWORD)
        .await
        .expect(200);
    let wrong = gateway.sign_in(ADMIN_EMAIL, "a wrong password").await;
    for email in [
        "local@example.com",
        "deputy@example.com",
        "nobody@example.com",
    ] {
        let refusal = gateway.sign_in(email, ADMIN_PASSWORD).await.expect(401);
        assert_eq!(refusal.json(), wrong.json());
        let asked = (gateway.anonymous).post("/api/auth/password-reset", json!({"email": email}));
        assert_eq!(
            asked.await.expect(409).field("code"),
            "password_sign_in_off"
        );
    }
    let choice = json!({"token": token, "password": "a new password"});
    let chosen = gateway.anonymous.post("/api/auth/set-password", choice);
    assert_eq!(chosen.await.expect(400).field("code"), "link_invalid");
    gateway.admin.post(&reset_path, json!({})).await.expect(409);

    let path = format!("/api/admin/users/{admin}");
    gateway.admin.delete(&path).await.expect(409);
    for change in [json!({"role": "auditor"}), json!({"disabled": true})] {
        let refusal = gateway.admin.put(&path, change).await.expect(409);
        assert!(refusal.field("error").contains("break-glass"));
    }

    the_last_provider_stays(&gateway).await;

    let invitation = json!({"email": DEVELOPER, "role": "auditor"});
    let invited = gateway.admin.post("/api/auth/invitations", invitation);
    assert_eq!(invited.await.expect(201).json()["passwordless"], true);
    let mail = smtp.mail(1).await.body;
    assert!(mail.contains(&format!("{PUBLIC_URL}/sign-in")) && !mail.contains("pgw_link"));
    let accepted = outcome(&gateway, &provider, "corp", json!({})).await;
    assert_eq!(accepted, "developer@example.com auditor");

    let reset = Command::new(built_program("package-gateway"))
        .args(["reset-password", "--admin-email", DEVELOPER])
        .env_clear()
        .env("DATABASE_URL", gateway.database().url())
        .env("SECRET_KEY", SECRET_KEY)
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&reset.stdout);
    assert!(printed.contains("is now the break-glass user"), "{reset:?}");
    let password = printed.split_whitespace().last().unwrap();
    gateway.sign_in(DEVELOPER, password).await.expect(200);
    gateway
        .sign_in(ADMIN_EMAIL, ADMIN_PASSWORD)
        .await
        .expect(401);

    let on = json!({"passwordSignIn": true});
    gateway.admin.put(SETTINGS, on).await.expect(200);
    let restored = gateway.sign_in("local@example.com", ADMIN_PASSWORD);
    restored.await.expect(200);
    let changes = audited(&gateway, "type=signin_settings.changed").await;
    assert_eq!(changes.len(), 3);
}
