//! An inventory as CSV, with a line for each release.

use chrono::SecondsFormat;
use gateway_model::KnownVulnerability;
use itertools::Itertools;

use super::item::InventoryItem;
use crate::api::csv;

pub const COLUMNS: &[&str] = &[
    "ecosystem",
    "packageName",
    "version",
    "purl",
    "license",
    "sha256",
    "files",
    "remotes",
    "downloads",
    "firstAt",
    "lastAt",
    "malware",
    "vulnerabilities",
    "highestCvss",
    "knownExploited",
    "advisoriesCurrent",
];

pub fn lines(items: &[InventoryItem]) -> String {
    let mut lines = String::new();
    for item in items {
        csv::push_line(&mut lines, cells(item).iter().map(String::as_str));
    }
    lines
}

fn cells(item: &InventoryItem) -> [String; COLUMNS.len()] {
    let known = &item.vulnerabilities;
    let worst = known.iter().filter_map(|it| it.cvss).reduce(f64::max);
    let license = match &item.license {
        Some(Some(declared)) => &**declared,
        Some(None) => "none declared",
        None => "unknown",
    };
    [
        item.ecosystem.to_string(),
        csv::verbatim(&item.package_name),
        csv::verbatim(&item.version),
        item.purl.clone(),
        license.to_owned(),
        item.digests().join("; "),
        item.files.iter().map(|it| &it.name).unique().join("; "),
        item.remotes.join("; "),
        item.downloads.to_string(),
        item.first_at.to_rfc3339_opts(SecondsFormat::Millis, true),
        item.last_at.to_rfc3339_opts(SecondsFormat::Millis, true),
        item.malware
            .iter()
            .map(|it| format!("{}: {}", it.id, it.reason))
            .join(""),
        known.iter().map(KnownVulnerability::common_name).join("; "),
        worst.map(|it| format!("{it:.1}")).unwrap_or_default(),
        known.iter().any(|it| it.known_exploited).to_string(),
        item.advisories_current.to_string(),
    ]
}
