//! Which versions of a package a record covers.
//!
//! OSV writes a range as a list of events in any order
//! (<https://ossf.github.io/osv-schema/#evaluation>). They are turned into intervals once, when the
//! feed is read. Wherever a version can't be ordered, the doubt counts as affected.

use std::ops::{Bound, RangeBounds};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Ecosystem, Version};

/// One event of an OSV range, as OSV writes it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(test, derive(Deserialize), serde(rename_all = "snake_case"))]
pub enum RangeEvent {
    Introduced(String),
    Fixed(String),
    LastAffected(String),
    Limit(String),
}

/// The versions in any of the ranges, and those listed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Affected {
    pub ranges: Vec<AffectedRange>,
    pub versions: Vec<String>,
}

/// An interval of versions. With no bound at all, it holds every version.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AffectedRange {
    /// The first version inside.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub introduced: Option<String>,
    /// The first version past the end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fixed: Option<String>,
    /// The last version inside.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_affected: Option<String>,
}

impl Affected {
    pub fn all() -> Self {
        AffectedRange::default().into()
    }

    /// Every version older than `fixed`.
    pub fn before(fixed: &str) -> Self {
        let fixed = Some(fixed.to_owned());
        Self::from(AffectedRange {
            fixed,
            ..AffectedRange::default()
        })
    }

    pub fn only(version: &str) -> Self {
        Self {
            ranges: Vec::new(),
            versions: vec![version.to_owned()],
        }
    }

    /// Reads one `affected` item of a record: the events of each range, and the listed versions.
    pub fn from_osv<'a>(
        ecosystem: Ecosystem,
        ranges: impl IntoIterator<Item = &'a [RangeEvent]>,
        mut versions: Vec<String>,
    ) -> Self {
        let mut ranges: Vec<AffectedRange> = ranges
            .into_iter()
            .flat_map(|events| ranges_of(ecosystem, events))
            .collect();
        if !versions.is_empty() {
            // The list says what a range meant better than an end that has to be left open.
            ranges.retain(|range| range.bounds().all(|at| bound(ecosystem, at).is_some()));
            // OSV expands every range into the list, which is most of the feed's bulk.
            let intervals: Vec<_> = ranges.iter().map(|r| r.interval(ecosystem)).collect();
            versions.retain(|text| {
                !listed(ecosystem, text).is_some_and(|v| intervals.iter().any(|i| i.holds(&v)))
            });
        }
        Self { ranges, versions }
    }

    pub fn is_empty(&self) -> bool {
        self.ranges.is_empty() && self.versions.is_empty()
    }

    /// For a single question. Downloads ask an index instead.
    pub fn covers(&self, version: &Version) -> bool {
        let ecosystem = version.ecosystem();
        let mut versions = self.versions.iter().filter_map(|it| listed(ecosystem, it));
        (self.ranges.iter()).any(|range| range.interval(ecosystem).holds(version))
            || versions.any(|it| it == *version)
    }

    /// Whether `other` covers every version that this does. A range must fit in one of its ranges.
    pub fn is_within(&self, other: &Self, ecosystem: Ecosystem) -> bool {
        let is_covered = |text: &str| listed(ecosystem, text).is_none_or(|it| other.covers(&it));
        let fits = |range: &AffectedRange| {
            let inner = range.interval(ecosystem);
            match &inner.0 {
                (Bound::Included(first), Bound::Included(last)) if first == last => {
                    other.covers(first)
                }
                _ => (other.ranges.iter()).any(|outer| outer.interval(ecosystem).spans(&inner)),
            }
        };
        self.versions.iter().all(|it| is_covered(it)) && self.ranges.iter().all(fits)
    }
}

impl From<AffectedRange> for Affected {
    fn from(range: AffectedRange) -> Self {
        Self {
            ranges: vec![range],
            versions: Vec::new(),
        }
    }
}

impl AffectedRange {
    fn bounds(&self) -> impl Iterator<Item = &String> {
        [&self.introduced, &self.fixed, &self.last_affected]
            .into_iter()
            .flatten()
    }

    /// A bound that can't be ordered leaves its end open.
    pub(super) fn interval(&self, ecosystem: Ecosystem) -> Interval {
        let read = |text: &Option<String>| bound(ecosystem, text.as_deref()?);
        let start = read(&self.introduced).map_or(Bound::Unbounded, Bound::Included);
        let end = match (read(&self.fixed), read(&self.last_affected)) {
            (Some(fixed), _) => Bound::Excluded(fixed),
            (None, Some(last)) => Bound::Included(last),
            (None, None) => Bound::Unbounded,
        };
        Interval((start, end))
    }
}

