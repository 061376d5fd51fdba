//! Minting CI tokens with a workload's OIDC token.

mod commands;
mod issuer;
mod minting;
mod rules;

use gateway_e2e::{Answer, Gateway};
use serde_json::{Value, json};

use self::issuer::{Issuer, SigningKey};

/// A gateway whose service account `builds` trusts the issuer's tokens.
struct Trusting {
    gateway: Gateway,
    issuer: Issuer,
    rule: String,
}

impl Trusting {
    async fn start(key: SigningKey) -> Self {
        let gateway = Gateway::builder().trusting_test_ca().start().await;
        let issuer = Issuer::start(key);
        let rule = issuer.rule(&account(&gateway, "builds").await);
        let rule = gateway.create("trust-rules", rule).await;
        Self {
            gateway,
            issuer,
            rule,
        }
    }
}

async fn account(gateway: &Gateway, name: &str) -> String {
    gateway
        .create("service-accounts", json!({"name": name}))
        .await
}

async fn mint(gateway: &Gateway, token: &str) -> Answer {
    mint_with(gateway, token, json!({})).await
}

async fn mint_with(gateway: &Gateway, token: &str, mut request: Value) -> Answer {
    request["name"] = json!("job");
    request["expiresIn"] = json!("1h");
    gateway
        .caller(token)
        .post("/api/admin/ci-tokens", request)
        .await
}
