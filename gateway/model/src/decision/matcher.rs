//! A rule, compiled for one ecosystem.

use std::sync::Arc;

use super::{
    Decision, Gap, Subject, Trial,
    advisory_condition::AdvisoryCondition,
    case::Case,
    fact_condition::{Change, FactCondition},
    fact_reader::FactReader,
    license_condition::LicenseCondition,
    lookalike_condition::LookalikeCondition,
    package_condition::PackageCondition,
};
use crate::{
    Ecosystem, InstallScripts, NamePattern, Policy, ReleaseType, Rule, lookalike::RestrictedNames,
};

/// Conditions that must all match. A plain rule is an `allOf` of one.
pub(super) struct Matcher(Vec<Condition>);

enum Condition {
    Packages(PackageCondition),
    Lookalike(LookalikeCondition),
    Advisory(AdvisoryCondition),
    ReleaseTypes(Vec<ReleaseType>),
    Fact(FactCondition),
    Unreadable,
}

impl Matcher {
    pub fn compile(
        policy: &Policy,
        ecosystem: Ecosystem,
        reserved: &[(NamePattern, String)],
        restricted: &Arc<RestrictedNames>,
    ) -> Self {
        use Condition::Fact;
        let rules = policy.spec.conditions.parts();
        let holds = rules.iter().filter_map(|rule| match rule {
            Rule::YoungerThan(span) => Some(*span),
            _ => None,
        });
        let hold = holds.min_by_key(|span| span.to_delta());
        let changed = |change| Fact(FactCondition::Changed { change, hold });
        let (mut conditions, mut advisory) = (Vec::new(), AdvisoryCondition::default());
        for rule in rules {
            let mut add = |condition| conditions.push(condition);
            match rule {
                Rule::AllOf(_) => unreachable!("parts are never allOf"),
                Rule::Packages(selectors) => {
                    let action = policy.spec.decision;
                    let condition = PackageCondition::new(selectors, ecosystem, action);
                    add(Condition::Packages(condition));
                }
                Rule::Lookalike(rule) => {
                    let since = policy.created_at;
                    let condition =
                        LookalikeCondition::new(rule, ecosystem, since, reserved, restricted);
                    add(Condition::Lookalike(condition));
                }
                Rule::CvssMin(score) => advisory.require_cvss(*score),
                Rule::EpssMin(chance) => advisory.require_epss(*chance),
                Rule::KnownExploited(_) => advisory.require_known_exploited(),
                Rule::FixAvailable(_) => advisory.require_fix(),
                Rule::AdvisoryOlderThan(span) => advisory.require_age(*span),
                Rule::Advisories(ids) => advisory.require_one_of(ids),
                Rule::ReleaseTypes(kinds) => add(Condition::ReleaseTypes(kinds.clone())),
                Rule::YoungerThan(span) => add(Fact(FactCondition::YoungerThan(*span))),
                Rule::PackageYoungerThan(span) => {
                    add(Fact(FactCondition::PackageYoungerThan(*span)));
                }
                Rule::UnmaintainedFor(span) => add(Fact(FactCondition::UnmaintainedFor(*span))),
                Rule::Deprecated(_) => add(Fact(FactCondition::Deprecated)),
                Rule::Licenses(list) => {
                    add(Fact(FactCondition::License(LicenseCondition::new(list))));
                }
                Rule::InstallScripts(InstallScripts::Any) => {
                    add(Fact(FactCondition::InstallScripts));
                }
                Rule::InstallScripts(InstallScripts::Added) => {
                    add(changed(Change::InstallScriptsAdded));
                }
                Rule::ProvenanceLost(_) => add(changed(Change::ProvenanceLost)),
                Rule::PublisherChanged(_) => add(changed(Change::Publisher)),
            }
        }
        conditions.extend(advisory.into_required().map(Condition::Advisory));
        // The cheapest go first: when one fails, no fact is fetched for the others.
        conditions.sort_by_key(|condition| match condition {
            Fact(FactCondition::YoungerThan(_)) => 1,
            Fact(_) => 2,
            _ => 0,
        });
        Self(conditions)
    }

    /// For a policy that could not be decoded, and so may match whatever its conditions leave.
    pub fn push_unreadable(&mut self) {
        self.0.push(Condition::Unreadable);
    }

    /// The keys of the only packages that can match, if the rule is that narrow.
    pub fn only_names(&self) -> Option<impl Iterator<Item = &str>> {
        self.0.iter().find_map(|condition| match condition {
            Condition::Packages(packages) => packages.only_names(),
            _ => None,
        })
    }

    /// Notes in `decision` which facts it lacked, and when its answer may change.
    pub fn evaluate<'a>(&self, case: &Case<'a>, decision: &mut Decision) -> Trial<'a> {
        let subject = case.subject;
        let mut reasons = Vec::new();
        let mut gap = None;
        for condition in &self.0 {
            let trial = match condition {
                Condition::Unreadable => Trial::Unknown(Gap::Unreadable),
                Condition::Packages(condition) => condition.evaluate(subject),
                Condition::Lookalike(condition) => condition.evaluate(case, decision),
                Condition::Advisory(condition) => condition.evaluate(case, decision),
                Condition::ReleaseTypes(kinds) => release_type(kinds, subject, self.0.len() == 1),
                Condition::Fact(condition) => condition
                    .evaluate(&mut FactReader { case, decision })
                    .map_or_else(Trial::Unknown, Trial::because),
            };
            match trial {
                Trial::NoMatch => return Trial::NoMatch,
                Trial::Match(more) => reasons.extend(more),
                Trial::Unknown(missing) => gap = gap.or(Some(missing)),
            }
        }
        gap.map_or(Trial::Match(reasons), Trial::Unknown)
    }
}

fn release_type(kinds: &[ReleaseType], subject: Subject<'_>, is_alone: bool) -> Trial<'static> {
    let kind = subject.version.release_type();
    let described = match kind {
        _ if !kinds.contains(&kind) => return Trial::NoMatch,
        // Beside other reasons, this one tells a developer nothing.
        ReleaseType::Stable if !is_alone => return Trial::Match(Vec::new()),
        ReleaseType::Stable => "a stable release",
        ReleaseType::Prerelease => "a prerelease",
        ReleaseType::Dev => "a development version",
        ReleaseType::Snapshot => "a snapshot",
        ReleaseType::Pseudo => "a pseudo-version",
    };
    Trial::Match(vec![format!("{} is {described}", subject.version)])
}
