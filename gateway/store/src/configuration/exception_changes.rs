//! Loading the exceptions of a snapshot: only those that changed, where the database can tell.

use std::collections::HashSet;

use futures::TryStreamExt;
use gateway_model::{Configuration, Exception, Exceptions, Unreadable};
use uuid::Uuid;

use super::read::Row;
use crate::{KeyRing, Result, Stored, Topic, Transaction};

/// How far back `exception_changes` reaches, less the generation that is being written.
const KEPT_GENERATIONS: i64 = 999;

/// Which state of which database a [`Configuration`] is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Revision {
    /// That of [`Topic::CONFIGURATION`].
    pub generation: i64,
    /// Changes with a restore or a failover, after which a generation may be used a second time.
    history: String,
}

impl Transaction {
    pub(super) async fn revision(&mut self) -> Result<Revision> {
        let history = sqlx::query_scalar(
            "SELECT concat('exception_changes'::regclass::oid, '@',
                           extract(epoch FROM pg_postmaster_start_time()))",
        );
        Ok(Revision {
            history: history.fetch_one(self.sql()).await?,
            generation: self.generation(Topic::CONFIGURATION).await?,
        })
    }

    /// Those that can be read as of `now`, and the others.
    pub(super) async fn exceptions(
        &mut self,
        keys: &KeyRing,
        now: &Revision,
        earlier: Option<(&Revision, &Configuration)>,
    ) -> Result<(Exceptions, Vec<Unreadable>)> {
        if let Some((then, known)) = earlier
            && let Some(changed) = self.changed_exceptions(then, now).await?
        {
            let known = (
                known.exceptions.clone(),
                known.unreadable.exceptions.clone(),
            );
            if changed.is_empty() {
                return Ok(known);
            }
            return self.read_exceptions(keys, known, Some(changed)).await;
        }
        let nothing = (Exceptions::default(), Vec::new());
        self.read_exceptions(keys, nothing, None).await
    }

    /// `None` if any may have changed.
    async fn changed_exceptions(
        &mut self,
        then: &Revision,
        now: &Revision,
    ) -> Result<Option<HashSet<Uuid>>> {
        let passed = now.generation - then.generation;
        if then.history != now.history || !(1..KEPT_GENERATIONS).contains(&passed) {
            return Ok(None);
        }
        let query = "SELECT exception_id FROM exception_changes WHERE generation > $1";
        let query = sqlx::query_scalar(query).bind(then.generation);
        let ids: Vec<Option<Uuid>> = query.fetch_all(self.sql()).await?;
        Ok(ids.into_iter().collect())
    }

    /// Row by row, as all the rows together take ten times the memory of the result.
    async fn read_exceptions(
        &mut self,
        keys: &KeyRing,
        (known, mut unreadable): (Exceptions, Vec<Unreadable>),
        changed: Option<HashSet<Uuid>>,
    ) -> Result<(Exceptions, Vec<Unreadable>)> {
        let mut changed = changed.map(Vec::from_iter);
        let query = match &mut changed {
            None => sqlx::query_as::<_, Row>("SELECT *, NULL::bytea AS sealed FROM exceptions"),
            Some(ids) => {
                ids.sort_unstable();
                sqlx::query_as("SELECT *, NULL::bytea AS sealed FROM exceptions WHERE id = ANY($1)")
                    .bind(ids.clone())
            }
        };
        let changed = changed.unwrap_or_default();
        let has_changed = |id| changed.binary_search(&id).is_ok();
        let mut builder = known.edit(has_changed);
        unreadable.retain(|it| !has_changed(it.id));
        let mut rows = query.fetch(self.sql());
        while let Some(row) = rows.try_next().await? {
            match row.open::<Exception>(keys) {
                Stored::Readable(exception) => builder.add(exception.id, &exception.spec),
                Stored::Unreadable(row) => unreadable.push(*row),
            }
            tokio::task::consume_budget().await;
        }
        unreadable.sort_by_key(|it| it.id);
        Ok((builder.finish(), unreadable))
    }
}
