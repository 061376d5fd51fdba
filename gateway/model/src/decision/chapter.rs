//! One ecosystem's namespaces and policies, compiled.

use std::{collections::HashMap, sync::Arc};

use itertools::Itertools;
use uuid::Uuid;

use super::{
    Subject,
    compiled::{CompiledPolicy, covers},
    matcher::Matcher,
    policy_index::PolicyIndex,
    restricted_names,
};
use crate::{
    Action, Configuration, Ecosystem, NamePattern, PackageName, Policy, TeamSet, UnreadableRecords,
};

#[derive(Default)]
pub(super) struct Chapter {
    pub reserved: Vec<(NamePattern, String)>,
    /// What unreadable namespaces could reserve.
    pub maybe_reserved: Vec<(NamePattern, String)>,
    /// In the order in which they are tried.
    policies: Vec<CompiledPolicy>,
    company: PolicyIndex,
    /// An index for each team, so that a decision never looks at another team's policies.
    teams: HashMap<Uuid, PolicyIndex>,
    /// The policies in `teams`, all together.
    any_team: PolicyIndex,
    /// The policies of unreadable teams, which any caller may be in.
    unreadable_teams: PolicyIndex,
}

impl Chapter {
    pub fn compile(
        ecosystem: Ecosystem,
        configuration: &Configuration,
        policies: &[&Policy],
    ) -> Self {
        let mut chapter = Self::default();
        for namespace in configuration.namespaces.iter().map(|it| &it.spec) {
            if namespace.ecosystem == ecosystem
                && let Ok(pattern) = namespace.name_pattern()
            {
                chapter.reserved.push((pattern, namespace.pattern.clone()));
            }
        }
        let unreadable = &configuration.unreadable;
        chapter.maybe_reserved = unreadable.reservations(ecosystem);
        let restricted = Arc::new(restricted_names::of(configuration, ecosystem));
        for policy in policies {
            if policy.spec.scope().contains(&ecosystem)
                && policy.spec.conditions.works_in(ecosystem)
            {
                let matcher = Matcher::compile(policy, ecosystem, &chapter.reserved, &restricted);
                chapter.add_policy(policy, matcher, unreadable);
            }
        }
        chapter
    }

    fn add_policy(
        &mut self,
        policy: &Policy,
        mut matcher: Matcher,
        unreadable: &UnreadableRecords,
    ) {
        let (Policy { id, spec, .. }, position) = (policy, self.policies.len());
        if unreadable.policies.iter().any(|it| it.id == *id) {
            matcher.push_unreadable();
        }
        if spec.team_ids.is_empty() {
            self.company.add(position, &matcher);
        }
        // Validation refuses an `ALLOW` with teams. One that is stored all the same loosens nothing.
        let teams: TeamSet = (spec.followed_teams().copied())
            .filter(|_| spec.decision != Action::Allow)
            .collect();
        if unreadable.teams.iter().any(|it| teams.contains(&it.id)) {
            self.unreadable_teams.add(position, &matcher);
        } else if !teams.is_empty() {
            self.any_team.add(position, &matcher);
            for &team in teams.as_slice() {
                self.teams.entry(team).or_default().add(position, &matcher);
            }
        }
        self.policies.push(CompiledPolicy {
            id: *id,
            position,
            name: spec.name.as_str().into(),
            action: spec.decision,
            mode: spec.mode,
            on_unknown: spec.on_unknown,
            matcher,
            repositories: spec.repository_ids.clone(),
            is_company_policy: spec.team_ids.is_empty(),
            visibility: spec.visibility,
        });
    }

    pub fn company_policies(&self, subject: Subject<'_>) -> impl Iterator<Item = &CompiledPolicy> {
        (self.company.positions(subject.name))
            .map(|position| &self.policies[position])
            .filter(move |policy| covers(&policy.repositories, subject.repositories))
            .filter(move |policy| policy.covers_visibility(subject.visibility))
    }

    /// The policies that follow the caller, in order. One with `alsoTeamIds` is a company policy as
    /// well, and is left out if it was among those before `untried`.
    pub fn team_policies(
        &self,
        subject: Subject<'_>,
        untried: usize,
    ) -> impl Iterator<Item = &CompiledPolicy> {
        let own = (subject.caller.teams.iter()).filter_map(|team| self.teams.get(team));
        let indexes = own.chain([&self.unreadable_teams]);
        let positions = (indexes.filter(move |index| index.has_any(subject.name)))
            .map(move |index| index.positions(subject.name));
        let applies = move |policy: &&CompiledPolicy| {
            let covers_repository = covers(&policy.repositories, subject.repositories);
            if policy.is_company_policy {
                !covers_repository || policy.position >= untried
            } else {
                covers_repository
            }
        };
        (positions.kmerge().dedup())
            .map(|position| &self.policies[position])
            .filter(applies)
            .filter(move |policy| policy.covers_visibility(subject.visibility))
    }

    /// The policies of one team that could apply to the subject.
    pub fn policies_of(
        &self,
        team: Uuid,
        subject: Subject<'_>,
    ) -> impl Iterator<Item = &CompiledPolicy> {
        (self.teams.get(&team).into_iter())
            .flat_map(move |index| index.positions(subject.name))
            .map(|position| &self.policies[position])
            .filter(move |it| {
                it.is_company_policy || covers(&it.repositories, subject.repositories)
            })
            .filter(move |policy| policy.covers_visibility(subject.visibility))
    }

    /// Whether any team has a policy that could bear on `name`.
    pub fn has_team_policies(&self, name: &PackageName) -> bool {
        self.any_team.has_any(name)
    }

    /// Whether `team` has.
    pub fn has_policies_of(&self, team: Uuid, name: &PackageName) -> bool {
        self.teams.get(&team).is_some_and(|it| it.has_any(name))
    }
}
