//! The versions in the ledger that a threat covers.

use chrono::{DateTime, Utc};
use gateway_model::RecordedRelease;

use super::{ExposureCause, ExposureRow};
use crate::ledger::index_of;

/// A version in the ledger, and the threat to it.
#[derive(Debug, Clone)]
pub struct Covered {
    pub release: RecordedRelease,
    pub advisory: String,
    pub summary: String,
    /// The keys of the remotes whose downloads do not count.
    pub spared_remotes: Vec<String>,
}

/// What one alert can be about.
#[derive(Debug, Clone)]
pub struct Coverage {
    pub cause: ExposureCause,
    /// Each release once. For a known exploited vulnerability, all have the same advisory.
    pub covered: Vec<Covered>,
}

/// Which downloads of a release to look for.
pub(crate) struct Wanted {
    pub release_id: i64,
    /// Later downloads are left out.
    pub until: Option<DateTime<Utc>>,
    /// Keys, with spaces between them.
    pub spared_remotes: String,
}

impl Wanted {
    pub fn all_of(release_id: i64) -> Self {
        Self {
            release_id,
            until: None,
            spared_remotes: String::new(),
        }
    }
}

impl Covered {
    pub(crate) fn wanted(&self) -> Wanted {
        Wanted {
            spared_remotes: self.spared_remotes.join(" "),
            ..Wanted::all_of(self.release.id)
        }
    }
}

impl Coverage {
    pub(crate) fn malware(covered: Vec<Covered>) -> Self {
        Self {
            cause: ExposureCause::Malware,
            covered,
        }
    }

    /// The key under which alerts are deduplicated. All malware entries share one, so a second
    /// entry for a version raises no second alert.
    pub(super) fn threat(&self) -> &str {
        match (self.cause, self.covered.first()) {
            (ExposureCause::Kev, Some(covered)) => &covered.advisory,
            _ => "malware",
        }
    }

    pub(crate) fn column<T>(&self, cell: impl Fn(&Covered) -> T) -> Vec<T> {
        self.covered.iter().map(cell).collect()
    }

    pub(crate) fn releases(&self) -> Vec<RecordedRelease> {
        self.column(|it| it.release.clone())
    }

    pub(crate) fn release_ids(&self) -> Vec<i64> {
        self.column(|it| it.release.id)
    }

    /// `row` must have been queried for this coverage.
    pub(crate) fn of(&self, row: &ExposureRow) -> &Covered {
        &self.covered[index_of(row.place)]
    }

    /// The ids of the rows' releases, and those of their consumers.
    pub(crate) fn ids_of(&self, rows: &[ExposureRow]) -> (Vec<i64>, Vec<i64>) {
        let pair = |it: &ExposureRow| (self.of(it).release.id, it.consumer_id);
        rows.iter().map(pair).unzip()
    }
}
