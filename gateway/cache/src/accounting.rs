//! Counts every byte that the cache has on disk or has reserved for a fill.

use std::collections::HashMap;

use crate::{
    key::{FileId, Tags},
    limits::Limits,
    stored::{Micros, StoredFile},
    usage::{Amount, EvictionReason, Usage},
};

/// Eviction starts at this share of a limit, in percent.
const HIGH_WATERMARK: u64 = 95;
/// Eviction stops at this share.
const LOW_WATERMARK: u64 = 90;

/// A file that will never be served and has yet to be deleted.
pub(crate) enum PendingDeletion {
    Stored(StoredFile),
    Partial { serial: u64, length: u64 },
}

impl PendingDeletion {
    pub fn amount(&self) -> Amount {
        Amount::file(match self {
            Self::Stored(file) => file.length,
            Self::Partial { length, .. } => *length,
        })
    }
}

pub(crate) struct ActiveFill {
    pub tags: Tags,
    pub purged: bool,
}

#[derive(Default)]
pub(crate) struct Accounting {
    /// What the index holds.
    pub stored: Amount,
    pub fills: HashMap<FileId, ActiveFill>,
    /// Bytes reserved for fills, and the part of them already on disk.
    pub reserved: u64,
    pub written: u64,
    pub deletions: Vec<PendingDeletion>,
    /// The total of `deletions`, and of the files that are being deleted right now.
    pub undeleted: Amount,
    /// What the disk, less its reserve, could hold if the cache had nothing on it.
    pub disk_allowance: u64,
    /// Bytes to free because a write failed for lack of space. Under a quota, that can happen
    /// while the disk reports free space.
    pub shortfall: u64,
    pub write_error: Option<String>,
    /// No fill begins before this time.
    pub paused_until: Micros,
    pub evicted: [u64; EvictionReason::ALL.len()],
    pub verifications: u64,
    pub unsaved_bookmark: Option<String>,
    pub deletion_failed: bool,
}

impl Accounting {
    pub fn schedule_deletion(&mut self, file: PendingDeletion) {
        self.undeleted += file.amount();
        self.deletions.push(file);
    }

    /// Accounts for a file that has left the index.
    pub fn record_removal(&mut self, file: StoredFile, reason: Option<EvictionReason>) {
        self.stored -= Amount::file(file.length);
        self.schedule_deletion(PendingDeletion::Stored(file));
        if let Some(reason) = reason {
            self.evicted[reason as usize] += 1;
        }
    }

    pub fn on_disk(&self) -> u64 {
        (self.stored.bytes + self.undeleted.bytes).saturating_add(self.written)
    }

    pub fn capacity(&self, limits: &Limits) -> u64 {
        self.disk_allowance
            .min(limits.max_bytes.unwrap_or(u64::MAX))
    }

    pub fn at_high_watermark(&self, limits: &Limits) -> bool {
        let reached = |used: u64, limit: u64| {
            used > 0 && u128::from(used) * 100 >= u128::from(limit) * u128::from(HIGH_WATERMARK)
        };
        reached(self.stored.bytes, self.capacity(limits))
            || reached(self.stored.files, limits.max_files)
    }

    pub fn low_watermark(&self, limits: &Limits) -> Amount {
        let share = |limit: u64| limit / 100 * LOW_WATERMARK + limit % 100 * LOW_WATERMARK / 100;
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
            verifications: self.verifications,
            evicted: self.evicted,
        }
    }
}
