//! When a manifest's absence removes its row, and when it must not.

use gateway_e2e::{
    eventually,
    kubernetes::{HelmRelease, Namespace, blocking_package, manifest, secret},
};
use serde_json::{Value, json};

use crate::support::policy_names;

pub async fn a_missed_deletion_is_pruned_but_only_after_a_whole_list(release: &HelmRelease) {
    let HelmRelease {
        namespace, admin, ..
    } = release;
    namespace.apply([blocking_package("missed", "other")]).await;
    namespace.until_reason("policy/missed", "Applied").await;
    release.stop_operator().await;
    namespace.delete("policy/missed").await;

    // It comes back able to list every kind but policies.
    let role = format!("clusterrole/packages-operator-{}", namespace.name);
    let rules = namespace.get(&role).await["rules"].take();
    let mut fewer = rules.clone();
    let readable = fewer[0]["resources"].as_array_mut().unwrap();
    readable.retain(|resource| resource != "policies");
    assert_ne!(fewer, rules);
    patch(namespace, &role, json!({"rules": fewer})).await;
    release.start_operator().await;
    let has_failed_thrice = async || {
        let failures = release.operator_metric(r#"watch_errors_total{kind="Policy"}"#);
        failures.await >= 3
    };
    namespace
        .eventually("the list to fail", has_failed_thrice)
        .await;
    assert_eq!(release.operator_metric("leader").await, 1);
    assert_eq!(policy_names(admin).await, ["missed", "no-widget"]);

    patch(namespace, &role, json!({"rules": rules})).await;
    let is_pruned = async || policy_names(admin).await == ["no-widget"];
    eventually("the missed deletion to be pruned", is_pruned).await;
}

/// The operator and the database are outside that namespace, and live on.
pub async fn deleting_a_gateways_namespace_prunes_nothing(release: &HelmRelease) {
    let annex = &release.annex;
    let policies = async || {
        let names =
            "SELECT string_agg(spec ->> 'name', ' ' ORDER BY spec ->> 'name') FROM policies";
        release.sql("annex", names).await
    };
    start_gateway_in_annex(release).await;
    annex
        .apply(["doomed", "witness"].map(|name| blocking_package(name, "other")))
        .await;
    annex.until_reason("policy/witness", "Applied").await;
    assert_eq!(policies().await, "doomed witness");

    // The worst order: a manifest goes while the gateway, its Secrets and the operator's rights
    // remain. Kubernetes empties a namespace only once its pods are gone, so one is held back.
    let pod = annex.kubectl(&["get", "pods", "--output=name"]).await;
    let hold = |finalizers: Value| json!({"metadata": {"finalizers": finalizers}});
    patch(annex, &pod, hold(json!(["example.com/hold"]))).await;
    let itself = format!("namespace/{}", annex.name);
    annex.kubectl(&["delete", &itself, "--wait=false"]).await;
    annex.delete("policy/doomed").await;
    // Changes of one kind arrive in order: the pass that answers this edit knew of the deletion.
    annex
        .patch_spec("policy/witness", json!({"priority": 7}))
        .await;
    let message = annex.until_reason("policy/witness", "Suspended").await;
    assert!(message.contains("is being deleted"), "{message}");
    assert_eq!(policies().await, "doomed witness");

    patch(annex, &pod, hold(Value::Null)).await;
    annex.until(&itself, Value::is_null).await;
    // Likewise, the pass that answers this one knew that the last manifest had gone.
    let home = &release.namespace;
    home.patch_spec("policy/no-widget", json!({"priority": 7}))
        .await;
    home.until_reason("policy/no-widget", "Applied").await;
    assert_eq!(policies().await, "doomed witness");

    // The chart still names the namespace.
    let again = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": annex.name}});
    annex.apply([again]).await;
}

/// Nothing has a finalizer, so nothing waits for an operator that has gone first.
pub async fn the_operators_own_namespace_can_be_deleted(release: &HelmRelease) {
    let namespace = &release.namespace;
    let itself = format!("namespace/{}", namespace.name);
    namespace
        .kubectl(&["delete", &itself, "--wait=false"])
        .await;
    namespace.until(&itself, Value::is_null).await;
}

async fn start_gateway_in_annex(release: &HelmRelease) {
    release.sql("gateway", "CREATE DATABASE annex").await;
    let url = release.generated("database-url").await + "?dbname=annex";
    let spec = json!({
        "replicas": 1, "imagePullPolicy": "Never",
        "database": {"urlSecretRef": {"name": "database", "key": "url"}},
        "env": release.values["gateway"]["spec"]["env"],
    });
    let objects = [
        secret("database", json!({"url": url})),
        manifest("PackageGateway", "annex", spec),
    ];
    release.annex.apply(objects).await;
    release
        .annex
        .until_reason("packagegateway/annex", "Available")
        .await;
}

async fn patch(namespace: &Namespace, object: &str, patch: Value) {
    let patch = patch.to_string();
    namespace
        .kubectl(&["patch", object, "--type=merge", "--patch", &patch])
        .await;
}
