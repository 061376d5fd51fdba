//! Which callers the configuration tells apart.

use std::collections::HashMap;

use uuid::Uuid;

use crate::{Audience, Configuration, TeamSet, membership::Membership};

#[derive(Default)]
pub(super) struct Audiences {
    /// The teams that a policy, an exception or a repository names, numbered from zero.
    numbers: HashMap<Uuid, usize>,
    /// For each combination of teams that somebody is in, so that a request allocates nothing.
    known: HashMap<TeamSet, Audience>,
}

impl Audiences {
    pub fn new(configuration: &Configuration, membership: &Membership) -> Self {
        let unreadable = configuration.unreadable.blocks();
        let policies = configuration.policies.iter().chain(&unreadable);
        let named = (policies.filter(|it| it.spec.enabled))
            .flat_map(|it| it.spec.followed_teams())
            .chain(configuration.exceptions.teams())
            .chain((configuration.repositories.iter()).flat_map(|it| &it.spec.team_ids));
        let mut audiences = Self::default();
        for &team in named {
            let next = audiences.numbers.len();
            audiences.numbers.entry(team).or_insert(next);
        }
        let combinations = membership.combinations().into_iter();
        audiences.known = (combinations.map(|it| (it.clone(), audiences.of(it)))).collect();
        audiences
    }

    pub fn of(&self, teams: &TeamSet) -> Audience {
        let named = || Audience {
            teams: teams.only(|team| self.numbers.contains_key(&team)),
            exceptions: Vec::new(),
        };
        self.known.get(teams).cloned().unwrap_or_else(named)
    }

    pub fn number(&self, team: Uuid) -> Option<usize> {
        self.numbers.get(&team).copied()
    }

    pub fn team_count(&self) -> usize {
        self.numbers.len()
    }
}
