use std::collections::BTreeMap;

use gateway_manifests::spec::{KeyRef, NameRef, schema::must};
use k8s_openapi::{
    api::core::v1::{Affinity, EnvVar, ResourceRequirements, Toleration, TopologySpreadConstraint},
    apimachinery::pkg::apis::meta::v1::LabelSelector,
};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{schema::terse, status::GatewayStatus};

/// The gateway's settings.
#[derive(CustomResource, Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "packagegateway.dev",
    version = "v1alpha1",
    kind = "PackageGateway",
    plural = "packagegateways",
    shortname = "pgw",
    category = "package-gateway",
    namespaced,
    status = "GatewayStatus",
    doc = "A gateway: its pods, its database, and the namespaces whose manifests it takes.",
    scale(
        spec_replicas_path = ".spec.replicas",
        status_replicas_path = ".status.replicas",
        label_selector_path = ".status.selector"
    ),
    printcolumn(
        name = "Replicas",
        type_ = "integer",
        json_path = ".status.readyReplicas"
    ),
    printcolumn(name = "URL", type_ = "string", json_path = ".status.url")
)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = rules()))]
pub struct PackageGatewaySpec {
    /// The PostgreSQL that holds all state. The operator connects to it too.
    pub database: Server,
    /// The Redis through which replicas share reports and rate limits.
    pub redis: Option<Server>,
    /// A Secret with the key that signs tokens and encrypts credentials, 32 characters or more.
    /// Left out: `secret-key` in the Secret `<name>-generated`.
    pub secret_key_ref: Option<KeyRef>,
    /// During a rotation, a Secret with the key before it.
    pub previous_secret_key_ref: Option<KeyRef>,
    /// The first Security user, made when the database is empty.
    #[serde(default)]
    pub admin: Admin,
    /// Admits manifests from other namespaces. Those can only tighten: virtual repositories of
    /// their own, and BLOCK policies.
    pub teams: Option<Teams>,
    /// The gateway runs outside this cluster: create no pods, and only write manifests to its
    /// database.
    #[serde(default)]
    pub external: bool,
    /// Leaves the pods and the database as they are until this is false again.
    #[serde(default)]
    pub suspend: bool,
    /// The gateway's image. Left out: the one that goes with the operator.
    #[schemars(length(min = 1))]
    pub image: Option<String>,
    /// When the image is pulled.
    #[schemars(extend("enum" = ["Always", "IfNotPresent", "Never"]))]
    pub image_pull_policy: Option<String>,
    /// Secrets with which to pull the image.
    pub image_pull_secrets: Option<Vec<NameRef>>,
    /// Number of pods. Left out, the Deployment starts with two and an autoscaler may change it.
    #[schemars(range(min = 0))]
    pub replicas: Option<i32>,
    /// Creates a horizontal pod autoscaler, in place of `replicas`.
    pub autoscaling: Option<Autoscaling>,
    /// Base of every link that the gateway writes. Left out: the address of the Ingress, else of
    /// the HTTPRoute, else of the Service.
    #[schemars(length(max = 2000))]
    pub public_url: Option<String>,
    /// The Service in front of the pods, on port 80.
    #[serde(default)]
    pub service: Service,
    /// Creates an Ingress.
    pub ingress: Option<Ingress>,
    /// Creates a Gateway API HTTPRoute.
    pub http_route: Option<HttpRoute>,
    /// Puts each pod's cache on a generic ephemeral volume rather than an emptyDir.
    pub cache_volume: Option<CacheVolume>,
    /// A ConfigMap with PEM certificates to trust besides the system's: for outbound calls, and
    /// for the gateway's and the operator's connections to PostgreSQL and Redis.
    pub ca_bundle_ref: Option<KeyRef>,
    /// A Secret whose keys are the token files that remotes name in `tokenFile`. A change to it
    /// reaches the pods without a restart, and it need not exist yet.
    pub token_files_secret_ref: Option<NameRef>,
    /// More environment variables, as in a container. They override the operator's.
    #[schemars(length(max = 200), transform = terse)]
    pub env: Option<Vec<EnvVar>>,
    /// Requests and limits, as in a container. Left out: requests of 100m and 256Mi.
    #[schemars(transform = terse)]
    pub resources: Option<ResourceRequirements>,
    /// Scheduling and metadata of the pods.
    #[serde(default)]
    pub pod: Pod,
}

