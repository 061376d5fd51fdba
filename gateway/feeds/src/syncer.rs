//! Picks the reader for a feed, and records a sync that fails.

use gateway_model::Feed;
use gateway_store::Store;

use crate::{FeedError, Fetcher, Location, Progress, SyncReport, attempt::Attempt, epss, kev, osv};

#[derive(Debug, Clone)]
pub struct Syncer {
    pub store: Store,
    pub fetcher: Fetcher,
}

impl Syncer {
    /// Brings a feed up to date, or records why it could not.
    ///
    /// With `full`, it reads the whole file whatever the last sync found, and accepts it even if
    /// it is much smaller.
    pub async fn sync(
        &self,
        feed: Feed,
        source: &Location,
        full: bool,
        progress: Progress<'_>,
    ) -> Result<SyncReport, FeedError> {
        let record = self.store.feeds().await?[feed.index()].clone();
        let same_source = record.source == Some(source.to_string());
        let attempt = Attempt {
            store: &self.store,
            fetcher: &self.fetcher,
            feed,
            source,
            earlier: (same_source && !full).then_some(record),
            progress,
        };
        let synced = match feed {
            Feed::Osv(ecosystem) => osv::sync(&attempt, ecosystem).await,
            Feed::Epss => epss::sync(&attempt).await,
            Feed::Kev => kev::sync(&attempt).await,
        };
        if let Err(error) = &synced
            && let Err(unrecorded) = self
                .store
                .record_feed_failure(feed, &error.with_causes())
                .await
        {
            tracing::warn!(feed = feed.key(), error = %unrecorded, "could not record a failed sync");
        }
        synced
    }
}
