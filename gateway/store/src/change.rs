use std::collections::BTreeSet;

use uuid::Uuid;

use crate::{
    Actor, Result, Store, StoreError, Topic, Transaction, connection::Connection, transaction::Lock,
};

/// An administrative transaction: any number of writes, each with its audit entry.
///
/// Changes run one at a time across all replicas and the operator. So what one has checked (a name is
/// free, a member exists, another Security user remains) still holds when it commits, and their audit
/// entries are numbered in commit order. Do nothing slow while holding one. Dropping it rolls
/// it back.
#[derive(Debug)]
#[must_use = "a change is rolled back unless it is committed"]
pub struct Change {
    pub(crate) transaction: Transaction,
    pub(crate) store: Store,
    actor: Actor,
    /// The first actor. An API token's scopes limit the whole change, whoever it then acts as.
    opened_by: Actor,
    /// Its precondition failed. Only the commit says so, since any other refusal comes first.
    is_outdated: bool,
    pub(crate) topics: BTreeSet<Topic>,
    /// Those from before the open savepoint.
    pub(crate) saved_topics: BTreeSet<Topic>,
}

impl Store {
    pub async fn change(&self, actor: &Actor) -> Result<Change> {
        let mut change = self.concurrent_change(actor).await?;
        change.transaction.lock(Lock::Change).await?;
        change.is_outdated = change.transaction.fails_precondition().await?;
        Ok(change)
    }

    /// A change that runs beside all others. It must lock the rows that it relies on, and write
    /// nothing that another change checks.
    pub(crate) async fn concurrent_change(&self, actor: &Actor) -> Result<Change> {
        Ok(Change {
            transaction: self.write().await?,
            store: self.clone(),
            actor: actor.clone(),
            opened_by: actor.clone(),
            is_outdated: false,
            topics: BTreeSet::new(),
            saved_topics: BTreeSet::new(),
        })
    }
}

impl Change {
    pub fn actor(&self) -> &Actor {
        &self.actor
    }

    /// Audits the writes that follow as `actor`'s.
    pub fn act_as(&mut self, actor: Actor) {
        self.actor = actor;
    }

    /// See [`Actor::require_scopes`].
    pub fn require_scopes<'a>(
        &self,
        needed: impl IntoIterator<Item = &'a str>,
        purpose: &str,
    ) -> Result<()> {
        self.opened_by.require_scopes(needed, purpose)
    }

    /// The API token whose request this is, if any.
    pub(crate) fn api_token_id(&self) -> Option<Uuid> {
        self.opened_by.api_token_id()
    }

    pub(crate) fn sql(&mut self) -> &mut Connection {
        self.transaction.sql()
    }

    /// Makes replicas reload `topic` once this change commits.
    pub(crate) fn bump(&mut self, topic: Topic) {
        self.topics.insert(topic);
    }

    /// Whether committing will make replicas reload anything.
    pub fn concerns_replicas(&self) -> bool {
        !self.topics.is_empty()
    }

    pub async fn commit(mut self) -> Result<()> {
        if self.is_outdated {
            return Err(StoreError::Outdated);
        }
        // Every change to a user bumps this topic, so no way of changing one can skip the step.
        if self.topics.contains(&Topic::REVOCATIONS) {
            Box::pin(self.revoke_ownerless_api_tokens()).await?;
        }
        for topic in self.topics {
            self.transaction.bump(topic).await?;
        }
        self.transaction.commit().await
    }
}
