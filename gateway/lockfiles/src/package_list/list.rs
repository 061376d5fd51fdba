//! The result of reading a list.

use std::collections::{HashMap, hash_map};

use gateway_model::{ListedVersions, PackageName};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    error::{Broken, Result},
    quoting::quotable,
};

pub const MAX_ENTRIES: usize = 10_000;
const MAX_SKIPPED: usize = 20_000;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct PackageList {
    /// Without repeats.
    pub entries: Vec<Entry>,
    /// Lines that were not understood. One that was understood in part has entries too.
    pub rejected: Vec<SkippedLine>,
    /// Headings, comments, remarks and repeats.
    pub ignored: Vec<SkippedLine>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    pub line: usize,
    pub name: PackageName,
    pub versions: ListedVersions,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct SkippedLine {
    pub line: usize,
    pub text: String,
    pub reason: String,
}

/// What one line, row or JSON value says.
#[derive(Debug, Default)]
pub(super) struct Reading {
    pub entries: Vec<(PackageName, ListedVersions)>,
    pub problems: Vec<String>,
    pub notes: Vec<String>,
}

impl Reading {
    pub fn rejected(reason: impl Into<String>) -> Self {
        Self {
            problems: vec![reason.into()],
            ..Self::default()
        }
    }

    pub fn ignored(reason: impl Into<String>) -> Self {
        Self {
            notes: vec![reason.into()],
            ..Self::default()
        }
    }
}

#[derive(Default)]
pub(super) struct Builder {
    list: PackageList,
    first_lines: HashMap<(PackageName, ListedVersions), usize>,
}

impl Builder {
    pub fn add(&mut self, line: usize, text: &str, mut reading: Reading) -> Result {
        let list = &mut self.list;
        for (name, versions) in reading.entries {
            match self.first_lines.entry((name.clone(), versions.clone())) {
                hash_map::Entry::Occupied(first) => {
                    let note = format!("{name} {versions} is on line {} already", first.get());
                    reading.notes.push(note);
                }
                hash_map::Entry::Vacant(slot) => {
                    slot.insert(line);
                    list.entries.push(Entry {
                        line,
                        name,
                        versions,
                    });
                }
            }
        }
        for (lines, mut reasons) in [
            (&mut list.rejected, reading.problems),
            (&mut list.ignored, reading.notes),
        ] {
            reasons.dedup();
            if !reasons.is_empty() {
                lines.push(SkippedLine {
                    line,
                    text: quotable(text.trim()),
                    reason: quotable(&reasons.join("; ")),
                });
            }
        }
        if list.entries.len() > MAX_ENTRIES {
            let reason = format!("the list has over {MAX_ENTRIES} versions; import it in parts");
            return Err(Broken::at(line, reason));
        }
        if list.rejected.len() + list.ignored.len() > MAX_SKIPPED {
            let reason = format!("over {MAX_SKIPPED} lines name no new package version");
            return Err(Broken::at(line, reason));
        }
        Ok(())
    }

    /// Called at a table's header: the words above the first one are its title.
    pub fn excuse_title(&mut self, is_title: impl Fn(&str) -> bool) {
        let list = &mut self.list;
        if !list.entries.is_empty() {
            return;
        }
        for mut title in list.rejected.extract_if(.., |it| is_title(&it.text)) {
            "a title".clone_into(&mut title.reason);
            list.ignored.push(title);
        }
    }

    pub fn finish(mut self) -> PackageList {
        self.list.ignored.sort_by_key(|it| it.line);
        self.list
    }
}
