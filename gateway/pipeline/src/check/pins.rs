//! Judging the versions that a lockfile pins.
//!
//! An allowed version costs one listing, a search in it and one decision. Only a blocked one has
//! its package's other versions looked at.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use gateway_lockfiles::Pin;
use gateway_model::{Action, Decision, Ecosystem, Guard, HeldFix, Monitored, Version};
use serde::Serialize;
use url::Url;
use utoipa::ToSchema;
use uuid::Uuid;

use super::standing::{self, Standing, VersionStatus, first_allowed};
use crate::{
    candidate::Candidate,
    context::Context,
    forecast::allowed_at,
    judge::Judge,
    resolve::{self, Search},
};

/// How many versions, in each direction, may cost a request in the search for an allowed one.
const MOST_LOOKUPS: usize = 20;

/// A release to judge, once however often the file names it.
pub(super) struct Wanted {
    pub pin: Pin,
    pub repository: String,
    /// Where the file would have it fetched from, if that is not the gateway.
    pub origin: Option<String>,
    pub check_url: Option<Url>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct LockfileItem {
    ecosystem: Ecosystem,
    package: String,
    version: String,
    /// The first line that names it.
    line: usize,
    /// The key of the repository that it was judged in.
    repository: String,
    pub status: VersionStatus,
    /// The check that decided or warned, if one did.
    #[schema(required)]
    policy_name: Option<Arc<str>>,
    #[schema(required)]
    policy_id: Option<Uuid>,
    reasons: Vec<String>,
    /// It is allowed with a warning.
    warned: bool,
    /// What policies in monitor mode would do.
    monitored: Vec<Monitored>,
    /// It is blocked by a policy, which a waiver can lift.
    waivable: bool,
    /// For a blocked version: the closest newer allowed one, else the closest older.
    #[schema(required)]
    nearest_allowed: Option<String>,
    /// When a block ends by itself, as a cooldown does.
    #[schema(required)]
    allowed_at: Option<DateTime<Utc>>,
    /// Set when it is blocked for a vulnerability whose fix is in a cooldown, or is that fix.
    #[serde(skip_serializing_if = "Option::is_none")]
    held_fix: Option<HeldFix>,
    /// The file gives a source for it that cannot be shown to be the gateway.
    pub bypasses_gateway: bool,
    /// The scheme, host and port of that source, or a description of one without an address.
    #[schema(required)]
    origin: Option<String>,
    /// The console's package check, filled in. Null if the repository cannot be asked.
    #[schema(required, value_type = Option<String>)]
    check_url: Option<Url>,
}

impl Wanted {
    /// For a release whose repository cannot be asked.
    pub fn unanswered(self, why: &str) -> LockfileItem {
        self.item(Standing::unknown(Decision::default(), why))
    }

    fn item(self, standing: Standing) -> LockfileItem {
        let Standing {
            status,
            reasons,
            decision,
            blocked_files,
            held_fix,
        } = standing;
        let cause = decision.cause();
        LockfileItem {
            ecosystem: self.pin.name.ecosystem(),
            package: self.pin.name.to_string(),
            version: self.pin.version.to_string(),
            line: self.pin.line,
            repository: self.repository,
            status,
            policy_name: cause.map(|cause| Arc::clone(&cause.policy_name)),
            policy_id: cause.and_then(|cause| cause.policy_id),
            reasons,
            warned: status == VersionStatus::Allowed
                && (decision.action() == Action::Warn || !blocked_files.is_empty()),
            waivable: status == VersionStatus::Blocked
                && cause.is_some_and(|cause| cause.guard == Guard::Policy),
            monitored: decision.monitored,
            nearest_allowed: None,
            allowed_at: None,
            held_fix,
            bypasses_gateway: self.origin.is_some(),
            origin: self.origin,
            check_url: self.check_url,
        }
    }
}

pub(super) async fn check_pin(context: &Context, wanted: Wanted) -> LockfileItem {
    let (name, version) = (&wanted.pin.name.clone(), &wanted.pin.version.clone());
    let (judge, search) = (Judge::new(context), resolve::search(context, name).await);
    let holders = match &search {
        Ok(Search::Found(holders)) => Some(holders),
        Ok(Search::Forbidden(finding)) => {
            return wanted.item(Decision::blocked(finding.clone()).into());
        }
        _ => None,
    };
    let mut candidate = holders.and_then(|holders| holders.candidate(name, version));
    let mut standing = if let Some(listed) = candidate {
        Standing::of_listed(judge, listed).await
    } else {
        candidate = standing::unlisted_candidate(context, name, version).await;
        let notice = standing::why_unlisted(context, name, &search);
        Standing::of_unlisted(judge, candidate, notice.as_deref()).await
    };
    let Some(blocked) = candidate.filter(|_| standing.status == VersionStatus::Blocked) else {
        return wanted.item(standing);
    };
    let listed = holders.map_or_else(Vec::new, |holders| holders.candidates(name));
    standing.note_held_fix(context, blocked, &listed).await;
    LockfileItem {
        nearest_allowed: nearest_allowed(judge, listed, version).await,
        allowed_at: allowed_at(context, blocked, &standing.decision).await,
        ..wanted.item(standing)
    }
}

async fn nearest_allowed(
    judge: Judge<'_>,
    mut lowest_first: Vec<Candidate<'_>>,
    pinned: &Version,
) -> Option<String> {
    lowest_first.retain(|candidate| candidate.can_replace(pinned));
    let position = lowest_first.partition_point(|it| it.version < pinned);
    let (older, newer) = lowest_first.split_at_mut(position);
    older.reverse();
    let nearest = match first_allowed(judge, newer, MOST_LOOKUPS).await {
        Some(newer) => newer,
        None => first_allowed(judge, older, MOST_LOOKUPS).await?,
    };
    Some(nearest.version.to_string())
}
