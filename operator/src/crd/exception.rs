use chrono::{DateTime, Utc};
use gateway_model::Ecosystem;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    GatewayRef, ManifestStatus,
    schema::{Choice, REPOSITORY_REFERENCE, must},
};

/// The exception's settings.
#[derive(CustomResource, Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "packagegateway.dev",
    version = "v1alpha1",
    kind = "Exception",
    plural = "exceptions",
    shortname = "pgexc",
    category = "package-gateway",
    namespaced,
    status = "ManifestStatus",
    doc = "Lifts policies from one package for a time. It never lifts a reserved name or known malware.",
    printcolumn(name = "Package", type_ = "string", json_path = ".spec.packageName"),
    printcolumn(name = "Version", type_ = "string", json_path = ".spec.version"),
    printcolumn(name = "Expires", type_ = "string", json_path = ".spec.expiresAt"),
    printcolumn(
        name = "Expired",
        type_ = "string",
        json_path = ".status.conditions[?(@.type==\"Expired\")].status"
    )
)]
#[serde(rename_all = "camelCase")]
pub struct ExceptionSpec {
    /// The gateway that this is for. Optional where the namespace has exactly one.
    pub gateway_ref: Option<GatewayRef>,
    /// The package's ecosystem.
    #[schemars(with = "Choice<Ecosystem>")]
    pub ecosystem: Ecosystem,
    /// The package, as its ecosystem spells it.
    #[schemars(length(min = 1, max = 1000))]
    pub package_name: String,
    /// One exact version, or `*` for all.
    #[schemars(length(min = 1, max = 256), extend("x-kubernetes-validations" = [must(
        "self == '*' || !self.matches('[*<>=^~, ]')",
        "version must be one exact version, or * for all",
    )]))]
    pub version: String,
    /// When it stops applying, such as `2030-01-31T00:00:00Z`.
    pub expires_at: DateTime<Utc>,
    /// Why it is needed, for the Audit Log.
    #[schemars(length(min = 1, max = 4000))]
    pub reason: String,
    /// Limits the exception to these repositories, by key. Left out: all.
    #[serde(default)]
    #[schemars(length(max = 1000), inner(pattern(REPOSITORY_REFERENCE)))]
    pub repositories: Vec<String>,
    /// Lifts only these policies, by name; a team's as `namespace/name`. Left out: all.
    #[serde(default)]
    #[schemars(length(max = 1000))]
    pub policies: Vec<String>,
}
