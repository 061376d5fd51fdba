use std::sync::{Arc, OnceLock};

use gateway_cache::{Cache, EvictionReason};
use gateway_model::Ecosystem;
use gateway_pipeline::CacheResult;
use parking_lot::Mutex;
use prometheus::{
    IntCounter, IntCounterVec, IntGauge, Opts, Registry,
    core::{Collector, Desc},
    proto::MetricFamily,
};

use super::hit_share::Totals;

/// A counter for each ecosystem and result, so that a download looks up no labels.
pub struct Requests([[IntCounter; CacheResult::ALL.len()]; Ecosystem::ALL.len()]);

impl Requests {
    pub fn count(&self, ecosystem: Ecosystem, result: CacheResult) {
        self.0[ecosystem.index()][result as usize].inc();
    }

    pub fn totals(&self) -> Totals {
        let hits = self.0.iter().map(|row| &row[CacheResult::Hit as usize]);
        Totals {
            hits: hits.map(IntCounter::get).sum(),
            downloads: self.0.iter().flatten().map(IntCounter::get).sum(),
        }
    }
}

pub fn register(
    registry: &Registry,
    cache: Arc<OnceLock<Arc<Cache>>>,
) -> prometheus::Result<Requests> {
    let name = |suffix| format!("gateway_artifact_cache_{suffix}");
    let requests = IntCounterVec::new(
        Opts::new(name("requests_total"), "Package files served."),
        &["ecosystem", "result"],
    )?;
    registry.register(Box::new(requests.clone()))?;
    registry.register(Box::new(Contents {
        cache,
        size: IntGauge::new(name("size_bytes"), "Bytes in this replica's cache.")?,
        files: IntGauge::new(name("files"), "Files in this replica's cache.")?,
        evicted: IntCounterVec::new(
            Opts::new(name("evicted_total"), "Files removed from the cache."),
            &["reason"],
        )?,
        collecting: Mutex::default(),
    }))?;
    Ok(Requests(Ecosystem::ALL.map(|ecosystem| {
        CacheResult::ALL
            .map(|result| requests.with_label_values(&[ecosystem.as_str(), result.label()]))
    })))
}

/// Reads the cache's usage at each scrape.
struct Contents {
    cache: Arc<OnceLock<Arc<Cache>>>,
    size: IntGauge,
    files: IntGauge,
    evicted: IntCounterVec,
    /// Keeps two scrapes from adding the same evictions.
    collecting: Mutex<()>,
}

impl Collector for Contents {
    fn desc(&self) -> Vec<&Desc> {
        [self.size.desc(), self.files.desc(), self.evicted.desc()].concat()
    }

    fn collect(&self) -> Vec<MetricFamily> {
        let _guard = self.collecting.lock();
        let usage = self.cache.get().map(|it| it.usage()).unwrap_or_default();
        self.size.set(usage.stored.bytes.cast_signed());
        self.files.set(usage.stored.files.cast_signed());
        for reason in EvictionReason::ALL {
            let evicted = self.evicted.with_label_values(&[reason.as_str()]);
            evicted.inc_by(usage.evicted(reason) - evicted.get());
        }
        [
            self.size.collect(),
            self.files.collect(),
            self.evicted.collect(),
        ]
        .concat()
    }
}
