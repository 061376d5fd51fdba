//! What the threat feeds say about a package version.
//!
//! [`ThreatData`] is an immutable snapshot made of shared parts: one index per ecosystem, the EPSS
//! scores, the KEV catalogue and the administrators' own malware list. Replacing a part leaves the
//! others as they are. It also carries the [`NamesInUse`], which grow in place.

mod affected;
mod exploitation;
mod feed;
mod index;
mod known;
mod link;
mod listed;
mod malware;
mod osv;
mod reported;
mod severity;
mod table;
#[cfg(test)]
mod tests;

use std::{cmp::Ordering, sync::Arc};

use chrono::{DateTime, TimeDelta, Utc};

pub use self::{
    affected::{Affected, AffectedRange, RangeEvent},
    exploitation::{CveId, EpssScores, InvalidCveId, KevCatalog},
    feed::{Feed, FeedGap},
    index::{OsvIndex, OsvIndexBuilder},
    known::KnownVulnerability,
    listed::ListedVersions,
    malware::{MalwareEntry, MalwareList, MalwareListing},
    osv::{OsvEntry, OsvKind},
    reported::{MalwareReport, RegistryReports, ReportedMalware},
    severity::{Severity, SeverityBasis},
};
use crate::{Ecosystem, NamesInUse, PackageName, Version};

/// A vulnerability, with all that its aliases and the exploitation feeds add to it.
#[derive(Debug, Clone, PartialEq)]
pub struct Advisory {
    pub id: Arc<str>,
    pub aliases: Arc<[Arc<str>]>,
    pub summary: Arc<str>,
    pub cvss: Option<f64>,
    /// The highest EPSS probability among its CVEs.
    pub epss: Option<f64>,
    /// Whether one of its CVEs is in CISA's KEV catalogue.
    pub known_exploited: bool,
    /// The earliest date among the records of this vulnerability.
    pub published_at: DateTime<Utc>,
}

impl Advisory {
    /// Its id, and then its aliases.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        [&self.id].into_iter().chain(&*self.aliases).map(|it| &**it)
    }

    /// Whether both are records of one vulnerability.
    pub fn is_twin_of(&self, other: &Self) -> bool {
        self.names().any(|name| other.names().any(|it| it == name))
    }

    pub(crate) fn cmp_worst_first(&self, other: &Self) -> Ordering {
        let [own, theirs] = [self, other].map(|it| it.cvss.unwrap_or_default());
        theirs.total_cmp(&own)
    }
}

/// All that one feed holds.
#[derive(Debug)]
#[expect(
    clippy::large_enum_variant,
    reason = "one is made for each feed that loads"
)]
pub enum FeedContent {
    Osv(OsvIndex),
    Epss(EpssScores),
    Kev(KevCatalog),
}

#[derive(Debug, Clone, Copy)]
struct Freshness {
    synced_at: DateTime<Utc>,
    usable_until: DateTime<Utc>,
}

/// One snapshot of every feed. The default has nothing loaded, and clones are cheap.
#[derive(Debug, Clone, Default)]
pub struct ThreatData {
    osv: [Option<Arc<OsvIndex>>; Ecosystem::ALL.len()],
    /// For each index, its advisories in the same order, once linked with the other feeds.
    advisories: [Arc<[Advisory]>; Ecosystem::ALL.len()],
    epss: Arc<EpssScores>,
    kev: Arc<KevCatalog>,
    malware_list: Arc<MalwareList>,
    names_in_use: Arc<NamesInUse>,
    freshness: [Option<Freshness>; Feed::COUNT],
}

impl ThreatData {
    /// Replaces the content of some feeds. The indexes of the others are shared, not rebuilt.
    #[must_use]
    pub fn with_content(mut self, contents: impl IntoIterator<Item = FeedContent>) -> Self {
        for content in contents {
            match content {
                FeedContent::Osv(index) => {
                    let slot = index.ecosystem().index();
                    self.osv[slot] = Some(Arc::new(index));
                }
                FeedContent::Epss(scores) => self.epss = Arc::new(scores),
                FeedContent::Kev(catalog) => self.kev = Arc::new(catalog),
            }
        }
        let records = (self.osv.each_ref())
            .map(|index| index.as_deref().map_or(&[][..], OsvIndex::vulnerabilities));
        self.advisories = link::link(records, &self.epss, &self.kev);
        self
    }

