use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use chrono::Utc;
use gateway_e2e::{Fixture, Gateway, Reply, eventually, fixtures::Npm};
use serde_json::json;

use super::{
    Trusting, account,
    issuer::{AUDIENCE, DISCOVERY, Issuer, JWKS, SigningKey},
    mint, mint_with,
};

#[tokio::test]
async fn verified_claims_reach_the_ledger_and_cannot_be_overridden() {
    let Trusting {
        gateway, issuer, ..
    } = &Trusting::start(SigningKey::rsa("one")).await;
    let token = issuer.token(&json!({"aud": ["another", AUDIENCE]}));
    let own = json!({"metadata": {"step": "test", "ref": "refs/heads/main"}});
    let minted = mint_with(gateway, &token, own).await.expect(201);
    let widget = Npm.release("widget", "1.0.0");
    gateway.upstream.publish(&Npm, [&widget]);
    let path = Npm.path_in("default", &Npm.file_path(&widget));
    gateway
        .caller(&minted.field("token"))
        .get(&path)
        .await
        .expect(200);
    let entry = &gateway.ledger("", 1).await[0];
    assert_eq!(entry["actor"], "builds");
    let metadata = json!({
        "step": "test", "ref": "refs/heads/main", "repository": "acme/shop", "oidc.rule": "shop",
        "oidc.iss": issuer.name(), "oidc.sub": "repo:acme/shop:ref:refs/heads/main",
        "oidc.repository": "acme/shop", "oidc.ref": "refs/heads/main", "oidc.run_id": "4711",
    });
    assert_eq!(entry["metadata"], metadata);

    for key in [
        "repository",
        "Repository",
        "run_id",
        "oidc.ref",
        "OIDC.actor",
    ] {
        let refusal = mint_with(gateway, &token, json!({"metadata": {key: "forged"}})).await;
        assert_eq!(
            refusal.expect(400).field("field"),
            format!("metadata.{key}")
        );
    }
    let key = gateway.service_account("keyed").await;
    mint_with(
        gateway,
        key.token(),
        json!({"metadata": {"oidc.sub": "forged"}}),
    )
    .await
    .expect(400);
    mint_with(gateway, key.token(), json!({"serviceAccount": "builds"}))
        .await
        .expect(400);

    // A claim too large for the metadata is left out, and odd characters stop no build.
    let odd = issuer.token(&json!({"workflow_ref": "w".repeat(3000), "environment": "a\u{0}b"}));
    let metadata = &mint(gateway, &odd).await.expect(201).json()["metadata"];
    assert_eq!(metadata["oidc.environment"], "a\u{fffd}b");
    assert!(metadata.get("oidc.workflow_ref").is_none());

    // It mints, and nothing else.
    for path in [path.as_str(), "/api/setup", "/api/admin/ci-tokens"] {
        gateway.caller(&token).get(path).await.expect(401);
    }
    assert_eq!(
        [DISCOVERY, JWKS].map(|path| issuer.server.hits(path)),
        [1, 1]
    );
    assert!(!gateway.log().contains(token.rsplit('.').next().unwrap()));
}

