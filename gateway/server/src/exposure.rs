//! Notices when malware or a known exploited vulnerability covers a version that has been served.
//!
//! A threat can become known before or after the download is recorded. So a replica scans every
//! version in the ledger when its threat data changes, and also scans the versions in the entries
//! that it has just written. Every replica does both; the store raises each alert once.

use std::{collections::BTreeMap, mem, sync::Arc, time::Duration};

use ahash::{HashSet, RandomState};
use chrono::{DateTime, Utc};
use gateway_model::{PackageName, RecordedRelease, Rulebook, ThreatData, Version};
use gateway_store::{Coverage, Covered, ExposureCause};
use tokio::{
    task::spawn_blocking,
    time::{sleep, timeout},
};

use crate::{Gateway, ledger::Arrived};

const INTERVAL: Duration = Duration::from_secs(1);
/// Ends a scan whose connection was cut off without a reset.
const SCAN_TIMEOUT: Duration = Duration::from_mins(5);
/// How many unaffected versions are remembered.
const MAX_UNAFFECTED: usize = 200_000;

pub fn start(gateway: &Arc<Gateway>) {
    let scanner = Scanner {
        gateway: Arc::clone(gateway),
        threats: gateway.threats.current(),
        known_since: Utc::now(),
        needs_full_scan: true,
        unaffected: Unaffected::default(),
    };
    let shutdown = gateway.shutdown.clone();
    (gateway.tasks).spawn(shutdown.run_until_cancelled_owned(scanner.run()));
}

struct Scanner {
    gateway: Arc<Gateway>,
    threats: Arc<ThreatData>,
    /// When `threats` was first seen here.
    known_since: DateTime<Utc>,
    /// Whether the whole ledger still has to be checked against `threats`.
    needs_full_scan: bool,
    unaffected: Unaffected,
}

/// Versions that the current threat data does not cover, each as a keyed hash.
#[derive(Default)]
struct Unaffected {
    hashes: HashSet<u64>,
    hasher: RandomState,
}

impl Scanner {
    async fn run(mut self) {
        let mut failing = false;
        loop {
            // Entries are taken first, so each is checked against threat data at least as new as
            // itself.
            let arrived = self.gateway.ledger.take_arrivals();
            let threats = self.gateway.threats.current();
            if !Arc::ptr_eq(&threats, &self.threats) {
                (self.threats, self.known_since, self.needs_full_scan) =
                    (threats, Utc::now(), true);
                self.unaffected = Unaffected::default();
            }
            let scanned = timeout(SCAN_TIMEOUT, self.scan(arrived)).await;
            let scanned = scanned.unwrap_or_else(|elapsed| Err(elapsed.into()));
            if let (Err(error), false) = (&scanned, failing) {
                let error = format!("{error:#}");
                tracing::warn!(error, "cannot look for exposure; will try again");
            }
            failing = scanned.is_err();
            self.needs_full_scan = failing;
            sleep(INTERVAL).await;
        }
    }

    async fn scan(&mut self, arrived: Arrived) -> anyhow::Result<()> {
        let store = &self.gateway.store;
        let (releases, arrived_from) = if self.needs_full_scan {
            (store.recorded_releases().await?, None)
        } else {
            let (threats, mut unaffected) =
                (Arc::clone(&self.threats), mem::take(&mut self.unaffected));
            let filtering = move || (threatened(&threats, arrived, &mut unaffected), unaffected);
            let threatened;
            (threatened, self.unaffected) = spawn_blocking(filtering).await?;
            let (packages, times): (Vec<_>, Vec<_>) = threatened.into_iter().unzip();
            if packages.is_empty() {
                return Ok(());
            }
            let releases = store.recorded_releases_of(&packages).await?;
            (releases, times.into_iter().min())
        };
        let threats = Arc::clone(&self.threats);
        let rulebook = self.gateway.snapshots.configuration();
        let found = spawn_blocking(move || Found::among(&threats, &rulebook, &releases)).await?;
        let mut alerts = store.raise_malware(found.reported, found.added).await?;
        for covered in found.exploited.into_values() {
            let coverage = Coverage {
                cause: ExposureCause::Kev,
                covered,
            };
            alerts.extend((store.raise_exposure(&coverage, self.known_since, arrived_from)).await?);
        }
        for alert in alerts {
            tracing::warn!(
                advisory = alert.finding.advisory,
                package = alert.finding.package_name,
                incident = alert.finding.incident_name,
                consumers = alert.finding.consumers_total,
                "a threat covers versions that have been served"
            );
        }
        Ok(())
    }
}

