//! Completes each advisory from the records that describe the same vulnerability.
//!
//! Go, PyPI and RustSec records rarely carry a score: it is on their GHSA twin. Two records are
//! twins when they have an id or alias in common. Twins of twins are not followed, so that one
//! record which lumps several CVEs together can't spread a score across the database.

use std::{collections::HashMap, sync::Arc};

use chrono::{DateTime, Utc};

use super::{Advisory, CveId, EpssScores, KevCatalog, Severity, index::Vulnerability};

/// What the records that go by one id or alias know between them.
#[derive(Default)]
struct Known<'a> {
    severity: Option<Severity>,
    first_published_at: Option<DateTime<Utc>>,
    /// One of them that names a CVE.
    with_cve: Option<&'a Vulnerability>,
}

pub(super) fn link<const N: usize>(
    records: [&[Vulnerability]; N],
    epss: &EpssScores,
    kev: &KevCatalog,
) -> [Arc<[Advisory]>; N] {
    let mut known: HashMap<&str, Known<'_>> = HashMap::new();
    for record in records.into_iter().flatten() {
        let with_cve = cve_names(record).next().map(|_| record);
        for name in names(record) {
            let known = known.entry(name).or_default();
            known.severity = known.severity.max(record.severity);
            let first = known.first_published_at.get_or_insert(record.published_at);
            *first = record.published_at.min(*first);
            known.with_cve = known.with_cve.or(with_cve);
        }
    }

    let complete = |record: &Vulnerability| {
        let twins = || names(record).filter_map(|name| known.get(&**name));
        let mut aliases = Arc::clone(&record.aliases);
        if cve_names(record).next().is_none()
            && let Some(twin) = twins().find_map(|known| known.with_cve)
        {
            aliases = aliases.iter().chain(cve_names(twin)).cloned().collect();
        }
        let cves = || {
            let names = aliases.iter().chain([&record.id]);
            names.filter_map(|name| name.parse::<CveId>().ok())
        };
        let known_exploited = cves().any(|cve| kev.contains(&cve));
        let severity = twins().filter_map(|known| known.severity).max();
        let dates = twins().filter_map(|known| known.first_published_at);
        Advisory {
            id: Arc::clone(&record.id),
            summary: Arc::clone(&record.summary),
            cvss: severity.map(Severity::score),
            epss: cves().filter_map(|cve| epss.get(cve)).reduce(f64::max),
            known_exploited,
            published_at: dates.min().unwrap_or(record.published_at),
            aliases,
        }
    };
    records.map(|records| records.iter().map(complete).collect())
}

fn names(record: &Vulnerability) -> impl Iterator<Item = &Arc<str>> {
    [&record.id].into_iter().chain(record.aliases.iter())
}

fn cve_names(record: &Vulnerability) -> impl Iterator<Item = &Arc<str>> {
    names(record).filter(|name| name.parse::<CveId>().is_ok())
}
