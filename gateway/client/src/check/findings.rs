//! What is worth telling about a file, for the table and for SARIF alike.

use super::report::{Item, Report, Status, Unjudged};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Blocked,
    Unknown,
    Warned,
    Bypass,
    Unjudged,
}

pub struct Finding<'a> {
    pub kind: Kind,
    pub line: usize,
    /// `name@version`, or a name alone.
    pub subject: String,
    pub why: String,
    /// What to do about a block.
    pub remedy: Vec<String>,
    /// Where it would be fetched from, for a judged entry that bypasses the gateway.
    pub origin: Option<&'a str>,
}

impl Kind {
    pub const ALL: [Self; 5] = [
        Self::Blocked,
        Self::Unknown,
        Self::Warned,
        Self::Bypass,
        Self::Unjudged,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Blocked => "blocked",
            Self::Unknown => "unknown",
            Self::Warned => "warned",
            Self::Bypass => "bypass",
            Self::Unjudged => "unjudged",
        }
    }
}

/// The gravest first, then by line.
pub fn findings(report: &Report) -> Vec<Finding<'_>> {
    let items = report.items.iter();
    let of_items = items.flat_map(|item| [decided(item), bypassing(item)]);
    let unjudged = report.unjudged.iter().map(unjudged);
    let mut findings: Vec<_> = of_items.flatten().chain(unjudged).collect();
    findings.sort_by_key(|finding| (finding.kind, finding.line));
    findings
}

fn decided(item: &Item) -> Option<Finding<'_>> {
    let kind = match item.status {
        Status::Blocked => Kind::Blocked,
        Status::Unknown => Kind::Unknown,
        Status::Allowed if item.warned => Kind::Warned,
        Status::Allowed => return None,
    };
    let reasons = item.reasons.join("; ");
    let why = match &item.policy_name {
        Some(policy) => format!("{policy}: {reasons}"),
        None => reasons,
    };
    let nearest = item.nearest_allowed.iter().map(|it| format!("use {it}"));
    let waiting = item.allowed_at.iter().map(|it| format!("wait until {it}"));
    let early =
        (item.held_fix.iter()).map(|it| format!("ask for {} with --request-fixes", it.version));
    Some(Finding {
        remedy: early.chain(nearest).chain(waiting).collect(),
        ..about(item, kind, why)
    })
}

fn bypassing(item: &Item) -> Option<Finding<'_>> {
    let origin = item.origin.as_deref()?;
    let why = format!("fetched from {origin}, not through the gateway");
    Some(Finding {
        origin: Some(origin),
        ..about(item, Kind::Bypass, why)
    })
}

fn about(item: &Item, kind: Kind, why: String) -> Finding<'_> {
    Finding {
        kind,
        line: item.line,
        subject: format!("{}@{}", item.package, item.version),
        why,
        remedy: Vec::new(),
        origin: None,
    }
}

fn unjudged(entry: &Unjudged) -> Finding<'_> {
    let (kind, why) = if entry.bypasses_gateway {
        let why = format!(
            "{}, so not judged; not fetched through the gateway",
            entry.reason
        );
        (Kind::Bypass, why)
    } else {
        (Kind::Unjudged, entry.reason.clone())
    };
    Finding {
        kind,
        line: entry.line,
        subject: entry.package.clone(),
        why,
        remedy: Vec::new(),
        origin: None,
    }
}
