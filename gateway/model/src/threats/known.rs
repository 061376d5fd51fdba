//! A version's vulnerabilities as people read them: each once, whichever databases have a record.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::{Advisory, ThreatData};
use crate::{PackageName, Version};

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Vulnerability)]
pub struct KnownVulnerability {
    pub id: Arc<str>,
    /// Its other names, the ids of other databases' records among them.
    pub aliases: Vec<Arc<str>>,
    pub summary: Arc<str>,
    /// Null when neither it nor an alias has a score.
    pub cvss: Option<f64>,
    pub epss: Option<f64>,
    pub known_exploited: bool,
    pub published_at: DateTime<Utc>,
    /// The next version that fixes it. Null when no record names one.
    #[schema(value_type = Option<String>)]
    pub fixed_in: Option<Version>,
}

impl KnownVulnerability {
    /// Its CVE, or its id if it has none.
    pub fn common_name(&self) -> &str {
        let mut names = [&self.id].into_iter().chain(&self.aliases);
        names.find(|it| it.starts_with("CVE-")).unwrap_or(&self.id)
    }

    /// Adds what another record of the same vulnerability says.
    fn absorb(&mut self, twin: &Advisory, fix: Option<&Version>) {
        for name in twin.aliases.iter().chain([&twin.id]) {
            if *name != self.id && !self.aliases.contains(name) {
                self.aliases.push(Arc::clone(name));
            }
        }
        self.epss = self.epss.into_iter().chain(twin.epss).reduce(f64::max);
        self.known_exploited |= twin.known_exploited;
        self.published_at = self.published_at.min(twin.published_at);
        self.fixed_in = self.fixed_in.take().max(fix.cloned());
    }
}

impl ThreatData {
    /// The worst first.
    pub fn vulnerabilities(
        &self,
        name: &PackageName,
        version: &Version,
    ) -> Vec<KnownVulnerability> {
        let mut records: Vec<_> = self.advisories(name, version).collect();
        records.sort_by(|a, b| a.cmp_worst_first(b));
        let mut found: Vec<(&Advisory, KnownVulnerability)> = Vec::new();
        for record in records {
            let fix = self.fix(record, name, version);
            if let Some((_, known)) = found.iter_mut().find(|(it, _)| it.is_twin_of(record)) {
                known.absorb(record, fix);
                continue;
            }
            let known = KnownVulnerability {
                id: Arc::clone(&record.id),
                aliases: record.aliases.to_vec(),
                summary: Arc::clone(&record.summary),
                cvss: record.cvss,
                epss: record.epss,
                known_exploited: record.known_exploited,
                published_at: record.published_at,
                fixed_in: fix.cloned(),
            };
            found.push((record, known));
        }
        found.into_iter().map(|(_, known)| known).collect()
    }
}
