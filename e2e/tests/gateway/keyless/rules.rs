use gateway_e2e::Gateway;
use serde_json::json;
use uuid::Uuid;

use super::{
    account,
    issuer::{Issuer, SigningKey},
    mint,
};

const RULES: &str = "/api/admin/trust-rules";

#[tokio::test]
async fn rules_are_checked_audited_and_go_with_their_account() {
    let gateway = &Gateway::builder().trusting_test_ca().start().await;
    let (admin, issuer) = (&gateway.admin, Issuer::start(SigningKey::ecdsa("one")));
    let token = issuer.token(&json!({}));
    mint(gateway, &token).await.expect(401);

    let builds = account(gateway, "builds").await;
    let mut record = admin
        .post(RULES, issuer.rule(&builds))
        .await
        .expect(201)
        .json();
    admin.post(RULES, issuer.rule(&builds)).await.expect(409);
    let path = format!("{RULES}/{}", record["id"].as_str().unwrap());
    let public = json!({"keys": [issuer.key.jwk()]});
    let mut private = public.clone();
    private["keys"][0]["d"] = json!("a-private-part");
    for (change, field) in [
        (json!({"name": " "}), "name"),
        (json!({"serviceAccountId": Uuid::nil()}), "serviceAccountId"),
        (
            json!({"issuer": issuer.name().replace("https", "ftp")}),
            "issuer",
        ),
        (json!({"audience": "*"}), "audience"),
        (json!({"claims": {}}), "claims"),
        (json!({"claims": {"sub": "*"}}), "claims"),
        (json!({"claims": {"ref": ""}}), "claims.ref"),
        (
            json!({"issuer": "https://gitlab.com", "jwks": public, "claims": {"ref": "main"}}),
            "claims",
        ),
        (json!({"jwks": {"keys": []}}), "jwks"),
        (json!({"jwks": private}), "jwks"),
    ] {
        let mut new = issuer.rule(&builds);
        new.as_object_mut()
            .unwrap()
            .extend(change.as_object().unwrap().clone());
        for call in [admin.post(RULES, new), admin.put(&path, change)] {
            let refusal = call.await.expect(400);
            assert_eq!(refusal.field("field"), field);
            assert!(!refusal.text().contains("a-private-part"));
        }
    }
    assert!(
        issuer.server.requests().is_empty(),
        "only a token causes a fetch"
    );

    // A record can be sent back whole.
    admin.put(&path, record.clone()).await.expect(200);
    record["name"] = json!("renamed");
    let renamed = admin.put(&path, record).await.expect(200).json();
    gateway
        .create("trust-rules", issuer.rule(&account(gateway, "other").await))
        .await;
    let listed = admin
        .get(&format!("{RULES}?serviceAccountId={builds}"))
        .await
        .expect(200);
    assert_eq!(listed.json(), json!({"items": [renamed], "total": 1}));

    gateway.delete("service-accounts", &builds).await;
    admin.get(&path).await.expect(404);
    assert_eq!(
        mint(gateway, &token)
            .await
            .expect(201)
            .field("serviceAccount"),
        "other"
    );
    let audit = admin
        .get("/api/admin/audit-events?feature=trust-rules")
        .await
        .expect(200)
        .json();
    let types: Vec<_> = audit["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["type"].clone())
        .collect();
    assert_eq!(
        types,
        ["deleted", "created", "updated", "created"].map(|it| format!("trust_rule.{it}"))
    );
}
