use gateway_e2e::{
    Gateway,
    identity::{Browser, IdentityProvider, Message},
};
use serde_json::{Value, json};

use super::{DEVELOPER, PROVIDERS, PUBLIC_URL, expect_outcomes, me, outcome, start};

const ADMITTED: &str = "developer@example.com developer";
const VICTIM: &str = "security@example.com";

fn with_field(message: &Message, name: &str, value: &str) -> Message {
    let mut message = message.clone();
    let form = message.form.as_mut().unwrap();
    form.insert(name.to_owned(), value.to_owned());
    message
}

#[tokio::test]
async fn a_response_counts_once_on_any_replica_and_only_in_its_own_browser() {
    let Some(mut provider) = IdentityProvider::saml().await else {
        return;
    };
    let gateway = start(Gateway::builder()).await;
    let replica = gateway.replica().start().await;
    let roles = json!({
        "groupsClaim": "isMemberOf",
        "groupRoles": [{"group": "audit", "role": "auditor"}],
    });
    let id = provider.register(&gateway, "corp", roles).await;
    provider.set_scene(json!({"groups": ["staff", "audit"]}));

    let mut browser = Browser::new(PUBLIC_URL);
    let message = browser.begin(&gateway, "corp", "/waivers").await;
    let mut copy = browser.clone();
    let url = browser.step(&replica, &message).await;
    let ticket = Message { url, form: None };
    assert_eq!(browser.deliver(&gateway, &ticket).await.0, "/waivers");
    let session = browser.session(&gateway).unwrap();
    assert_eq!(me(&session, "email").await, DEVELOPER);
    assert_eq!(me(&session, "role").await, "auditor");
    for again in [&message, &ticket] {
        let landing = copy.deliver(&gateway, again).await;
        assert_eq!(landing.error(), Some("replayed"));
    }

    // A response is no use in a browser that has begun another sign-in, under either's name.
    let mut stranger = Browser::new(PUBLIC_URL);
    let own = stranger.begin(&gateway, "corp", "").await;
    let own_state = &own.form.as_ref().unwrap()["RelayState"];
    let message = browser.begin(&gateway, "corp", "").await;
    let relabelled = with_field(&message, "RelayState", own_state);
    let landing = stranger.deliver(&gateway, &relabelled).await;
    assert_eq!(landing.error(), Some("wrong_request"));
    let url = stranger.step(&gateway, &message).await;
    let ticket = Message { url, form: None };
    let landing = stranger.deliver(&gateway, &ticket).await;
    assert_eq!(landing.error(), Some("flow_expired"));
    let state = &message.form.as_ref().unwrap()["RelayState"];
    let url = ticket.url.replace(state, own_state);
    let relabelled = Message { url, form: None };
    let landing = stranger.deliver(&gateway, &relabelled).await;
    assert_eq!(landing.error(), Some("wrong_request"));
    assert!(stranger.session(&gateway).is_none());

    // A tile in the provider's portal leads to a sign-in of our own.
    provider.set_scene(json!({"fault": "unsolicited"}));
    let message = stranger.begin(&gateway, "corp", "").await;
    let unasked = with_field(&message, "RelayState", "");
    let next = stranger.step(&gateway, &unasked).await;
    assert_eq!(next, format!("{PUBLIC_URL}/api/auth/sso/corp/start"));

    let deep = "PGE+".repeat(20_000);
    for garbage in ["", "not base64", "PGEvPg==", &deep, &"A".repeat(600_000)] {
        let spoilt = with_field(&message, "SAMLResponse", garbage);
        let landing = stranger.deliver(&gateway, &spoilt).await;
        assert_eq!(landing.error(), Some("invalid_response"), "{garbage:.20}");
    }

    gateway
        .update(PROVIDERS, &id, json!({"enabled": false}))
        .await;
    let landing = stranger.deliver(&replica, &own).await;
    assert_eq!(landing.error(), Some("unknown_provider"));
}

#[tokio::test]
async fn each_fault_in_a_response_is_refused_for_its_own_reason() {
    let Some(mut provider) = IdentityProvider::saml().await else {
        return;
    };
    let gateway = start(Gateway::builder()).await;
    provider.register(&gateway, "corp", json!({})).await;

    let fault = |name| json!({"fault": name});
    let cases = [
        (json!({}), ADMITTED),
        (json!({"signed": ["response"]}), ADMITTED),
        (json!({"signed": ["assertion", "response"]}), ADMITTED),
        (json!({"key": "second"}), ADMITTED),
        (fault("slightly-early"), ADMITTED),
        (json!({"signed": []}), "unsigned"),
        (json!({"key": "foreign"}), "bad_signature"),
        (
            json!({"key": "foreign", "certificate": "first"}),
            "bad_signature",
        ),
        (fault("sha1"), "bad_signature"),
        (fault("expired"), "expired"),
        (fault("expired-conditions"), "expired"),
        (fault("early"), "expired"),
        (fault("stale"), "expired"),
        (fault("audience"), "wrong_audience"),
        (fault("no-audience"), "wrong_audience"),
        (fault("recipient"), "wrong_recipient"),
        (fault("destination"), "wrong_recipient"),
        (fault("issuer"), "wrong_issuer"),
        (fault("request"), "wrong_request"),
        (fault("unsolicited"), "wrong_request"),
        (fault("declined"), "provider_refused"),
        (fault("transient"), "invalid_response"),
        (fault("doctype"), "invalid_response"),
    ];
    expect_outcomes(&gateway, &provider, "corp", cases).await;

    let mut saml = provider.settings(&gateway).await;
    saml["subjectAttribute"] = json!("uid");
    provider
        .register(&gateway, "by-uid", json!({"saml": saml}))
        .await;
    let scene = json!({"fault": "transient", "email": "other@example.com"});
    let seen = outcome(&gateway, &provider, "by-uid", scene).await;
    assert_eq!(seen, "other@example.com developer");
}

#[tokio::test]
async fn only_signed_content_is_believed() {
    let Some(mut provider) = IdentityProvider::saml().await else {
        return;
    };
    let gateway = start(Gateway::builder()).await;
    gateway.person(VICTIM, "security").await;
    let trusting = json!({"linkExistingUsers": true});
    provider.register(&gateway, "corp", trusting).await;

    let forged = |fault, signed| json!({"fault": fault, "signed": [signed], "victim": VICTIM});
    let mut cut_short: Value = forged("comment", "assertion");
    cut_short["email"] = json!(format!("{VICTIM}.other.example"));
    let cases = [
        (forged("tampered", "assertion"), "bad_signature"),
        (forged("tampered", "response"), "bad_signature"),
        (forged("forged-first", "assertion"), "wrapped"),
        (forged("forged-last", "assertion"), "wrapped"),
        (forged("same-id", "assertion"), "wrapped"),
        (forged("nested", "assertion"), "wrapped"),
        (forged("in-extensions", "assertion"), "wrapped"),
        (forged("in-signature", "assertion"), "wrapped"),
        (forged("response-in-signature", "response"), "wrapped"),
        (forged("revived", "assertion"), "wrapped"),
        (cut_short, "wrapped"),
        (forged("attributes-in-signature", "assertion"), "wrapped"),
        (forged("xpath", "assertion"), "wrapped"),
        // Each forgery would have worked, had it been believed.
        (
            json!({"subject": "2", "email": VICTIM}),
            "security@example.com security",
        ),
    ];
    expect_outcomes(&gateway, &provider, "corp", cases).await;
}
