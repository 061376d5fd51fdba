use std::fmt::Display;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{Ecosystem, Invalid, MAX_TEAM_IDS, PackageName, Version, nullable};

const MAX_PROJECT_CHARS: usize = 1024;

/// A stored exception.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Exception {
    pub id: Uuid,
    #[serde(flatten)]
    pub spec: ExceptionSpec,
    /// The manifest that owns it, if one does.
    pub managed_by: Option<String>,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
}

/// Lifts policies from one package for a time. It never lifts a reserved name or known malware.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ExceptionSpec {
    pub ecosystem: Ecosystem,
    pub package_name: String,
    /// An exact version, or `*` for all.
    pub version: String,
    pub expires_at: DateTime<Utc>,
    pub reason: String,
    /// Limits the exception to these repositories. Empty means all.
    #[serde(default, deserialize_with = "nullable::or_default")]
    pub repository_ids: Vec<Uuid>,
    /// Lifts only these policies. Empty means all.
    #[serde(default, deserialize_with = "nullable::or_default")]
    pub policy_ids: Vec<Uuid>,
    /// Only for callers in one of these teams. Left out: everyone.
    #[serde(
        default,
        deserialize_with = "nullable::or_default",
        skip_serializing_if = "Vec::is_empty"
    )]
    #[schema(max_items = 1000)]
    pub team_ids: Vec<Uuid>,
    /// Only for CI tokens whose `repository` metadata is one of these. Any key can claim any
    /// project, so give `serviceAccountIds` too.
    #[serde(
        default,
        deserialize_with = "nullable::or_default",
        skip_serializing_if = "Vec::is_empty"
    )]
    #[schema(max_items = 1000)]
    pub projects: Vec<String>,
    /// Only for these service accounts.
    #[serde(
        default,
        deserialize_with = "nullable::or_default",
        skip_serializing_if = "Vec::is_empty"
    )]
    #[schema(max_items = 1000)]
    pub service_account_ids: Vec<Uuid>,
    /// Not for service accounts, even those in `teamIds`.
    #[serde(
        default,
        deserialize_with = "nullable::or_default",
        skip_serializing_if = "std::ops::Not::not"
    )]
    pub people_only: bool,
    /// The rollout that made it. Only the gateway sets this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rollout_id: Option<Uuid>,
}

impl ExceptionSpec {
    /// Lifts every policy, everywhere and for everyone.
    pub fn new(
        ecosystem: Ecosystem,
        package_name: String,
        version: String,
        expires_at: DateTime<Utc>,
        reason: String,
    ) -> Self {
        Self {
            ecosystem,
            package_name,
            version,
            expires_at,
            reason,
            repository_ids: Vec::new(),
            policy_ids: Vec::new(),
            team_ids: Vec::new(),
            projects: Vec::new(),
            service_account_ids: Vec::new(),
            people_only: false,
            rollout_id: None,
        }
    }

    /// A project's name is compared exactly, so one with stray spaces would match no build.
    pub fn check_project(field: &str, project: &str) -> Result<(), Invalid> {
        Invalid::check_label(field, project, MAX_PROJECT_CHARS)?;
        if project.trim() != project {
            return Err(Invalid::new(field, "must not begin or end with a space"));
        }
        if project.contains('*') {
            let message = "must be one project's exact name, and not a pattern";
            return Err(Invalid::new(field, message));
        }
        Ok(())
    }

    /// An expiry in the past is valid here: a manifest outlives its exception.
    pub fn validate(&self) -> Result<(), Invalid> {
        PackageName::parse_entered(self.ecosystem, &self.package_name)
            .map_err(|error| Invalid::new("packageName", error))?;
        if self.exact_version()?.is_some() {
            Version::parse_entered(self.ecosystem, &self.version).map_err(not_one_version)?;
        }
        if self.reason.trim().is_empty() {
            return Err(Invalid::new("reason", "must not be empty"));
        }
        Invalid::check_prose("reason", &self.reason, 4000)?;
        Invalid::check_count("repositoryIds", self.repository_ids.len(), 1000)?;
        Invalid::check_count("teamIds", self.team_ids.len(), MAX_TEAM_IDS)?;
        Invalid::check_count("policyIds", self.policy_ids.len(), 1000)?;
        Invalid::check_count("serviceAccountIds", self.service_account_ids.len(), 1000)?;
        Invalid::check_count("projects", self.projects.len(), 1000)?;
        for (position, project) in self.projects.iter().enumerate() {
            Self::check_project(&format!("projects[{position}]"), project)?;
        }
        if self.people_only && !(self.projects.is_empty() && self.service_account_ids.is_empty()) {
            let message = "leaves nobody, as only builds have a project or a service account";
            return Err(Invalid::new("peopleOnly", message));
        }
        Ok(())
    }

    pub fn package(&self) -> Result<PackageName, Invalid> {
        PackageName::parse(self.ecosystem, &self.package_name)
            .map_err(|error| Invalid::new("packageName", error))
    }

    /// `None` stands for every version.
    pub fn exact_version(&self) -> Result<Option<Version>, Invalid> {
        if self.version == "*" {
            return Ok(None);
        }
        Version::parse(self.ecosystem, &self.version)
            .map(Some)
            .map_err(not_one_version)
    }
}

fn not_one_version(error: impl Display) -> Invalid {
    let message = format!("{error}; give one exact version, or * for all");
    Invalid::new("version", message)
}
