use chrono::{DateTime, Utc};

use super::{Affected, Severity};

/// What an OSV record reports.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum OsvKind {
    Vulnerability,
    /// A `MAL-` record.
    Malware,
    /// An advisory that its database marks as malicious code.
    Both,
}

impl OsvKind {
    pub fn is_vulnerability(self) -> bool {
        self != Self::Malware
    }

    pub fn is_malware(self) -> bool {
        self != Self::Vulnerability
    }
}

/// What one OSV record says about one package: all that the gateway keeps of it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct OsvEntry {
    pub id: String,
    pub kind: OsvKind,
    pub package: String,
    pub affected: Affected,
    pub summary: String,
    pub aliases: Vec<String>,
    /// The record's own score, before its aliases are considered.
    pub severity: Option<Severity>,
    /// When the record was published, or last changed if it does not say.
    pub published_at: DateTime<Utc>,
}

impl OsvEntry {
    /// An entry with no summary, aliases, score or date.
    pub fn new(id: &str, kind: OsvKind, package: &str, affected: Affected) -> Self {
        Self {
            id: id.to_owned(),
            kind,
            package: package.to_owned(),
            affected,
            summary: String::new(),
            aliases: Vec::new(),
            severity: None,
            published_at: DateTime::UNIX_EPOCH,
        }
    }
}

#[cfg(test)]
impl OsvEntry {
    /// Gives it a CVSS 3 score.
    #[must_use]
    pub fn scored(mut self, score: f64) -> Self {
        self.severity = Some(Severity::new(super::SeverityBasis::Cvss3, score));
        self
    }

    #[must_use]
    pub fn aliased(mut self, alias: &str) -> Self {
        self.aliases.push(alias.to_owned());
        self
    }
}
