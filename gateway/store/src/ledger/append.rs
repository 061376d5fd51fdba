//! Adding entries, each once.

use std::collections::{BTreeMap, HashSet};

use chrono::{DateTime, SubsecRound, Utc};
use gateway_model::LedgerEntry;
use uuid::Uuid;

use super::row::Batch;
use crate::{Result, Store, Transaction, transaction::Lock};

impl Store {
    /// Adds entries to the ledger, all or none, and queues them for webhooks and log streams.
    ///
    /// An entry that already exists is skipped. So after a failure whose outcome is not known, such
    /// as a commit that was never answered, the same entries can be sent again.
    pub async fn append_to_ledger(&self, entries: &[LedgerEntry]) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        self.ensure_ledger_partitions(entries).await?;
        let mut batch = Batch::of(entries)?;
        let mut transaction = self.write().await?;
        // No unique index can look inside a run, so writers take turns and look for themselves.
        transaction.lock(Lock::LedgerEntries).await?;
        let mut stored = transaction.stored_ids(&batch).await?;
        stored.extend(transaction.ids_of_release_0_1(entries).await?);
        batch.retain(|entry| stored.insert(entry.id));

        transaction.copy_runs(&batch).await?;
        transaction.add_to_catalogue(&batch).await?;
        let new: Vec<_> = batch.rows().map(|row| row.entry).collect();
        transaction.roll_up(new.iter().copied()).await?;
        transaction.enqueue_decisions(&new).await?;
        transaction.add_served_packages(&batch).await?;
        transaction.commit().await
    }
}

impl Transaction {
    /// Those in the runs that could hold one of the batch's entries. Usually there are none, since
    /// a caller's earlier runs end before its new entries begin.
    async fn stored_ids(&mut self, batch: &Batch<'_>) -> Result<HashSet<Uuid>> {
        let mut periods = BTreeMap::<i64, (DateTime<Utc>, DateTime<Utc>)>::new();
        for row in batch.rows() {
            let at = row.entry.at.trunc_subsecs(6);
            let (first, last) = periods.entry(row.caller.id).or_insert((at, at));
            (*first, *last) = (at.min(*first), at.max(*last));
        }
        let callers: Vec<_> = periods.keys().copied().collect();
        let (firsts, lasts): (Vec<_>, Vec<_>) = periods.into_values().unzip();
        let query = sqlx::query_scalar(
            "SELECT ids FROM unnest($1::bigint[], $2::timestamptz[], $3::timestamptz[])
                 AS wanted (id, first_at, last_at), LATERAL (
                 SELECT ids FROM ledger_runs
                 WHERE caller_id = wanted.id AND at >= first_at AND at < last_at + interval '1 second'
                 OFFSET 0
             ) found",
        );
        self.keep_to_indexes().await?;
        let query = query.bind(callers).bind(firsts).bind(lasts);
        let runs: Vec<Vec<Uuid>> = query.fetch_all(self.sql()).await?;
        let mut ids = HashSet::with_capacity(batch.rows().len());
        ids.extend(runs.into_iter().flatten());
        Ok(ids)
    }

    /// Those of `entries` that release 0.1.0 stored before it left them in its spool.
    async fn ids_of_release_0_1(&mut self, entries: &[LedgerEntry]) -> Result<Vec<Uuid>> {
        let times = || entries.iter().map(|entry| entry.at.trunc_subsecs(6));
        let any = sqlx::query("SELECT FROM ledger WHERE at BETWEEN $1 AND $2 LIMIT 1");
        let any = any.bind(times().min()).bind(times().max());
        if any.fetch_optional(self.sql()).await?.is_none() {
            return Ok(Vec::new());
        }
        let query = sqlx::query_scalar(
            "SELECT id FROM ledger
             WHERE (at, id) IN (SELECT * FROM unnest($1::timestamptz[], $2::uuid[]))",
        );
        let ids: Vec<_> = entries.iter().map(|entry| entry.id).collect();
        let query = query.bind(times().collect::<Vec<_>>()).bind(ids);
        Ok(query.fetch_all(self.sql()).await?)
    }
}
