//! Policies, in the form in which they are tried.

use std::sync::Arc;

use uuid::Uuid;

use super::matcher::Matcher;
use crate::{Action, ExceptionEntry, Mode, OnUnknown, Visibility};

pub(super) struct CompiledPolicy {
    pub id: Uuid,
    /// Among its ecosystem's policies.
    pub position: usize,
    pub name: Arc<str>,
    pub action: Action,
    pub mode: Mode,
    pub on_unknown: OnUnknown,
    pub matcher: Matcher,
    pub repositories: Vec<Uuid>,
    /// It has no `teamIds`. Teams that it follows all the same are not bound to its `repositories`.
    pub is_company_policy: bool,
    pub visibility: Option<Visibility>,
}

impl CompiledPolicy {
    pub fn covers_visibility(&self, visibility: Visibility) -> bool {
        self.visibility.is_none_or(|it| it == visibility)
    }

    /// Lifting an `ALLOW` would make an exception tighten things, so it never does.
    pub fn is_lifted_by(&self, exception: &ExceptionEntry) -> bool {
        self.action != Action::Allow && covers(&exception.scope.policies, &[self.id])
    }
}

/// An empty limit covers everything.
pub(super) fn covers(limit: &[Uuid], ids: &[Uuid]) -> bool {
    limit.is_empty() || ids.iter().any(|id| limit.contains(id))
}
