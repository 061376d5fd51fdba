//! What a client and the ledger are told of each kind of decision.

use chrono::{TimeDelta, Utc};
use gateway_e2e::{ADMIN_EMAIL, Fixture, Gateway, Release, eventually, fixtures::Npm};
use serde_json::json;

#[tokio::test]
async fn a_block_names_its_policy_in_the_body_and_keeps_the_name_text_in_headers() {
    let (gateway, release) = (Gateway::start().await, Release::new("demo", "1.0.0"));
    gateway.upstream.publish(&Npm, [&release]);
    gateway.block("caf\u{e9} \"rules\"", &Npm, &release).await;

    let blocked = gateway
        .download(&Npm, "default", &release)
        .await
        .expect(403);
    let body = blocked.json();
    assert_eq!(body["policyName"], "caf\u{e9} \"rules\"");
    assert_eq!(body["reasons"], json!(["the policy lists demo 1.0.0"]));
    assert_eq!(
        (&body["status"], &body["code"]),
        (&json!(403), &json!("policy_blocked"))
    );
    let check = "/check?ecosystem=npm&package=demo&version=1.0.0&repository=default";
    assert_eq!(body["checkUrl"], gateway.url(check));
    assert!(
        blocked
            .header("npm-notice")
            .unwrap()
            .contains("policy 'caf? \"rules\"'")
    );
    assert!(gateway.upstream.requests().is_empty());
}

#[tokio::test]
async fn every_filter_of_the_ledger_selects_its_entries() {
    let gateway = Gateway::start().await;
    let [good, bad] = ["1.0.0", "1.1.0"].map(|version| Release::new("demo", version));
    gateway.upstream.publish(&Npm, [&good, &bad]);
    gateway.block("no 1.1", &Npm, &bad).await;
    gateway.virtual_repository("npm", "all", &["default"]).await;
    let job = gateway.ci_token("shop", json!({"run_id": "7"})).await;

    gateway.download(&Npm, "default", &good).await.expect(200);
    let between = Utc::now().format("%FT%T%.6fZ");
    job.get(&Npm.path_in("all", &Npm.file_path(&bad)))
        .await
        .expect(403);
    let refusal = &gateway.ledger("", 2).await[0];
    assert_eq!(refusal["tokenName"], "shop");
    assert_eq!(refusal["metadata"], json!({"run_id": "7"}));

    for (filter, expected) in [
        (&*format!("from={between}"), &["1.1.0"][..]),
        (&format!("to={between}"), &["1.0.0"]),
        ("ecosystem=npm", &["1.1.0", "1.0.0"]),
        ("ecosystem=go", &[]),
        ("decision=BLOCK", &["1.1.0"]),
        ("repository=all", &["1.1.0"]),
        ("actor=shop", &["1.1.0"]),
        (&format!("actor={ADMIN_EMAIL}"), &["1.0.0"]),
        ("feature=policy", &["1.1.0", "1.0.0"]),
        ("feature=malware", &[]),
        ("type=download.allowed", &["1.0.0"]),
        ("target=demo@1.0.0", &["1.0.0"]),
        ("target=other", &[]),
    ] {
        let entries = gateway.ledger(filter, 0).await;
        let versions: Vec<_> = entries.iter().map(|it| it["version"].clone()).collect();
        assert_eq!(versions, expected, "{filter}");
    }
}

#[tokio::test]
async fn warnings_and_monitored_policies_serve_and_are_recorded() {
    let (gateway, release) = (Gateway::start().await, Release::new("demo", "1.0.0"));
    gateway.upstream.publish(&Npm, [&release]);
    let conditions = json!({"packages": [{"name": "de*"}]});
    gateway
        .policy(
            "careful",
            json!({"decision": "WARN", "conditions": conditions}),
        )
        .await;
    let watching = gateway
        .policy("soon", json!({"mode": "monitor", "conditions": conditions}))
        .await;

    let served = gateway
        .download(&Npm, "default", &release)
        .await
        .expect(200);
    assert!(
        served
            .header("npm-notice")
            .unwrap()
            .contains("policy 'careful' warns")
    );
    let row = &gateway.ledger("decision=WARN", 1).await[0];
    assert_eq!(row["id"], served.header("x-request-id").unwrap());
    assert_eq!(
        (&row["policyName"], &row["monitored"][0]["policyName"]),
        (&json!("careful"), &json!("soon"))
    );

    gateway
        .update("policies", &watching, json!({"mode": "enforce"}))
        .await;
    gateway
        .download(&Npm, "default", &release)
        .await
        .expect(403);
}

#[tokio::test]
async fn missing_data_gets_503_unless_the_policy_says_to_serve() {
    let (gateway, release) = (Gateway::start().await, Release::new("demo", "1.0.0"));
    gateway.upstream.publish(&Npm, [&release]);
    let id = gateway
        .policy("critical", json!({"conditions": {"cvssMin": 9}}))
        .await;

    let held = gateway
        .download(&Npm, "default", &release)
        .await
        .expect(503);
    assert_eq!(held.field("policyName"), "critical");
    assert!(
        held.field("error")
            .contains("the OSV feed for npm has never loaded")
    );
    assert!(held.header("retry-after").is_some());
    assert_eq!(gateway.upstream.hits(&Npm.upstream_file_path(&release)), 0);
    gateway
        .download(&Npm, "default", &Release::new("demo", "9.9.9"))
        .await
        .expect(404);

    gateway
        .update("policies", &id, json!({"onUnknown": "allow"}))
        .await;
    gateway
        .download(&Npm, "default", &release)
        .await
        .expect(200);
    let row = &gateway.ledger("decision=ALLOW", 1).await[0];
    assert!(
        row["reasons"][0]
            .as_str()
            .unwrap()
            .contains("its data is unknown")
    );
}

#[tokio::test]
async fn steering_changes_when_an_exception_expires_though_the_metadata_is_cached() {
    let gateway = Gateway::builder().env("METADATA_TTL", "1h").start().await;
    let (old, new) = (Release::new("demo", "1.0.0"), Release::new("demo", "1.1.0"));
    gateway.upstream.publish(&Npm, [&old, &new]);
    let latest = async || {
        gateway.metadata(&Npm, "default", "demo").await.json()["dist-tags"]["latest"].clone()
    };
    assert_eq!(latest().await, "1.1.0");
    gateway.block("no 1.1", &Npm, &new).await;
    assert_eq!(latest().await, "1.0.0");
    gateway
        .exception(&Npm, &new, Utc::now() + TimeDelta::seconds(5))
        .await;
    assert_eq!(latest().await, "1.1.0");
    eventually("the exception to expire", async || {
        latest().await == "1.0.0"
    })
    .await;
    assert_eq!(gateway.upstream.hits("/npm/demo"), 1);
}

#[tokio::test]
async fn names_that_look_like_numbers_stay_text_in_a_monitoring_export() {
    let gateway = Gateway::start().await;
    let release = Release::new("007", "1.10.0");
    gateway.upstream.publish(&Npm, [&release]);
    let watching = json!({"mode": "monitor", "conditions": {"packages": [{"name": "*"}]}});
    let policy = gateway.policy("2026-01", watching).await;
    gateway
        .download(&Npm, "default", &release)
        .await
        .expect(200);
    gateway.ledger("", 1).await;

    let path = format!("/api/admin/monitor/{policy}/export");
    let export = gateway.admin.get(&path).await.expect(200).text();
    let cells = r#""'2026-01","npm","'007","'1.10.0","default""#;
    assert!(export.contains(cells), "{export}");
}
