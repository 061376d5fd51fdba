//! Who may do what with a waiver request.

use chrono::{DateTime, Utc};
use gateway_e2e::{Call, Caller, Gateway};
use serde_json::json;

const REQUESTS: &str = "/api/waiver-requests";

fn ask(caller: &Caller, name: &str, version: &str) -> Call {
    let request =
        json!({"ecosystem": "pypi", "packageName": name, "version": version, "reason": "no fix"});
    caller.post(REQUESTS, request)
}

/// The path of a new request.
async fn pending(caller: &Caller, name: &str) -> String {
    let id = ask(caller, name, "1.0").await.expect(201).field("id");
    format!("{REQUESTS}/{id}")
}

#[tokio::test]
async fn a_request_belongs_to_its_requester() {
    let gateway = Gateway::start().await;
    let admin = &gateway.admin;
    let ada = gateway.person("ada@example.org", "developer").await.session;
    let bob = gateway.person("bob@example.org", "developer").await.session;
    let auditor = gateway.person("aud@example.org", "auditor").await.session;
    let request = pending(&ada, "a-b").await;
    ask(&ada, "A_B", "1.0.0").await.expect(409);
    assert_eq!(
        ask(&ada, "a-b", ">=1").await.expect(400).field("field"),
        "version"
    );
    pending(&bob, "a-b").await;

    for (caller, visible) in [(&ada, 1), (&bob, 1), (&auditor, 2), (admin, 2)] {
        assert_eq!(caller.get(REQUESTS).await.json()["total"], visible);
    }
    let edit = json!({"reason": "really no fix"});
    bob.get(&request).await.expect(404);
    for (caller, status) in [(&bob, 404), (admin, 403)] {
        caller.put(&request, edit.clone()).await.expect(status);
        caller.delete(&request).await.expect(status);
    }
    ada.put(&request, json!({"status": "approved"}))
        .await
        .expect(400);
    assert_eq!(
        ada.put(&request, edit).await.expect(200).field("reason"),
        "really no fix"
    );
    ada.delete(&request).await.expect(204);
    ada.get(&request).await.expect(404);

    let malware = json!({"ecosystem": "pypi", "packageName": "evil", "reason": "steals keys"});
    gateway.create("malicious-packages", malware).await;
    assert!(
        ask(&ada, "evil", "1.0")
            .await
            .expect(400)
            .field("error")
            .contains("malware")
    );
}

#[tokio::test]
async fn a_request_is_decided_once_by_someone_else_and_as_it_was_read() {
    let gateway = Gateway::start().await;
    let admin = &gateway.admin;
    let ada = gateway.person("ada@example.org", "developer").await.session;
    let decide = |request: &str, verb, body| admin.post(&format!("{request}/{verb}"), body);
    let exceptions = async || admin.get("/api/admin/exceptions").await.json()["items"].clone();

    let own = pending(admin, "own").await;
    decide(&own, "approve", json!({})).await.expect(403);

    let rejected = pending(&ada, "rejected").await;
    decide(&rejected, "reject", json!({"reason": " "}))
        .await
        .expect(400);
    decide(&rejected, "reject", json!({"reason": "use 2.0"}))
        .await
        .expect(200);
    assert_eq!(ada.get(&rejected).await.field("decisionReason"), "use 2.0");
    decide(&rejected, "approve", json!({})).await.expect(409);

    let request = pending(&ada, "wanted").await;
    let as_read = json!({"updatedAt": admin.get(&request).await.field("updatedAt")});
    let edited = ada.put(&request, json!({"version": "*"})).await.expect(200);
    decide(&request, "approve", as_read).await.expect(409);
    decide(
        &request,
        "approve",
        json!({"expiresAt": "2001-01-01T00:00:00Z"}),
    )
    .await
    .expect(400);
    assert_eq!(exceptions().await, json!([]));

    let as_read = json!({"updatedAt": edited.field("updatedAt")});
    let approved = decide(&request, "approve", as_read)
        .await
        .expect(200)
        .json();
    let exception = &exceptions().await[0];
    assert_eq!(exception["id"], approved["exceptionId"]);
    assert_eq!(exception["expiresAt"], approved["expiresAt"]);
    assert_eq!(exception["version"], "*");
    decide(&request, "approve", json!({})).await.expect(409);
    ada.put(&request, json!({"version": "2.0"}))
        .await
        .expect(409);
    ada.delete(&request).await.expect(409);

    let still_pending = admin
        .get(&format!("{REQUESTS}?status=pending"))
        .await
        .json();
    assert_eq!(still_pending["items"][0]["packageName"], "own");
    let stats = admin
        .get("/api/admin/dashboard/stats")
        .await
        .expect(200)
        .json();
    assert_eq!(
        [&stats["pendingWaiverRequests"], &stats["activeExceptions"]],
        [1, 1]
    );
    assert_eq!(stats["warnings"][0]["code"], "malware_feed_missing");
    let audit = admin
        .get("/api/admin/audit-events?feature=waivers&limit=1")
        .await
        .json();
    assert_eq!(audit["items"][0]["type"], "waiver.approved");
}

#[tokio::test]
async fn an_approved_request_shows_what_became_of_its_exception() {
    let gateway = Gateway::start().await;
    let ada = gateway.person("ada@example.org", "developer").await.session;
    let request = pending(&ada, "wanted").await;
    let approve = format!("{request}/approve");
    let approved = gateway.admin.request("POST", &approve).await.expect(200);
    let (exception, granted) = (approved.field("exceptionId"), approved.field("expiresAt"));
    let effect = async || {
        let listed = gateway.admin.get(REQUESTS).await.json()["items"][0]["effect"].take();
        assert_eq!(ada.get(&request).await.json()["effect"], listed);
        listed
    };
    assert_eq!(effect().await, json!({"inForce": 1, "endsAt": granted}));

    let past = "2001-01-01T00:00:00Z";
    gateway
        .update("exceptions", &exception, json!({"expiresAt": past}))
        .await;
    assert_eq!(effect().await, json!({"inForce": 0, "endsAt": past}));
    gateway.delete("exceptions", &exception).await;
    assert_eq!(effect().await, json!({"inForce": 0, "endsAt": null}));
}

#[tokio::test]
async fn an_approval_without_a_body_grants_the_request_for_thirty_days() {
    let gateway = Gateway::start().await;
    let ada = gateway.person("ada@example.org", "developer").await.session;
    let approve = format!("{}/approve", pending(&ada, "wanted").await);
    let approved = gateway.admin.request("POST", &approve).await.expect(200);
    let expires_at: DateTime<Utc> = approved.field("expiresAt").parse().unwrap();
    assert_eq!((expires_at - Utc::now()).num_days(), 29);
}
