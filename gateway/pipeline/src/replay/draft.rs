//! A draft policy, compiled into the rulebooks that a replay compares.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use gateway_model::{Action, Configuration, Mode, Policy, PolicySpec, Rulebook, TeamSet};
use uuid::Uuid;

pub struct Draft {
    /// That of the policy which it replaces, so that exceptions to that one lift the draft.
    pub(super) id: Uuid,
    pub(super) with: Rulebook,
    pub(super) without: Rulebook,
    /// Warns of whatever the draft, or the policy that it replaces, matches. Nothing else can have
    /// changed, so no fact is fetched for it on behalf of other policies.
    pub(super) reach: Rulebook,
    action: Action,
    is_replacement: bool,
    teams_by_actor: HashMap<String, TeamSet>,
    service_accounts: HashMap<String, Uuid>,
}

impl Draft {
    /// The draft replaces the policy with `stored_id`, or else one of its name. Each of `alongside`
    /// replaces one of its name. All are taken to have existed since `from`, when the replay begins.
    pub fn new(
        stored: &Configuration,
        spec: PolicySpec,
        stored_id: Option<Uuid>,
        alongside: Vec<PolicySpec>,
        from: DateTime<Utc>,
    ) -> Self {
        let mut others = stored.policies.clone();
        let replaced = remove(&mut others, |it| {
            stored_id.map_or_else(|| is_namesake(it, &spec), |id| it.id == id)
        });
        for spec in alongside {
            let earlier = remove(&mut others, |it| is_namesake(it, &spec));
            others.push(standing_in(earlier.as_ref(), spec, from));
        }
        let draft = standing_in(replaced.as_ref(), spec, from);
        let (id, action, is_replacement) = (draft.id, draft.spec.decision, replaced.is_some());

        others.retain(can_decide);
        let replaced = replaced.filter(can_decide);
        let among_others = |policy: Option<&Policy>| {
            Rulebook::compile(Configuration {
                policies: others.iter().chain(policy).cloned().collect(),
                ..stored.clone()
            })
        };
        let (with, without) = (among_others(Some(&draft)), among_others(replaced.as_ref()));
        let mut changed: Vec<_> = replaced.into_iter().chain([draft]).collect();
        for policy in &mut changed {
            policy.spec.decision = Action::Warn;
        }
        let reach = Rulebook::compile(Configuration {
            policies: changed,
            namespaces: stored.namespaces.clone(),
            ..Configuration::default()
        });
        Self {
            id,
            with,
            without,
            reach,
            action,
            is_replacement,
            teams_by_actor: HashMap::new(),
            service_accounts: HashMap::new(),
        }
    }

    /// Past downloads are judged for the teams that their actors are in now, since those are the
    /// people whom the draft would meet. An actor who is left out is in no team.
    #[must_use]
    pub fn with_callers(self, teams_by_actor: HashMap<String, TeamSet>) -> Self {
        Self {
            teams_by_actor,
            ..self
        }
    }

    /// By name. An actor who is left out is taken for a person.
    #[must_use]
    pub fn with_service_accounts(self, service_accounts: HashMap<String, Uuid>) -> Self {
        Self {
            service_accounts,
            ..self
        }
    }

    pub(super) fn service_account(&self, actor: &str) -> Option<Uuid> {
        self.service_accounts.get(actor).copied()
    }

    pub(super) fn teams_of(&self, actor: &str) -> TeamSet {
        self.teams_by_actor.get(actor).cloned().unwrap_or_default()
    }

    pub fn replaces(&self) -> Option<Uuid> {
        self.is_replacement.then_some(self.id)
    }

    /// Whether it could let through what was refused.
    pub(super) fn can_allow(&self) -> bool {
        self.action == Action::Allow || self.is_replacement
    }
}

fn can_decide(Policy { spec, .. }: &Policy) -> bool {
    spec.enabled && spec.mode == Mode::Enforce && spec.decision != Action::Warn
}

fn is_namesake(policy: &Policy, spec: &PolicySpec) -> bool {
    policy.spec.name.trim() == spec.name.trim()
}

fn remove(policies: &mut Vec<Policy>, is_it: impl Fn(&Policy) -> bool) -> Option<Policy> {
    let position = policies.iter().position(is_it)?;
    Some(policies.swap_remove(position))
}

fn standing_in(replaced: Option<&Policy>, spec: PolicySpec, from: DateTime<Utc>) -> Policy {
    Policy {
        id: replaced.map_or_else(Uuid::now_v7, |policy| policy.id),
        spec,
        managed_by: None,
        created_at: replaced.map_or(from, |policy| policy.created_at.min(from)),
        updated_at: from,
    }
}
