//! The decision: one pure function behind downloads, steering and package check.
//!
//! A [`Rulebook`] is the configuration compiled for speed. [`Rulebook::decide`] reads only what it
//! is given. When a rule needs a fact that has not been read, the [`Decision`] lists it in
//! `wanted`, and the caller fetches it and asks again. So a download costs the registry nothing
//! for rules that never come into play.

mod advisory_condition;
mod audiences;
mod case;
mod chapter;
mod compiled;
mod fact_condition;
mod fact_reader;
mod gap;
mod license_condition;
mod lookalike_condition;
mod matcher;
mod package_condition;
mod policy_index;
mod restricted_names;
mod rulebook;
#[cfg(test)]
mod tests;
mod walk;

use std::sync::Arc;

use chrono::{DateTime, SecondsFormat, Utc};
use uuid::Uuid;

use self::gap::Gap;
pub use self::rulebook::Rulebook;
use crate::{
    Action, Caller, Evidence, FactKind, Guard, Monitored, PackageName, Relative, ThreatData,
    Version, Visibility,
};

/// One version, as one caller reaches it through one remote.
#[derive(Debug, Clone, Copy)]
pub struct Subject<'a> {
    pub caller: &'a Caller,
    pub name: &'a PackageName,
    pub version: &'a Version,
    /// The file's name. `None` when the whole version is judged, as in steering.
    pub file: Option<&'a str>,
    pub role: FileRole,
    /// The remote, and each virtual repository that the request passed on its way there.
    pub repositories: &'a [Uuid],
    pub visibility: Visibility,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum FileRole {
    Content,
    /// A file that resolvers read even for versions that lose, such as a `go.mod` or a POM. If
    /// policies applied to it, nobody could upgrade past a blocked version.
    GraphDescriptor,
}

/// What is known when a decision is made.
#[derive(Clone, Copy)]
pub struct Knowledge<'a> {
    pub threats: &'a ThreatData,
    pub evidence: &'a Evidence,
    pub now: DateTime<Utc>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Decision {
    pub verdict: Verdict,
    /// Enforcing `WARN` policies that matched.
    pub warnings: Vec<Finding>,
    pub monitored: Vec<Monitored>,
    /// Policies that were passed over for want of data.
    pub skipped: Vec<Finding>,
    /// The exception that lifted a policy.
    pub exception_id: Option<Uuid>,
    /// Unread facts that a rule asked for.
    pub wanted: Vec<(Relative, FactKind)>,
    /// The first of them that an enforcing policy asked for.
    pub needed: Option<(Relative, FactKind)>,
    /// When the passing of time alone may change this decision.
    pub valid_until: Option<DateTime<Utc>>,
    /// A team's policy blocked it, or an exception that is not for everyone lifted a policy.
    pub is_teams_own: bool,
}

/// What one team's policies and exceptions do to a decision.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TeamEffect {
    /// They leave it as it is for callers outside the team, until that moment if there is one.
    None(Option<DateTime<Utc>>),
    /// One of them applies, or lacks a fact.
    Possible,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    /// Served; by the word of an `ALLOW` policy if one is named.
    Allowed(Option<Finding>),
    Blocked(Finding),
    /// Not served, because data that could change the outcome is missing.
    Unknown(Finding),
}

impl Default for Verdict {
    fn default() -> Self {
        Self::Allowed(None)
    }
}

/// What one check had to say.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub guard: Guard,
    pub policy_id: Option<Uuid>,
    pub policy_name: Arc<str>,
    pub reasons: Vec<String>,
}

impl Decision {
    pub fn blocked(finding: Finding) -> Self {
        Self {
            verdict: Verdict::Blocked(finding),
            ..Self::default()
        }
    }

    /// The outcome as the ledger puts it.
    pub fn action(&self) -> Action {
        match self.verdict {
            Verdict::Allowed(_) if self.warnings.is_empty() => Action::Allow,
            Verdict::Allowed(_) => Action::Warn,
            Verdict::Blocked(_) | Verdict::Unknown(_) => Action::Block,
        }
    }

    /// The check that the outcome is credited to.
    pub fn cause(&self) -> Option<&Finding> {
        match &self.verdict {
            Verdict::Allowed(finding) => self.warnings.first().or(finding.as_ref()),
            Verdict::Blocked(finding) | Verdict::Unknown(finding) => Some(finding),
        }
    }

    /// The cause's reasons, followed by whatever else bore on a download that is served.
    pub fn reasons(&self) -> Vec<String> {
        let mut reasons = self
            .cause()
            .map(|cause| cause.reasons.clone())
            .unwrap_or_default();
        if matches!(self.verdict, Verdict::Allowed(_)) {
            reasons.extend(self.warnings.iter().skip(1).map(|warning| {
                format!(
                    "policy \"{}\" warns: {}",
                    warning.policy_name,
                    warning.summary()
                )
            }));
            reasons.extend(self.skipped.iter().map(|skipped| {
                let (name, gap) = (&skipped.policy_name, skipped.summary());
                format!("policy \"{name}\" was passed over because its data is unknown: {gap}")
            }));
            reasons.extend(
                self.exception_id
                    .map(|_| "allowed by an exception".to_owned()),
            );
        }
        reasons
    }

    fn revisit_at(&mut self, moment: DateTime<Utc>) {
        self.valid_until = Some(self.valid_until.map_or(moment, |until| until.min(moment)));
    }
}

impl Finding {
    /// For a caller who may not read the repository with that key.
    pub fn forbidden(repository: &str) -> Self {
        Self {
            guard: Guard::Repository,
            policy_id: None,
            policy_name: "Repository access".into(),
            reasons: vec![format!(
                "you are in none of the teams that may read repository {repository}"
            )],
        }
    }

    /// The check, in words that complete "blocked by …".
    pub fn source(&self) -> String {
        match self.guard {
            Guard::Policy => format!("policy '{}'", self.policy_name),
            Guard::Repository | Guard::Namespace | Guard::Malware | Guard::Content => {
                self.policy_name.to_string()
            }
        }
    }

    /// The reasons on one line.
    pub fn summary(&self) -> String {
        self.reasons.join("; ")
    }
}

/// What trying a rule on a version gave.
#[derive(Debug, Clone, PartialEq, Eq)]
enum Trial<'a> {
    Match(Vec<String>),
    NoMatch,
    Unknown(Gap<'a>),
}

impl Trial<'_> {
    fn because(reason: Option<String>) -> Self {
        reason.map_or(Self::NoMatch, |reason| Self::Match(vec![reason]))
    }
}

fn timestamp(moment: DateTime<Utc>) -> String {
    moment.to_rfc3339_opts(SecondsFormat::Secs, true)
}
