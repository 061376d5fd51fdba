//! The releases that match the ledger's filters, under one snapshot of the threat data.

use std::{ops::Range, sync::Arc};

use chrono::Utc;
use gateway_model::{
    Ecosystem, Feed, MalwareEntry, RecordedRelease, Rulebook, ThreatData, Visibility,
};
use gateway_pipeline::{License, ServedFrom};
use gateway_store::{EventFilter, ServedFile, StoreError};
use itertools::Itertools;
use tokio::{sync::Semaphore, task::spawn_blocking, time::Instant};

use super::{
    item::{InventoryFile, InventoryItem, InventoryMalware, purl},
    licenses,
};
use crate::{Gateway, Problem};

pub const NOTICE: &str = "This lists what the gateway served. Installs from a client's own cache, \
    and downloads that went past the gateway, are not in it.";

/// The company's inventory is a long query and a long list.
static READERS: Semaphore = Semaphore::const_new(2);

pub struct Inventory {
    /// Those of one release are next to each other.
    files: Vec<ServedFile>,
    releases: Vec<Release>,
    threats: Arc<ThreatData>,
    rulebook: Arc<Rulebook>,
}

struct Release {
    /// Positions in `Inventory::files`.
    files: Range<usize>,
    is_malware: bool,
    is_vulnerable: bool,
}

impl Inventory {
    pub async fn read(gateway: &Gateway, filter: &EventFilter) -> Result<Self, Problem> {
        if filter.cursor.is_some() {
            return Err(Problem::invalid(
                "cursor",
                "an inventory is paged by offset",
            ));
        }
        gateway.ledger.flush().await;
        let _permit = READERS.acquire().await.map_err(Problem::internal)?;
        let mut inventory = Self {
            files: gateway.store.served_files(filter).await?,
            releases: Vec::new(),
            threats: gateway.threats.current(),
            rulebook: gateway.snapshots.configuration(),
        };
        let grouping = spawn_blocking(move || {
            inventory.files.retain(|it| !is_sidecar(it));
            inventory.releases = inventory.group();
            inventory
        });
        grouping.await.map_err(Problem::internal)
    }

    pub fn len(&self) -> usize {
        self.releases.len()
    }

    pub fn count_malware(&self) -> usize {
        self.releases.iter().filter(|it| it.is_malware).count()
    }

    pub fn count_vulnerable(&self) -> usize {
        self.releases.iter().filter(|it| it.is_vulnerable).count()
    }

    pub fn keep_only_affected(&mut self) {
        self.releases.retain(|it| it.is_malware || it.is_vulnerable);
    }

    /// Missing data is not clean data, so each feed that could have said more is named.
    pub fn warnings(&self) -> Vec<String> {
        let ecosystems = self.files.iter().map(|it| it.release.name.ecosystem());
        let gaps = (ecosystems.unique())
            .filter_map(|it| self.threats.usable_until(Feed::Osv(it), Utc::now()).err());
        gaps.map(|gap| format!("Advisories and malware may be missing: {gap}."))
            .collect()
    }

    /// The releases at these positions, as far as there are any. Registries are asked for licences
    /// until `deadline`.
    pub async fn items(
        &self,
        gateway: &Gateway,
        positions: Range<usize>,
        deadline: Instant,
    ) -> Result<Vec<InventoryItem>, StoreError> {
        let sources = self.files_at(positions.clone()).map(|files| ServedFrom {
            name: files[0].release.name.clone(),
            version: files[0].release.version.clone(),
            remote: files[0].remote.clone().unwrap_or_default(),
        });
        let sources = sources.collect();
        let licenses = licenses::of(gateway, sources, deadline).await?;
        let items = self.files_at(positions).zip(licenses);
        Ok(items
            .map(|(files, license)| self.item(files, license))
            .collect())
    }

    /// Without their licences, and only those that are malware or vulnerable.
    pub fn affected_items(&self, positions: Range<usize>) -> Vec<InventoryItem> {
        let releases = self
            .releases
            .iter()
            .take(positions.end)
            .skip(positions.start);
        (releases.filter(|it| it.is_malware || it.is_vulnerable))
            .map(|it| self.item(&self.files[it.files.clone()], None))
            .collect()
    }

