//! Service-account keys: rotation, and what their callers can cost.

use chrono::{DateTime, Utc};
use gateway_e2e::{Call, Caller, Gateway, eventually};
use serde_json::json;

use super::{audited, standing};

fn mint(key: &Caller) -> Call {
    key.post(
        "/api/admin/ci-tokens",
        json!({"name": "job", "expiresIn": "1h"}),
    )
}

#[tokio::test]
async fn a_rotated_key_works_until_its_overlap_ends() {
    let gateway = Gateway::start().await;
    let replica = gateway.replica().start().await;
    let admin = &gateway.admin;
    let account = admin.post("/api/admin/service-accounts", json!({"name": "builds"}));
    let account = account.await.expect(201);
    let path = format!(
        "/api/admin/service-accounts/{}/rotate-key",
        account.field("id")
    );
    let rotate = |overlap: &str| admin.post(&path, json!({"overlap": overlap}));
    let first = replica.caller(&account.field("key"));
    let job = replica.caller(&mint(&first).await.expect(201).field("token"));
    for refused in ["31d", "soon"] {
        assert_eq!(rotate(refused).await.expect(400).field("field"), "overlap");
    }

    let rotated = admin.request("POST", &path).await.expect(200);
    let end: DateTime<Utc> = rotated.field("previousKeyExpiresAt").parse().unwrap();
    assert_eq!((end - Utc::now()).num_hours(), 23);
    let second = replica.caller(&rotated.field("key"));
    mint(&second).await.expect(201);
    mint(&gateway.caller(first.token())).await.expect(201);

    // A shorter overlap holds for all earlier keys, and a longer one revives none.
    let third = replica.caller(&rotate("1s").await.expect(200).field("key"));
    for key in [&first, &second] {
        eventually("the overlap to end", async || standing(key).await == 401).await;
        assert_eq!(mint(key).await.field("code"), "token_expired");
    }
    let fourth = gateway.caller(&rotate("1d").await.expect(200).field("key"));
    assert_eq!(standing(&gateway.caller(second.token())).await, 401);
    assert_eq!(standing(&gateway.caller(third.token())).await, 200);

    let last = replica.caller(&rotate("0s").await.expect(200).field("key"));
    assert_eq!(standing(&fourth).await, 401);
    eventually("the key to end", async || standing(&third).await == 401).await;
    assert_eq!([standing(&last).await, standing(&job).await], [200, 200]);
    assert_eq!(
        audited(&gateway, "type=service_account.key_rotated").await,
        ["service_account.key_rotated by admin@example.org"; 4]
    );

    let bystander = gateway.ci_token("another account's job", json!({})).await;
    let after_leak =
        |overlap| admin.post(&path, json!({"overlap": overlap, "revokeCiTokens": true}));
    let refused = after_leak("1h").await.expect(400);
    assert_eq!(refused.field("field"), "revokeCiTokens");
    let rotated = after_leak("0s").await.expect(200);
    assert_eq!(rotated.json()["revokedCiTokens"], 3);
    eventually("the token to end", async || standing(&job).await == 401).await;
    assert_eq!(standing(&bystander).await, 200);
}

#[tokio::test]
async fn minting_is_limited_and_a_made_up_key_costs_no_query() {
    let mut gateway = Gateway::builder()
        .env("CI_TOKENS_PER_MINUTE", "2")
        .start()
        .await;
    let busy = gateway.service_account("busy").await;
    let calm = gateway.service_account("calm").await;
    for status in [201, 201, 429] {
        mint(&busy).await.expect(status);
    }
    mint(&calm).await.expect(201);

    // Without the table, any lookup of a key is a 500, as that of a new one shows.
    let fresh = gateway.service_account("fresh").await;
    let listed = gateway
        .admin
        .get("/api/admin/service-accounts?search=fresh");
    let listed = listed.await.json();
    gateway
        .delete(
            "service-accounts",
            listed["items"][0]["id"].as_str().unwrap(),
        )
        .await;
    let database = gateway.database().clone();
    database
        .sql("ALTER TABLE service_account_keys RENAME TO away")
        .await;
    assert_eq!(standing(&fresh).await, 500);
    let mut altered = fresh.token().to_owned();
    altered.replace_range(8..16, "AAAAAAAA");
    for made_up in ["pgw_key_", "pgw_key_made-up", &altered] {
        assert_eq!(standing(&gateway.caller(made_up)).await, 401);
    }
    database
        .sql("ALTER TABLE away RENAME TO service_account_keys")
        .await;

    gateway.set_env("SECRET_KEY", "another-secret-key-for-tests-0123456789");
    gateway.restart().await;
    mint(&calm).await.expect(201);
}
