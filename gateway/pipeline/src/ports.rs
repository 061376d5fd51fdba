//! What the pipeline needs from the program around it.

use std::{
    collections::HashMap,
    ops::RangeInclusive,
    sync::{Arc, OnceLock},
};

use async_trait::async_trait;
use chrono::{DateTime, Utc};
use futures::future::BoxFuture;
use gateway_cache::Cache;
use gateway_model::{
    Facet, FactCoverage, FileKey, FilePin, LedgerEntry, Observation, PackageName, PastDownload,
    RecordedRelease, ReleaseId, ReportedMalware, Rulebook, SettledFacts, Sighting, ThreatData,
};

pub struct Ports {
    pub rules: Arc<dyn Rules>,
    pub ledger: Arc<dyn Ledger>,
    pub releases: Arc<dyn ReleaseStore>,
    pub pins: Arc<dyn PinStore>,
    /// Empty until the cache's directory is open.
    pub cache: Arc<OnceLock<Arc<Cache>>>,
}

/// The rules in force. Each method returns the same `Arc` until its content changes.
pub trait Rules: Send + Sync {
    fn rulebook(&self) -> Arc<Rulebook>;

    fn threats(&self) -> Arc<ThreatData>;
}

/// What a ledger entry waits for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lacks {
    Digest,
    /// Those of monitor policies, and perhaps the digest too.
    Facts,
}

/// Where decisions are recorded. Neither method waits.
pub trait Ledger: Send + Sync {
    fn record(&self, entry: LedgerEntry);

    /// Runs `complete` in the background and records its result, or else `entry`.
    fn record_later(
        &self,
        entry: LedgerEntry,
        lacks: Lacks,
        complete: BoxFuture<'static, LedgerEntry>,
    );
}

/// What all replicas know about public releases.
///
/// A download goes on without it: a read answers `None` after a short wait if the store is away,
/// and a write happens in the background.
#[async_trait]
pub trait ReleaseStore: Send + Sync {
    /// Those of the whole release, or of the build with that file name.
    async fn facts(&self, release: &ReleaseId, build: Option<&str>) -> Option<SettledFacts>;

    /// Adds to the stored facts if those are of the same files, and otherwise replaces them.
    fn save_facts(&self, release: ReleaseId, facts: SettledFacts);

    fn save_sighting(&self, sighting: Sighting);

    fn save_coverage(&self, coverage: FactCoverage);

    /// Replaces what that registry reported about that package earlier. The reports come back to
    /// every replica in its malware list.
    fn save_reports(&self, reported: ReportedMalware);
}

/// The content that public files had when any replica first served them. A download goes on without
/// it, as without a [`ReleaseStore`].
#[async_trait]
pub trait PinStore: Send + Sync {
    /// `None` if the file has none, or the store is away.
    async fn pin(&self, file: &FileKey) -> Option<FilePin>;

    /// A package's pins, in all registries. `None` if the store is away.
    async fn pins(&self, package: &PackageName) -> Option<Vec<FilePin>>;

    /// The first content that is served becomes the pin. Any other raises an alert, and the pin then
    /// comes back to every replica through `Pins::follow`.
    fn save(&self, observation: Observation);
}

/// The ledger, as a replay reads it.
#[async_trait]
pub trait History: Send + Sync + 'static {
    type Error: Send;

    async fn releases(&self) -> Result<Vec<RecordedRelease>, Self::Error>;

    /// By their ids.
    async fn facets(&self) -> Result<HashMap<i64, Facet>, Self::Error>;

    /// For each of `releases`, its entries in `period`, oldest first.
    async fn downloads(
        &self,
        releases: &[RecordedRelease],
        period: &RangeInclusive<DateTime<Utc>>,
    ) -> Result<Vec<Vec<PastDownload>>, Self::Error>;
}
