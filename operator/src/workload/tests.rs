use super::*;
use crate::testing::{gateway_spec, named};

fn build(part: Part, fields: &str, cache_bytes: Option<u64>) -> Option<Value> {
    build_in(false, part, fields, cache_bytes)
}

fn build_in(
    has_assigned_ids: bool,
    part: Part,
    fields: &str,
    cache_bytes: Option<u64>,
) -> Option<Value> {
    let spec = gateway_spec(&format!("{{database: {{bundledHost: db}}, {fields}}}"));
    let workload = Workload {
        gateway: &named("infra/main", "{}"),
        spec: &spec,
        image: "gateway:1".into(),
        credentials: Credentials::of("main", &spec),
        inputs_digest: String::new(),
        cache_bytes,
        has_assigned_ids,
    };
    workload.build(part)
}

fn pod(fields: &str, cache_bytes: Option<u64>) -> Value {
    build(Part::Deployment, fields, cache_bytes).unwrap()["spec"]["template"].clone()
}

fn all_named<'a>(list: &'a Value, name: &str) -> Vec<&'a Value> {
    list.as_array()
        .unwrap()
        .iter()
        .filter(|item| item["name"] == name)
        .collect()
}

#[test]
fn the_cache_volume_has_headroom() {
    let volume =
        |fields, bytes| all_named(&pod(fields, bytes)["spec"]["volumes"], "cache")[0].clone();
    assert_eq!(
        volume("", Some(10 << 30))["emptyDir"],
        json!({"sizeLimit": "13Gi"})
    );
    assert_eq!(volume("", None)["emptyDir"], json!({}));
    let claim = volume("cacheVolume: {storageClassName: fast}", Some(1 << 29));
    let claim = &claim["ephemeral"]["volumeClaimTemplate"]["spec"];
    assert_eq!(claim["resources"]["requests"]["storage"], "2Gi");
    assert_eq!(claim["storageClassName"], "fast");
}

#[test]
fn a_users_variable_replaces_ours_but_a_label_cannot_break_the_selector() {
    let fields = "env: [{name: SHUTDOWN_DELAY, value: 9s}], pod: {labels: {app.kubernetes.io/instance: x, a: b}}";
    let pod = pod(fields, None);
    let delays = all_named(&pod["spec"]["containers"][0]["env"], "SHUTDOWN_DELAY");
    assert_eq!(delays, [&json!({"name": "SHUTDOWN_DELAY", "value": "9s"})]);
    assert_eq!(
        pod["metadata"]["labels"]["app.kubernetes.io/instance"],
        "main"
    );
    assert_eq!(pod["metadata"]["labels"]["a"], "b");
}

#[test]
fn a_pod_gets_time_to_hand_its_spool_over_or_else_to_wait_for_the_database() {
    for (fields, timeout, grace) in [
        ("redis: {bundledHost: redis}", "45s", 90),
        ("", "300s", 345),
    ] {
        let spec = &pod(fields, None)["spec"];
        let variable = all_named(&spec["containers"][0]["env"], "LEDGER_SHUTDOWN_TIMEOUT")[0];
        assert_eq!(variable["value"], timeout);
        assert_eq!(spec["terminationGracePeriodSeconds"], grace);
    }
}

#[test]
fn an_autoscaler_exists_only_when_asked_for_and_then_owns_the_number_of_pods() {
    assert_eq!(build(Part::Autoscaler, "", None), None);
    let fields = "autoscaling: {maxReplicas: 6, targetMillicores: 800}";
    let spec = &build(Part::Autoscaler, fields, None).unwrap()["spec"];
    assert_eq!([&spec["minReplicas"], &spec["maxReplicas"]], [2, 6]);
    assert_eq!(spec["scaleTargetRef"]["name"], "main");
    let target = &spec["metrics"][0]["resource"]["target"];
    assert_eq!(target["averageValue"], "800m");
    let deployment = build(Part::Deployment, fields, None).unwrap();
    assert_eq!(deployment["spec"].get("replicas"), None);
}

#[test]
fn metrics_have_a_port_of_their_own() {
    let container = &pod("", None)["spec"]["containers"][0];
    let port = &all_named(&container["ports"], "metrics")[0]["containerPort"];
    let address = &all_named(&container["env"], "METRICS_ADDR")[0]["value"];
    assert_eq!(*address, format!("0.0.0.0:{port}"));
}

#[test]
fn the_ca_bundle_is_mounted_where_the_gateway_is_told_to_look() {
    let pod = pod("caBundleRef: {name: roots, key: all.pem}", None);
    let container = &pod["spec"]["containers"][0];
    let source = &all_named(&pod["spec"]["volumes"], "ca")[0]["configMap"];
    let (item, mount) = (
        &source["items"][0],
        all_named(&container["volumeMounts"], "ca")[0],
    );
    assert_eq!([&source["name"], &item["key"]], ["roots", "all.pem"]);
    let path = [&mount["mountPath"], &item["path"]].map(|it| it.as_str().unwrap());
    assert_eq!(
        all_named(&container["env"], "EXTRA_CA_FILE")[0]["value"],
        path.join("/")
    );
}

