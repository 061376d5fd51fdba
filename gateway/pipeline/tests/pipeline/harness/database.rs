//! The pipeline's ports, in memory. The replicas of a gateway share them.

use std::{collections::HashMap, convert::Infallible, ops::RangeInclusive, sync::Arc};

use async_trait::async_trait;
use chrono::{DateTime, Utc};
use futures::future::BoxFuture;
use gateway_model::{
    Configuration, Facet, FactCoverage, LedgerEntry, PackageName, PastDownload, RecordedRelease,
    ReleaseId, ReportedMalware, Rulebook, SettledFacts, Sighting, ThreatData, Version,
};
use gateway_pipeline::ports::{History, Ledger, ReleaseStore, Rules};
use parking_lot::Mutex;
use uuid::Uuid;

use super::pins::PinTable;

#[derive(Default)]
pub struct Database {
    rulebook: Mutex<Arc<Rulebook>>,
    threats: Mutex<Arc<ThreatData>>,
    pub ledger: Arc<Mutex<Vec<LedgerEntry>>>,

    pub facts: Mutex<Vec<(ReleaseId, SettledFacts)>>,
    pub pins: Arc<PinTable>,
    pub sightings: Mutex<Vec<Sighting>>,
    pub coverage: Mutex<Vec<FactCoverage>>,
    pub reports: Mutex<Vec<ReportedMalware>>,
}

impl Database {
    pub fn configure(&self, edit: impl FnOnce(&mut Configuration)) {
        let mut configuration = self.rulebook().configuration().clone();
        edit(&mut configuration);
        *self.rulebook.lock() = Arc::new(Rulebook::compile(configuration));
    }

    /// Deletes a policy, an exception or a namespace.
    pub fn delete(&self, id: Uuid) {
        self.configure(|all| {
            all.policies.retain(|it| it.id != id);
            all.exceptions = all.exceptions.edit(|it| it == id).finish();
            all.namespaces.retain(|it| it.id != id);
        });
    }

    pub fn set_threats(&self, threats: ThreatData) {
        *self.threats.lock() = Arc::new(threats);
    }

    /// Puts in use what the ledger says was served, all as from public remotes. Returns whether
    /// that affected a decision.
    pub fn load_names_in_use(&self) -> bool {
        let served = |entry: &LedgerEntry| gateway_model::ServedPackage {
            name: release_of(entry).name,
            remote: entry.remote.as_deref().unwrap().to_owned(),
            is_internal: false,
            first_at: entry.at,
            last_at: entry.at,
        };
        let ledger = self.ledger.lock().clone();
        let entries = ledger.iter().filter(|entry| entry.status == 200);
        let (packages, threats): (Vec<_>, _) = (entries.map(served).collect(), self.threats());
        let affects_decisions = threats.names_in_use().update(&packages, Utc::now());
        if affects_decisions {
            self.set_threats(ThreatData::clone(&threats));
        }
        affects_decisions
    }

    pub fn history(&self) -> LedgerCopy {
        LedgerCopy(self.ledger.lock().clone())
    }
}

impl Rules for Database {
    fn rulebook(&self) -> Arc<Rulebook> {
        Arc::clone(&self.rulebook.lock())
    }

    fn threats(&self) -> Arc<ThreatData> {
        Arc::clone(&self.threats.lock())
    }
}

impl Ledger for Database {
    fn record(&self, entry: LedgerEntry) {
        self.ledger.lock().push(entry);
    }

    fn record_later(
        &self,
        _: LedgerEntry,
        _: gateway_pipeline::ports::Lacks,
        complete: BoxFuture<'static, LedgerEntry>,
    ) {
        let ledger = Arc::clone(&self.ledger);
        tokio::spawn(async move {
            let entry = complete.await;
            ledger.lock().push(entry);
        });
    }
}

#[async_trait]
impl ReleaseStore for Database {
    async fn facts(&self, release: &ReleaseId, build: Option<&str>) -> Option<SettledFacts> {
        let rows = self.facts.lock();
        let mut of_release = rows.iter().filter(|(id, _)| id == release);
        let (_, facts) = of_release.find(|(_, it)| it.build.as_deref() == build)?;
        Some(facts.clone())
    }

    fn save_facts(&self, release: ReleaseId, mut facts: SettledFacts) {
        let mut rows = self.facts.lock();
        let build = facts.build.clone();
        for (_, old) in rows.extract_if(.., |(id, it)| *id == release && it.build == build) {
            if old.files == facts.files {
                facts.facts.fill(old.facts);
            }
        }
        rows.push((release, facts));
    }

    fn save_coverage(&self, coverage: FactCoverage) {
        self.coverage.lock().push(coverage);
    }

    fn save_reports(&self, reported: ReportedMalware) {
        self.reports.lock().push(reported);
    }

    fn save_sighting(&self, sighting: Sighting) {
        self.sightings.lock().push(sighting);
    }
}

/// Downloads of archives. Each entry is a facet of its own, whose id is its position.
pub struct LedgerCopy(Vec<LedgerEntry>);

fn release_of(entry: &LedgerEntry) -> RecordedRelease {
    RecordedRelease {
        id: 0,
        name: PackageName::parse(entry.ecosystem, &entry.package_name).unwrap(),
        version: Version::parse(entry.ecosystem, entry.version.as_ref().unwrap()).unwrap(),
    }
}

#[async_trait]
impl History for LedgerCopy {
    type Error = Infallible;

    async fn releases(&self) -> Result<Vec<RecordedRelease>, Infallible> {
        let mut releases = Vec::new();
        for release in self.0.iter().map(release_of) {
            if !releases.contains(&release) {
                releases.push(release);
            }
        }
        Ok(releases)
    }

    async fn facets(&self) -> Result<HashMap<i64, Facet>, Infallible> {
        let facets = (0..).zip(&self.0).map(|(id, entry)| Facet {
            id,
            ecosystem: entry.ecosystem,
            repository: entry.repository.to_string(),
            remote: entry.remote.as_deref().map(str::to_owned),
            decision: entry.decision,
            feature: entry.feature,
            actor: entry.actor.to_string(),
            project: None,
            team_ids: entry.team_ids.clone(),
            served: entry.status == 200,
            descriptor: false,
        });
        Ok(facets.map(|facet| (facet.id, facet)).collect())
    }

    async fn downloads(
        &self,
        releases: &[RecordedRelease],
        period: &RangeInclusive<DateTime<Utc>>,
    ) -> Result<Vec<Vec<PastDownload>>, Infallible> {
        let downloads = |release: &RecordedRelease| {
            let entries = (0..).zip(&self.0);
            entries
                .filter(|(_, entry)| release_of(entry) == *release && period.contains(&entry.at))
                .map(|(facet_id, &LedgerEntry { at, .. })| PastDownload { at, facet_id })
                .collect()
        };
        Ok(releases.iter().map(downloads).collect())
    }
}