#[tokio::test]
async fn a_token_that_is_wrong_in_any_way_is_refused() {
    let Trusting {
        gateway,
        issuer,
        rule,
    } = &Trusting::start(SigningKey::ecdsa("one")).await;
    let stranger = Issuer::start(SigningKey::ecdsa("one"));
    let (now, claims) = (Utc::now().timestamp(), issuer.claims(&json!({})));
    let encode = |text: &str| BASE64_URL_SAFE_NO_PAD.encode(text);
    let unsigned = format!(
        "{}.{}.",
        encode(r#"{"alg":"none"}"#),
        encode(&claims.to_string())
    );
    let shared = SigningKey::shared("one", issuer.key.jwk().to_string().as_bytes());
    issuer.publish(&[&issuer.key, &shared]);
    let changed = |changes| issuer.token(&changes);

    mint(gateway, &changed(json!({}))).await.expect(201);
    for (token, code) in [
        (stranger.token(&json!({})), "untrusted_issuer"),
        (
            changed(json!({"iss": issuer.name() + "/"})),
            "untrusted_issuer",
        ),
        (changed(json!({"iss": "a\u{0}b"})), "token_invalid"),
        (changed(json!({"aud": "another"})), "untrusted_audience"),
        (changed(json!({"aud": null})), "untrusted_audience"),
        (
            changed(json!({"repository": "acme/shop-fork"})),
            "untrusted_claims",
        ),
        (changed(json!({"ref": "refs/tags/v1"})), "untrusted_claims"),
        (changed(json!({"ref": null})), "untrusted_claims"),
        (changed(json!({"exp": now - 120})), "token_expired"),
        (changed(json!({"exp": null})), "token_invalid"),
        (changed(json!({"nbf": now + 3000})), "token_invalid"),
        (stranger.key.sign(&claims), "token_invalid"),
        (shared.sign(&claims), "token_invalid"),
        (unsigned, "token_invalid"),
    ] {
        let refusal = mint(gateway, &token).await.expect(401);
        assert_eq!(refusal.field("code"), code, "{token}");
        assert!(!refusal.text().contains("refs/heads/*"), "{refusal:?}");
    }
    assert!(stranger.server.requests().is_empty(), "no rule names it");
    eventually("the log to say what differed", async || {
        gateway.log().contains("acme/shop-fork")
    })
    .await;

    gateway
        .update("trust-rules", rule, json!({"enabled": false}))
        .await;
    let refusal = mint(gateway, &changed(json!({}))).await.expect(401);
    assert_eq!(refusal.field("code"), "untrusted_issuer");
}

#[tokio::test]
async fn keys_are_rotated_and_outlast_an_outage() {
    let Trusting {
        gateway, issuer, ..
    } = &Trusting::start(SigningKey::ecdsa("old")).await;
    let (old, next) = (issuer.token(&json!({})), SigningKey::ecdsa("new"));
    let new = next.sign(&issuer.claims(&json!({})));
    mint(gateway, &old).await.expect(201);

    issuer.publish(&[&next]);
    let mut attempts = 0;
    eventually("the new key to be fetched", async || {
        attempts += 1;
        mint(gateway, &new).await.status == 201
    })
    .await;
    assert_eq!(issuer.server.hits(JWKS), 2, "after {attempts} attempts");

    issuer.server.fail_with(Reply::status(500));
    eventually("a fetch to fail", async || {
        mint(gateway, &old).await.expect(401);
        gateway.log().contains("could not fetch an issuer's keys")
    })
    .await;
    mint(gateway, &new).await.expect(201);
}

#[tokio::test]
async fn an_issuer_that_cannot_be_discovered_needs_pasted_keys() {
    let gateway = &Gateway::builder().trusting_test_ca().start().await;
    let builds = account(gateway, "builds").await;
    let elsewhere = gateway.upstream.url(JWKS);
    let unencrypted = elsewhere.replace("http", "ftp");
    for cause in [
        "is that of",
        "must start with https",
        "answered 30",
        "is over",
    ] {
        let issuer = Issuer::start(SigningKey::ecdsa("one"));
        let (path, fault): (_, Reply) = match cause {
            "is that of" => (DISCOVERY, json!({"issuer": "https://other.example"}).into()),
            "must start with https" => (
                DISCOVERY,
                json!({"issuer": issuer.name(), "jwks_uri": unencrypted}).into(),
            ),
            "answered 30" => (JWKS, Reply::redirect(&elsewhere)),
            _ => (JWKS, Reply::generated(2 << 20)),
        };
        issuer.server.put(path, fault);
        let rule = gateway.create("trust-rules", issuer.rule(&builds)).await;
        let token = issuer.token(&json!({}));
        assert_eq!(
            mint(gateway, &token).await.expect(503).field("code"),
            "issuer_unavailable"
        );
        eventually(cause, async || gateway.log().contains(cause)).await;

        issuer.server.forget_requests();
        gateway
            .update(
                "trust-rules",
                &rule,
                json!({"jwks": {"keys": [issuer.key.jwk()]}}),
            )
            .await;
        mint(gateway, &token).await.expect(201);
        assert!(issuer.server.requests().is_empty());
        gateway.delete("trust-rules", &rule).await;
    }
    assert_eq!(gateway.upstream.hits(JWKS), 0);
}

#[tokio::test]
async fn each_rule_speaks_only_for_its_own_account_and_keys() {
    let Trusting {
        gateway, issuer, ..
    } = &Trusting::start(SigningKey::ecdsa("one")).await;
    // Two clusters can share an issuer's name.
    let other_key = SigningKey::ecdsa("one");
    let mut pasted = issuer.rule(&account(gateway, "other-cluster").await);
    pasted["jwks"] = json!({"keys": [other_key.jwk()]});
    gateway.create("trust-rules", pasted).await;
    let (token, other) = (
        issuer.token(&json!({})),
        other_key.sign(&issuer.claims(&json!({}))),
    );
    for (token, account) in [(&token, "builds"), (&other, "other-cluster")] {
        assert_eq!(
            mint(gateway, token)
                .await
                .expect(201)
                .field("serviceAccount"),
            account
        );
    }
    mint_with(gateway, &other, json!({"serviceAccount": "builds"}))
        .await
        .expect(400);

    gateway
        .create(
            "trust-rules",
            issuer.rule(&account(gateway, "releases").await),
        )
        .await;
    let refusal = mint(gateway, &token).await.expect(400).field("error");
    assert!(refusal.ends_with("builds, releases"), "{refusal}");
    let chosen = mint_with(gateway, &token, json!({"serviceAccount": "releases"})).await;
    assert_eq!(chosen.expect(201).field("serviceAccount"), "releases");
}
