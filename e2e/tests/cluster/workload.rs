//! The objects that a `PackageGateway` becomes. It has no replicas, so no node is needed.

use gateway_e2e::{
    eventually,
    kubernetes::{Namespace, Operator, condition, manifest, secret},
};
use serde_json::{Value, json};

const GATEWAY: &str = "packagegateway/main";
const DEPLOYMENT: &str = "deployment/main";
const AUTOSCALER: &str = "horizontalpodautoscaler/main";

fn inputs(deployment: &Value) -> Value {
    deployment["spec"]["template"]["metadata"]["annotations"]["packagegateway.dev/inputs"].clone()
}

async fn an_autoscaler_takes_over_and_goes_again(namespace: &Namespace) {
    let autoscaling = json!({"autoscaling": {"minReplicas": 3, "maxReplicas": 5}});
    namespace.patch_spec(GATEWAY, autoscaling).await;
    let autoscaler = namespace.until(AUTOSCALER, |it| !it.is_null()).await;
    assert_eq!(autoscaler["spec"]["maxReplicas"], 5);
    assert_eq!(namespace.get(DEPLOYMENT).await["spec"]["replicas"], 3);
    let both = [
        "patch",
        GATEWAY,
        "--type=merge",
        r#"-p={"spec":{"replicas":1}}"#,
    ];
    let refusal = namespace.try_run("kubectl", &both, "").await.unwrap_err();
    assert!(
        refusal.contains("neither replicas nor external"),
        "{refusal}"
    );
    namespace
        .patch_spec(GATEWAY, json!({"autoscaling": null}))
        .await;
    namespace.until(AUTOSCALER, Value::is_null).await;
}

#[tokio::test]
async fn drift_is_put_back_and_secrets_roll_the_pods() {
    let Some(namespace) = Namespace::create().await else {
        return;
    };
    let operator = Operator::start(&namespace).await;
    let spec = json!({
        "image": "absent:1", "imagePullPolicy": "Never", "replicas": 0,
        "database": {"urlSecretRef": {"name": "database", "key": "url"}},
        "ingress": {"host": "packages.example"},
        "resources": {"limits": {"cpu": 2, "memory": "1Gi"}},
        "pod": {"nodeSelector": {"schedules": "nowhere"}},
    });
    namespace
        .apply([manifest("PackageGateway", "main", spec)])
        .await;
    namespace.until_reason(GATEWAY, "MissingSecret").await;
    // Not an address, so that the operator connects to nothing.
    namespace
        .apply([secret("database", json!({"url": "first"}))])
        .await;
    let gateway = namespace
        .until(GATEWAY, |it| condition(it, "Deployed")["status"] == "True")
        .await;
    assert_eq!(gateway["status"]["url"], "http://packages.example");
    for kind in ["deployment", "service", "ingress", "poddisruptionbudget"] {
        let object = namespace.get(&format!("{kind}/main")).await;
        assert_eq!(
            object["metadata"]["ownerReferences"][0]["uid"],
            gateway["metadata"]["uid"]
        );
    }
    let original = namespace.get(DEPLOYMENT).await;
    let generated = namespace.get("secret/main-generated").await;

    namespace
        .kubectl(&["set", "image", DEPLOYMENT, "gateway=other:2"])
        .await;
    namespace
        .kubectl(&["set", "env", DEPLOYMENT, "ADDED=by hand"])
        .await;
    namespace
        .kubectl(&["scale", DEPLOYMENT, "--replicas=1"])
        .await;
    namespace.delete("service/main").await;
    namespace
        .until(DEPLOYMENT, |it| it["spec"] == original["spec"])
        .await;
    namespace.until("service/main", |it| !it.is_null()).await;

    namespace
        .apply([secret("database", json!({"url": "second"}))])
        .await;
    namespace
        .until(DEPLOYMENT, |it| inputs(it) != inputs(&original))
        .await;

    // Without `replicas`, the number is left to whoever sets it.
    namespace
        .patch_spec(GATEWAY, json!({"replicas": null, "ingress": null}))
        .await;
    namespace.until("ingress/main", Value::is_null).await;
    assert_eq!(namespace.get(DEPLOYMENT).await["spec"]["replicas"], 0);
    namespace
        .kubectl(&["scale", DEPLOYMENT, "--replicas=3"])
        .await;
    namespace
        .apply([manifest("CacheSettings", "cache", json!({"maxSizeGb": 10}))])
        .await;
    let resized = namespace
        .until(DEPLOYMENT, |it| it["spec"].to_string().contains("13Gi"))
        .await;
    assert_eq!(resized["spec"]["replicas"], 3);

    an_autoscaler_takes_over_and_goes_again(&namespace).await;

    let writes = async || operator.metric(r#"writes_total{target="workload"}"#).await;
    let passes = async || {
        operator
            .metric(r#"reconciles_total{result="ok",stage="deploy"}"#)
            .await
    };
    eventually("a pass that writes nothing", async || {
        let (writes_before, passes_before) = (writes().await, passes().await);
        let touch = format!("touched={passes_before}");
        namespace
            .kubectl(&["annotate", "--overwrite", "secret/database", &touch])
            .await;
        eventually("another pass", async || passes().await > passes_before).await;
        writes().await == writes_before
    })
    .await;

    namespace.delete(GATEWAY).await;
    namespace.until(DEPLOYMENT, Value::is_null).await;
    assert_eq!(namespace.get("secret/main-generated").await, generated);
}
