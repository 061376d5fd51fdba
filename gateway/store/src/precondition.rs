//! The conflict check. A record's version is the number of its newest audit entry.
//!
//! Every write adds such an entry in its own transaction, in older releases too. So every kind of
//! record has a version without a column for it.

use uuid::Uuid;

use crate::{EventType, Result, Store, Transaction};

tokio::task_local! {
    static PRECONDITION: Precondition;
}

/// Something that can be edited, as the audit entries that change it.
#[derive(Debug, Clone, Copy)]
pub struct Editable {
    /// Entries with this `targetId`.
    pub id: Option<Uuid>,
    /// And all entries of these types, for settings and for changes to many records at once.
    pub events: &'static [EventType],
}

/// That `subject` is still at one of `versions`.
#[derive(Debug, Clone)]
pub struct Precondition {
    pub subject: Editable,
    pub versions: Vec<i64>,
}

impl Precondition {
    /// Runs `work`. A [`Change`](crate::Change) that it begins while this does not hold fails to
    /// commit, with [`StoreError::Outdated`](crate::StoreError::Outdated).
    pub async fn enforce<T>(self, work: impl Future<Output = T>) -> T {
        PRECONDITION.scope(self, work).await
    }
}

impl Store {
    /// Read it before the record, so that it is never newer than what was read.
    pub async fn version_of(&self, subject: Editable) -> Result<i64> {
        self.read().await?.version_of(subject).await
    }
}

impl Transaction {
    /// Under the lock on changes, the answer holds until this transaction ends.
    pub(crate) async fn fails_precondition(&mut self) -> Result<bool> {
        let Ok(Precondition { subject, versions }) = PRECONDITION.try_with(Clone::clone) else {
            return Ok(false);
        };
        Ok(!versions.contains(&self.version_of(subject).await?))
    }

    async fn version_of(&mut self, subject: Editable) -> Result<i64> {
        let types: Vec<_> = subject.events.iter().map(|it| it.name()).collect();
        // Written so that only the indexes on `(target_id, id)` and `(type, id)` give the order.
        // For `max(id)`, the planner may walk the whole log backwards.
        let query = sqlx::query_scalar(
            "SELECT coalesce(greatest(
                 (SELECT id FROM audit_events WHERE target_id BETWEEN $1 AND $1
                  ORDER BY target_id DESC, id DESC LIMIT 1),
                 (SELECT max((SELECT id FROM audit_events WHERE type BETWEEN wanted AND wanted
                              ORDER BY type DESC, id DESC LIMIT 1))
                  FROM unnest($2::text[]) wanted)
             ), 0)",
        );
        let query = query.bind(subject.id).bind(types);
        Ok(query.fetch_one(self.sql()).await?)
    }
}
