//! A history in which each caller downloads each of their versions once more, at this moment. Its
//! replay tells what a draft would stop from now on.

use std::{collections::HashMap, ops::RangeInclusive};

use async_trait::async_trait;
use chrono::{DateTime, Utc};
use gateway_model::{Facet, PastDownload, RecordedRelease};

use crate::ports::History;

/// The downloads of `history` since `from`, moved to the end of the period that is asked for.
pub struct Repeated<H> {
    pub history: H,
    pub from: DateTime<Utc>,
}

#[async_trait]
impl<H: History> History for Repeated<H> {
    type Error = H::Error;

    async fn releases(&self) -> Result<Vec<RecordedRelease>, H::Error> {
        self.history.releases().await
    }

    async fn facets(&self) -> Result<HashMap<i64, Facet>, H::Error> {
        self.history.facets().await
    }

    async fn downloads(
        &self,
        releases: &[RecordedRelease],
        period: &RangeInclusive<DateTime<Utc>>,
    ) -> Result<Vec<Vec<PastDownload>>, H::Error> {
        let past = self.from..=*period.end();
        let mut histories = self.history.downloads(releases, &past).await?;
        for downloads in &mut histories {
            downloads.sort_unstable_by_key(|it| it.facet_id);
            downloads.dedup_by_key(|it| it.facet_id);
            for download in downloads {
                download.at = *period.end();
            }
        }
        Ok(histories)
    }
}
