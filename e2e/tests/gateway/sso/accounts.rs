//! Which account a person gets, and with which role.

use gateway_e2e::{Gateway, identity::IdentityProvider};
use serde_json::json;

use super::{
    DEVELOPER, PROVIDERS, SETTINGS, audited, expect_outcomes, me, outcome, sign_in, start,
};

#[tokio::test]
async fn an_address_alone_takes_over_no_account() {
    let Some(mut provider) = IdentityProvider::oidc().await else {
        return;
    };
    let gateway = start(Gateway::builder()).await;
    let corp = provider.register(&gateway, "corp", json!({})).await;
    let invited_only = json!({"createUsers": false, "allowedDomains": ["*"]});
    let partner = provider.register(&gateway, "partner", invited_only).await;
    let local = gateway.person("local@example.com", "security").await;
    let person = |subject, email| json!({"subject": subject, "email": email});
    let developer = "developer@example.com developer";

    let cases = [
        (person("1", "Developer@Example.com"), developer),
        (person("1", "renamed@example.com"), developer),
        (person("1", "developer@other.example"), "domain_not_allowed"),
        (person("2", DEVELOPER), "account_exists"),
        (person("3", "local@example.com"), "account_exists"),
        (person("4", "a@sub.example.com"), "domain_not_allowed"),
    ];
    expect_outcomes(&gateway, &provider, "corp", cases).await;

    let invite = async |email| {
        let invitation = json!({"email": email, "role": "auditor"});
        let invited = gateway.admin.post("/api/auth/invitations", invitation);
        invited.await.expect(201).field("url")
    };
    invite("late@other.example").await;
    let lapse = "UPDATE password_links SET expires_at = now()";
    gateway.database().sql(lapse).await;
    let link = invite("guest@other.example").await;
    let cases = [
        (person("1", "stranger@other.example"), "no_account"),
        (person("1", DEVELOPER), "account_exists"),
        (person("5", "late@other.example"), "account_exists"),
        (
            person("6", "guest@other.example"),
            "guest@other.example auditor",
        ),
    ];
    expect_outcomes(&gateway, &provider, "partner", cases).await;
    let token = json!({"token": link.split_once('#').unwrap().1});
    let spent = gateway.anonymous.post("/api/auth/check-link", token).await;
    assert_eq!(spent.expect(400).field("code"), "link_invalid");

    // Trusted with addresses, it still gets no account of another of its subjects, nor the one
    // that is kept for when it fails.
    let trusted = json!({"linkExistingUsers": true});
    gateway.update(PROVIDERS, &corp, trusted).await;
    let reserve = gateway.person("reserve@example.com", "security").await;
    let reserved = json!({"breakGlassUserId": reserve.id});
    gateway.admin.put(SETTINGS, reserved).await.expect(200);
    let cases = [
        (person("2", DEVELOPER), "account_exists"),
        (person("7", "reserve@example.com"), "account_exists"),
        (
            person("3", "local@example.com"),
            "local@example.com security",
        ),
    ];
    expect_outcomes(&gateway, &provider, "corp", cases).await;
    gateway
        .update("users", &local.id, json!({"disabled": true}))
        .await;
    let disabled = outcome(
        &gateway,
        &provider,
        "corp",
        person("3", "local@example.com"),
    )
    .await;
    assert_eq!(disabled, "account_disabled");

    let mut moved = provider.settings(&gateway).await;
    moved["issuer"] = json!("https://login.example");
    let path = format!("/api/admin/{PROVIDERS}/{partner}");
    let refused = gateway.admin.put(&path, json!({"oidc": moved})).await;
    assert!(refused.expect(409).field("error").contains("are fixed"));

    // A person whose subject has changed is unlinked, and invited again.
    let session = sign_in(&gateway, &provider, "corp", json!({}))
        .await
        .unwrap();
    let user = format!("/api/admin/users/{}", me(&session, "id").await);
    let identities = gateway.admin.get(&format!("{user}/identities")).await;
    assert_eq!(identities.expect(200).json()["items"][0]["subject"], "1");
    let unlinked = gateway.admin.delete(&format!("{user}/identities/{corp}"));
    unlinked.await.expect(204);
    session.get("/api/auth/me").await.expect(401);
    let again = gateway
        .admin
        .post(&format!("{user}/password-link"), json!({}));
    assert_eq!(again.await.expect(201).field("purpose"), "invitation");
    let back = outcome(&gateway, &provider, "partner", person("8", DEVELOPER)).await;
    assert_eq!(back, developer);
    assert_eq!(
        audited(&gateway, &format!("target={DEVELOPER}")).await,
        [
            "user.created",
            "sso_identity.linked",
            "sso_identity.unlinked",
            "user.invited",
            "user.invitation_accepted",
            "sso_identity.linked",
        ]
    );
}

