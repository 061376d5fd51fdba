//! Writes the ledger through the gateway's own append path, so the sums agree with the rows.

use std::time::{Duration, Instant};

use chrono::{DateTime, TimeDelta, Utc};
use gateway_model::LedgerEntry;
use gateway_store::{PgConnectOptions, Store};
use sqlx::{ConnectOptions, PgConnection};

use crate::{organisation::Organisation, report};

const PERIOD: TimeDelta = TimeDelta::days(30);
/// A replica's writer does not keep a batch of this size waiting.
const BATCH: usize = 5000;
const APPENDING: Duration = Duration::from_secs(15);

pub struct Ledger {
    store: Store,
    connection: PgConnection,
}

impl Ledger {
    pub async fn open(store: Store, options: &PgConnectOptions) -> Self {
        let connection = options.connect().await.expect("connect to PostgreSQL");
        Self { store, connection }
    }

    /// Spreads the rows that are missing over 30 days, and returns the time of the oldest entry.
    pub async fn fill(&mut self, organisation: &Organisation, rows: u32) -> DateTime<Utc> {
        let missing = i64::from(rows) - self.rows().await;
        if let Ok(missing @ 1..) = i32::try_from(missing) {
            let downloads = organisation.downloads(Utc::now() - PERIOD, PERIOD / missing);
            let missing = missing.unsigned_abs() as usize;
            let mut downloads = downloads.take(missing);
            // In a month, autovacuum would have reached all but a fifth of the last week.
            let older = downloads.by_ref().take(missing - missing / 21);
            let (written, took) = self.append(older, Duration::MAX).await;
            report("Appending, while the ledger fills", rate(written, took));
            let vacuum = sqlx::raw_sql("VACUUM ANALYZE").execute(&mut self.connection);
            vacuum.await.expect("vacuum");
            self.append(downloads, Duration::MAX).await;
        }
        let oldest = sqlx::query_scalar("SELECT min(at) FROM ledger_runs");
        let oldest = oldest.fetch_one(&mut self.connection).await;
        oldest.expect("find the oldest entry")
    }

    pub async fn describe(&mut self) {
        let (releases, actors, bytes): (i64, i64, i64) = sqlx::query_as(
            "SELECT (SELECT count(*) FROM ledger_releases),
                    (SELECT count(DISTINCT actor) FROM ledger_facets),
                    (SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables
                     WHERE relname LIKE 'ledger%')::bigint",
        )
        .fetch_one(&mut self.connection)
        .await
        .expect("measure the ledger");
        let rows = self.rows().await;
        let each = bytes / rows;
        let size = format!("{rows} rows of {each} bytes; {releases} versions; {actors} actors");
        report("The ledger", size);
    }

    /// As one replica's writer does it: a batch at a time, as fast as PostgreSQL takes them.
    pub async fn measure_appending(&self, organisation: &Organisation) {
        let downloads = organisation.downloads(Utc::now(), TimeDelta::microseconds(10));
        let (written, took) = self.append(downloads, APPENDING).await;
        report("Appending to the full ledger", rate(written, took));
    }

    async fn rows(&mut self) -> i64 {
        let query = sqlx::query_scalar(
            "SELECT coalesce(sum(allowed + warned + blocked + undecided), 0)::bigint
             FROM download_counts",
        );
        let rows = query.fetch_one(&mut self.connection).await;
        rows.expect("count the rows")
    }

    /// Returns how many entries went in, and how long that took. The next batch is made meanwhile.
    async fn append(
        &self,
        mut entries: impl Iterator<Item = LedgerEntry>,
        longest: Duration,
    ) -> (usize, Duration) {
        let mut next_batch = || entries.by_ref().take(BATCH).collect::<Vec<_>>();
        let (mut batch, mut written, started) = (next_batch(), 0, Instant::now());
        while !batch.is_empty() && started.elapsed() < longest {
            written += batch.len();
            let store = self.store.clone();
            let writing = tokio::spawn(async move { store.append_to_ledger(&batch).await });
            batch = next_batch();
            writing.await.expect("no panic").expect("append a batch");
            if written.is_multiple_of(1_000_000) {
                eprintln!("{written} rows after {:.0?}", started.elapsed());
            }
        }
        (written, started.elapsed())
    }
}

fn rate(rows: usize, took: Duration) -> String {
    let each_second = rows as u128 * 1000 / took.as_millis().max(1);
    format!("{each_second} rows/s for {took:.0?}")
}
