//! Finds the rows that cover a package version.
//!
//! The npm feed alone has some 300,000 rows, so a table is a few flat buffers, with no allocation
//! per row. That also gives the memory back whole when a sync replaces the table.
//!
//! A name is kept only as a 64-bit hash, whose key is random. No listed name is missed, and one in
//! 10¹³ other names is taken for one that is listed.

use std::{
    cell::LazyCell,
    collections::HashMap,
    hash::{BuildHasher, RandomState},
    ops::Range,
};

use super::affected::{Affected, AffectedRange, Interval, listed};
use crate::{PackageName, Version};

/// Stands on both sides of each listed version, none of which can contain it.
const SEPARATOR: char = '\n';

/// A stretch of one of a table's buffers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Extent {
    start: u32,
    end: u32,
}

impl Extent {
    fn new(start: usize, end: usize) -> Self {
        Self {
            start: narrow(start),
            end: narrow(end),
        }
    }

    fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Debug)]
struct Row<T> {
    /// [`EVERY_VERSION`] for most malware reports.
    intervals: Extent,
    versions: Extent,
    value: T,
}

const EVERY_VERSION: Extent = Extent {
    start: u32::MAX,
    end: u32::MAX,
};

/// Rows for the packages of one ecosystem, sorted by a hash of the canonical name.
#[derive(Debug)]
pub(super) struct Table<T> {
    text: String,
    /// Each once: many records have the same.
    distinct_intervals: Vec<Interval>,
    /// Positions in `distinct_intervals`.
    intervals: Vec<u32>,
    rows: Vec<Row<T>>,
    /// One for each row.
    hashes: Vec<u64>,
    hasher: RandomState,
}

impl<T> Table<T> {
    pub(super) fn text(&self, extent: Extent) -> &str {
        &self.text[extent.range()]
    }

    pub(super) fn covering<'a>(
        &'a self,
        name: &PackageName,
        version: &Version,
    ) -> impl Iterator<Item = &'a T> {
        self.covering_rows(name, version).map(|row| &row.value)
    }

    /// As [`Self::covering`], and whether each row lists the version by name. An unknown version
    /// may be any that is listed.
    pub(super) fn covering_or_listing<'a>(
        &'a self,
        name: &PackageName,
        version: &Version,
    ) -> impl Iterator<Item = (&'a T, bool)> {
        self.covering_rows(name, version).map(|row| {
            let versions = self.text(row.versions);
            let is_listed = if version.is_unknown() {
                versions.contains(|it| it != SEPARATOR)
            } else {
                versions.contains(&as_listed(version))
            };
            (&row.value, is_listed)
        })
    }

    pub(super) fn mentions(&self, name: &PackageName) -> bool {
        self.rows_of(name).next().is_some()
    }

    /// The lowest version above `version` at which an interval of the chosen rows ends, and which
    /// none of those rows covers. Any end may be above a version that cannot be compared.
    pub(super) fn next_clear(
        &self,
        name: &PackageName,
        version: &Version,
        is_chosen: impl Fn(&T) -> bool,
    ) -> Option<&Version> {
        self.rows_of(name)
            .filter(|row| is_chosen(&row.value))
            .flat_map(|row| self.intervals_of(row))
            .filter_map(Interval::fixed)
            .filter(|&end| end > version || !version.is_comparable())
            .filter(|end| !self.covering(name, end).any(&is_chosen))
            .min()
    }

    fn rows_of<'a>(&'a self, name: &PackageName) -> impl Iterator<Item = &'a Row<T>> {
        let hash = self.hasher.hash_one(name.key());
        let first = self.hashes.partition_point(|other| *other < hash);
        (first..self.rows.len())
            .take_while(move |position| self.hashes[*position] == hash)
            .map(|position| &self.rows[position])
    }

    /// None for a row that covers every version.
    fn intervals_of<'a>(&'a self, row: &Row<T>) -> impl Iterator<Item = &'a Interval> + use<'a, T> {
        let positions = self.intervals.get(row.intervals.range());
        (positions.into_iter().flatten()).map(|&it| &self.distinct_intervals[it as usize])
    }

    fn covering_rows<'a>(
        &'a self,
        name: &PackageName,
        version: &Version,
    ) -> impl Iterator<Item = &'a Row<T>> {
        let wanted = LazyCell::new(|| as_listed(version));
        self.rows_of(name).filter(move |row| {
            row.intervals == EVERY_VERSION
                || version.is_unknown()
                || self.intervals_of(row).any(|it| it.holds(version))
                || self.text(row.versions).contains(wanted.as_str())
        })
    }
}

fn as_listed(version: &Version) -> String {
    format!("{SEPARATOR}{}{SEPARATOR}", version.canonical())
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self {
            text: String::new(),
            distinct_intervals: Vec::new(),
            intervals: Vec::new(),
            rows: Vec::new(),
            hashes: Vec::new(),
            hasher: RandomState::new(),
        }
    }
}

#[derive(Debug)]
pub(super) struct TableBuilder<T> {
    /// Without its rows.
    table: Table<T>,
    rows: Vec<(u64, Row<T>)>,
    interval_positions: HashMap<AffectedRange, u32>,
}

impl<T> TableBuilder<T> {
    pub(super) fn new() -> Self {
        Self {
            table: Table::default(),
            rows: Vec::new(),
            interval_positions: HashMap::new(),
        }
    }

    /// Keeps a piece of text for a row's value to point at.
    pub(super) fn keep(&mut self, text: &str) -> Extent {
        let start = self.table.text.len();
        self.table.text.push_str(text);
        Extent::new(start, self.table.text.len())
    }

    pub(super) fn push(&mut self, name: &PackageName, affected: &Affected, value: T) {
        let (ecosystem, table) = (name.ecosystem(), &mut self.table);

        let intervals = if affected.ranges.contains(&AffectedRange::default()) {
            EVERY_VERSION
        } else {
            let first = table.intervals.len();
            for range in &affected.ranges {
                let position = self.interval_positions.entry(range.clone());
                let position = position.or_insert_with(|| {
                    table.distinct_intervals.push(range.interval(ecosystem));
                    narrow(table.distinct_intervals.len() - 1)
                });
                table.intervals.push(*position);
            }
            Extent::new(first, table.intervals.len())
        };

        let first_version = table.text.len();
        table.text.push(SEPARATOR);
        // What does not parse here does not parse in a request either, so it is never served.
        for version in affected
            .versions
            .iter()
            .filter_map(|v| listed(ecosystem, v))
        {
            table.text.push_str(&version.canonical());
            table.text.push(SEPARATOR);
        }

        let row = Row {
            intervals,
            versions: Extent::new(first_version, table.text.len()),
            value,
        };
        self.rows.push((table.hasher.hash_one(name.key()), row));
    }

    pub(super) fn finish(mut self) -> Table<T> {
        self.rows.sort_by_key(|(hash, _)| *hash);
        let (hashes, rows) = self.rows.into_iter().unzip();
        Table {
            text: self.table.text.as_str().to_owned(),
            distinct_intervals: without_slack(self.table.distinct_intervals),
            intervals: without_slack(self.table.intervals),
            rows,
            hashes,
            hasher: self.table.hasher,
        }
    }
}

fn narrow(offset: usize) -> u32 {
    u32::try_from(offset).expect("feeds are limited to less than 4 GiB")
}

/// Moves the items, as the allocator may answer `shrink_to_fit` by keeping the whole block.
fn without_slack<T>(mut items: Vec<T>) -> Vec<T> {
    let mut exact = Vec::with_capacity(items.len());
    exact.append(&mut items);
    exact
}
