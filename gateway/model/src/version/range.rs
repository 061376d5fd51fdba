//! The one range syntax that policies use in every ecosystem.

use std::{cmp::Ordering, fmt};

use super::{InvalidVersion, Version};
use crate::Ecosystem;

const MAX_COMPARISONS: usize = 64;
const USE_COMPARISONS: &str = "write comparisons instead, such as \">=1.2, <2\"";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Operator {
    AtLeast,
    AtMost,
    Not,
    Exactly,
    Above,
    Below,
}

/// Longer spellings come before their prefixes.
const OPERATORS: [(&str, Operator); 7] = [
    (">=", Operator::AtLeast),
    ("<=", Operator::AtMost),
    ("!=", Operator::Not),
    ("==", Operator::Exactly),
    ("=", Operator::Exactly),
    (">", Operator::Above),
    ("<", Operator::Below),
];

impl Operator {
    fn accepts(self, ordering: Ordering) -> bool {
        match self {
            Self::AtLeast => ordering.is_ge(),
            Self::AtMost => ordering.is_le(),
            Self::Not => ordering.is_ne(),
            Self::Exactly => ordering.is_eq(),
            Self::Above => ordering.is_gt(),
            Self::Below => ordering.is_lt(),
        }
    }

    fn needs_order(self) -> bool {
        !matches!(self, Self::Exactly | Self::Not)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Comparison {
    operator: Operator,
    bound: Version,
}

impl Comparison {
    fn holds_for(&self, version: &Version) -> Option<bool> {
        let can_tell = if self.operator.needs_order() {
            version.is_comparable()
        } else {
            !version.is_unknown() || self.bound.is_unknown()
        };
        can_tell.then(|| self.operator.accepts(version.cmp(&self.bound)))
    }

    /// Whether this, as a lower limit, lies above `other` as an upper limit.
    fn lies_above(&self, other: &Self) -> bool {
        use Operator::{Above, AtLeast, AtMost, Below, Exactly, Not};
        match (self.operator, other.operator) {
            (AtLeast | Exactly, AtMost | Exactly) => self.bound > other.bound,
            (AtLeast | Exactly | Above, AtMost | Exactly | Below) => self.bound >= other.bound,
            (Exactly, Not) => self.bound == other.bound,
            _ => false,
        }
    }
}

/// Comparisons that must all hold (`>=1.2, <2`), an exact version, or `*` for every version.
///
/// A bound is a point in the ecosystem's order: `1.2` is `1.2.0`, and `<2` holds for `2.0.0-rc.1`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct VersionRange(Box<[Comparison]>);

impl VersionRange {
    /// Refuses the package managers' own shorthands, which mean something else in each of them.
    pub fn parse(ecosystem: Ecosystem, text: &str) -> Result<Self, InvalidVersion> {
        comparisons(ecosystem, text)
            .map(|comparisons| Self(comparisons.into()))
            .map_err(|reason| InvalidVersion::new(ecosystem, "version range", text, reason))
    }

    /// `None` when the answer depends on the order of a version that is not comparable.
    pub fn contains(&self, version: &Version) -> Option<bool> {
        let mut answer = Some(true);
        for comparison in &self.0 {
            match comparison.holds_for(version) {
                Some(true) => {}
                Some(false) => return Some(false),
                None => answer = None,
            }
        }
        answer
    }
}

fn comparisons(ecosystem: Ecosystem, text: &str) -> Result<Vec<Comparison>, String> {
    if text.trim() == "*" {
        return Ok(Vec::new());
    }
    let is_separator = |c: char| c == ',' || c.is_whitespace();
    let mut comparisons = Vec::new();
    let mut rest = text.trim_matches(is_separator);
    while !rest.is_empty() {
        if comparisons.len() == MAX_COMPARISONS {
            return Err(format!("it has more than {MAX_COMPARISONS} comparisons"));
        }
        let (after, operator) = OPERATORS
            .iter()
            .find_map(|&(sign, operator)| Some((rest.strip_prefix(sign)?.trim_start(), operator)))
            .unwrap_or((rest, Operator::Exactly));
        let (bound, after) = after.split_once(is_separator).unwrap_or((after, ""));
        comparisons.push(comparison(ecosystem, operator, bound)?);
        rest = after.trim_start_matches(is_separator);
    }
    if comparisons.is_empty() {
        return Err("it is empty; write * for every version".to_owned());
    }
    let is_contradicted =
        |lower: &Comparison| comparisons.iter().any(|upper| lower.lies_above(upper));
    if comparisons.iter().any(is_contradicted) {
        return Err(
            "no version meets all of its comparisons; give each alternative its own entry"
                .to_owned(),
        );
    }
    Ok(comparisons)
}

fn comparison(ecosystem: Ecosystem, operator: Operator, bound: &str) -> Result<Comparison, String> {
    if bound.is_empty() {
        return Err("a version must follow each operator".to_owned());
    }
    if bound.contains('|') {
        return Err("|| is not supported; give each alternative its own entry".to_owned());
    }
    if let Some(shorthand) = shorthand(bound) {
        return Err(format!("{shorthand} are not supported; {USE_COMPARISONS}"));
    }
    let bound = Version::parse(ecosystem, bound).map_err(|error| error.to_string())?;
    if operator.needs_order() && !bound.is_comparable() {
        return Err(format!(
            "{bound} has no place in the order of releases, so it can only be matched exactly"
        ));
    }
    Ok(Comparison { operator, bound })
}

/// Names the foreign range syntax that `bound` uses, if any. Maven and PyPI would take some of it
/// for an odd version.
pub(super) fn shorthand(bound: &str) -> Option<&'static str> {
    // With a suffix, as in Composer's 1.x-dev, it is the name of a version.
    let is_open =
        !bound.contains('-') && bound.split('.').any(|part| matches!(part, "x" | "X" | "+"));
    if bound.starts_with(['^', '~']) {
        Some("^ and ~")
    } else if bound.contains(['[', ']', '(', ')']) {
        Some("intervals in brackets")
    } else if bound == "-" {
        Some("hyphen ranges")
    } else if bound.contains('*') || is_open {
        Some("wildcards")
    } else if matches!(bound, "latest" | "LATEST" | "RELEASE") {
        Some("tags")
    } else {
        None
    }
}

impl fmt::Display for VersionRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return f.write_str("*");
        }
        for (index, Comparison { operator, bound }) in self.0.iter().enumerate() {
            let separator = if index == 0 { "" } else { ", " };
            let sign = OPERATORS
                .iter()
                .find(|(_, named)| named == operator && *named != Operator::Exactly)
                .map_or("", |(sign, _)| sign);
            write!(f, "{separator}{sign}{bound}")?;
        }
        Ok(())
    }
}
