//! The rules about advisories: `cvssMin`, `epssMin`, `knownExploited` and `advisories`.

use std::{collections::HashSet, fmt::Write as _};

use super::{Decision, Gap, Knowledge, Trial, case::Case};
use crate::{Advisory, Feed};

/// Terminals cut long messages short; package check lists the rest.
const MOST_REASONS: usize = 5;

/// Conditions that one and the same advisory must meet.
#[derive(Default, PartialEq)]
pub(super) struct AdvisoryCondition {
    cvss_min: Option<f64>,
    epss_min: Option<f64>,
    known_exploited: bool,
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
        let affecting = case.advisories().iter().copied();
        let mut matches: Vec<_> = affecting
            .filter(|advisory| self.is_met_by(advisory))
            .collect();
        // A stale feed cannot clear a version, but what it does say still stands.
        if !matches.is_empty() {
            let score = |advisory: &Advisory| advisory.cvss.unwrap_or_default();
            matches.sort_by(|a, b| score(b).total_cmp(&score(a)));
            let worst = matches.into_iter().take(MOST_REASONS);
            return Trial::Match(worst.map(|advisory| self.describe(advisory)).collect());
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
            && self
                .named_in
                .iter()
                .all(|ids| names(advisory).any(|name| ids.contains(&name.to_uppercase())))
    }

    fn describe(&self, advisory: &Advisory) -> String {
        let mut text = advisory.id.to_string();
        if let Some(cve) = names(advisory)
            .skip(1)
            .find(|name| name.starts_with("CVE-"))
        {
            let _ = write!(text, " ({cve})");
        }
        let traits = [
            advisory.cvss.map(|score| format!("has CVSS {score:.1}")),
            self.epss_min
                .and(advisory.epss)
                .map(|chance| format!("has EPSS {chance}")),
            self.known_exploited
                .then(|| "is known to be exploited".to_owned()),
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

fn names(advisory: &Advisory) -> impl Iterator<Item = &str> {
    std::iter::once(&*advisory.id).chain(advisory.aliases.iter().map(AsRef::as_ref))
}