#[tokio::test]
async fn groups_set_the_role_at_each_sign_in_and_a_security_user_remains() {
    let Some(mut provider) = IdentityProvider::oidc().await else {
        return;
    };
    let mut gateway = start(Gateway::builder()).await;
    let domains = json!({"allowedDomains": ["example.com"]});
    gateway.admin.put(SETTINGS, domains).await.expect(200);
    let roles = json!({
        "allowedDomains": [],
        "defaultRole": null,
        "groupRoles": [
            {"group": "staff", "role": "developer"},
            {"group": "appsec", "role": "security"},
        ],
    });
    let id = provider.register(&gateway, "corp", roles).await;
    let member = |groups: &[&str]| json!({"groups": groups});
    let cases = [
        (member(&["Staff", "guests"]), "no_role"),
        (json!({"email": "a@other.example"}), "domain_not_allowed"),
        (
            json!({"groups": "staff"}),
            "developer@example.com developer",
        ),
        (
            member(&["staff", "appsec"]),
            "developer@example.com security",
        ),
    ];
    expect_outcomes(&gateway, &provider, "corp", cases).await;

    let open = sign_in(&gateway, &provider, "corp", member(&["appsec"])).await;
    let open = open.unwrap();
    let named = open.post("/api/me/registry-tokens", json!({"name": "laptop"}));
    let laptop = gateway.caller(&named.await.expect(201).field("token"));
    outcome(&gateway, &provider, "corp", member(&["staff"])).await;
    open.get("/api/admin/users").await.expect(403);
    laptop.get("/api/setup").await.expect(200);
    assert_eq!(
        outcome(&gateway, &provider, "corp", json!({})).await,
        "no_role"
    );
    laptop.get("/api/setup").await.expect(401);
    assert_eq!(
        audited(&gateway, "feature=single-sign-on&actor=system").await,
        [
            "sso_identity.role_changed",
            "sso_identity.role_changed",
            "sso_identity.access_withdrawn",
        ]
    );

    let first_admin = me(&gateway.admin, "id").await;
    outcome(&gateway, &provider, "corp", member(&["appsec"])).await;
    outcome(&gateway, &provider, "corp", json!({})).await;
    let users = gateway.admin.get("/api/admin/users?search=developer").await;
    assert_eq!(users.json()["items"][0]["role"], "developer");
    let successor = sign_in(&gateway, &provider, "corp", member(&["appsec"])).await;
    gateway.admin = successor.unwrap();
    gateway.delete("users", &first_admin).await;
    let last = outcome(&gateway, &provider, "corp", member(&["staff"])).await;
    assert_eq!(last, "developer@example.com security");
    let path = format!("/api/admin/{PROVIDERS}/{id}");
    let own = me(&gateway.admin, "id").await;
    for lockout in [
        gateway.admin.put(&path, json!({"enabled": false})),
        gateway.admin.delete(&path),
        (gateway.admin).delete(&format!("/api/admin/users/{own}/identities/{id}")),
    ] {
        let refusal = lockout.await.expect(409).field("error");
        assert!(
            refusal.contains("no Security user could sign in"),
            "{refusal}"
        );
    }
    assert_eq!(gateway.admin.get(&path).await.json()["linkedUsers"], 1);
}