/// Each known exploited vulnerability of a version, with a summary. They go by CVE, which is the
/// name that the records of several databases have in common.
fn exploited<'a>(
    threats: &'a ThreatData,
    name: &PackageName,
    version: &Version,
) -> BTreeMap<&'a str, &'a str> {
    let mut summaries = BTreeMap::new();
    for advisory in threats.advisories(name, version) {
        for cve in threats.exploited_cves(advisory) {
            summaries.entry(cve).or_insert(&*advisory.summary);
        }
    }
    summaries
}

/// The packages of the threatened versions among `arrived`, with their earliest times.
fn threatened(
    threats: &ThreatData,
    arrived: Arrived,
    unaffected: &mut Unaffected,
) -> Vec<(PackageName, DateTime<Utc>)> {
    if unaffected.hashes.len() > MAX_UNAFFECTED {
        unaffected.hashes.clear();
    }
    let found = arrived.into_iter().filter_map(|(release, at)| {
        let hash = unaffected.hasher.hash_one(&release);
        if unaffected.hashes.contains(&hash) {
            return None;
        }
        let (ecosystem, name, version) = release;
        let name = PackageName::parse(ecosystem, &name).ok()?;
        let version = Version::parse(ecosystem, &version).ok()?;
        if threats.malware(&name, &version).is_none()
            && exploited(threats, &name, &version).is_empty()
        {
            unaffected.hashes.insert(hash);
            return None;
        }
        Some((name, at))
    });
    found.collect()
}

/// The releases that call for an alert.
#[derive(Default)]
struct Found {
    /// Malware that a feed or a registry lists.
    reported: Vec<Covered>,
    /// Malware that an administrator or an incident lists.
    added: Vec<Covered>,
    /// By CVE and package.
    exploited: BTreeMap<(String, PackageName), Vec<Covered>>,
}

impl Found {
    fn among(threats: &ThreatData, rulebook: &Rulebook, releases: &[RecordedRelease]) -> Self {
        let mut found = Self::default();
        for release in releases {
            let covered = |advisory: &str, summary: &str, spared_remotes| Covered {
                release: release.clone(),
                advisory: advisory.to_owned(),
                summary: summary.to_owned(),
                spared_remotes,
            };
            if let Some(entry) = threats.malware(&release.name, &release.version) {
                let spared = remotes_spared(threats, rulebook, release);
                let list = if entry.is_from_feed {
                    &mut found.reported
                } else {
                    &mut found.added
                };
                list.push(covered(entry.id, entry.reason, spared));
            }
            for (cve, summary) in exploited(threats, &release.name, &release.version) {
                let group = found
                    .exploited
                    .entry((cve.to_owned(), release.name.clone()));
                group.or_default().push(covered(cve, summary, Vec::new()));
            }
        }
        found
    }
}

/// Those whose package of that name is our own, and not the one that a feed lists as malware.
fn remotes_spared(
    threats: &ThreatData,
    rulebook: &Rulebook,
    RecordedRelease { name, version, .. }: &RecordedRelease,
) -> Vec<String> {
    let remotes = rulebook.configuration().repositories.iter();
    let spared = remotes.map(|it| &it.spec).filter(|spec| {
        spec.ecosystem == name.ecosystem()
            && (rulebook.malware(threats, (name, version), spec.visibility)).is_none()
    });
    spared.map(|spec| spec.key.clone()).collect()
}
