//! Sorts the malware that a scan has found in the ledger into incidents and alerts.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use chrono::Utc;
use gateway_model::ListedVersions;
use uuid::Uuid;

use super::{import::ListEntry, record::IncidentSource};
use crate::{Actor, Coverage, Covered, ExposureAlert, Result, Store};

/// Keeps a name within its limit.
const MAX_NAME_PART_CHARS: usize = 80;

impl Store {
    /// Records who was served these versions, and returns the alerts that this raised.
    ///
    /// A version on an incident's list goes to that incident. Of the others, all that feeds have
    /// `reported` open one new incident, and each `added` entry raises an alert without one.
    pub async fn raise_malware(
        &self,
        reported: Vec<Covered>,
        added: Vec<Covered>,
    ) -> Result<Vec<ExposureAlert>> {
        let keys = reported.iter().chain(&added);
        let keys: Vec<_> = keys.map(|it| it.release.name.key()).collect();
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let lists = self.read().await?.incident_lists(&keys).await?;
        let mut by_incident = BTreeMap::<Uuid, Vec<Covered>>::new();
        let mut is_unlisted = |covered: &Covered| {
            let mut incidents = HashSet::new();
            for row in lists.of(&covered.release) {
                if incidents.insert(row.incident_id) {
                    let release = covered.release.clone();
                    let found = by_incident.entry(row.incident_id).or_default();
                    found.push(if row.is_imported {
                        Covered::imported(release, row.incident_id, &row.incident_name)
                    } else {
                        covered.clone()
                    });
                }
            }
            incidents.is_empty()
        };
        let reported: Vec<_> = reported.into_iter().filter(&mut is_unlisted).collect();
        let mut by_entry = BTreeMap::<String, Vec<Covered>>::new();
        for covered in added.into_iter().filter(&mut is_unlisted) {
            by_entry
                .entry(covered.advisory.clone())
                .or_default()
                .push(covered);
        }

        let mut alerts = Vec::new();
        for (id, covered) in by_incident {
            alerts.extend(self.track(id, &Coverage::malware(covered)).await?);
        }
        for coverage in by_entry.into_values().map(Coverage::malware) {
            alerts.extend(self.raise_exposure(&coverage, Utc::now(), None).await?);
        }
        if !reported.is_empty() {
            alerts.extend(self.open_for_feed(Coverage::malware(reported)).await?);
        }
        Ok(alerts)
    }

    /// Only for versions that someone has whom no alert has named.
    async fn open_for_feed(&self, all: Coverage) -> Result<Option<ExposureAlert>> {
        let mut transaction = self.write().await?;
        transaction.watch(&all, None).await?;
        let unreported = transaction.unreported(&all, None).await?;
        transaction.commit().await?;
        if unreported.is_empty() {
            return Ok(None);
        }

        // Changes run one at a time, so a second replica finds these consumers already reported.
        let mut change = self.change(&Actor::system()).await?;
        let unreported = change.transaction.unreported(&all, None).await?;
        let served: HashSet<_> = all.ids_of(&unreported).0.into_iter().collect();
        let mut coverage = all;
        (coverage.covered).retain(|it| served.contains(&it.release.id));
        let Some(name) = name_for(&coverage.covered) else {
            return Ok(None);
        };
        let entries = coverage.column(|it| ListEntry {
            name: it.release.name.clone(),
            versions: ListedVersions::Exact(it.release.version.clone()),
            advisory: Some(it.advisory.clone()),
        });
        let (incident, _) = (change.add_to_incident(&name, IncidentSource::Feed, &entries)).await?;
        let wanted = coverage.column(Covered::wanted);
        let rows = change.transaction.exposure_rows(&wanted, None).await?;
        let alert = change
            .record_downloads(incident.id, &coverage, rows)
            .await?;
        change.commit().await?;
        Ok(alert)
    }
}

fn name_for(covered: &[Covered]) -> Option<String> {
    let first = covered.first()?;
    let short = |text: &str| -> String {
        let printable = text.chars().filter(|it| !it.is_control());
        printable.take(MAX_NAME_PART_CHARS).collect()
    };
    let (package, advisory) = (short(first.release.name.as_str()), short(&first.advisory));
    let packages: BTreeSet<_> = covered.iter().map(|it| &it.release.name).collect();
    Some(match packages.len() - 1 {
        0 => format!("Malware in {package} ({advisory})"),
        others => format!("Malware in {package} ({advisory}) and {others} more"),
    })
}
