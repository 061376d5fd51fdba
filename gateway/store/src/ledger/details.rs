//! The text that a run's caller and outcomes stand for. A row is written when it is new, and then
//! once on each day of use, so that retention can tell which are still needed.

use std::collections::{BTreeMap, HashSet};

use chrono::NaiveDate;
use gateway_model::LedgerEntry;
use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, types::Json};

use super::{
    row::{Batch, Row},
    storable,
};
use crate::{Result, Transaction};

impl Transaction {
    /// Returns a row of the batch for each outcome that it wrote.
    pub(super) async fn add_details<'a>(&mut self, batch: &'a Batch<'_>) -> Result<Vec<Row<'a>>> {
        let callers = self
            .outdated("ledger_callers", batch, |row| row.caller.id)
            .await?;
        if !callers.is_empty() {
            let query = sqlx::query(
                "INSERT INTO ledger_callers
                 SELECT * FROM jsonb_populate_recordset(NULL::ledger_callers, $1)
                 ON CONFLICT (id) DO UPDATE SET last_used = excluded.last_used",
            );
            let callers: Vec<_> = callers.iter().map(caller_of).collect();
            query.bind(Json(callers)).execute(self.sql()).await?;
        }
        let outcomes = self
            .outdated("ledger_outcomes", batch, |row| row.outcome_id)
            .await?;
        if !outcomes.is_empty() {
            // The lists come apart from the rest, because `jsonb` cannot hold a NUL and `json` can.
            let query = sqlx::query(
                "INSERT INTO ledger_outcomes
                 SELECT id, release_id, last_used, status, package_name, version, file, sha256,
                        policy_id, policy_name, given.reasons::json, exception_id,
                        given.monitored::json
                 FROM unnest($1::jsonb[], $2::text[], $3::text[]) AS given (fields, reasons, monitored),
                     jsonb_populate_record(NULL::ledger_outcomes, fields)
                 ON CONFLICT (id) DO UPDATE SET last_used = excluded.last_used",
            );
            let lists = |list: fn(&LedgerEntry) -> Value| -> Vec<_> {
                let lists = outcomes.iter().map(|row| list(row.entry).to_string());
                lists.map(|it| (it != "[]").then_some(it)).collect()
            };
            query
                .bind(outcomes.iter().map(outcome_of).collect::<Vec<_>>())
                .bind(lists(|entry| json!(entry.reasons)))
                .bind(lists(|entry| json!(entry.monitored)))
                .execute(self.sql())
                .await?;
        }
        Ok(outcomes)
    }

    /// The batch's latest row for each id that `table` lacks, or has only for an earlier day.
    async fn outdated<'a>(
        &mut self,
        table: &str,
        batch: &'a Batch<'_>,
        id_of: fn(&Row) -> i64,
    ) -> Result<Vec<Row<'a>>> {
        let mut latest = BTreeMap::new();
        for row in batch.rows() {
            let known = latest.entry(id_of(&row)).or_insert(row);
            if row.entry.at > known.entry.at {
                *known = row;
            }
        }
        let (ids, days): (Vec<_>, Vec<_>) = latest.iter().map(|(id, row)| (*id, day(row))).unzip();
        let query = sqlx::query_scalar(AssertSqlSafe(format!(
            "SELECT wanted.id FROM unnest($1::bigint[], $2::date[]) AS wanted (id, day)
             WHERE NOT EXISTS (SELECT FROM {table} WHERE id = wanted.id AND last_used >= day OFFSET 0)"
        )));
        let outdated: Vec<i64> = query.bind(ids).bind(days).fetch_all(self.sql()).await?;
        let outdated: HashSet<_> = outdated.into_iter().collect();
        latest.retain(|id, _| outdated.contains(id));
        Ok(latest.into_values().collect())
    }

    pub(super) async fn prune_details(&mut self, before: NaiveDate) -> Result<()> {
        let query = sqlx::query(
            "WITH callers AS (DELETE FROM ledger_callers WHERE last_used < $1)
             DELETE FROM ledger_outcomes WHERE last_used < $1",
        );
        query.bind(before).execute(self.sql()).await?;
        Ok(())
    }
}

fn day(row: &Row) -> NaiveDate {
    row.entry.at.date_naive()
}

fn caller_of(row: &Row) -> Value {
    let entry = row.entry;
    let metadata = entry.metadata.as_deref().map(|pairs| {
        let pairs = pairs.iter().map(|(key, it)| (storable(key), storable(it)));
        pairs.collect::<BTreeMap<_, _>>()
    });
    json!({
        "id": row.caller.id,
        "consumer_id": row.caller.consumer_id,
        "last_used": day(row),
        "actor": storable(&entry.actor),
        "token_id": entry.token_id,
        "token_name": entry.token_name.as_deref().map(storable),
        "metadata": metadata,
        "client_address": entry.client_address,
        "user_agent": entry.user_agent.as_deref().map(storable),
    })
}

fn outcome_of(row: &Row) -> Value {
    let entry = row.entry;
    json!({
        "id": row.outcome_id,
        "release_id": row.release.id,
        "last_used": day(row),
        "status": entry.status,
        "package_name": storable(&entry.package_name),
        "version": entry.version.as_deref().map(storable),
        "file": entry.file.as_deref().map(storable),
        "sha256": entry.sha256,
        "policy_id": entry.policy_id,
        "policy_name": entry.policy_name.as_deref().map(storable),
        "exception_id": entry.exception_id,
    })
}
