//! The ledger's facets, resolved once into who asked and by which route.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    hash::Hash,
    sync::Arc,
};

use gateway_model::{Action, Caller, Facet, Guard};

use super::draft::Draft;
use crate::{
    context::{Context, Services},
    table::{Member, Table},
};

pub(super) struct Routes {
    parties: HashMap<i64, Party>,
    by_number: Vec<Route>,
    consumers: Vec<Consumer>,
}

/// What a replay needs of a facet.
#[derive(Clone, Copy)]
pub(super) struct Party {
    pub was_served: bool,
    /// `None` for downloads that the draft cannot affect.
    pub route: Option<usize>,
    pub consumer: usize,
}

/// The way by which the callers of one audience got files.
pub(super) struct Route {
    /// One of those callers.
    pub caller: Caller,
    /// The repository, and the remote behind it. `None` if they are deleted or disabled.
    pub source: Option<(Context, Arc<Member>)>,
}

/// A person, or one project of a service account.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Consumer {
    pub actor: String,
    pub project: Option<String>,
}

impl Routes {
    pub fn new(
        services: &Arc<Services>,
        table: &Arc<Table>,
        facets: HashMap<i64, Facet>,
        draft: &Draft,
    ) -> Self {
        let (mut ways, mut consumers) = (Numbering::default(), Numbering::default());
        let (mut parties, mut routes) = (HashMap::new(), Vec::new());
        for (id, facet) in facets {
            let was_refused = (facet.decision, facet.feature) == (Action::Block, Guard::Policy);
            // No policy applies to a graph descriptor.
            let is_judged = !facet.descriptor && (facet.served || draft.can_allow() && was_refused);
            let route = facet.remote.as_ref().filter(|_| is_judged).map(|remote| {
                let caller = caller_of(&facet, draft);
                let way = (facet.ecosystem, facet.repository.clone(), remote.clone());
                let audiences = [&draft.with, &draft.without].map(|it| it.audience(&caller));
                let is_named = draft.with.exceptions().has_caller_exceptions();
                let identity = is_named.then(|| {
                    let teams = caller.teams.clone();
                    (caller.service_account_id, facet.project.clone(), teams)
                });
                let number = ways.of((way, audiences, identity));
                if number == routes.len() {
                    routes.push(Route::open(services, table, caller, &facet, remote));
                }
                number
            });
            let party = Party {
                was_served: facet.served,
                route,
                consumer: consumers.of(Consumer {
                    actor: facet.actor,
                    project: facet.project,
                }),
            };
            parties.insert(id, party);
        }
        Self {
            parties,
            by_number: routes,
            consumers: consumers.items,
        }
    }

    /// `None` for a facet that came into the ledger during the replay.
    pub fn party(&self, facet_id: i64) -> Option<Party> {
        self.parties.get(&facet_id).copied()
    }

    pub fn route(&self, number: usize) -> &Route {
        &self.by_number[number]
    }

    /// Each consumer who has been served anything, at any time that the ledger covers.
    pub fn served(&self) -> impl Iterator<Item = &Consumer> {
        let parties = self.parties.values().filter(|it| it.was_served);
        let numbers: BTreeSet<_> = parties.map(|it| it.consumer).collect();
        numbers.into_iter().map(|number| self.consumer(number))
    }

    pub fn consumer(&self, number: usize) -> &Consumer {
        &self.consumers[number]
    }
}

impl Route {
    /// If the repository that was asked is gone, the remote stands for itself.
    fn open(
        services: &Arc<Services>,
        table: &Arc<Table>,
        caller: Caller,
        facet: &Facet,
        remote: &str,
    ) -> Self {
        let through = |key| {
            let context = Context::open(services, table, &caller, (facet.ecosystem, key)).ok()?;
            let mut members = context.endpoint.members.iter();
            let member = Arc::clone(members.find(|it| **it.remote.key() == *remote)?);
            Some((context, member))
        };
        let source = through(&facet.repository).or_else(|| through(remote));
        Self { caller, source }
    }
}

/// As far as a facet tells, in today's teams.
fn caller_of(facet: &Facet, draft: &Draft) -> Caller {
    let metadata = |project| BTreeMap::from([(Caller::PROJECT_KEY.to_owned(), project)]).into();
    Caller {
        actor: facet.actor.as_str().into(),
        service_account_id: draft.service_account(&facet.actor),
        token_id: None,
        token_name: None,
        metadata: facet.project.clone().map(metadata),
        teams: draft.teams_of(&facet.actor),
    }
}

/// Gives equal items one number, counting from zero.
struct Numbering<T> {
    numbers: HashMap<T, usize>,
    items: Vec<T>,
}

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Self {
            numbers: HashMap::new(),
            items: Vec::new(),
        }
    }
}

impl<T: Clone + Eq + Hash> Numbering<T> {
    fn of(&mut self, item: T) -> usize {
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() - 1
        })
    }
}