fn rules() -> Vec<Value> {
    vec![
        must(
            "!has(self.env) || self.env.all(variable, !(variable.name in ['DATABASE_URL', 'REDIS_URL', 'SECRET_KEY', 'SECRET_KEY_PREVIOUS']))",
            "give the database, Redis and secret keys in their own fields rather than in env, since the operator needs them too",
        ),
        must(
            "!self.external || (has(self.secretKeyRef) && has(self.database.urlSecretRef))",
            "an external gateway needs secretKeyRef and database.urlSecretRef, with the values that it runs with",
        ),
        must(
            "!self.external || !(has(self.ingress) || has(self.httpRoute))",
            "an external gateway has no pods for an ingress or httpRoute to lead to",
        ),
        must(
            "!has(self.autoscaling) || !(has(self.replicas) || self.external)",
            "autoscaling sets the number of pods, so it goes with neither replicas nor external",
        ),
        must(
            "!has(self.publicUrl) || self.publicUrl.matches('^https?://[^/@?#]+(/[^?#]*)?$')",
            "publicUrl must be an address like https://packages.example.com",
        ),
    ]
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [must(
    "has(self.urlSecretRef) != has(self.bundledHost)",
    "give either urlSecretRef or bundledHost",
)]))]
pub struct Server {
    /// A Secret with the server's whole URL, password included.
    pub url_secret_ref: Option<KeyRef>,
    /// Host of the evaluation server that the chart runs. Its password is generated into the
    /// Secret `<name>-generated`.
    #[schemars(pattern("^[a-z0-9.-]+$"))]
    pub bundled_host: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Admin {
    /// Left out: `admin@localhost`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub email: Option<String>,
    /// A Secret with the password. Left out: `admin-password` in the Secret `<name>-generated`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub password_secret_ref: Option<KeyRef>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Teams {
    /// Namespaces admitted by name.
    #[serde(default)]
    pub namespaces: Vec<String>,
    /// Namespaces admitted by label. An empty selector admits all.
    #[schemars(transform = terse)]
    pub namespace_selector: Option<LabelSelector>,
    /// Lets teams use remotes with `directAccess: false`. A policy on one of your virtual
    /// repositories can then be avoided through a team's.
    #[serde(default)]
    pub allow_closed_remotes: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [must(
    "self.maxReplicas >= (has(self.minReplicas) ? self.minReplicas : 2)",
    "maxReplicas must be at least minReplicas, which is 2 if it is left out",
)]))]
pub struct Autoscaling {
    /// The fewest pods. Left out: 2.
    #[schemars(range(min = 1))]
    pub min_replicas: Option<i32>,
    /// The most pods.
    #[schemars(range(min = 1))]
    pub max_replicas: i32,
    /// Pods are added while they use more CPU than this on average, in thousandths of a core. Left
    /// out: 500.
    #[schemars(range(min = 1))]
    pub target_millicores: Option<i32>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Service {
    /// Left out: ClusterIP.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    #[schemars(extend("enum" = ["ClusterIP", "NodePort", "LoadBalancer"]))]
    pub kind: Option<String>,
    /// Annotations of the Service.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub annotations: Option<BTreeMap<String, String>>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Ingress {
    /// The host name to serve. Left out: every host, and `publicUrl` should be set.
    pub host: Option<String>,
    /// Left out: the cluster's default class.
    pub class_name: Option<String>,
    /// A Secret with the host's certificate; turns on HTTPS.
    pub tls_secret_name: Option<String>,
    /// Annotations of the Ingress. They override the timeouts and body sizes that the operator sets.
    pub annotations: Option<BTreeMap<String, String>>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HttpRoute {
    /// The host name to serve. It is taken to be HTTPS unless `publicUrl` says otherwise.
    pub host: String,
    /// The Gateway API gateways to attach to.
    #[schemars(length(min = 1, max = 32))]
    pub parent_refs: Vec<ParentRef>,
    /// The longest that a request may take with its whole download, such as `30m`. Left out: no
    /// limit.
    #[schemars(pattern("^([0-9]{1,5}(h|m|s|ms)){1,4}$"))]
    pub request_timeout: Option<String>,
    /// Annotations of the HTTPRoute.
    pub annotations: Option<BTreeMap<String, String>>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ParentRef {
    /// Name of the Gateway.
    pub name: String,
    /// Its namespace. Left out: this one.
    pub namespace: Option<String>,
    /// One of its listeners. Left out: all.
    pub section_name: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CacheVolume {
    /// Left out: the cluster's default class.
    pub storage_class_name: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Pod {
    /// More labels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labels: Option<BTreeMap<String, String>>,
    /// More annotations.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub annotations: Option<BTreeMap<String, String>>,
    /// As in a pod.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node_selector: Option<BTreeMap<String, String>>,
    /// As in a pod.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(transform = terse)]
    pub tolerations: Option<Vec<Toleration>>,
    /// As in a pod.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(transform = terse)]
    pub affinity: Option<Affinity>,
    /// As in a pod. Left out: spread over nodes and zones where possible.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(transform = terse)]
    pub topology_spread_constraints: Option<Vec<TopologySpreadConstraint>>,
    /// As in a pod.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priority_class_name: Option<String>,
    /// As in a pod. The gateway itself needs no access to Kubernetes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service_account_name: Option<String>,
    /// The group that owns the volumes. Left out: 65532 with a `cacheVolume`, except on OpenShift,
    /// which assigns one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fs_group: Option<i64>,
}
