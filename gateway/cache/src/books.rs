//! The account of every byte that the cache has on disk or has promised to a fill.

use std::{
    collections::HashMap,
    ops::{AddAssign, SubAssign},
};

use crate::{
    key::{FileId, Tags},
    limits::Limits,
    stored::{Micros, StoredFile},
};

/// Eviction starts at this share of a limit, in percent.
const HIGH_MARK: u64 = 95;
/// Eviction stops at this share.
const LOW_MARK: u64 = 90;

/// Why a file was removed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    Age,
    Idle,
    Size,
    Files,
    Purge,
}

impl Reason {
    pub const ALL: [Self; 5] = [Self::Age, Self::Idle, Self::Size, Self::Files, Self::Purge];

    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Age => "age",
            Self::Idle => "idle",
            Self::Size => "size",
            Self::Files => "files",
            Self::Purge => "purge",
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Amount {
    pub bytes: u64,
    pub files: u64,
}

impl Amount {
    pub(crate) fn file(bytes: u64) -> Self {
        Self { bytes, files: 1 }
    }
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Self) {
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.files += other.files;
    }
}

impl SubAssign for Amount {
    fn sub_assign(&mut self, other: Self) {
        self.bytes = self.bytes.saturating_sub(other.bytes);
        self.files -= other.files;
    }
}

/// The cache's figures at one moment.
#[derive(Debug, Clone, Default)]
pub struct Usage {
    pub stored: Amount,
    /// The most that may be stored: the size limit, or what the disk allows if that is less.
    pub capacity: u64,
    pub limited_by_disk: bool,
    /// The last failure to store a file, until one is stored again.
    pub write_error: Option<String>,
    evicted: [u64; Reason::ALL.len()],
}

impl Usage {
    /// Files removed since the cache was opened.
    pub fn evicted(&self, reason: Reason) -> u64 {
        self.evicted[reason as usize]
    }
}

/// A file that will never be served and has yet to be deleted.
pub(crate) enum Trash {
    Stored(StoredFile),
    Partial { serial: u64, length: u64 },
}

impl Trash {
    pub fn amount(&self) -> Amount {
        Amount::file(match self {
            Self::Stored(file) => file.length,
            Self::Partial { length, .. } => *length,
        })
    }
}

/// A fill in flight.
pub(crate) struct Claim {
    pub tags: Tags,
    pub purged: bool,
}

#[derive(Default)]
pub(crate) struct Books {
    /// What the index holds.
    pub stored: Amount,
    pub claims: HashMap<FileId, Claim>,
    /// Bytes promised to fills, and the part of them already on disk.
    pub reserved: u64,
    pub written: u64,
    pub trash: Vec<Trash>,
    /// Includes what has been taken from `trash` and is being deleted.
    pub trashed: Amount,
    /// What the disk, less its reserve, could hold if the cache had nothing on it.
    pub disk_allowance: u64,
    /// Bytes to free because a write found no space, whatever the disk's own figures say.
    pub shortfall: u64,
    pub write_error: Option<String>,
    /// No fill begins before this time.
    pub resting_until: Micros,
    pub evicted: [u64; Reason::ALL.len()],
    pub unsaved_bookmark: Option<String>,
    pub deletion_failed: bool,
}

impl Books {
    pub fn throw_away(&mut self, trash: Trash) {
        self.trashed += trash.amount();
        self.trash.push(trash);
    }

    /// Accounts for a file that has left the index.
    pub fn retire(&mut self, file: StoredFile, reason: Option<Reason>) {
        self.stored -= Amount::file(file.length);
        self.throw_away(Trash::Stored(file));
        if let Some(reason) = reason {
            self.evicted[reason as usize] += 1;
        }
    }

    pub fn on_disk(&self) -> u64 {
        (self.stored.bytes + self.trashed.bytes).saturating_add(self.written)
    }

    pub fn capacity(&self, limits: &Limits) -> u64 {
        self.disk_allowance
            .min(limits.max_bytes.unwrap_or(u64::MAX))
    }

    pub fn at_high_mark(&self, limits: &Limits) -> bool {
        let reached = |used: u64, limit: u64| {
            used > 0 && u128::from(used) * 100 >= u128::from(limit) * u128::from(HIGH_MARK)
        };
        reached(self.stored.bytes, self.capacity(limits))
            || reached(self.stored.files, limits.max_files)
    }

    pub fn low_mark(&self, limits: &Limits) -> Amount {
        let share = |limit: u64| limit / 100 * LOW_MARK + limit % 100 * LOW_MARK / 100;
        Amount {
            bytes: share(self.capacity(limits)),
            files: share(limits.max_files).max(1),
        }
    }

    pub fn usage(&self, limits: &Limits) -> Usage {
        Usage {
            stored: self.stored,
            capacity: self.capacity(limits),
            limited_by_disk: limits
                .max_bytes
                .is_some_and(|size| self.disk_allowance < size),
            write_error: self.write_error.clone(),
            evicted: self.evicted,
        }
    }
}
