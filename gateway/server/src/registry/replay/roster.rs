//! The ledger's facets, resolved once into who asked and by which route.

use std::{collections::HashMap, hash::Hash};

use gateway_model::{Action, Ecosystem, Guard};
use gateway_store::Facet;

use crate::{
    Gateway,
    registry::{Visit, table::Member},
};

pub(super) struct Roster {
    parties: HashMap<i64, Party>,
    /// `None` for a route whose repositories are gone.
    routes: Vec<Option<Route>>,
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

/// A repository, and the remote behind it that supplied a file.
pub(super) struct Route {
    pub visit: Visit,
    member: usize,
}

/// A person, or one project of a service account.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Consumer {
    pub actor: String,
    pub project: Option<String>,
}

impl Roster {
    pub fn new(gateway: &Gateway, facets: HashMap<i64, Facet>, with_refused: bool) -> Self {
        let (mut routes, mut consumers) = (Numbering::default(), Numbering::default());
        let mut parties = HashMap::new();
        for (id, facet) in facets {
            let was_refused = (facet.decision, facet.feature) == (Action::Block, Guard::Policy);
            // No policy applies to a graph descriptor.
            let is_judged = !facet.descriptor && (facet.served || with_refused && was_refused);
            let remote = facet.remote.filter(|_| is_judged);
            let party = Party {
                was_served: facet.served,
                route: remote.map(|remote| routes.of((facet.ecosystem, facet.repository, remote))),
                consumer: consumers.of(Consumer {
                    actor: facet.actor,
                    project: facet.project,
                }),
            };
            parties.insert(id, party);
        }
        let routes = routes.items.iter().map(|(ecosystem, repository, remote)| {
            Route::open(gateway, *ecosystem, repository, remote)
                .or_else(|| Route::open(gateway, *ecosystem, remote, remote))
        });
        Self {
            parties,
            routes: routes.collect(),
            consumers: consumers.items,
        }
    }

    /// `None` for a facet that came into the ledger during the replay.
    pub fn party(&self, facet_id: i64) -> Option<Party> {
        self.parties.get(&facet_id).copied()
    }

    pub fn route(&self, number: usize) -> Option<&Route> {
        self.routes[number].as_ref()
    }

    pub fn consumer(&self, number: usize) -> &Consumer {
        &self.consumers[number]
    }
}

impl Route {
    fn open(gateway: &Gateway, ecosystem: Ecosystem, key: &str, remote: &str) -> Option<Self> {
        let mut visit = Visit::begin(gateway, ecosystem, key).ok()?;
        visit.is_replay = true;
        let mut members = visit.endpoint.members().iter();
        let member = members.position(|member| **member.remote.key() == *remote)?;
        Some(Self { visit, member })
    }

    pub fn member(&self) -> &Member {
        &self.visit.endpoint.members()[self.member]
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