#[test]
fn pods_spread_over_nodes_and_zones_unless_the_user_schedules_them() {
    let spreading = &pod("", None)["spec"]["topologySpreadConstraints"];
    assert_eq!(
        [0, 1].map(|at| &spreading[at]["topologyKey"]),
        ["kubernetes.io/hostname", "topology.kubernetes.io/zone"]
    );
    let own = "pod: {topologySpreadConstraints: [], tolerations: [{key: edge, operator: Exists}]}";
    let spec = &pod(own, None)["spec"];
    assert_eq!(spec["topologySpreadConstraints"], json!([]));
    assert_eq!(
        spec["tolerations"],
        json!([{"key": "edge", "operator": "Exists"}])
    );
}

#[test]
fn the_address_is_the_outermost_one_known() {
    for (fields, expected) in [
        ("", Some("http://main.infra.svc")),
        ("ingress: {host: p.example}", Some("http://p.example")),
        (
            "ingress: {host: p.example, tlsSecretName: t}",
            Some("https://p.example"),
        ),
        (
            "httpRoute: {host: r.example, parentRefs: []}",
            Some("https://r.example"),
        ),
        (
            "ingress: {host: p.example}, publicUrl: 'https://cdn.example/p'",
            Some("https://cdn.example/p"),
        ),
        ("external: true", None),
    ] {
        let spec = gateway_spec(&format!("{{database: {{}}, {fields}}}"));
        assert_eq!(
            public_url(&named("infra/main", "{}"), &spec).as_deref(),
            expected
        );
    }
}

#[test]
fn routes_exist_only_when_asked_for_and_follow_the_path_prefix() {
    assert_eq!(build(Part::Ingress, "", None), None);
    assert_eq!(build(Part::HttpRoute, "", None), None);
    let fields = "publicUrl: 'https://p.example/packages/', ingress: {}, httpRoute: {host: p.example, parentRefs: [{name: edge}]}";
    let ingress = build(Part::Ingress, fields, None).unwrap();
    assert_eq!(
        ingress["spec"]["rules"][0]["http"]["paths"][0]["path"],
        "/packages"
    );
    let route = build(Part::HttpRoute, fields, None).unwrap();
    assert_eq!(
        route["spec"]["rules"][0]["matches"][0]["path"]["value"],
        "/packages"
    );
    assert_eq!(route["spec"]["parentRefs"], json!([{"name": "edge"}]));
    assert_eq!(route["metadata"]["ownerReferences"][0]["uid"], "infra/main");
}

#[test]
fn a_group_is_fixed_only_for_a_claim_and_where_the_cluster_assigns_none() {
    for (has_assigned_ids, fields, group) in [
        (false, "", json!(null)),
        (false, "cacheVolume: {}", json!(65532)),
        (true, "cacheVolume: {}", json!(null)),
        (true, "pod: {fsGroup: 7}", json!(7)),
    ] {
        let deployment = build_in(has_assigned_ids, Part::Deployment, fields, None).unwrap();
        let pod = &deployment["spec"]["template"]["spec"];
        assert_eq!(pod["securityContext"]["fsGroup"], group, "{fields}");
        assert!(!pod.to_string().contains("runAsUser"));
    }
}

#[test]
fn a_users_annotation_overrides_one_limit_and_keeps_the_others() {
    let fields = "ingress: {annotations: {nginx.ingress.kubernetes.io/proxy-body-size: 2m, a: b}}";
    let annotations = &build(Part::Ingress, fields, None).unwrap()["metadata"]["annotations"];
    assert_eq!(
        annotations["nginx.ingress.kubernetes.io/proxy-body-size"],
        "2m"
    );
    assert_eq!(
        annotations["nginx.ingress.kubernetes.io/proxy-read-timeout"],
        "600"
    );
    assert_eq!(annotations["a"], "b");
}

#[test]
fn a_route_has_no_time_limit_unless_the_user_sets_one_and_that_is_never_dropped() {
    for (field, timeout, is_dropped) in [("", "0s", true), ("requestTimeout: 30m", "30m", false)] {
        let fields = format!("httpRoute: {{host: p.example, parentRefs: [], {field}}}");
        let mut route = build(Part::HttpRoute, &fields, None).unwrap();
        assert_eq!(route["spec"]["rules"][0]["timeouts"]["request"], timeout);
        assert_eq!(drop_timeouts(&mut route), is_dropped);
        assert_eq!(route["spec"]["rules"][0]["timeouts"].is_null(), is_dropped);
    }
}
