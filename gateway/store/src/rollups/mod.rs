//! Sums of the ledger, and the reports made from them.
//!
//! A batch of entries is summed in memory and added in the transaction that stores it. So each
//! entry counts exactly once, however late it comes from a spool and however often it is sent.

mod dashboard;
mod monitor;
mod tally;

use chrono::{NaiveDate, NaiveTime};
use gateway_model::LedgerEntry;
use serde::Serialize;
use sqlx::types::Json;

use self::tally::Tally;
pub use self::{
    dashboard::{Activity, DownloadCounts},
    monitor::{Days, MonitorGroup, MonitorMatch, MonitorRow, MonitorTotals},
};
use crate::{Result, Transaction};

const ADD_DOWNLOADS: &str = "
    INSERT INTO download_counts AS old
    SELECT * FROM jsonb_populate_recordset(NULL::download_counts, $1)
    ON CONFLICT (hour, ecosystem) DO UPDATE
    SET allowed = old.allowed + excluded.allowed,
        warned = old.warned + excluded.warned,
        blocked = old.blocked + excluded.blocked,
        undecided = old.undecided + excluded.undecided,
        would_block = old.would_block + excluded.would_block";

const ADD_BLOCKS: &str = "
    INSERT INTO block_counts AS old
    SELECT * FROM jsonb_populate_recordset(NULL::block_counts, $1)
    ON CONFLICT (hour, ecosystem, package_key, policy_name) DO UPDATE
    SET blocks = old.blocks + excluded.blocks";

const ADD_MATCHES: &str = "
    INSERT INTO monitor_matches AS old
    SELECT * FROM jsonb_populate_recordset(NULL::monitor_matches, $1)
    ON CONFLICT (policy_id, key, day) DO UPDATE
    SET downloads = old.downloads + excluded.downloads,
        reasons = excluded.reasons,
        first_seen_at = least(old.first_seen_at, excluded.first_seen_at),
        last_seen_at = greatest(old.last_seen_at, excluded.last_seen_at)";

impl Transaction {
    /// Rows are locked in the order of their keys, so replicas cannot deadlock.
    pub(crate) async fn roll_up<'a>(
        &mut self,
        entries: impl IntoIterator<Item = &'a LedgerEntry>,
    ) -> Result<()> {
        let tally = Tally::of(entries);
        self.add(ADD_DOWNLOADS, tally.downloads.values().collect())
            .await?;
        self.add(ADD_BLOCKS, tally.blocks.values().collect())
            .await?;
        self.add(ADD_MATCHES, tally.matches.values().collect())
            .await
    }

    async fn add(&mut self, statement: &'static str, rows: Vec<impl Serialize>) -> Result<()> {
        if !rows.is_empty() {
            let query = sqlx::query(statement).bind(Json(rows));
            query.execute(self.sql()).await?;
        }
        Ok(())
    }

    /// Forgets the sums that name packages or people. Bare download counts are small, and stay.
    pub(crate) async fn prune_rollups(&mut self, before: NaiveDate) -> Result<()> {
        sqlx::query(
            "WITH blocks AS (DELETE FROM block_counts WHERE hour < $1)
             DELETE FROM monitor_matches WHERE day < $2",
        )
        .bind(before.and_time(NaiveTime::MIN).and_utc())
        .bind(before)
        .execute(self.sql())
        .await?;
        Ok(())
    }
}
