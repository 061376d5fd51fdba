//! A policy's `conditions`, as users write them.

mod reading;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use utoipa::ToSchema;

use crate::{
    Ecosystem, FactKind, Invalid, NamePattern, PackageName, ReleaseType, Span, VersionRange,
    nullable,
};

const MAX_ENTRIES: usize = 10_000;
const MAX_PARTS: usize = 16;

/// Which versions a policy is about: an object with exactly one rule.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(remote = "Self", rename_all = "camelCase")]
pub enum Rule {
    /// Has one of these names, and a version in its range.
    Packages(Vec<PackageSelector>),
    /// Has an advisory that scores at least this.
    CvssMin(f64),
    /// Is affected by one of these advisory ids or aliases.
    Advisories(Vec<String>),
    /// Has an advisory with at least this probability of being exploited.
    EpssMin(f64),
    /// Has an advisory on CISA's list of known exploited vulnerabilities.
    KnownExploited(bool),
    /// Has an advisory that names a later version as its fix.
    FixAvailable(bool),
    /// Has an advisory that was published at least this long ago.
    AdvisoryOlderThan(Span),
    /// Was published more recently than this.
    YoungerThan(Span),
    /// Belongs to a package whose first release is more recent than this.
    PackageYoungerThan(Span),
    /// Belongs to a package with no release for this long.
    UnmaintainedFor(Span),
    /// Is deprecated, yanked or abandoned.
    Deprecated(bool),
    /// Is one of these kinds of release.
    ReleaseTypes(Vec<ReleaseType>),
    /// Cannot be used within this list of licences.
    Licenses(LicenseList),
    /// Runs code when installed.
    InstallScripts(InstallScripts),
    /// Lacks the attestation that its predecessor had.
    ProvenanceLost(bool),
    /// Comes from an account that published no earlier version and was no maintainer.
    PublisherChanged(bool),
    /// Has a name that is not in use, and that imitates one that is.
    Lookalike(Lookalike),
    /// Matches all of these; advisory rules, on one and the same advisory.
    #[schema(no_recursion)]
    AllOf(Vec<Rule>),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PackageSelector {
    /// A package name, in which `*` stands for any text.
    pub name: String,
    /// An exact version, or comparisons joined by commas: `>=1.2, <2`. Left out: all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub versions: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Lookalike {
    /// Names that count as in use, beside those that are reserved or were served lately.
    #[serde(default, deserialize_with = "nullable::or_default")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub of: Vec<String>,
}

/// Either `deny` or `allow`, as SPDX identifiers in which `*` stands for any text.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct LicenseList {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deny: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub allow: Option<Vec<String>>,
    /// With `allow`: whether a version that declares no licence passes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub allow_undeclared: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum InstallScripts {
    Any,
    /// Only where the version before had none.
    Added,
}

impl Serialize for Rule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

// The derived reader would call a second rule a syntax error.
impl<'de> Deserialize<'de> for Rule {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(reading::OneRule)
    }
}

impl Rule {
    /// The rules that must all match, none of which is an `allOf`.
    pub fn parts(&self) -> Vec<&Self> {
        match self {
            Self::AllOf(parts) => parts.iter().flat_map(Self::parts).collect(),
            _ => vec![self],
        }
    }

    /// What the rule needs a registry to say.
    pub fn facts(&self) -> impl Iterator<Item = FactKind> {
        self.parts().into_iter().filter_map(|part| match part {
            Self::YoungerThan(_) | Self::PackageYoungerThan(_) | Self::UnmaintainedFor(_) => {
                Some(FactKind::PublishTime)
            }
            Self::Licenses(_) => Some(FactKind::License),
            Self::Deprecated(_) => Some(FactKind::Deprecation),
            Self::InstallScripts(_) => Some(FactKind::InstallScripts),
            Self::ProvenanceLost(_) => Some(FactKind::Provenance),
            Self::PublisherChanged(_) => Some(FactKind::Publisher),
            Self::AllOf(_)
            | Self::Packages(_)
            | Self::Lookalike(_)
            | Self::ReleaseTypes(_)
            | Self::CvssMin(_)
            | Self::Advisories(_)
            | Self::EpssMin(_)
            | Self::KnownExploited(_)
            | Self::FixAvailable(_)
            | Self::AdvisoryOlderThan(_) => None,
        })
    }

    /// Whether it matches only versions that an advisory affects.
    pub fn reads_advisories(&self) -> bool {
        match self {
            Self::AllOf(parts) => parts.iter().any(Self::reads_advisories),
            _ => matches!(
                self,
                Self::CvssMin(_)
                    | Self::Advisories(_)
                    | Self::EpssMin(_)
                    | Self::KnownExploited(_)
                    | Self::FixAvailable(_)
                    | Self::AdvisoryOlderThan(_)
            ),
        }
    }

    /// Whether it matches only while a version, or its package, is new.
    pub fn is_cooldown(&self) -> bool {
        match self {
            Self::AllOf(parts) => parts.iter().any(Self::is_cooldown),
            _ => matches!(self, Self::YoungerThan(_) | Self::PackageYoungerThan(_)),
        }
    }

    /// Whether that ecosystem has the facts that the rule asks about.
    pub fn works_in(&self, ecosystem: Ecosystem) -> bool {
        self.facts().all(|fact| fact.exists_in(ecosystem))
    }

