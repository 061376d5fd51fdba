//! `package-gateway replay`.

use std::fs;

use gateway_e2e::{ADMIN_PASSWORD, Gateway, Release, Scratch, built_program, fixtures::Npm};
use serde_json::Value;
use tokio::process::Command;

use super::lines;

const AUDITOR: &str = "auditor@example.com";

fn manifest(name: &str, spec: &str) -> String {
    format!(
        "---\napiVersion: packagegateway.dev/v1alpha1\nkind: Policy\n\
         metadata:\n  name: {name}\nspec: {{{spec}}}\n"
    )
}

/// Returns the exit status, standard output and standard error.
async fn run(gateway: &Gateway, yaml: &str, arguments: &[&str]) -> (i32, String, String) {
    let folder = Scratch::new("replay");
    fs::write(folder.path().join("policy.yaml"), yaml).unwrap();
    let mut command = Command::new(built_program("package-gateway"));
    command.current_dir(folder.path()).env_clear();
    command.args(["replay", "policy.yaml"]).args(arguments);
    command.envs([
        ("PACKAGE_GATEWAY_URL", gateway.url("/").as_str()),
        ("PACKAGE_GATEWAY_EMAIL", AUDITOR),
        ("PACKAGE_GATEWAY_PASSWORD", ADMIN_PASSWORD),
    ]);
    let output = command.output().await.unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    (output.status.code().unwrap(), out, errors)
}

#[tokio::test]
async fn manifests_are_replayed_together_and_the_status_says_whether_any_blocks() {
    let gateway = Gateway::start().await;
    gateway.person(AUDITOR, "auditor").await;
    gateway.virtual_repository("npm", "web", &["default"]).await;
    let [a, b, c] = ["a", "b", "c"].map(|name| Release::new(name, "1.0.0"));
    gateway.upstream.publish(&Npm, [&a, &b, &c]);
    for (key, release) in [("web", &a), ("web", &b), ("default", &c)] {
        gateway.download(&Npm, key, release).await.expect(200);
    }
    let strict = "decision: BLOCK, repositories: [web], conditions: {packages: [{name: '*'}]}";
    let lenient = "decision: ALLOW, priority: 1, conditions: {packages: [{name: b}]}";
    let both = manifest("strict", strict) + &manifest("lenient", lenient);

    let (status, table, errors) = run(&gateway, &both, &[]).await;
    assert_eq!(status, 1, "{errors}");
    assert!(table.starts_with("strict (new): of 3 downloads"), "{table}");
    assert!(
        table.contains("npm a@1.0.0") && !table.contains("b@"),
        "{table}"
    );
    let (_, json, _) = run(&gateway, &both, &["--format", "json"]).await;
    let json: Value = serde_json::from_str(&json).unwrap();
    let counts = lines(&json["items"], &["policy", "wouldBlock"]);
    assert_eq!(counts, ["strict 1", "lenient 0"]);

    let watching = manifest("watch", &format!("{strict}, mode: monitor"));
    let no_feed = manifest("cvss", "decision: BLOCK, conditions: {cvssMin: 9}");
    let misplaced = manifest("lost", &strict.replace("web", "wbe"));
    for (yaml, arguments, status, text) in [
        (watching, &[][..], 0, "if enforced"),
        (no_feed.clone(), &[], 1, "3 unknown"),
        (no_feed.clone(), &["--allow-unknown"], 0, "3 unknown"),
        (no_feed.repeat(2), &[], 2, "declared twice"),
        (no_feed, &["--from", "soon"], 2, "from: must be a time"),
        (misplaced, &[], 2, "there is no repository wbe"),
        ("kind: Secret".to_owned(), &[], 2, "no Policy manifest"),
        ("a: 1\nb: [".to_owned(), &[], 2, "policy.yaml: "),
    ] {
        let (actual, out, errors) = run(&gateway, &yaml, arguments).await;
        let printed = out + &errors;
        assert!(
            actual == status && printed.contains(text),
            "{actual} {printed}"
        );
    }
}
