use chrono::{DateTime, Utc};
use gateway_model::Ecosystem;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    GatewayRef,
    schema::{Choice, REPOSITORY_REFERENCE, must},
};

/// The exception's settings.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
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
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 1000), inner(pattern(REPOSITORY_REFERENCE)))]
    pub repositories: Vec<String>,
    /// Lifts only these policies, by name; a team's as `namespace/name`. Left out: all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 1000))]
    pub policies: Vec<String>,
    /// Only for callers in one of these teams, by name. Left out: everyone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 1000))]
    pub teams: Vec<String>,
    /// Only for CI tokens whose `repository` metadata is one of these. Any key can claim any project,
    /// so give `serviceAccounts` too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 1000))]
    pub projects: Vec<String>,
    /// Only for these service accounts, by name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 1000))]
    pub service_accounts: Vec<String>,
    /// Not for service accounts, even those in `teams`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub people_only: bool,
}
