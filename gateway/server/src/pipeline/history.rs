//! The ledger, as a replay reads it.

use std::{collections::HashMap, ops::RangeInclusive};

use async_trait::async_trait;
use chrono::{DateTime, Utc};
use gateway_model::{Facet, PastDownload, RecordedRelease};
use gateway_pipeline::ports::History;
use gateway_store::{Result, Store, StoreError};

pub struct LedgerHistory(pub Store);

#[async_trait]
impl History for LedgerHistory {
    type Error = StoreError;

    async fn releases(&self) -> Result<Vec<RecordedRelease>> {
        self.0.recorded_releases().await
    }

    async fn facets(&self) -> Result<HashMap<i64, Facet>> {
        self.0.ledger_facets().await
    }

    async fn downloads(
        &self,
        releases: &[RecordedRelease],
        period: &RangeInclusive<DateTime<Utc>>,
    ) -> Result<Vec<Vec<PastDownload>>> {
        self.0.past_downloads(releases, period).await
    }
}