    fn files_at(&self, positions: Range<usize>) -> impl Iterator<Item = &[ServedFile]> {
        let releases = self
            .releases
            .iter()
            .take(positions.end)
            .skip(positions.start);
        releases.map(|it| &self.files[it.files.clone()])
    }

    fn group(&self) -> Vec<Release> {
        let mut end = 0;
        let groups = self.files.chunk_by(|a, b| a.release.id == b.release.id);
        let releases = groups.map(|files| {
            let RecordedRelease { name, version, .. } = &files[0].release;
            end += files.len();
            Release {
                files: end - files.len()..end,
                is_malware: self.malware(files).is_some(),
                is_vulnerable: self.threats.advisories(name, version).next().is_some(),
            }
        });
        releases.collect()
    }

    /// A feed's entry is not about our own package of the same name, so the remote counts.
    fn malware(&self, files: &[ServedFile]) -> Option<MalwareEntry<'_>> {
        let RecordedRelease { name, version, .. } = &files[0].release;
        self.threats.malware(name, version)?;
        let repositories = &self.rulebook.configuration().repositories;
        files.iter().find_map(|file| {
            let remote = (repositories.iter().map(|it| &it.spec)).find(|it| {
                it.ecosystem == name.ecosystem() && Some(&it.key) == file.remote.as_ref()
            });
            let visibility = remote.map_or(Visibility::Public, |it| it.visibility);
            self.rulebook
                .malware(&self.threats, (name, version), visibility)
        })
    }

    fn item(&self, files: &[ServedFile], license: Option<License>) -> InventoryItem {
        let RecordedRelease { name, version, .. } = &files[0].release;
        let digests = files.iter().filter_map(|it| it.sha256.as_ref());
        let feed = Feed::Osv(name.ecosystem());
        InventoryItem {
            ecosystem: name.ecosystem(),
            package_name: name.to_string(),
            version: version.to_string(),
            purl: purl(name, version),
            license,
            sha256: digests.unique().exactly_one().ok().cloned(),
            files: distinct(files),
            remotes: files
                .iter()
                .filter_map(|it| it.remote.clone())
                .unique()
                .collect(),
            downloads: files.iter().map(|it| it.downloads).sum(),
            first_at: files.iter().map(|it| it.first_at).min().unwrap_or_default(),
            last_at: files.iter().map(|it| it.last_at).max().unwrap_or_default(),
            malware: self.malware(files).map(|entry| InventoryMalware {
                id: entry.id.to_owned(),
                reason: entry.reason.to_owned(),
            }),
            vulnerabilities: self.threats.vulnerabilities(name, version),
            advisories_current: self.threats.usable_until(feed, Utc::now()).is_ok(),
        }
    }
}

/// A file that only describes another. Resolvers read these for versions that they never install.
fn is_sidecar(served: &ServedFile) -> bool {
    let endings: &[&str] = match served.release.name.ecosystem() {
        Ecosystem::Pypi => &[".metadata", ".provenance"],
        Ecosystem::Go => &[".info"],
        Ecosystem::Maven => &[".md5", ".sha1", ".sha256", ".sha512", ".asc"],
        Ecosystem::Nuget => &[".nuspec"],
        Ecosystem::Rubygems => &[".gemspec.rz"],
        Ecosystem::Npm | Ecosystem::Cargo | Ecosystem::Composer => &[],
    };
    endings.iter().any(|ending| served.file.ends_with(ending))
}

/// A file that some entries have with a digest and others without is listed once.
fn distinct(files: &[ServedFile]) -> Vec<InventoryFile> {
    let has_digest = |name: &str| {
        files
            .iter()
            .any(|it| it.file == name && it.sha256.is_some())
    };
    let listed = files
        .iter()
        .filter(|it| it.sha256.is_some() || !has_digest(&it.file));
    let listed = listed.map(|it| InventoryFile {
        name: it.file.clone(),
        sha256: it.sha256.clone(),
    });
    listed.unique().collect()
}
