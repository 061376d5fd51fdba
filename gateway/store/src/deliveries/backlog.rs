//! A stream destination's queue, and retention for both kinds of queue.

use chrono::{DateTime, Utc};
use uuid::Uuid;

use super::{Envelope, Progress, repeats::WINDOW};
use crate::{Result, Store};

/// Of a webhook's history: this many delivered events, and as many failed ones.
const HISTORY_KEPT: i64 = 100_000;

/// The oldest events that a destination has not confirmed.
#[derive(Debug)]
pub struct Backlog {
    rows: Vec<i64>,
    pub events: Vec<Envelope>,
}

impl Store {
    /// Whole rows, until there are 500 events or a megabyte.
    pub async fn stream_backlog(&self, destination: Uuid) -> Result<Backlog> {
        let mut transaction = self.read().await?;
        let rows: Vec<(i64, String)> = sqlx::query_as(
            "SELECT id, lines FROM (
                 SELECT id, lines,
                     sum(events) OVER earlier AS events,
                     sum(octet_length(lines)) OVER earlier AS bytes
                 FROM (SELECT * FROM stream_backlog WHERE receiver_id = $1
                       ORDER BY id LIMIT 500) head
                 WINDOW earlier AS (ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
             ) sized WHERE events IS NULL OR events < 500 AND bytes < 1000000 ORDER BY id",
        )
        .bind(destination)
        .fetch_all(transaction.sql())
        .await?;
        let lines = rows.iter().flat_map(|(_, lines)| lines.lines());
        Ok(Backlog {
            events: lines.map(serde_json::from_str).collect::<Result<_, _>>()?,
            rows: rows.iter().map(|(id, _)| *id).collect(),
        })
    }

    /// Moves the destination past `backlog`, unless it failed.
    pub async fn settle_backlog(
        &self,
        destination: Uuid,
        backlog: &Backlog,
        progress: &Progress,
    ) -> Result<()> {
        let mut transaction = self.write().await?;
        transaction.record_progress(destination, progress).await?;
        if progress.pause.is_none() {
            sqlx::query("DELETE FROM stream_backlog WHERE receiver_id = $1 AND id = ANY($2)")
                .bind(destination)
                .bind(&backlog.rows)
                .execute(transaction.sql())
                .await?;
        }
        transaction.commit().await
    }

    /// Removes what was queued before `cutoff`, and all but the latest history. What was still
    /// unsent counts as dropped.
    pub async fn prune_deliveries(&self, cutoff: Option<DateTime<Utc>>) -> Result<()> {
        let mut transaction = self.bulk().await?;
        sqlx::query(
            "DELETE FROM announced_blocks WHERE fingerprint IN (
                         SELECT fingerprint FROM announced_blocks WHERE at < now() - $1
                         FOR UPDATE SKIP LOCKED)",
        )
        .bind(WINDOW)
        .execute(transaction.sql())
        .await?;
        transaction.commit().await?;

        let mut transaction = self.bulk().await?;
        sqlx::query(
            "DELETE FROM webhook_deliveries WHERE state <> 'pending' AND id IN (
                 SELECT id FROM (
                     SELECT id, row_number() OVER (PARTITION BY receiver_id, state ORDER BY id DESC)
                     FROM webhook_deliveries WHERE state <> 'pending'
                 ) history WHERE row_number > $1)",
        )
        .bind(HISTORY_KEPT)
        .execute(transaction.sql())
        .await?;
        transaction.commit().await?;

        let mut transaction = self.bulk().await?;
        sqlx::query(
            "WITH deliveries AS (
                 DELETE FROM webhook_deliveries
                 WHERE queued_at < $1 OR receiver_id NOT IN (SELECT id FROM receivers)
                 RETURNING receiver_id, state
             ), backlog AS (
                 DELETE FROM stream_backlog
                 WHERE queued_at < $1 OR receiver_id NOT IN (SELECT id FROM receivers)
                 RETURNING receiver_id, events
             ), unsent AS (
                 SELECT * FROM backlog
                 UNION ALL SELECT receiver_id, 1 FROM deliveries WHERE state = 'pending'
             )
             UPDATE receivers SET dropped = dropped + lost.events
             FROM (SELECT receiver_id, sum(events) AS events FROM unsent GROUP BY 1) lost
             WHERE id = lost.receiver_id",
        )
        .bind(cutoff)
        .execute(transaction.sql())
        .await?;
        transaction.commit().await
    }
}
