//! A rule, compiled for one ecosystem.

use super::{
    Decision, Gap, Subject, Trial, advisory_test::AdvisoryTest, case::Case,
    license_test::LicenseTest, package_test::PackageTest, timestamp,
};
use crate::{
    Action, Ecosystem, Fact, FactKind, Facts, InstallScripts, Relative, ReleaseType, Rule, Span,
};

/// Tests that must all match. A plain rule is an `allOf` of one.
pub(super) struct Matcher(Vec<Test>);

enum Test {
    Packages(PackageTest),
    Advisory(AdvisoryTest),
    ReleaseTypes(Vec<ReleaseType>),
    Fact(FactTest),
}

enum FactTest {
    YoungerThan(Span),
    UnmaintainedFor(Span),
    Deprecated,
    License(LicenseTest),
    InstallScripts(InstallScripts),
    ProvenanceLost,
}

impl Matcher {
    pub fn compile(rule: &Rule, ecosystem: Ecosystem, action: Action) -> Self {
        let mut tests = Vec::new();
        let mut advisory = AdvisoryTest::default();
        let mut pending = vec![rule];
        while let Some(rule) = pending.pop() {
            match rule {
                Rule::AllOf(parts) => pending.extend(parts.iter().rev()),
                Rule::Packages(selectors) => {
                    tests.push(Test::Packages(PackageTest::new(
                        selectors, ecosystem, action,
                    )));
                }
                Rule::CvssMin(score) => advisory.require_cvss(*score),
                Rule::EpssMin(chance) => advisory.require_epss(*chance),
                Rule::KnownExploited(_) => advisory.require_known_exploited(),
                Rule::Advisories(ids) => advisory.require_one_of(ids),
                Rule::ReleaseTypes(kinds) => tests.push(Test::ReleaseTypes(kinds.clone())),
                Rule::YoungerThan(span) => tests.push(Test::Fact(FactTest::YoungerThan(*span))),
                Rule::UnmaintainedFor(span) => {
                    tests.push(Test::Fact(FactTest::UnmaintainedFor(*span)));
                }
                Rule::Deprecated(_) => tests.push(Test::Fact(FactTest::Deprecated)),
                Rule::Licenses(list) => {
                    tests.push(Test::Fact(FactTest::License(LicenseTest::new(list))));
                }
                Rule::InstallScripts(when) => {
                    tests.push(Test::Fact(FactTest::InstallScripts(*when)));
                }
                Rule::ProvenanceLost(_) => tests.push(Test::Fact(FactTest::ProvenanceLost)),
            }
        }
        tests.extend(advisory.into_required().map(Test::Advisory));
        // Tests that cost no request go first: when one fails, no fact is fetched.
        tests.sort_by_key(|test| matches!(test, Test::Fact(_)));
        Self(tests)
    }

    /// The keys of the only packages that can match, if the rule is that narrow.
    pub fn only_names(&self) -> Option<impl Iterator<Item = &str>> {
        self.0.iter().find_map(|test| match test {
            Test::Packages(packages) => packages.only_names(),
            _ => None,
        })
    }

