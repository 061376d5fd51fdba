//! A build pod whose only credential is its projected service-account token.

use gateway_e2e::{Fixture, fixtures::Npm, kubernetes::HelmRelease, wait_for};
use serde_json::{Value, json};

use crate::support::{file_path, records};

const AUDIENCE: &str = "package-gateway";

pub async fn a_pod_downloads_with_its_projected_token_and_no_other_does(release: &HelmRelease) {
    let HelmRelease {
        namespace, admin, ..
    } = release;
    let published = async |path| -> Value {
        namespace
            .kubectl(&["get", "--raw", path])
            .await
            .parse()
            .unwrap()
    };
    let account = admin
        .post("/api/admin/service-accounts", json!({"name": "pods"}))
        .await;
    let rule = json!({
        "name": "builders", "serviceAccountId": account.expect(201).field("id"), "audience": AUDIENCE,
        "issuer": published("/.well-known/openid-configuration").await["issuer"],
        "jwks": published("/openid/v1/jwks").await,
        "claims": {"kubernetes.io.namespace": namespace.name, "kubernetes.io.serviceaccount.name": "builder"},
    });
    let rule = admin
        .post("/api/admin/trust-rules", rule)
        .await
        .expect(201)
        .field("id");
    namespace
        .kubectl(&["create", "serviceaccount", "builder"])
        .await;
    let tool = Npm.release("tool", "1.0.0");
    release.upstream.publish(&Npm, [&tool]);
    let path = file_path("default", &tool);
    let build = async |name: &str, account: &str, audience: &str| {
        namespace
            .apply([build_pod(&namespace.name, name, account, audience, &path)])
            .await;
        outcome(release, name).await
    };

    let (trusted, wrong_audience, wrong_claim) = tokio::join!(
        build("trusted", "builder", AUDIENCE),
        build("wrong-audience", "builder", "another"),
        build("wrong-claim", "default", AUDIENCE),
    );
    assert_eq!(trusted, Ok(format!("200 {}", Npm.archive(&tool).len())));
    let other_issuer = json!({"issuer": "https://other-cluster.example"});
    admin
        .put(&format!("/api/admin/trust-rules/{rule}"), other_issuer)
        .await
        .expect(200);
    let wrong_issuer = build("wrong-issuer", "builder", AUDIENCE).await;
    for (outcome, cause) in [
        (wrong_audience, "has the token's audience"),
        (wrong_claim, "accepts the claims"),
        (wrong_issuer, "names the issuer"),
    ] {
        let complaint = outcome.unwrap_err();
        assert!(complaint.contains(cause), "{complaint}");
    }

    assert_eq!(records(admin, "ci-tokens").await.len(), 1);
    let ledger = format!("decision-ledger?packageName={}", tool.name);
    let entry = wait_for("the ledger", async || records(admin, &ledger).await.pop()).await;
    assert_eq!(entry["actor"], "pods");
    assert_eq!(
        entry["metadata"]["repository"],
        format!("{}/builder", namespace.name)
    );
    assert_eq!(entry["metadata"]["oidc.kubernetes.io.pod.name"], "trusted");
}

/// What the download printed, or why no token was minted. Removes the pod.
async fn outcome(release: &HelmRelease, name: &str) -> Result<String, String> {
    let (namespace, pod) = (&release.namespace, format!("pod/{name}"));
    let has_ended =
        |it: &Value| matches!(it["status"]["phase"].as_str(), Some("Succeeded" | "Failed"));
    let status = &namespace.until(&pod, has_ended).await["status"];
    let outcome = if status["initContainerStatuses"][0]["state"]["terminated"]["exitCode"] == 0 {
        Ok(namespace
            .kubectl(&["logs", &pod, "--container=download"])
            .await)
    } else {
        Err(namespace
            .kubectl(&["logs", &pod, "--container=token"])
            .await)
    };
    namespace.delete(&pod).await;
    outcome
}

fn build_pod(namespace: &str, name: &str, account: &str, audience: &str, path: &str) -> Value {
    let gateway = format!("http://packages.{namespace}.svc");
    let container = |name: &str, image: &str, command: &[&str]| {
        json!({
            "name": name, "image": image, "imagePullPolicy": "Never", "command": command,
            "volumeMounts": [{"name": "identity", "mountPath": "/identity"}, {"name": "work", "mountPath": "/work"}],
            "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
        })
    };
    let mint = [
        "package-gateway",
        "token",
        "--url",
        &gateway,
        "--oidc-token-file=/identity/token",
        "--output=/work/token",
    ];
    let download = format!(
        "read -r token </work/token && curl -sS --oauth2-bearer $token -o /work/file -w '%{{http_code}} %{{size_download}}' {gateway}{path}"
    );
    json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": {"name": name},
        "spec": {
            "serviceAccountName": account, "automountServiceAccountToken": false, "restartPolicy": "Never",
            "securityContext": {"runAsNonRoot": true, "runAsUser": 65532, "seccompProfile": {"type": "RuntimeDefault"}},
            "initContainers": [container("token", "package-gateway:e2e", &mint)],
            "containers": [container("download", "curl-stand-in:e2e", &["sh", "-c", &download])],
            "volumes": [
                {"name": "identity", "projected": {"sources": [{"serviceAccountToken": {"audience": audience, "path": "token"}}]}},
                {"name": "work", "emptyDir": {}},
            ],
        },
    })
}
