use serde_json::{Value, json};

use crate::crd::Autoscaling;

const MIN_REPLICAS: i32 = 2;
const TARGET_MILLICORES: i32 = 500;
/// A pod takes its cache with it, so none is removed in the lull between two waves of builds.
const SCALE_DOWN_AFTER_SECONDS: u32 = 1800;

/// The target is an amount of CPU and not a share of the request, which is small by default.
/// Memory is no signal, since a gateway fills its budget whatever the load.
pub fn spec(name: &str, autoscaling: &Autoscaling) -> Value {
    let millicores = autoscaling.target_millicores.unwrap_or(TARGET_MILLICORES);
    let target = json!({"type": "AverageValue", "averageValue": format!("{millicores}m")});
    json!({
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": name},
        "minReplicas": autoscaling.min_replicas.unwrap_or(MIN_REPLICAS),
        "maxReplicas": autoscaling.max_replicas,
        "metrics": [{"type": "Resource", "resource": {"name": "cpu", "target": target}}],
        "behavior": {"scaleDown": {
            "stabilizationWindowSeconds": SCALE_DOWN_AFTER_SECONDS,
            "policies": [{"type": "Pods", "value": 1, "periodSeconds": 120}],
        }},
    })
}
