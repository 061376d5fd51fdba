//! Signing in, and how each kind of token begins and ends.

use chrono::{DateTime, TimeDelta, Utc};
use gateway_e2e::{ADMIN_EMAIL, ADMIN_PASSWORD, Caller, Gateway, SECRET_KEY, eventually};
use serde_json::json;

/// Whether the caller's token gets past the door of the download routes.
async fn may_download(caller: &Caller) -> bool {
    ![401, 403].contains(&caller.get("/npm/default/absent").await.status)
}

#[tokio::test]
async fn signing_in_gives_two_tokens_and_guessing_is_throttled() {
    let gateway = Gateway::start().await;
    gateway.person("other@example.org", "developer").await;

    let session = gateway
        .sign_in(&ADMIN_EMAIL.to_uppercase(), ADMIN_PASSWORD)
        .await
        .expect(200);
    let minutes_left = |field| {
        let end: DateTime<Utc> = session.field(field).parse().unwrap();
        (end - Utc::now()).num_minutes()
    };
    assert!((55..=60).contains(&minutes_left("expiresAt")));
    assert!(minutes_left("registryTokenExpiresAt") > TimeDelta::days(29).num_minutes());
    let me = gateway
        .caller(&session.field("token"))
        .get("/api/auth/me")
        .await
        .expect(200);
    assert_eq!(
        [me.field("email"), me.field("role")],
        [ADMIN_EMAIL, "security"]
    );

    let unknown = gateway
        .sign_in("nobody@example.org", "a guess")
        .await
        .expect(401);
    for _ in 0..10 {
        let wrong = gateway.sign_in(ADMIN_EMAIL, "a guess").await.expect(401);
        assert_eq!(
            wrong.body, unknown.body,
            "the answer reveals who has an account"
        );
    }
    let locked = gateway
        .sign_in(ADMIN_EMAIL, ADMIN_PASSWORD)
        .await
        .expect(429);
    assert!(
        locked
            .header("retry-after")
            .unwrap()
            .parse::<u32>()
            .unwrap()
            <= 300
    );
    let disguised = json!({"email": ADMIN_EMAIL, "password": ADMIN_PASSWORD});
    let disguised = gateway.anonymous.post("/api/auth/login", disguised);
    disguised
        .header("x-forwarded-for", "192.0.2.1")
        .await
        .expect(429);
    gateway
        .sign_in("other@example.org", ADMIN_PASSWORD)
        .await
        .expect(200);
}

#[tokio::test]
async fn a_change_to_a_user_reaches_their_tokens_on_every_replica() {
    let gateway = Gateway::start().await;
    let replica = gateway.replica().start().await;
    let person = gateway.person("pat@example.org", "security").await;
    let elsewhere = replica.caller(person.session.token());
    elsewhere.get("/api/admin/users").await.expect(200);

    gateway
        .update("users", &person.id, json!({"role": "developer"}))
        .await;
    person.session.get("/api/admin/users").await.expect(403);
    eventually("the replica to know the role", async || {
        elsewhere.get("/api/admin/users").await.status == 403
    })
    .await;

    let change = |current| {
        let request = json!({"currentPassword": current, "newPassword": "another password"});
        person.session.post("/api/auth/password", request)
    };
    assert_eq!(
        change("a guess").await.expect(400).field("field"),
        "currentPassword"
    );
    let renewed = change(ADMIN_PASSWORD).await.expect(200);
    let [session, renewed] =
        ["token", "registryToken"].map(|kind| replica.caller(&renewed.field(kind)));
    let ended = person.session.get("/api/auth/me").await.expect(401);
    assert_eq!(ended.field("code"), "token_revoked");
    assert!(!may_download(&person.downloader).await);
    assert!(may_download(&renewed).await);

    gateway
        .update("users", &person.id, json!({"disabled": true}))
        .await;
    eventually("both tokens to end on the other replica", async || {
        session.get("/api/auth/me").await.status == 401 && !may_download(&renewed).await
    })
    .await;
    gateway
        .sign_in("pat@example.org", "another password")
        .await
        .expect(401);
    gateway
        .update("users", &person.id, json!({"disabled": false}))
        .await;
    assert!(
        !may_download(&renewed).await,
        "enabling brought a token back"
    );

    let last = gateway
        .sign_in("pat@example.org", "another password")
        .await
        .expect(200);
    let last = replica.caller(&last.field("registryToken"));
    assert!(may_download(&last).await);
    gateway.delete("users", &person.id).await;
    eventually("the replica to refuse", async || !may_download(&last).await).await;

    let admin = gateway.admin.get("/api/auth/me").await.field("id");
    gateway
        .admin
        .delete(&format!("/api/admin/users/{admin}"))
        .await
        .expect(409);
}

