//! Notices when malware or a known exploited vulnerability covers a version that has been served.
//!
//! Either the threat or the ledger entry comes second. So a replica looks at every version in the
//! ledger when its threat data changes, and at the versions of the entries that it has just
//! written, however old they are. Every replica does both; the store raises each alert once.

use std::{collections::BTreeMap, mem, sync::Arc, time::Duration};

use ahash::{HashSet, RandomState};
use chrono::{DateTime, Utc};
use gateway_model::{PackageName, ThreatData, Version};
use gateway_store::{Coverage, ExposureCause, RecordedRelease};
use tokio::{
    task::spawn_blocking,
    time::{sleep, timeout},
};

use crate::{Gateway, ledger::Arrived};

const INTERVAL: Duration = Duration::from_secs(1);
/// Ends a look whose connection was cut off without a reset.
const LOOK_TIMEOUT: Duration = Duration::from_mins(5);
/// How many harmless versions are remembered.
const MOST_HARMLESS: usize = 200_000;

pub fn start(gateway: &Arc<Gateway>) {
    let lookout = Lookout {
        gateway: Arc::clone(gateway),
        threats: gateway.threats.current(),
        known_since: Utc::now(),
        is_behind: true,
        harmless: Harmless::default(),
    };
    let shutdown = gateway.shutdown.clone();
    (gateway.tasks).spawn(shutdown.run_until_cancelled_owned(lookout.run()));
}

struct Lookout {
    gateway: Arc<Gateway>,
    threats: Arc<ThreatData>,
    /// When `threats` was first seen here.
    known_since: DateTime<Utc>,
    /// Whether the whole ledger has yet to be held against `threats`.
    is_behind: bool,
    harmless: Harmless,
}

/// Versions that the current threat data does not cover, each as a keyed hash.
#[derive(Default)]
struct Harmless {
    hashes: HashSet<u64>,
    hasher: RandomState,
}

impl Lookout {
    async fn run(mut self) {
        let mut failing = false;
        loop {
            // In this order, no entry is held only against threat data that is older than it.
            let arrived = self.gateway.ledger.take_arrivals();
            let threats = self.gateway.threats.current();
            if !Arc::ptr_eq(&threats, &self.threats) {
                (self.threats, self.known_since, self.is_behind) = (threats, Utc::now(), true);
                self.harmless = Harmless::default();
            }
            let looked = timeout(LOOK_TIMEOUT, self.look(arrived)).await;
            let looked = looked.unwrap_or_else(|elapsed| Err(elapsed.into()));
            if let (Err(error), false) = (&looked, failing) {
                let error = format!("{error:#}");
                tracing::warn!(error, "cannot look for exposure; will try again");
            }
            failing = looked.is_err();
            self.is_behind = failing;
            sleep(INTERVAL).await;
        }
    }

    async fn look(&mut self, arrived: Arrived) -> anyhow::Result<()> {
        let store = &self.gateway.store;
        let (releases, arrived_from) = if self.is_behind {
            (store.recorded_releases().await?, None)
        } else {
            let (threats, mut harmless) =
                (Arc::clone(&self.threats), mem::take(&mut self.harmless));
            let sifting = move || (threatened(&threats, arrived, &mut harmless), harmless);
            let threatened;
            (threatened, self.harmless) = spawn_blocking(sifting).await?;
            let (packages, times): (Vec<_>, Vec<_>) = threatened.into_iter().unzip();
            if packages.is_empty() {
                return Ok(());
            }
            let releases = store.recorded_releases_of(&packages).await?;
            (releases, times.into_iter().min())
        };
        let threats = Arc::clone(&self.threats);
        for coverage in spawn_blocking(move || coverages(&threats, &releases)).await? {
            let raised = store.raise_exposure(&coverage, self.known_since, arrived_from);
            if let Some(alert) = raised.await? {
                tracing::warn!(
                    advisory = alert.finding.advisory,
                    package = alert.finding.package_name,
                    consumers = alert.finding.consumers_total,
                    "a threat covers versions that have been served"
                );
            }
        }
        Ok(())
    }
}

/// A reason to tell those who have a version.
struct Threat<'a> {
    cause: ExposureCause,
    id: &'a str,
    summary: &'a str,
}

fn threats_to<'a>(
    threats: &'a ThreatData,
    name: &PackageName,
    version: &Version,
) -> impl Iterator<Item = Threat<'a>> + use<'a> {
    let malware = threats.malware(name, version).map(|entry| Threat {
        cause: ExposureCause::Malware,
        id: entry.id,
        summary: entry.reason,
    });
    let advisories = threats.advisories(name, version);
    // By CVE, which is the name that the records of several databases have in common.
    let exploited = advisories.flat_map(move |advisory| {
        threats.exploited_cves(advisory).map(move |id| Threat {
            cause: ExposureCause::Kev,
            id,
            summary: &advisory.summary,
        })
    });
    malware.into_iter().chain(exploited)
}

/// The packages of the threatened versions among `arrived`, with their earliest times.
fn threatened(
    threats: &ThreatData,
    arrived: Arrived,
    harmless: &mut Harmless,
) -> Vec<(PackageName, DateTime<Utc>)> {
    if harmless.hashes.len() > MOST_HARMLESS {
        harmless.hashes.clear();
    }
    let found = arrived.into_iter().filter_map(|(release, at)| {
        let hash = harmless.hasher.hash_one(&release);
        if harmless.hashes.contains(&hash) {
            return None;
        }
        let (ecosystem, name, version) = release;
        let name = PackageName::parse(ecosystem, &name).ok()?;
        let version = Version::parse(ecosystem, &version).ok()?;
        if threats_to(threats, &name, &version).next().is_none() {
            harmless.hashes.insert(hash);
            return None;
        }
        Some((name, at))
    });
    found.collect()
}

/// Malware first.
fn coverages(threats: &ThreatData, releases: &[RecordedRelease]) -> Vec<Coverage> {
    let mut found = BTreeMap::new();
    for release in releases {
        for Threat { cause, id, summary } in threats_to(threats, &release.name, &release.version) {
            let coverage = found.entry((cause, id, &release.name));
            let coverage = coverage.or_insert_with(|| Coverage {
                cause,
                advisory: id.to_owned(),
                summary: summary.to_owned(),
                releases: Vec::new(),
            });
            if coverage.releases.last() != Some(release) {
                coverage.releases.push(release.clone());
            }
        }
    }
    found.into_values().collect()
}
