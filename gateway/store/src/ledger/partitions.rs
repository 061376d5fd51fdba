//! The large tables have a partition for each week, named after its Monday: `ledger_runs_20260105`.

use std::collections::BTreeSet;

use chrono::{DateTime, Days, NaiveDate, NaiveTime, Utc, Weekday};
use gateway_model::LedgerEntry;
use serde_json::json;
use sqlx::AssertSqlSafe;

use crate::{Actor, Event, EventType, Result, Store, Transaction, transaction::Lock};

const DAY_FORMAT: &str = "%Y%m%d";
const RUNS: &str = "ledger_runs";
const POSTINGS: &str = "ledger_postings";
/// Only release 0.1.0 writes to it.
const WIDE: &str = "ledger";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Week {
    monday: NaiveDate,
}

impl Week {
    fn of(at: DateTime<Utc>) -> Self {
        let monday = at.date_naive().week(Weekday::Mon).first_day();
        Self { monday }
    }

    fn named(table: &str) -> Option<Self> {
        let monday = NaiveDate::parse_from_str(table.rsplit('_').next()?, DAY_FORMAT).ok()?;
        Some(Self { monday })
    }

    fn partition_of(self, table: &str) -> String {
        format!("{table}_{}", self.monday.format(DAY_FORMAT))
    }

    fn end(self) -> NaiveDate {
        self.monday + Days::new(7)
    }
}

impl Transaction {
    async fn ledger_weeks(&mut self, table: &str) -> Result<BTreeSet<Week>> {
        let tables: Vec<String> = sqlx::query_scalar(
            "SELECT relname::text FROM pg_inherits JOIN pg_class ON oid = inhrelid
             WHERE inhparent = $1::text::regclass",
        )
        .bind(table)
        .fetch_all(self.sql())
        .await?;
        Ok(tables.iter().filter_map(|name| Week::named(name)).collect())
    }
}

impl Store {
    pub(super) async fn ensure_ledger_partitions(&self, entries: &[LedgerEntry]) -> Result<()> {
        let mut needed = BTreeSet::new();
        needed.extend(entries.iter().map(|entry| Week::of(entry.at)));
        let mut transaction = self.write().await?;
        if needed.is_subset(&transaction.ledger_weeks(RUNS).await?) {
            return Ok(());
        }
        transaction.lock(Lock::LedgerPartitions).await?;
        for week in &needed - &transaction.ledger_weeks(RUNS).await? {
            for table in [RUNS, POSTINGS] {
                // Unlike `PARTITION OF`, attaching does not wait for the ledger's readers.
                let (partition, start, end) = (week.partition_of(table), week.monday, week.end());
                let statements = format!(
                    "CREATE TABLE {partition} (LIKE {table} INCLUDING STORAGE INCLUDING CONSTRAINTS);
                     ALTER TABLE {table} ATTACH PARTITION {partition}
                     FOR VALUES FROM ('{start} 00:00+00') TO ('{end} 00:00+00')"
                );
                sqlx::raw_sql(AssertSqlSafe(statements))
                    .execute(transaction.sql())
                    .await?;
            }
        }
        transaction.commit().await
    }

    /// Lets the filter by metadata find the rows of release 0.1.0 without a scan. Building an index
    /// holds up writes to its week, so only weeks that have ended get one.
    pub async fn index_earlier_ledger(&self) -> Result<()> {
        let mut weeks = self.read().await?.ledger_weeks(WIDE).await?;
        weeks.retain(|week| week.end() <= Utc::now().date_naive());
        for partition in weeks.iter().map(|week| week.partition_of(WIDE)) {
            let statement = format!(
                "CREATE INDEX IF NOT EXISTS {partition}_metadata ON {partition}
                 USING gin ((metadata::jsonb) jsonb_path_ops)"
            );
            let mut transaction = self.bulk().await?;
            let statement = sqlx::raw_sql(AssertSqlSafe(statement));
            statement.execute(transaction.sql()).await?;
            transaction.commit().await?;
        }
        Ok(())
    }

    /// Removes the weeks of the ledger that ended by `cutoff`, and says how many there were.
    pub async fn prune_ledger(&self, cutoff: DateTime<Utc>) -> Result<usize> {
        let mut change = self.change(&Actor::system()).await?;
        change.transaction.lock(Lock::LedgerPartitions).await?;
        let mut weeks = change.transaction.ledger_weeks(RUNS).await?;
        weeks.extend(change.transaction.ledger_weeks(WIDE).await?);
        weeks.retain(|week| week.end() <= cutoff.date_naive());
        let Some(newest) = weeks.last() else {
            return Ok(0);
        };
        change.transaction.lock(Lock::LedgerEntries).await?;
        change.transaction.prune_rollups(newest.end()).await?;
        change.transaction.prune_details(newest.end()).await?;
        // Writers queue behind this lock, so give up rather than wait for a slow reader.
        let tables: Vec<_> = (weeks.iter())
            .flat_map(|week| [RUNS, POSTINGS, WIDE].map(|table| week.partition_of(table)))
            .collect();
        let statements = format!(
            "SET LOCAL lock_timeout = '1s'; LOCK {WIDE} IN SHARE MODE; DROP TABLE IF EXISTS {}",
            tables.join(", ")
        );
        sqlx::raw_sql(AssertSqlSafe(statements))
            .execute(change.sql())
            .await?;
        change.transaction.prune_catalogue().await?;
        let kept_from = newest.end().and_time(NaiveTime::MIN).and_utc();
        change.transaction.prune_served_packages(kept_from).await?;
        change.transaction.prune_exposures(newest.end()).await?;
        let event = Event::new(EventType::LedgerPruned, "Decision Ledger");
        let removed = json!({ "weeks": weeks.len(), "entriesBefore": newest.end() });
        change.audit(event.after(&removed)).await?;
        change.commit().await?;
        Ok(weeks.len())
    }
}
