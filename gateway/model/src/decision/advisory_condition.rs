//! The rules about advisories, such as `cvssMin` and `fixAvailable`.

use std::{collections::HashSet, fmt::Write as _};

use super::{Decision, Gap, Knowledge, Subject, Trial, case::Case};
use crate::{Advisory, Feed, Span, Version};

/// Terminals cut long messages short; package check lists the rest.
const MOST_REASONS: usize = 5;

/// Conditions that one and the same advisory must meet.
#[derive(Default, PartialEq)]
pub(super) struct AdvisoryCondition {
    cvss_min: Option<f64>,
    epss_min: Option<f64>,
    known_exploited: bool,
    needs_fix: bool,
    older_than: Option<Span>,
    /// Upper-case ids, of which the advisory needs one from each set.
    named_in: Vec<HashSet<String>>,
}

impl AdvisoryCondition {
    pub fn require_cvss(&mut self, score: f64) {
        self.cvss_min = Some(self.cvss_min.map_or(score, |min| min.max(score)));
    }

    pub fn require_epss(&mut self, chance: f64) {
        self.epss_min = Some(self.epss_min.map_or(chance, |min| min.max(chance)));
    }

    pub fn require_known_exploited(&mut self) {
        self.known_exploited = true;
    }

    pub fn require_fix(&mut self) {
        self.needs_fix = true;
    }

    pub fn require_age(&mut self, age: Span) {
        self.older_than = self.older_than.max(Some(age));
    }

    pub fn require_one_of(&mut self, ids: &[String]) {
        self.named_in
            .push(ids.iter().map(|id| id.trim().to_uppercase()).collect());
    }

    /// `None` when nothing was required.
    pub fn into_required(self) -> Option<Self> {
        (self != Self::default()).then_some(self)
    }

    pub fn evaluate(&self, case: &Case<'_>, decision: &mut Decision) -> Trial<'static> {
        let Knowledge { threats, now, .. } = case.knowledge;
        let Subject { name, version, .. } = case.subject;
        let mut matches = Vec::new();
        for &advisory in case.advisories().iter().filter(|it| self.is_met_by(it)) {
            let fix = self.needs_fix.then(|| threats.fix(advisory, name, version));
            let old_enough_at = self.older_than.map(|age| age.after(advisory.published_at));
            match (fix, old_enough_at) {
                (Some(None), _) => {}
                (_, Some(moment)) if now < moment => decision.revisit_at(moment),
                (fix, _) => matches.push((advisory, fix.flatten())),
            }
        }
        // A stale feed cannot clear a version, but what it does say still stands.
        if !matches.is_empty() {
            return Trial::Match(self.reasons(matches));
        }
        let feeds = [
            Some(Feed::Osv(case.subject.name.ecosystem())),
            self.epss_min.map(|_| Feed::Epss),
            self.known_exploited.then_some(Feed::Kev),
        ];
        for feed in feeds.into_iter().flatten() {
            match threats.usable_until(feed, now) {
                Ok(stale_at) => decision.revisit_at(stale_at),
                Err(gap) => return Trial::Unknown(Gap::Feed(gap)),
            }
        }
        Trial::NoMatch
    }

    fn is_met_by(&self, advisory: &Advisory) -> bool {
        let reaches = |value: Option<f64>, min: Option<f64>| {
            min.is_none_or(|min| value.is_some_and(|value| value >= min))
        };
        reaches(advisory.cvss, self.cvss_min)
            && reaches(advisory.epss, self.epss_min)
            && (advisory.known_exploited || !self.known_exploited)
            && self.named_in.iter().all(|ids| {
                advisory
                    .names()
                    .any(|name| ids.contains(&name.to_uppercase()))
            })
    }

    /// The worst first, and one for each vulnerability, however many records describe it.
    fn reasons(&self, mut matches: Vec<(&Advisory, Option<&Version>)>) -> Vec<String> {
        matches.sort_by(|(a, _), (b, _)| a.cmp_worst_first(b));
        let mut named: Vec<(&Advisory, _)> = Vec::new();
        for (advisory, fix) in matches {
            if named.len() < MOST_REASONS && !named.iter().any(|(it, _)| it.is_twin_of(advisory)) {
                named.push((advisory, fix));
            }
        }
        let reasons = named.into_iter();
        reasons.map(|(it, fix)| self.describe(it, fix)).collect()
    }

    fn describe(&self, advisory: &Advisory, fix: Option<&Version>) -> String {
        let mut text = advisory.id.to_string();
        if let Some(cve) = advisory.aliases.iter().find(|it| it.starts_with("CVE-")) {
            let _ = write!(text, " ({cve})");
        }
        let traits = [
            advisory.cvss.map(|score| format!("has CVSS {score:.1}")),
            self.epss_min
                .and(advisory.epss)
                .map(|chance| format!("has EPSS {chance}")),
            self.known_exploited
                .then(|| "is known to be exploited".to_owned()),
            self.older_than.map(|_| {
                format!(
                    "has been known since {}",
                    advisory.published_at.date_naive()
                )
            }),
            fix.map(|version| format!("is fixed in {version}")),
        ];
        let traits: Vec<_> = traits.into_iter().flatten().collect();
        if traits.is_empty() {
            text.push_str(" affects this version");
        } else {
            let _ = write!(text, " {}", traits.join(" and "));
        }
        if !advisory.summary.is_empty() {
            let _ = write!(text, ": {}", advisory.summary);
        }
        text
    }
}
