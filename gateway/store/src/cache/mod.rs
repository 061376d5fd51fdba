//! What all replicas' artifact caches have in common: their settings and the list of purges.

mod purges;
mod settings;

use tokio::time::timeout;
use uuid::Uuid;

pub use self::{purges::CachePurge, settings::StoredCacheSettings};
use crate::{Result, Store, StoreError, Topic, store::RESPONSE_TIMEOUT};

impl Topic {
    /// Everything in [`CacheState`].
    pub const ARTIFACT_CACHE: Self = Self::new("artifact-cache");
}

#[derive(Debug)]
pub struct CacheState {
    pub settings: StoredCacheSettings,
    /// What the caller has yet to apply, oldest first.
    pub purges: Vec<CachePurge>,
}

impl Store {
    /// `purged_through` is the number of the last purge that the caller has applied, or zero.
    pub async fn cache_state(&self, purged_through: i64) -> Result<CacheState> {
        let mut transaction = self.read().await?;
        // A connection that is cut off without a reset must not stop a replica following for ever.
        let reading = async {
            Ok(CacheState {
                settings: settings::read(transaction.sql()).await?,
                purges: purges::after(transaction.sql(), purged_through).await?,
            })
        };
        let outcome = timeout(RESPONSE_TIMEOUT * 3, reading).await;
        outcome.unwrap_or_else(|_| Err(StoreError::timed_out()))
    }

    /// The same for all replicas of one gateway, and different for every other gateway.
    pub async fn installation_id(&self) -> Result<Uuid> {
        let query = sqlx::query_scalar("SELECT id FROM installation");
        Ok(query.fetch_one(self.read().await?.sql()).await?)
    }
}
