//! What a download would meet, with nothing downloaded or recorded: for one `package`, or for all
//! that a `lockfile` pins.

mod forecast;
mod lockfile;
mod package;
mod pins;

use gateway_model::{Decision, FactKind, FileRole, PackageName, Verdict, Version};
use gateway_protocols::UpstreamError;
use serde::Serialize;
use utoipa::ToSchema;

pub(super) use self::forecast::Forecast;
pub use self::{
    lockfile::{LockfileReport, check_lockfile},
    package::{PackageReport, Selection},
};
use super::{Candidate, Search, Visit};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum VersionStatus {
    Allowed,
    Blocked,
    /// Data is missing, or the repository does not have the version.
    Unknown,
}

/// A decision as a check reports it.
struct Standing {
    status: VersionStatus,
    reasons: Vec<String>,
    decision: Decision,
}

impl From<Decision> for Standing {
    fn from(decision: Decision) -> Self {
        Self {
            status: match decision.verdict {
                Verdict::Allowed(_) => VersionStatus::Allowed,
                Verdict::Blocked(_) => VersionStatus::Blocked,
                Verdict::Unknown(_) => VersionStatus::Unknown,
            },
            reasons: decision.reasons(),
            decision,
        }
    }
}

impl Standing {
    fn unknown(decision: Decision, why: &str) -> Self {
        let mut standing = Self::from(decision);
        standing.status = VersionStatus::Unknown;
        standing.reasons.insert(0, why.to_owned());
        standing
    }
}

impl Visit {
    /// Why `search` found no versions at all, if so.
    fn why_unlisted(
        &self,
        name: &PackageName,
        search: &Result<Search<'_>, UpstreamError>,
    ) -> Option<String> {
        let key = &self.endpoint.key;
        match search {
            Ok(Search::Found(_)) => None,
            Ok(Search::Reserved(finding)) => Some(finding.summary()),
            Ok(Search::Absent) => Some(format!("Repository {key} has no package {name}.")),
            Err(error) => Some(error.to_string()),
        }
    }

    /// As the last remote that a download would try supplies it.
    async fn unlisted_candidate<'a>(
        &'a self,
        name: &'a PackageName,
        version: &'a Version,
    ) -> Option<Candidate<'a>> {
        let suppliers = self.suppliers(name, version).await.ok()?;
        Some(Candidate {
            member: *suppliers.members().last()?,
            name,
            version,
            listing: None,
        })
    }

    async fn judge_unlisted(
        &self,
        candidate: Option<Candidate<'_>>,
        notice: Option<&str>,
    ) -> Standing {
        let why = notice.unwrap_or("the repository does not list it");
        let Some(candidate) = candidate else {
            return Standing::unknown(Decision::default(), why);
        };
        let decision = self.judge(candidate, FileRole::Content).await;
        if matches!(decision.verdict, Verdict::Blocked(_)) {
            return decision.into();
        }
        // A version with a date exists, as do Go's pseudo-versions, which no listing has.
        let facts = self.facts(candidate, FactKind::PublishTime).await;
        match facts.published_at.known() {
            Some(_) => decision.into(),
            None => Standing::unknown(decision, why),
        }
    }

    /// Gives up once `lookups` of them have cost a request.
    async fn first_allowed<'a>(
        &self,
        candidates: &[Candidate<'a>],
        mut lookups: usize,
    ) -> Option<Candidate<'a>> {
        for &candidate in candidates {
            // Thousands of versions may be judged here without one request to wait for.
            tokio::task::coop::consume_budget().await;
            let mut decision = self.judge_as_listed(candidate);
            if !decision.wanted.is_empty() && !matches!(decision.verdict, Verdict::Blocked(_)) {
                lookups = lookups.checked_sub(1)?;
                decision = self.judge(candidate, FileRole::Content).await;
            }
            if matches!(decision.verdict, Verdict::Allowed(_)) {
                return Some(candidate);
            }
        }
        None
    }
}
