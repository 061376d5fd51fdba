//! A version's standing, as both checks report it.

use std::sync::Arc;

use gateway_model::{Decision, Evidence, Fact, FactKind, HeldFix, PackageName, Verdict, Version};
use gateway_protocols::UpstreamError;
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    candidate::Candidate,
    context::Context,
    held_fix,
    judge::Judge,
    resolve::{self, Search},
};

const MOST_BUILDS_NAMED: usize = 10;
/// Caps the CPU of a search for an allowed version.
const MOST_JUDGED: usize = 1000;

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
    pub blocked_files: Vec<BlockedFile>,
    pub held_fix: Option<HeldFix>,
}

/// A wheel, a source archive or a gem that is refused although its version is not blocked.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct BlockedFile {
    file_name: String,
    policy_name: Arc<str>,
    /// Null unless the check is a policy.
    policy_id: Option<Uuid>,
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
            blocked_files: Vec::new(),
            held_fix: None,
        }
    }
}

impl Standing {
    pub async fn of_listed(judge: Judge<'_>, candidate: Candidate<'_>) -> Self {
        let ((candidate, blocked_builds), mut evidence) =
            (judge.by_build(candidate), Evidence::default());
        let decision = judge.enforce_and_monitor(candidate, &mut evidence).await;
        let mut standing = Self::from(decision);
        if standing.status == VersionStatus::Blocked {
            return standing;
        }
        for (file_name, decision) in blocked_builds.iter().take(MOST_BUILDS_NAMED) {
            let Some(cause) = decision.cause() else {
                continue;
            };
            let (source, summary) = (cause.source(), cause.summary());
            let reason = format!("its file {file_name} is blocked by {source}: {summary}");
            standing.reasons.push(reason);
            standing.blocked_files.push(BlockedFile {
                file_name: (*file_name).to_owned(),
                policy_name: Arc::clone(&cause.policy_name),
                policy_id: cause.policy_id,
            });
        }
        standing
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
        match facts.published_at {
            Fact::Known(_) | Fact::NotGiven => standing,
            Fact::Unread | Fact::Unavailable(_) => Self::unknown(standing.decision, why),
        }
    }

    /// `listed` are all versions of the package.
    pub async fn note_held_fix(
        &mut self,
        context: &Context,
        candidate: Candidate<'_>,
        listed: &[Candidate<'_>],
    ) {
        let (candidate, _) = Judge::new(context).by_build(candidate);
        self.held_fix = Box::pin(held_fix::find(context, candidate, &self.decision, listed)).await;
        (self.reasons).extend(self.held_fix.as_ref().map(HeldFix::to_string));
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
        Ok(Search::Reserved(finding) | Search::Forbidden(finding)) => Some(finding.summary()),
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
    for &candidate in &candidates[..candidates.len().min(MOST_JUDGED)] {
        // Hundreds of versions may be judged here without one request to wait for.
        tokio::task::coop::consume_budget().await;
        let (candidate, _) = judge.by_build(candidate);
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
