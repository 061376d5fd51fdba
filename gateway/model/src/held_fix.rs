use std::{fmt, sync::Arc};

use chrono::{DateTime, SecondsFormat, Utc};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::Version;

/// The sentence has to fit in an HTTP reason phrase, with a link after it.
const VULNERABILITIES_NAMED: usize = 2;

/// One version is blocked for a vulnerability, and the version that fixes it is in a cooldown.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct HeldFix {
    /// The version with the fix.
    #[schema(value_type = String)]
    pub version: Version,
    #[schema(value_type = String)]
    pub vulnerable_version: Version,
    /// What it fixes, the worst first: CVEs, or the ids of advisories that have none.
    pub fixes: Vec<String>,
    /// When the last cooldown ends.
    pub allowed_at: DateTime<Utc>,
    /// The cooldowns. To get the fix early, request a waiver of these for `version`.
    pub policy_ids: Vec<Uuid>,
    /// In the same order.
    pub policy_names: Vec<Arc<str>>,
}

impl fmt::Display for HeldFix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (named, others) = (self.fixes).split_at(self.fixes.len().min(VULNERABILITIES_NAMED));
        write!(f, "{} has {}", self.vulnerable_version, named.join(", "))?;
        if !others.is_empty() {
            write!(f, " and {} more", others.len())?;
        }
        let end = self.allowed_at.to_rfc3339_opts(SecondsFormat::Secs, true);
        let fix = &self.version;
        write!(f, ", and its fix, {fix}, is in a cooldown until {end}")
    }
}
