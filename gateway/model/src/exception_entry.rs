//! One exception, cut down to what a decision needs.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use itertools::Itertools;
use uuid::Uuid;

use crate::{Caller, ExceptionSpec, PackageName, TeamSet, Version};

#[derive(Debug, PartialEq, Eq)]
pub struct ExceptionEntry {
    pub id: Uuid,
    pub name: PackageName,
    /// `None` for all.
    pub version: Option<Version>,
    pub expires_at: DateTime<Utc>,
    pub scope: Arc<ExceptionScope>,
}

/// What an exception lifts, where and for whom. An empty list limits nothing.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct ExceptionScope {
    pub repositories: Box<[Uuid]>,
    pub policies: Box<[Uuid]>,
    pub teams: TeamSet,
    pub rollout_id: Option<Uuid>,
    /// Sorted.
    pub(crate) projects: Box<[String]>,
    service_accounts: Box<[Uuid]>,
    people_only: bool,
}

impl ExceptionScope {
    pub(crate) fn of(spec: &ExceptionSpec) -> Self {
        Self {
            repositories: spec.repository_ids.as_slice().into(),
            policies: spec.policy_ids.as_slice().into(),
            teams: spec.team_ids.iter().copied().collect(),
            rollout_id: spec.rollout_id,
            projects: spec.projects.iter().cloned().sorted().collect(),
            service_accounts: spec.service_account_ids.as_slice().into(),
            people_only: spec.people_only,
        }
    }

    pub fn is_for_everyone(&self) -> bool {
        !self.names_callers() && self.teams.is_empty()
    }

    /// Whether it asks more of a caller than to be in a team.
    pub fn names_callers(&self) -> bool {
        self.people_only || !self.projects.is_empty() || !self.service_accounts.is_empty()
    }

    /// A caller must meet every limit.
    pub(crate) fn admits(&self, caller: &Caller) -> bool {
        let is_named = |project: &str| {
            let found = (self.projects).binary_search_by(|it| it.as_str().cmp(project));
            found.is_ok()
        };
        let account = caller.service_account_id;
        (self.projects.is_empty() || caller.project().is_some_and(is_named))
            && (self.service_accounts.is_empty()
                || account.is_some_and(|it| self.service_accounts.contains(&it)))
            && !(self.people_only && account.is_some())
            && (self.teams.is_empty() || self.teams.intersects(&caller.teams))
    }
}

impl ExceptionEntry {
    /// Whether it does to a download what `other` does, if both apply to it.
    pub fn has_effect_of(&self, other: &Self) -> bool {
        self.expires_at == other.expires_at
            && self.scope.policies == other.scope.policies
            && self.scope.repositories == other.scope.repositories
    }

    pub(crate) fn covers(&self, name: &PackageName, version: &Version, now: DateTime<Utc>) -> bool {
        now < self.expires_at
            && self.name == *name
            && self.version.as_ref().is_none_or(|it| it == version)
    }
}
