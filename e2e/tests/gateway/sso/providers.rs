//! The records of identity providers.

use std::fs;

use gateway_e2e::{Gateway, Upstream, tls};
use serde_json::{Value, json};

use super::{PROVIDERS, SETTINGS, audited};

const PATH: &str = "/api/admin/sso-providers";

fn record(key: &str, issuer: &str) -> Value {
    json!({
        "key": key,
        "name": "Corporate sign-in",
        "type": "oidc",
        "allowedDomains": ["example.com"],
        "oidc": {"issuer": issuer, "clientId": "gateway", "clientSecret": "hidden"},
    })
}

#[tokio::test]
async fn a_faulty_record_is_refused_by_field_and_every_change_is_audited() {
    let gateway = Gateway::start().await;
    let issuer = gateway.upstream.url("/issuer");
    let id = gateway.create(PROVIDERS, record("corp", &issuer)).await;
    let path = format!("{PATH}/{id}");
    let at = |issuer: &str| json!({"oidc": {"issuer": issuer, "clientId": "gateway"}});
    for (change, field) in [
        (json!({"key": "Corp/1"}), "key"),
        (json!({"type": "saml"}), "saml"),
        (json!({"oidc": null}), "oidc"),
        (json!({"allowedDomains": []}), "allowedDomains"),
        (
            json!({"allowedDomains": ["a@example.com"]}),
            "allowedDomains[0]",
        ),
        (json!({"defaultRole": null}), "defaultRole"),
        (at("http://login.example"), "oidc.issuer"),
        (
            at(&format!("{issuer}/.well-known/openid-configuration")),
            "oidc.issuer",
        ),
        (at("https://login.example"), "oidc.clientSecret"),
    ] {
        let refusal = gateway.admin.put(&path, change).await.expect(400);
        assert_eq!(refusal.field("field"), field);
    }
    gateway
        .admin
        .post(PATH, record("corp", &issuer))
        .await
        .expect(409);

    let domains = |domains: &[&str]| json!({"allowedDomains": domains});
    let saved = gateway
        .admin
        .put(SETTINGS, domains(&["@Example.com "]))
        .await;
    assert_eq!(
        saved.expect(200).json()["allowedDomains"],
        json!(["example.com"])
    );
    gateway.update(PROVIDERS, &id, domains(&[])).await;
    gateway.admin.put(SETTINGS, domains(&[])).await.expect(400);

    let begun = gateway.anonymous.get("/api/auth/sso/corp/start").await;
    let page = gateway.url("/sign-in?error=provider_unreachable");
    assert_eq!(begun.expect(303).header("location"), Some(page.as_str()));

    gateway.delete(PROVIDERS, &id).await;
    let secrets = format!("SELECT count(*) FROM secrets WHERE owner = '{id}'");
    assert_eq!(gateway.database().sql(&secrets).await.trim(), "0");
    assert_eq!(
        audited(&gateway, "feature=single-sign-on").await,
        [
            "sso_provider.created",
            "signin_settings.changed",
            "sso_provider.updated",
            "sso_provider.deleted",
        ]
    );
}

#[tokio::test]
async fn metadata_is_read_in_its_usual_variants_and_refused_with_a_cause() {
    let gateway = Gateway::start().await;
    let pem = fs::read_to_string(tls::ca_file()).unwrap();
    let lines: Vec<_> = pem.lines().filter(|line| !line.starts_with('-')).collect();
    let key = |purpose: &str, text: &str| {
        format!(
            "<md:KeyDescriptor {purpose}><KeyInfo><X509Data><X509Certificate>{text}\
             </X509Certificate></X509Data></KeyInfo></md:KeyDescriptor>"
        )
    };
    let entity = |keys: &str, binding: &str| {
        format!(
            r#"<md:EntityDescriptor xmlns:md="urn:oasis:names:tc:SAML:2.0:metadata" entityID="urn:corp">
            <md:IDPSSODescriptor>{keys}<md:SingleSignOnService Location="https://login.example/?a=1&amp;b=2"
            Binding="urn:oasis:names:tc:SAML:2.0:bindings:{binding}"/></md:IDPSSODescriptor>
            </md:EntityDescriptor>"#
        )
    };
    let keys = key("", &lines.join("\r\n  ")) + &key(r#"use="encryption""#, "not for us");
    let usual = entity(&keys, "HTTP-Redirect");
    let import = |source| gateway.admin.post(&format!("{PATH}/saml-metadata"), source);

    let server = Upstream::start();
    let wrapped = format!("\u{feff}<EntitiesDescriptor>{usual}</EntitiesDescriptor>\r\n");
    server.put("/metadata", wrapped);
    let expected = json!({
        "entityId": "urn:corp",
        "ssoUrl": "https://login.example/?a=1&b=2",
        "certificates": [lines.concat()],
    });
    for source in [
        json!({"xml": usual}),
        json!({"url": server.url("/metadata")}),
    ] {
        assert_eq!(import(source).await.expect(200).json(), expected);
    }
    for (xml, cause) in [
        ("<html>".to_owned(), "not usable XML"),
        (format!("<a>{usual}{usual}</a>"), "2 identity providers"),
        (entity(&keys, "SOAP"), "HTTP-Redirect"),
        (entity("", "HTTP-Redirect"), "no signing certificate"),
        (entity(&key("", &"é".repeat(99)), "HTTP-Redirect"), "X.509"),
    ] {
        let refusal = import(json!({"xml": xml})).await.expect(400).field("error");
        assert!(refusal.contains(cause), "{refusal}");
    }
    let missing = import(json!({"url": server.url("/missing")})).await;
    assert!(missing.expect(400).field("error").contains("404"));

    let mut saml = expected.clone();
    saml["certificates"] = json!([pem]);
    let record =
        json!({"key": "a", "name": "A", "type": "saml", "allowedDomains": ["*"], "saml": saml});
    let created = gateway.admin.post(PATH, record).await.expect(201).json();
    assert_eq!(created["saml"]["certificates"], expected["certificates"]);
    let ours = gateway.url("/api/auth/saml/a/metadata");
    assert_eq!(created["gatewayUrls"]["metadata"], ours);
}
