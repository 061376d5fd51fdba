//! A version's standing, as both checks report it.

use gateway_model::{Decision, Evidence, FactKind, PackageName, Verdict, Version};
use gateway_protocols::UpstreamError;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    context::Context,
    evidence::Candidate,
    judge::Judge,
    resolve::{self, Search},
};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum VersionStatus {
    Allowed,
    Blocked,
    /// Data is missing, or the repository does not have the version.
    Unknown,
}

pub(super) struct Standing {
    pub status: VersionStatus,
    pub reasons: Vec<String>,
    pub decision: Decision,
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
    pub async fn of_listed(judge: Judge<'_>, candidate: Candidate<'_>) -> Self {
        let mut evidence = Evidence::default();
        judge
            .enforce_and_monitor(candidate, &mut evidence)
            .await
            .into()
    }

    /// `notice` says why the repository lists no version at all, if that is so.
    pub async fn of_unlisted(
        judge: Judge<'_>,
        candidate: Option<Candidate<'_>>,
        notice: Option<&str>,
    ) -> Self {
        let why = notice.unwrap_or("the repository does not list it");
        let Some(candidate) = candidate else {
            return Self::unknown(Decision::default(), why);
        };
        let standing = Self::of_listed(judge, candidate).await;
        if standing.status == VersionStatus::Blocked {
            return standing;
        }
        // A version with a date exists, as do Go's pseudo-versions, which no listing has.
        let facts = judge.facts(candidate, FactKind::PublishTime).await;
        match facts.published_at.known() {
            Some(_) => standing,
            None => Self::unknown(standing.decision, why),
        }
    }

    pub fn unknown(decision: Decision, why: &str) -> Self {
        let mut standing = Self::from(decision);
        standing.status = VersionStatus::Unknown;
        standing.reasons.insert(0, why.to_owned());
        standing
    }
}

/// Why `search` found no versions at all, if so.
pub(super) fn why_unlisted(
    context: &Context,
    name: &PackageName,
    search: &Result<Search<'_>, UpstreamError>,
) -> Option<String> {
    let key = &context.endpoint.key;
    match search {
        Ok(Search::Found(_)) => None,
        Ok(Search::Reserved(finding)) => Some(finding.summary()),
        Ok(Search::Absent) => Some(format!("Repository {key} has no package {name}.")),
        Err(error) => Some(error.to_string()),
    }
}

/// As the last remote that a download would try supplies it.
pub(super) async fn unlisted_candidate<'a>(
    context: &'a Context,
    name: &'a PackageName,
    version: &'a Version,
) -> Option<Candidate<'a>> {
    let suppliers = resolve::suppliers(context, name, version).await.ok()?;
    Some(Candidate::new(
        suppliers.members().last().copied()?,
        name,
        version,
    ))
}

/// Gives up once `lookups` of them have cost a request.
pub(super) async fn first_allowed<'a>(
    judge: Judge<'_>,
    candidates: &[Candidate<'a>],
    mut lookups: usize,
) -> Option<Candidate<'a>> {
    for &candidate in candidates {
        // Thousands of versions may be judged here without one request to wait for.
        tokio::task::coop::consume_budget().await;
        let mut decision = judge.as_listed(candidate);
        if decision.needed.is_some() && !matches!(decision.verdict, Verdict::Blocked(_)) {
            lookups = lookups.checked_sub(1)?;
            decision = judge.enforce(candidate, &mut Evidence::default()).await;
        }
        if matches!(decision.verdict, Verdict::Allowed(_)) {
            return Some(candidate);
        }
    }
    None
}
