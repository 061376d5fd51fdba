//! "Critical, fixable and known for 14 days", with the fix still in a cooldown.

use std::fs;

use chrono::Utc;
use gateway_e2e::{Fixture, Scratch, Upstream, built_program, fixtures::Npm};
use serde_json::json;
use tokio::process::Command;

use super::{CVE, with_advisories};

#[tokio::test]
async fn one_command_asks_for_the_fix_and_its_approval_serves_only_that() {
    let feeds = Upstream::start();
    let gateway = with_advisories(&feeds).await;
    let old = Npm.release("widget", "1.0.0");
    let fix = Npm.release("widget", "2.0.0").published_at(Utc::now());
    gateway.upstream.publish(&Npm, [&old, &fix]);
    let rules = json!([{"cvssMin": 9}, {"fixAvailable": true}, {"advisoryOlderThan": "14d"}]);
    gateway
        .policy("Overdue", json!({"conditions": {"allOf": rules}}))
        .await;
    gateway
        .policy("Cooldown", json!({"conditions": {"youngerThan": "3d"}}))
        .await;
    let said = format!("1.0.0 has {CVE}, and its fix, 2.0.0, is in a cooldown until");

    let refusal = gateway.download(&Npm, "default", &old).await.expect(403);
    let detail = refusal.field("detail");
    assert!(
        detail.contains(&said) && detail.contains("Ask for 2.0.0 early at http"),
        "{detail}"
    );
    let reasons = refusal.json()["reasons"].take();
    assert_eq!(
        reasons.as_array().unwrap().len(),
        2,
        "one CVE, and the fix: {reasons}"
    );
    assert!(
        reasons[0]
            .as_str()
            .unwrap()
            .contains("known since 2020-01-02")
    );

    let developer = gateway
        .person("developer@example.org", "developer")
        .await
        .session;
    let folder = Scratch::new("fixes");
    let entries = json!({"": {}, "node_modules/@acme/widget": {"version": "1.0.0"}});
    let lockfile = json!({"lockfileVersion": 3, "packages": entries});
    fs::write(
        folder.path().join("package-lock.json"),
        lockfile.to_string(),
    )
    .unwrap();
    let output = Command::new(built_program("package-gateway-client"))
        .args([
            "check",
            "package-lock.json",
            "--request-fixes",
            "--format",
            "sarif",
        ])
        .current_dir(folder.path())
        .env_clear()
        .env("HOME", folder.path())
        .env("PACKAGE_GATEWAY_URL", gateway.url("/"))
        .env("PACKAGE_GATEWAY_TOKEN", developer.token())
        .output();
    let output = output.await.unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    assert!(
        printed.contains(&said) && printed.contains("ask for 2.0.0 with"),
        "{printed}"
    );

    gateway.download(&Npm, "default", &fix).await.expect(403);
    let requests = developer.get("/api/waiver-requests").await.json();
    let id = requests["items"][0]["id"].as_str().unwrap();
    let approve = format!("/api/waiver-requests/{id}/approve");
    let approved = gateway
        .admin
        .request("POST", &approve)
        .await
        .expect(200)
        .json();
    gateway.download(&Npm, "default", &fix).await.expect(200);
    gateway.download(&Npm, "default", &old).await.expect(403);

    let check = json!({"ecosystem": "npm", "package": old.name, "versions": ["2.0.0", "1.0.0"]});
    let versions = developer.post("/api/package-check", check).await.json()["versions"].take();
    assert_eq!(versions[0]["reasons"], json!(["allowed by an exception"]));
    assert_eq!(versions[0]["exception"]["expiresAt"], approved["expiresAt"]);
    assert_eq!(versions[1]["vulnerabilities"].as_array().unwrap().len(), 1);
}
