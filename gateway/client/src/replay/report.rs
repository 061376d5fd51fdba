//! A replay's answer, for a person.

use chrono::{DateTime, Utc};
use comfy_table::{ColumnConstraint, ContentArrangement, Table, presets};
use serde::Deserialize;

use crate::printable;

const WIDTH: u16 = 120;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    from: DateTime<Utc>,
    replaces: Option<String>,
    downloads: u64,
    #[serde(flatten)]
    counts: Counts,
    packages: Vec<Package>,
    packages_total: usize,
    consumers: Vec<Consumer>,
    consumers_total: usize,
    warnings: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Counts {
    would_block: u64,
    unknown: u64,
    would_warn: u64,
    would_allow: u64,
}

#[derive(Deserialize)]
struct Package {
    outcome: String,
    ecosystem: String,
    #[serde(rename = "packageName")]
    name: String,
    version: String,
    downloads: u64,
    reasons: Vec<String>,
}

#[derive(Deserialize)]
struct Consumer {
    actor: String,
    project: Option<String>,
    #[serde(flatten)]
    counts: Counts,
}

impl Report {
    pub fn stops_anything(&self, allow_unknown: bool) -> bool {
        self.counts.would_block > 0 || (self.counts.unknown > 0 && !allow_unknown)
    }

    pub fn render(&self, name: &str, is_enforcing: bool) -> String {
        let Counts {
            would_block,
            unknown,
            would_warn,
            would_allow,
        } = self.counts;
        let change = self.replaces.as_ref().map_or("new", |_| "changed");
        let mode = if is_enforcing { "" } else { ", if enforced" };
        let mut parts = vec![format!(
            "{name} ({change}{mode}): of {} downloads since {}, {would_block} blocked, \
             {unknown} unknown, {would_warn} warned; {would_allow} refused ones allowed",
            self.downloads,
            self.from.date_naive()
        )];
        let warnings = self.warnings.iter();
        parts.extend(warnings.map(|it| format!("Warning: {}", printable(it))));
        parts.extend(table(
            ["OUTCOME", "PACKAGE", "DOWNLOADS", "WHY"],
            self.packages.iter().map(Package::cells),
            self.packages_total,
        ));
        parts.extend(table(
            ["CONSUMER", "BLOCKED", "UNKNOWN", "WARNED", "ALLOWED"],
            self.consumers.iter().map(Consumer::cells),
            self.consumers_total,
        ));
        parts.join("\n\n") + "\n"
    }
}

impl Package {
    fn cells(&self) -> [String; 4] {
        [
            self.outcome.clone(),
            format!("{} {}@{}", self.ecosystem, self.name, self.version),
            self.downloads.to_string(),
            self.reasons.join("; "),
        ]
    }
}

impl Consumer {
    fn cells(&self) -> [String; 5] {
        let who = match &self.project {
            Some(project) => format!("{} ({project})", self.actor),
            None => self.actor.clone(),
        };
        [
            who,
            self.counts.would_block.to_string(),
            self.counts.unknown.to_string(),
            self.counts.would_warn.to_string(),
            self.counts.would_allow.to_string(),
        ]
    }
}

/// `None` without rows. Only the last column wraps, so that a name can be searched for and copied.
fn table<const N: usize>(
    header: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
    total: usize,
) -> Option<String> {
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_content_arrangement(ContentArrangement::Dynamic)
        .set_width(WIDTH)
        .set_header(header)
        .set_constraints(vec![ColumnConstraint::ContentWidth; N - 1])
        .add_rows(rows.map(|cells| cells.map(|cell| printable(&cell))));
    let text = table.trim_fmt();
    match total.saturating_sub(table.row_count()) {
        _ if table.is_empty() => None,
        0 => Some(text),
        more => Some(format!("{text}\n and {more} more")),
    }
}
