//! What the cache reports about itself.

use std::ops::{AddAssign, SubAssign};

/// Why a file was removed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EvictionReason {
    Age,
    Idle,
    Size,
    Files,
    Purge,
}

impl EvictionReason {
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
    /// How often a file over 256 KiB has been read through to verify its checksum.
    pub verifications: u64,
    pub(crate) evicted: [u64; EvictionReason::ALL.len()],
}

impl Usage {
    /// Files removed since the cache was opened.
    pub fn evicted(&self, reason: EvictionReason) -> u64 {
        self.evicted[reason as usize]
    }
}