    /// Notes in `decision` which facts it lacked, and when its answer may change.
    pub fn test<'a>(&self, case: &Case<'a>, decision: &mut Decision) -> Trial<'a> {
        let subject = case.subject;
        let mut reasons = Vec::new();
        let mut gap = None;
        for test in &self.0 {
            let trial = match test {
                Test::Packages(test) => test.test(subject),
                Test::Advisory(test) => test.test(case, decision),
                Test::ReleaseTypes(kinds) => release_type(kinds, subject),
                Test::Fact(test) => test
                    .test(&mut Inquiry { case, decision })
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

fn release_type(kinds: &[ReleaseType], subject: Subject<'_>) -> Trial<'static> {
    let kind = subject.version.release_type();
    let described = match kind {
        ReleaseType::Stable => "a stable release",
        ReleaseType::Prerelease => "a prerelease",
        ReleaseType::Dev => "a development version",
        ReleaseType::Snapshot => "a snapshot",
        ReleaseType::Pseudo => "a pseudo-version",
    };
    Trial::because(
        kinds
            .contains(&kind)
            .then(|| format!("{} is {described}", subject.version)),
    )
}

/// Reads facts on a test's behalf, and keeps track of those that are missing.
struct Inquiry<'a, 'd> {
    case: &'d Case<'a>,
    decision: &'d mut Decision,
}

impl<'a> Inquiry<'a, '_> {
    fn read<T>(
        &mut self,
        relative: Relative,
        kind: FactKind,
        field: fn(&Facts) -> &Fact<T>,
    ) -> Result<&'a T, Gap<'a>> {
        let why = match field(self.case.knowledge.evidence.of(relative)) {
            Fact::Known(value) => return Ok(value),
            Fact::Unavailable(why) => Some(&**why),
            Fact::Unread => {
                if !self.decision.wanted.contains(&(relative, kind)) {
                    self.decision.wanted.push((relative, kind));
                }
                None
            }
        };
        Err(Gap::Fact {
            relative,
            kind,
            why,
        })
    }

    /// Whether this version has `flag` set to `value` and its predecessor did not.
    fn turned(
        &mut self,
        value: bool,
        kind: FactKind,
        flag: fn(&Facts) -> &Fact<bool>,
    ) -> Result<bool, Gap<'a>> {
        Ok(*self.read(Relative::Itself, kind, flag)? == value
            && !self.case.knowledge.evidence.is_first
            && *self.read(Relative::Predecessor, kind, flag)? != value)
    }
}

impl FactTest {
    /// The reason when it matches; the missing data as the error.
    fn test<'a>(&self, inquiry: &mut Inquiry<'a, '_>) -> Result<Option<String>, Gap<'a>> {
        use Relative::{Itself, Newest};
        let now = inquiry.case.knowledge.now;
        Ok(match self {
            Self::YoungerThan(span) => {
                let published =
                    *inquiry.read(Itself, FactKind::PublishTime, |f| &f.published_at)?;
                let (event, born) = match inquiry.case.knowledge.evidence.first_seen {
                    Some(seen) if seen > published => ("first seen in the registry", seen),
                    _ => ("published", published),
                };
                let of_age = span.after(born);
                (now < of_age).then(|| {
                    inquiry.decision.revisit_at(of_age);
                    let (born, of_age) = (timestamp(born), timestamp(of_age));
                    format!("{event} {born}, less than {span} ago; old enough at {of_age}")
                })
            }
            Self::UnmaintainedFor(span) => {
                let last = *inquiry.read(Newest, FactKind::PublishTime, |f| &f.published_at)?;
                let abandoned = span.after(last);
                if now < abandoned {
                    inquiry.decision.revisit_at(abandoned);
                }
                (now >= abandoned).then(|| {
                    format!(
                        "no release since {}, more than {span} ago",
                        last.date_naive()
                    )
                })
            }
            Self::Deprecated => inquiry
                .read(Itself, FactKind::Deprecation, |f| &f.deprecation)?
                .as_ref()
                .map(|why| format!("deprecated: {}", why.chars().take(200).collect::<String>())),
            Self::License(test) => {
                let declared = inquiry.read(Itself, FactKind::License, |f| &f.license)?;
                test.objection(declared.as_deref().map(|it| inquiry.case.license(it)))
            }
            Self::InstallScripts(InstallScripts::Any) => inquiry
                .read(Itself, FactKind::InstallScripts, |f| &f.install_scripts)?
                .then(|| "runs code when installed".to_owned()),
            Self::InstallScripts(InstallScripts::Added) => inquiry
                .turned(true, FactKind::InstallScripts, |f| &f.install_scripts)?
                .then(|| "runs code when installed, which the version before did not".to_owned()),
            Self::ProvenanceLost => inquiry
                .turned(false, FactKind::Provenance, |f| &f.provenance)?
                .then(|| "lacks the provenance attestation that the version before had".to_owned()),
        })
    }
}