    pub fn validate(&self, scope: &[Ecosystem]) -> Result<(), Invalid> {
        self.validate_at("conditions", scope)
    }

    fn validate_at(&self, parent: &str, scope: &[Ecosystem]) -> Result<(), Invalid> {
        let field = |name: &str| format!("{parent}.{name}");
        match self {
            Self::Packages(selectors) => {
                check_entries(&field("packages"), selectors.len(), MAX_ENTRIES)?;
                selectors.iter().enumerate().try_for_each(|(i, selector)| {
                    selector.validate(&field(&format!("packages[{i}]")), scope)
                })
            }
            Self::CvssMin(cvss) => check_between_zero_and(10.0, &field("cvssMin"), *cvss),
            Self::EpssMin(chance) => check_between_zero_and(1.0, &field("epssMin"), *chance),
            Self::Advisories(ids) => check_labels(&field("advisories"), ids),
            Self::KnownExploited(on) => check_true(&field("knownExploited"), *on),
            Self::FixAvailable(on) => check_true(&field("fixAvailable"), *on),
            Self::Deprecated(on) => check_true(&field("deprecated"), *on),
            Self::ProvenanceLost(on) => check_true(&field("provenanceLost"), *on),
            Self::PublisherChanged(on) => check_true(&field("publisherChanged"), *on),
            Self::Lookalike(rule) => rule.validate(&field("lookalike.of"), scope),
            Self::ReleaseTypes(kinds) => {
                check_entries(&field("releaseTypes"), kinds.len(), MAX_PARTS)
            }
            Self::Licenses(list) => list.validate(&field("licenses")),
            Self::YoungerThan(_)
            | Self::PackageYoungerThan(_)
            | Self::UnmaintainedFor(_)
            | Self::AdvisoryOlderThan(_)
            | Self::InstallScripts(_) => Ok(()),
            Self::AllOf(parts) => {
                check_entries(&field("allOf"), parts.len(), MAX_PARTS)?;
                parts.iter().enumerate().try_for_each(|(i, part)| {
                    let field = field(&format!("allOf[{i}]"));
                    match part {
                        Self::AllOf(_) => Err(Invalid::new(field, "allOf cannot be nested")),
                        _ => part.validate_at(&field, scope),
                    }
                })
            }
        }
    }
}

impl PackageSelector {
    /// A selector has to make sense in one ecosystem of the policy's, not in each.
    fn validate(&self, field: &str, scope: &[Ecosystem]) -> Result<(), Invalid> {
        let mut bad_name = None;
        let mut bad_range = None;
        for &ecosystem in scope {
            if let Err(error) = NamePattern::parse(ecosystem, &self.name) {
                bad_name.get_or_insert_with(|| Invalid::new(format!("{field}.name"), error));
            } else if let Some(range) = &self.versions
                && let Err(error) = VersionRange::parse(ecosystem, range)
            {
                bad_range.get_or_insert_with(|| Invalid::new(format!("{field}.versions"), error));
            } else {
                return Ok(());
            }
        }
        bad_range.or(bad_name).map_or(Ok(()), Err)
    }
}

impl Lookalike {
    /// A name has to be valid in one ecosystem of the policy's, not in each.
    fn validate(&self, field: &str, scope: &[Ecosystem]) -> Result<(), Invalid> {
        Invalid::check_count(field, self.of.len(), MAX_ENTRIES)?;
        self.of.iter().enumerate().try_for_each(|(i, name)| {
            let parsed = scope
                .iter()
                .map(|&it| PackageName::parse(it, name).map(drop));
            let first_valid = parsed.reduce(|earlier, later| later.or(earlier));
            (first_valid.unwrap_or(Ok(()))).map_err(|it| Invalid::new(format!("{field}[{i}]"), it))
        })
    }
}

impl LicenseList {
    fn validate(&self, field: &str) -> Result<(), Invalid> {
        let (field, entries) = match (&self.deny, &self.allow, self.allow_undeclared) {
            (Some(deny), None, None) => (format!("{field}.deny"), deny),
            (None, Some(allow), _) => (format!("{field}.allow"), allow),
            (Some(_), None, Some(_)) => {
                return Err(Invalid::new(field, "allowUndeclared goes with allow only"));
            }
            _ => return Err(Invalid::new(field, "must hold either deny or allow")),
        };
        check_labels(&field, entries)
    }
}

fn check_entries(field: &str, count: usize, max: usize) -> Result<(), Invalid> {
    if count == 0 {
        return Err(Invalid::new(field, "must not be empty"));
    }
    Invalid::check_count(field, count, max)
}

fn check_labels(field: &str, labels: &[String]) -> Result<(), Invalid> {
    check_entries(field, labels.len(), MAX_ENTRIES)?;
    let check =
        |(i, label): (usize, &String)| Invalid::check_label(&format!("{field}[{i}]"), label, 200);
    labels.iter().enumerate().try_for_each(check)
}

fn check_between_zero_and(max: f64, field: &str, value: f64) -> Result<(), Invalid> {
    if (0.0..=max).contains(&value) {
        return Ok(());
    }
    Err(Invalid::new(field, format!("must be between 0 and {max}")))
}

fn check_true(field: &str, value: bool) -> Result<(), Invalid> {
    if value {
        return Ok(());
    }
    Err(Invalid::new(
        field,
        "must be true; to switch the policy off, set enabled to false",
    ))
}
