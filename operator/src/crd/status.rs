use k8s_openapi::{
    apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceColumnDefinition as Column,
    apimachinery::pkg::apis::meta::v1::Condition,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::schema::terse;

/// What `kubectl get` shows of every kind, after the kind's own columns.
pub fn common_columns() -> [Column; 4] {
    let of_ready = |name: &str, field: &str| Column {
        name: name.into(),
        type_: "string".into(),
        json_path: format!(r#".status.conditions[?(@.type=="Ready")].{field}"#),
        ..Column::default()
    };
    [
        of_ready("Ready", "status"),
        of_ready("Reason", "reason"),
        Column {
            priority: Some(1),
            ..of_ready("Message", "message")
        },
        Column {
            name: "Age".into(),
            type_: "date".into(),
            json_path: ".metadata.creationTimestamp".into(),
            ..Column::default()
        },
    ]
}

/// What the operator made of this object.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ManifestStatus {
    /// The generation of this object that the conditions are about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// `Ready` is true once this generation is in the gateway's database. An Exception also has
    /// `Expired`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(transform = terse)]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}

/// What the operator made of this gateway.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GatewayStatus {
    /// The generation of this object that the conditions are about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// `Deployed` is about the pods, `Synced` about the database, and `Ready` about both.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(transform = terse)]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
    /// The address to give to package managers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Pods that exist.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replicas: Option<i32>,
    /// Pods that take requests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ready_replicas: Option<i32>,
    /// The label selector of the pods, for autoscalers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selector: Option<String>,
    /// Keys of the Secret `<name>-generated` that the database depends on. If one goes missing, the
    /// operator waits for it to be restored rather than make another.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub generated_keys: Vec<String>,
    /// Each replica's artifact cache, as last reported through Redis.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub caches: Vec<ReplicaCache>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReplicaCache {
    /// The pod's name.
    pub replica: String,
    /// `on` or `off`.
    pub state: String,
    /// Why the cache is off, or why the last file could not be stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Bytes stored.
    pub size_bytes: u64,
    /// Files stored.
    pub files: u64,
    /// Package files served in the last 24 hours.
    pub downloads: u64,
    /// How many of those came from the cache.
    pub hits: u64,
}