#[derive(Debug)]
pub(super) struct Interval((Bound<Version>, Bound<Version>));

impl Interval {
    pub(super) fn holds(&self, version: &Version) -> bool {
        !version.is_comparable() || self.0.contains(version)
    }

    /// The first version past its end, if it names one.
    pub(super) fn fixed(&self) -> Option<&Version> {
        match &self.0.1 {
            Bound::Excluded(fixed) => Some(fixed),
            Bound::Included(_) | Bound::Unbounded => None,
        }
    }

    fn spans(&self, Self((start, end)): &Self) -> bool {
        let has = |own: &Bound<Version>, theirs: &Bound<Version>| match theirs {
            Bound::Included(at) | Bound::Excluded(at) if self.0.contains(at) => true,
            _ => own == theirs,
        };
        has(&self.0.0, start) && has(&self.0.1, end)
    }
}

pub(super) fn listed(ecosystem: Ecosystem, text: &str) -> Option<Version> {
    Version::parse(ecosystem, text.trim()).ok()
}

fn bound(ecosystem: Ecosystem, text: &str) -> Option<Version> {
    listed(ecosystem, text).filter(Version::is_comparable)
}

impl RangeEvent {
    /// The version that it names.
    pub fn text(&self) -> &str {
        let (Self::Introduced(text)
        | Self::Fixed(text)
        | Self::LastAffected(text)
        | Self::Limit(text)) = self;
        text
    }

    /// `introduced: "0"` is no version: it comes before all of them, prereleases of 0 included.
    fn is_origin(&self) -> bool {
        matches!(self, Self::Introduced(text) if text == "0")
    }
}

fn ranges_of(ecosystem: Ecosystem, events: &[RangeEvent]) -> Vec<AffectedRange> {
    let (limits, events): (Vec<_>, Vec<_>) = events
        .iter()
        .partition(|event| matches!(event, RangeEvent::Limit(_)));
    let mut placed: Vec<(Option<Version>, &RangeEvent)> = events
        .into_iter()
        .map(|event| {
            let at = bound(ecosystem, event.text()).filter(|_| !event.is_origin());
            (at, event)
        })
        .collect();
    // With a version that can't be placed, the written order is the best guess.
    if placed.iter().all(|(at, e)| at.is_some() || e.is_origin()) {
        placed.sort_by(|a, b| a.0.cmp(&b.0));
    }

    let mut ranges = Vec::new();
    let mut open: Option<AffectedRange> = None;
    for tied in placed.chunk_by(|a, b| a.0.is_some() && a.0 == b.0) {
        let (starts, ends): (Vec<&RangeEvent>, Vec<_>) = tied
            .iter()
            .map(|(_, event)| *event)
            .partition(|event| matches!(event, RangeEvent::Introduced(_)));
        match (&open, starts.first()) {
            // One interval ends where the next begins.
            (Some(_), Some(_)) if ends.len() <= starts.len() => continue,
            (None, Some(start)) => {
                open = Some(AffectedRange {
                    introduced: (!start.is_origin()).then(|| start.text().to_owned()),
                    ..AffectedRange::default()
                });
            }
            _ => {}
        }
        if let Some(end) = ends.last()
            && let Some(mut range) = open.take()
        {
            match end {
                RangeEvent::LastAffected(last) => range.last_affected = Some(last.clone()),
                _ => range.fixed = Some(end.text().to_owned()),
            }
            ranges.push(range);
        }
    }
    ranges.extend(open);

    // A version need only be below one of the limits, and `*` is no limit.
    let limits: Option<Vec<_>> = limits.iter().map(|l| bound(ecosystem, l.text())).collect();
    if let Some(limit) = limits.into_iter().flatten().max() {
        ranges.retain_mut(|range| cut_at(ecosystem, range, &limit));
    }
    ranges
}

/// Ends the range before `limit`, and says whether anything is left of it.
fn cut_at(ecosystem: Ecosystem, range: &mut AffectedRange, limit: &Version) -> bool {
    let Interval((start, end)) = range.interval(ecosystem);
    if (Bound::Unbounded, end).contains(limit) {
        range.fixed = Some(limit.to_string());
        range.last_affected = None;
    }
    !matches!(start, Bound::Included(start) if start >= *limit)
}