#[tokio::test]
async fn ci_tokens_work_everywhere_at_once_and_end_with_their_service_account() {
    let gateway = Gateway::start().await;
    let replica = gateway.replica().start().await;
    let account = gateway
        .admin
        .post("/api/admin/service-accounts", json!({"name": "builds"}));
    let account = account.await.expect(201);
    let key = replica.caller(&account.field("key"));
    let mint = |name: &str, lifetime: &str| {
        let request = json!({"name": name, "expiresIn": lifetime, "metadata": {"run_id": "7"}});
        key.post("/api/admin/ci-tokens", request)
    };

    for refused in ["25h", "1d1s", "0s", "soon"] {
        assert_eq!(
            mint("job", refused).await.expect(400).field("field"),
            "expiresIn"
        );
    }
    let first = mint("first", "1d").await.expect(201);
    let second = mint("second", "30m").await.expect(201);
    let end: DateTime<Utc> = second.field("expiresAt").parse().unwrap();
    assert!((25..=30).contains(&(end - Utc::now()).num_minutes()));
    let [first_job, second_job] = [&first, &second].map(|it| gateway.caller(&it.field("token")));
    assert!(may_download(&first_job).await);

    let active = gateway.admin.get("/api/admin/ci-tokens").await.expect(200);
    assert_eq!(active.json()["total"], 2);
    assert_eq!(
        active.json()["items"][0]["metadata"],
        json!({"run_id": "7"})
    );
    let accounts = gateway
        .admin
        .get("/api/admin/service-accounts?search=BUILD")
        .await;
    assert_eq!(accounts.json()["total"], 1);
    assert!(!active.text().contains("pgw_") && !accounts.text().contains("pgw_"));

    gateway.delete("ci-tokens", &first.field("id")).await;
    assert!(!may_download(&first_job).await);
    assert!(may_download(&second_job).await);
    let history = format!("/api/admin/audit-events?target={}", first.field("id"));
    let history = gateway.admin.get(&history).await.expect(200).json();
    let entries = history["items"].as_array().unwrap().iter();
    let entries: Vec<_> = entries
        .map(|it| json!([it["type"], it["actor"], it["target"]]))
        .collect();
    assert_eq!(
        entries,
        [
            json!(["ci_token.revoked", ADMIN_EMAIL, "first"]),
            json!(["ci_token.minted", "builds", "first"])
        ]
    );
    gateway
        .delete("service-accounts", &account.field("id"))
        .await;
    assert!(!may_download(&second_job).await);
    eventually("the key to end", async || {
        mint("late", "1h").await.status == 401
    })
    .await;
}

#[tokio::test]
async fn rotating_the_secret_key_keeps_tokens_and_stored_secrets() {
    let mut gateway = Gateway::start().await;
    let credentials = json!({"auth": {"token": "an upstream token"}});
    gateway
        .remote("npm", "ours", &gateway.upstream, credentials)
        .await;
    let new_key = "another-secret-key-for-tests-0123456789";

    let refusal = gateway
        .replica()
        .env("SECRET_KEY", new_key)
        .fail_to_start()
        .await;
    assert!(refusal.contains("SECRET_KEY_PREVIOUS"), "{refusal}");

    gateway.set_env("SECRET_KEY", new_key);
    gateway.set_env("SECRET_KEY_PREVIOUS", SECRET_KEY);
    gateway.restart().await;
    assert!(may_download(&gateway.downloader).await);

    gateway.set_env("SECRET_KEY_PREVIOUS", "");
    gateway.restart().await;
    assert!(!may_download(&gateway.downloader).await);
}

#[tokio::test]
async fn tokens_do_not_carry_over_to_another_database_with_the_same_secret_key() {
    let (staging, production) = (Gateway::start().await, Gateway::start().await);
    let job = staging.ci_token("job", json!({})).await;
    for foreign in [&staging.admin, &staging.downloader, &job] {
        foreign.get("/api/setup").await.expect(200);
        let refusal = production.caller(foreign.token()).get("/api/setup").await;
        assert_eq!(refusal.expect(401).field("code"), "token_invalid");
    }
}

#[tokio::test]
async fn a_renamed_service_account_keeps_its_key() {
    let gateway = Gateway::start().await;
    let admin = &gateway.admin;
    gateway.service_account("taken").await;
    let account = admin.post("/api/admin/service-accounts", json!({"name": "old"}));
    let account = account.await.expect(201);
    let path = format!("/api/admin/service-accounts/{}", account.field("id"));

    for (name, status) in [("taken", 409), (" ", 400), ("old", 200), ("new", 200)] {
        admin.put(&path, json!({"name": name})).await.expect(status);
    }
    assert_eq!(admin.put(&path, json!({})).await.field("name"), "new");
    let page = admin.get("/api/admin/service-accounts?limit=200&offset=1");
    let page = page.await.expect(200).json();
    assert_eq!(page["total"], 2);
    assert_eq!(page["items"].as_array().unwrap().len(), 1);

    let key = gateway.caller(&account.field("key"));
    let minted = key.post(
        "/api/admin/ci-tokens",
        json!({"name": "job", "expiresIn": "1h"}),
    );
    assert_eq!(minted.await.expect(201).field("serviceAccount"), "new");
    let audit = admin.get("/api/admin/audit-events?type=service_account.updated");
    let audit = audit.await.json();
    assert_eq!(audit["items"].as_array().unwrap().len(), 1);
    assert_eq!(audit["items"][0]["before"]["name"], "old");
}