    /// Records a feed's last successful sync, and for how long that may be relied on.
    #[must_use]
    pub fn with_sync(mut self, feed: Feed, synced_at: DateTime<Utc>, max_age: TimeDelta) -> Self {
        let usable_until = synced_at.checked_add_signed(max_age);
        self.freshness[feed.index()] = Some(Freshness {
            synced_at,
            usable_until: usable_until.unwrap_or(DateTime::<Utc>::MAX_UTC),
        });
        self
    }

    #[must_use]
    pub fn with_malware_list(mut self, list: Arc<MalwareList>) -> Self {
        self.malware_list = list;
        self
    }

    pub fn malware_list(&self) -> &Arc<MalwareList> {
        &self.malware_list
    }

    #[must_use]
    pub fn with_names_in_use(mut self, names: Arc<NamesInUse>) -> Self {
        self.names_in_use = names;
        self
    }

    pub fn names_in_use(&self) -> &Arc<NamesInUse> {
        &self.names_in_use
    }

    /// Those of an advisory's CVEs that are in the KEV catalogue.
    pub fn exploited_cves<'a>(&'a self, advisory: &'a Advisory) -> impl Iterator<Item = &'a str> {
        let names = advisory.aliases.iter().chain([&advisory.id]);
        let is_listed = |name: &&str| {
            name.parse::<CveId>()
                .is_ok_and(|cve| self.kev.contains(&cve))
        };
        names.map(|name| &**name).filter(is_listed)
    }

    /// When the feed goes stale, or why it can't be relied on now.
    pub fn usable_until(&self, feed: Feed, now: DateTime<Utc>) -> Result<DateTime<Utc>, FeedGap> {
        match self.freshness[feed.index()] {
            None => Err(FeedGap::NeverLoaded(feed)),
            Some(fresh) if now < fresh.usable_until => Ok(fresh.usable_until),
            Some(Freshness { synced_at, .. }) => Err(FeedGap::Stale { feed, synced_at }),
        }
    }

    /// The advisories that affect a version, by id. None is withdrawn or merely informational.
    pub fn advisories<'a>(
        &'a self,
        name: &PackageName,
        version: &Version,
    ) -> impl Iterator<Item = &'a Advisory> + use<'a> {
        let slot = name.ecosystem().index();
        let mut found: Vec<&Advisory> = self.osv[slot]
            .iter()
            .flat_map(|index| index.vulnerabilities_in(name, version))
            .map(|position| &self.advisories[slot][position])
            .collect();
        found.sort_by(|a, b| a.id.cmp(&b.id));
        found.dedup_by(|a, b| a.id == b.id);
        found.into_iter()
    }

    /// Whether an advisory is about any version of the package.
    pub fn has_advisories(&self, name: &PackageName) -> bool {
        let index = self.osv[name.ecosystem().index()].as_ref();
        index.is_some_and(|index| index.has_vulnerabilities(name))
    }

    /// The lowest version above `version` that `advisory` names as fixed.
    pub fn fix(
        &self,
        advisory: &Advisory,
        name: &PackageName,
        version: &Version,
    ) -> Option<&Version> {
        let index = self.osv[name.ecosystem().index()].as_ref()?;
        index.fix(&advisory.id, name, version)
    }

    /// An entry that marks the version as malware and that no administrator has overridden.
    pub fn malware(&self, name: &PackageName, version: &Version) -> Option<MalwareEntry<'_>> {
        let list = &self.malware_list;
        let from_osv = || {
            let mut entries = self.osv[name.ecosystem().index()]
                .as_ref()?
                .malware_in(name, version);
            let blocking = entries.find(|(entry, is_listed)| {
                !list.overrides(entry.id, name, version)
                    && (*is_listed || !list.overrides_unlisted(entry.id, name, version))
            });
            blocking.map(|(entry, _)| entry)
        };
        (list.added(name, version).or_else(from_osv))
            .or_else(|| self.reported_malware(list.reported.of(name), name, version))
    }

    /// The first of a registry's `reports` that covers the version and has not been overridden.
    pub fn reported_malware<'a>(
        &self,
        reports: impl IntoIterator<Item = &'a MalwareReport>,
        name: &PackageName,
        version: &Version,
    ) -> Option<MalwareEntry<'a>> {
        let mut reports = reports.into_iter().filter(|report| report.covers(version));
        let report = reports.find(|it| !self.malware_list.overrides(&it.id, name, version))?;
        Some(MalwareEntry {
            id: &report.id,
            reason: &report.reason,
            is_from_feed: true,
        })
    }
}
