//! Finds the rows that cover a package version.
//!
//! The npm feed alone has some 300,000 rows, so a table is a few flat buffers, with no allocation
//! per row. That also gives the memory back whole when a sync replaces the table.

use std::{cell::LazyCell, ops::Range};

use super::affected::{Affected, AffectedRange, Interval, listed};
use crate::{PackageName, Version};

/// Separates listed versions, none of which can contain it.
const SEPARATOR: char = '\n';

/// A stretch of one of a table's buffers.
#[derive(Debug, Clone, Copy)]
pub(super) struct Extent {
    start: u32,
    end: u32,
}

impl Extent {
    fn new(start: usize, end: usize) -> Self {
        let narrow = |offset| u32::try_from(offset).expect("feeds are limited to less than 4 GiB");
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
    key: Extent,
    /// `None` for every version, as most malware reports have it.
    intervals: Option<Extent>,
    versions: Extent,
    value: T,
}

/// Rows for the packages of one ecosystem, sorted by canonical name.
#[derive(Debug)]
pub(super) struct Table<T> {
    text: String,
    intervals: Vec<Interval>,
    rows: Vec<Row<T>>,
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
        let key = name.key();
        let first = self.rows.partition_point(|row| self.text(row.key) < key);
        let canonical = LazyCell::new(|| version.canonical());
        self.rows[first..]
            .iter()
            .take_while(move |row| self.text(row.key) == key)
            .filter(move |row| {
                let Some(intervals) = row.intervals else {
                    return true;
                };
                let intervals = &self.intervals[intervals.range()];
                let mut versions = self.text(row.versions).split_terminator(SEPARATOR);
                intervals.iter().any(|interval| interval.holds(version))
                    || versions.any(|listed| listed == *canonical)
            })
            .map(|row| &row.value)
    }
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self {
            text: String::new(),
            intervals: Vec::new(),
            rows: Vec::new(),
        }
    }
}

#[derive(Debug)]
pub(super) struct TableBuilder<T>(Table<T>);

impl<T> TableBuilder<T> {
    pub(super) fn new() -> Self {
        Self(Table::default())
    }

    /// Keeps a piece of text for a row's value to point at.
    pub(super) fn keep(&mut self, text: &str) -> Extent {
        let start = self.0.text.len();
        self.0.text.push_str(text);
        Extent::new(start, self.0.text.len())
    }

    pub(super) fn push(&mut self, name: &PackageName, affected: &Affected, value: T) {
        let ecosystem = name.ecosystem();
        let key = self.keep(name.key());
        let table = &mut self.0;

        let first_interval = table.intervals.len();
        let is_everything = affected.ranges.contains(&AffectedRange::default());
        if !is_everything {
            let intervals = affected.ranges.iter().map(|r| r.interval(ecosystem));
            table.intervals.extend(intervals);
        }

        let first_version = table.text.len();
        // What does not parse here does not parse in a request either, so it is never served.
        for version in affected
            .versions
            .iter()
            .filter_map(|v| listed(ecosystem, v))
        {
            table.text.push_str(&version.canonical());
            table.text.push(SEPARATOR);
        }

        table.rows.push(Row {
            key,
            intervals: (!is_everything).then(|| Extent::new(first_interval, table.intervals.len())),
            versions: Extent::new(first_version, table.text.len()),
            value,
        });
    }

    pub(super) fn finish(self) -> Table<T> {
        let mut table = self.0;
        let text = &table.text;
        table.rows.sort_by_key(|row| &text[row.key.range()]);
        Table {
            text: table.text.as_str().to_owned(),
            intervals: without_slack(table.intervals),
            rows: without_slack(table.rows),
        }
    }
}

/// Moves the items, as the allocator may answer `shrink_to_fit` by keeping the whole block.
fn without_slack<T>(mut items: Vec<T>) -> Vec<T> {
    let mut exact = Vec::with_capacity(items.len());
    exact.append(&mut items);
    exact
}
