use std::sync::Arc;

use chrono::{DateTime, Utc};

use super::{
    MalwareEntry, OsvEntry, Severity,
    malware::MalwareRow,
    table::{Table, TableBuilder},
};
use crate::{Ecosystem, PackageName, Version};

/// An advisory as its own record describes it.
#[derive(Debug)]
pub(super) struct Vulnerability {
    pub id: Arc<str>,
    pub aliases: Arc<[Arc<str>]>,
    pub summary: Arc<str>,
    pub severity: Option<Severity>,
    pub published_at: DateTime<Utc>,
}

/// One ecosystem's OSV records, ready for look-up.
#[derive(Debug)]
pub struct OsvIndex {
    ecosystem: Ecosystem,
    vulnerabilities: Box<[Vulnerability]>,
    /// Positions in `vulnerabilities`.
    vulnerable: Table<usize>,
    malware: Table<MalwareRow>,
}

impl OsvIndex {
    pub fn new(ecosystem: Ecosystem, entries: impl IntoIterator<Item = OsvEntry>) -> Self {
        let mut builder = OsvIndexBuilder::new(ecosystem);
        builder.extend(entries);
        builder.finish()
    }

    pub fn ecosystem(&self) -> Ecosystem {
        self.ecosystem
    }

    pub(super) fn vulnerabilities(&self) -> &[Vulnerability] {
        &self.vulnerabilities
    }

    pub(super) fn vulnerabilities_in(
        &self,
        name: &PackageName,
        version: &Version,
    ) -> impl Iterator<Item = usize> {
        self.vulnerable.covering(name, version).copied()
    }

    pub(super) fn has_vulnerabilities(&self, name: &PackageName) -> bool {
        self.vulnerable.mentions(name)
    }

    /// The lowest version above `version` that the record with this id calls fixed.
    pub(super) fn fix(&self, id: &str, name: &PackageName, version: &Version) -> Option<&Version> {
        let is_record = |position: &usize| &*self.vulnerabilities[*position].id == id;
        self.vulnerable.next_clear(name, version, is_record)
    }

    /// Each with whether it lists the version, rather than only having it in a range.
    pub(super) fn malware_in<'a>(
        &'a self,
        name: &PackageName,
        version: &Version,
    ) -> impl Iterator<Item = (MalwareEntry<'a>, bool)> {
        self.malware.entries(name, version)
    }
}

/// Builds an [`OsvIndex`] from entries as they arrive, holding none of them.
#[derive(Debug)]
pub struct OsvIndexBuilder {
    ecosystem: Ecosystem,
    vulnerabilities: Vec<Vulnerability>,
    vulnerable: TableBuilder<usize>,
    malware: TableBuilder<MalwareRow>,
}

impl OsvIndexBuilder {
    pub fn new(ecosystem: Ecosystem) -> Self {
        Self {
            ecosystem,
            vulnerabilities: Vec::new(),
            vulnerable: TableBuilder::new(),
            malware: TableBuilder::new(),
        }
    }

    pub fn finish(self) -> OsvIndex {
        OsvIndex {
            ecosystem: self.ecosystem,
            vulnerabilities: self.vulnerabilities.into(),
            vulnerable: self.vulnerable.finish(),
            malware: self.malware.finish(),
        }
    }
}

impl Extend<OsvEntry> for OsvIndexBuilder {
    fn extend<I: IntoIterator<Item = OsvEntry>>(&mut self, entries: I) {
        for entry in entries {
            // A name that does not parse can't be asked for, so it needs no row.
            let Ok(name) = PackageName::parse(self.ecosystem, &entry.package) else {
                continue;
            };
            if entry.kind.is_malware() {
                // Nearly every report's summary only repeats the package's name.
                let is_bare = entry.summary.starts_with("Malicious code in ");
                let reason = if is_bare { "" } else { &entry.summary };
                self.malware
                    .push_entry(&name, &entry.affected, &entry.id, reason);
            }
            if entry.kind.is_vulnerability() {
                let position = self.vulnerabilities.len();
                self.vulnerable.push(&name, &entry.affected, position);
                self.vulnerabilities.push(Vulnerability {
                    id: entry.id.into(),
                    aliases: entry.aliases.into_iter().map(Arc::from).collect(),
                    summary: entry.summary.into(),
                    severity: entry.severity,
                    published_at: entry.published_at,
                });
            }
        }
    }
}
