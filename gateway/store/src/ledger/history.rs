//! Past downloads, cut down to what a replay needs.

use std::ops::RangeInclusive;

use chrono::{DateTime, Utc};
use gateway_model::{PastDownload, RecordedRelease};

use crate::{Result, Store};

/// A release's place among those asked for, and its postings' times, facets and counts.
type Postings = (i64, Vec<DateTime<Utc>>, Vec<i64>, Vec<i32>);

impl Store {
    /// For each of `releases`, its entries in `period`, oldest first. Those of one caller within one
    /// second of the clock all get the time of the last.
    pub async fn past_downloads(
        &self,
        releases: &[RecordedRelease],
        period: &RangeInclusive<DateTime<Utc>>,
    ) -> Result<Vec<Vec<PastDownload>>> {
        let mut transaction = self.read().await?;
        transaction.keep_to_indexes().await?;
        // As arrays, since a row for each would cost several times as much to send.
        let rows: Vec<Postings> = sqlx::query_as(
            "SELECT place, times, facets, counts
             FROM unnest($1::bigint[]) WITH ORDINALITY AS wanted (id, place), LATERAL (
                 SELECT array_agg(at) AS times, array_agg(facet_id) AS facets,
                        array_agg(count) AS counts
                 FROM ledger_downloads
                 WHERE release_id = wanted.id AND at BETWEEN $2 AND $3
                 HAVING count(*) > 0
             ) found",
        )
        .bind(
            releases
                .iter()
                .map(|release| release.id)
                .collect::<Vec<_>>(),
        )
        .bind(period.start())
        .bind(period.end())
        .fetch_all(transaction.sql())
        .await?;

        let mut histories = vec![Vec::new(); releases.len()];
        for (place, times, facets, counts) in rows {
            let history = &mut histories[super::index_of(place)];
            for ((at, facet_id), count) in times.into_iter().zip(facets).zip(counts) {
                history.extend((0..count).map(|_| PastDownload { at, facet_id }));
            }
            history.sort_by_key(|download: &PastDownload| download.at);
        }
        Ok(histories)
    }
}
