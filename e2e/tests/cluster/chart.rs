use gateway_e2e::{
    Scratch,
    kubernetes::{Namespace, chart},
    workspace,
};
use serde_json::{Value, json};

#[tokio::test]
async fn the_packaged_chart_renders_the_same_valid_objects_every_time() {
    let Some(namespace) = Namespace::create().await else {
        return;
    };
    let folder = Scratch::new("chart");
    let destination = folder.path().display().to_string();
    let package = ["package", &chart(), "--destination", &destination];
    namespace.run("helm", &package, "").await;
    let package = format!(
        "{destination}/package-gateway-{}.tgz",
        env!("CARGO_PKG_VERSION")
    );
    let definitions = namespace.run("helm", &["show", "crds", &package], "").await;
    assert_eq!(
        definitions
            .matches("kind: CustomResourceDefinition")
            .count(),
        14
    );

    let render = async |mut values: Value| {
        values["image"] = json!({"repository": "registry.example/gateway"});
        namespace
            .try_run(
                "helm",
                &["template", &package, "--values=-"],
                &values.to_string(),
            )
            .await
    };
    let on = json!({"enabled": true});
    let everything = json!({"serviceMonitor": on, "alertRules": on, "networkPolicy": on});
    let rendered = render(everything.clone()).await.unwrap();
    assert_eq!(render(everything).await.unwrap(), rendered);
    assert!(!rendered.contains("kind: Secret"));
    let (monitoring, built_in): (Vec<_>, Vec<_>) = rendered
        .split("\n---\n")
        .partition(|document| document.contains("monitoring.coreos.com"));
    assert_eq!(monitoring.len(), 2);
    let dry_run = [
        "apply",
        "--dry-run=server",
        "--warnings-as-errors",
        "-f",
        "-",
    ];
    namespace
        .run("kubectl", &dry_run, &built_in.join("\n---\n"))
        .await;

    // What `helm upgrade --reuse-values` leaves of a release that had no such values.
    let reused = render(json!({"injection": null})).await.unwrap();
    assert_eq!(reused, render(json!({})).await.unwrap());
    let without = render(json!({"injection": {"enabled": false}}))
        .await
        .unwrap();
    for part in [
        "MutatingWebhookConfiguration",
        "mutatingwebhookconfigurations",
        "INJECTION",
    ] {
        assert!(reused.contains(part) && !without.contains(part), "{part}");
    }

    let own = json!({"urlSecretRef": {"name": "servers", "key": "url"}});
    let production = render(json!({"gateway": {"spec": {"database": own, "redis": own}}}))
        .await
        .unwrap();
    for bundled in ["component: postgresql", "component: redis", "bundledHost"] {
        assert!(
            rendered.contains(bundled) && !production.contains(bundled),
            "{bundled}"
        );
    }

    let detecting = [
        "template",
        &package,
        "--set=image.repository=x",
        "--api-versions=security.openshift.io/v1",
    ];
    let detected = namespace.run("helm", &detecting, "").await;
    let declared = render(json!({"openshift": true})).await.unwrap();
    for fixed in ["runAsUser:", "runAsGroup:", "fsGroup:"] {
        assert!(rendered.contains(fixed), "{fixed}");
        assert!(
            !detected.contains(fixed) && !declared.contains(fixed),
            "{fixed}"
        );
    }

    assert!(
        render(json!({"operator": {"replica": 2}}))
            .await
            .unwrap_err()
            .contains("replica")
    );
    let without_image = namespace.try_run("helm", &["template", &chart()], "").await;
    assert!(without_image.unwrap_err().contains("set image.repository"));
}

#[tokio::test]
async fn the_gateway_has_a_memory_limit_unless_it_is_given_its_own_resources() {
    let Some(namespace) = Namespace::create().await else {
        return;
    };
    let chart = chart();
    let own = json!({"spec": {"resources": {"requests": {"memory": "2Gi"}}}});
    for (gateway, limit) in [
        (json!({}), Some("512Mi")),
        (json!({"memory": "1Gi"}), Some("1Gi")),
        (own, None),
    ] {
        let values = json!({"image": {"repository": "x"}, "gateway": gateway}).to_string();
        let only = "--show-only=templates/gateway.yaml";
        let template = ["template", &chart, "--values=-", only];
        let rendered = namespace.run("helm", &template, &values).await;
        let limits = rendered.split_once("limits:");
        let found = limits.and_then(|(_, rest)| rest.split_whitespace().nth(1));
        assert_eq!(found, limit, "{rendered}");
    }
}

#[tokio::test]
async fn the_api_server_takes_the_recipes_network_policy() {
    let Some(namespace) = Namespace::create().await else {
        return;
    };
    let file = workspace().join("examples/network-policy.yaml");
    let apply = [
        "apply",
        "--warnings-as-errors",
        "-f",
        file.to_str().unwrap(),
    ];
    namespace.kubectl(&apply).await;
    let policy = namespace
        .get("networkpolicy/only-through-package-gateway")
        .await;
    assert_eq!(policy["spec"]["policyTypes"], json!(["Egress"]));
}
