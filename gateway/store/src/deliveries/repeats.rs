//! Deduplicates block events for webhooks. Package managers retry a refused file, perhaps on
//! another replica.

use std::collections::{BTreeMap, HashSet, VecDeque};

use aws_lc_rs::digest::{SHA256, digest};
use chrono::TimeDelta;
use gateway_model::LedgerEntry;
use uuid::Uuid;

use super::outbox::{Outgoing, Publishable};
use crate::{Result, Transaction};

/// Longer than any client's run of retries.
pub(super) const WINDOW: TimeDelta = TimeDelta::minutes(5);

/// What two tries of one client at one file have in common.
fn fingerprint(webhook: Uuid, block: &LedgerEntry) -> Result<Vec<u8>> {
    let client = (&block.actor, &block.token_name, &block.metadata);
    let place = (block.ecosystem, &block.repository);
    let file = (&block.package_name, &block.version, &block.file);
    let cause = (&block.policy_name, block.status);
    let fields = serde_json::to_vec(&(webhook, client, place, file, cause))?;
    Ok(digest(&SHA256, &fields).as_ref().to_vec())
}

impl Transaction {
    pub(super) async fn drop_repeated_blocks<E: Publishable>(
        &mut self,
        webhook: Uuid,
        events: &mut Vec<&Outgoing<'_, E>>,
    ) -> Result<()> {
        let mut blocks: Vec<_> = events.iter().filter_map(|it| it.entry.as_block()).collect();
        blocks.sort_by_key(|block| block.at);
        // Sorted, so that replicas lock the same rows in the same order.
        let mut candidates = BTreeMap::<_, VecDeque<&LedgerEntry>>::new();
        for block in blocks {
            let alike = candidates.entry(fingerprint(webhook, block)?).or_default();
            if alike.back().is_none_or(|last| block.at - last.at >= WINDOW) {
                alike.push_back(block);
            }
        }

        // A statement can change a row only once. Only entries from a spool span several windows.
        let mut first_blocks = HashSet::new();
        while !candidates.is_empty() {
            let fingerprints: Vec<_> = candidates.keys().cloned().collect();
            let times: Vec<_> = candidates.values().map(|alike| alike[0].at).collect();
            let fresh: Vec<Vec<u8>> = sqlx::query_scalar(
                "INSERT INTO announced_blocks AS known
                 SELECT * FROM unnest($1::bytea[], $2::timestamptz[])
                 ON CONFLICT (fingerprint) DO UPDATE SET at = greatest(known.at, excluded.at)
                 WHERE excluded.at >= known.at + $3 OR excluded.at <= known.at - $3
                 RETURNING fingerprint",
            )
            .bind(fingerprints)
            .bind(times)
            .bind(WINDOW)
            .fetch_all(self.sql())
            .await?;
            first_blocks.extend(fresh.iter().map(|key| candidates[key][0].id));
            candidates.retain(|_, alike| {
                alike.pop_front();
                !alike.is_empty()
            });
        }
        events.retain(|it| {
            (it.entry.as_block()).is_none_or(|block| first_blocks.contains(&block.id))
        });
        Ok(())
    }
}
