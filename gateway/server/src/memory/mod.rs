//! The memory budget: one figure, divided among the caches, the ledger's queue and parsing.

mod cgroup;

use std::{path::Path, sync::LazyLock};

use clap::{Args, value_parser};

const MIB: u64 = 1 << 20;
const WITHOUT_LIMIT: u64 = 256 * MIB;
const SMALLEST_MB: u32 = 32;
/// The program, the threat feeds and the configuration, which the budget does not cover.
const BASE: u64 = 128 * MIB;
/// Of what the base leaves. The rest is for connections, the page cache and the allocator's slack.
const PERCENT_OF_LIMIT: u64 = 60;
/// The rulings, or the pins, of 100,000 files.
const MOST_FOR_FILE_MEMOS: u64 = 64 * MIB;
/// More would only let more large documents compete for the processors.
const MOST_FOR_WORK: u64 = 64 * MIB;

static CONTAINER_LIMIT: LazyLock<Option<u64>> = LazyLock::new(|| cgroup::limit(Path::new("/")));

#[derive(Debug, Args)]
pub struct MemorySettings {
    /// Memory for the caches, the ledger's queue and parsing together, in MB [default: from the
    /// container's limit, or else 256].
    #[arg(long, env, value_parser = value_parser!(u32).range(i64::from(SMALLEST_MB)..))]
    memory_budget_mb: Option<u32>,
}

/// In bytes. A part's own setting can lower its share.
#[derive(Debug, Clone, Copy)]
pub struct Budget {
    pub total: u64,
    pub container_limit: Option<u64>,
    /// Small files of the artifact cache.
    pub files: u64,
    /// Documents, listings, replies and facts.
    pub metadata: u64,
    pub rulings: u64,
    pub pins: u64,
    pub ledger: u64,
    /// Parsing and rendering.
    pub work: u64,
}

impl MemorySettings {
    pub fn budget(&self) -> Budget {
        Budget::new(self.memory_budget_mb, *CONTAINER_LIMIT)
    }
}

impl Budget {
    fn new(megabytes: Option<u32>, container_limit: Option<u64>) -> Self {
        let total = match megabytes {
            Some(megabytes) => u64::from(megabytes) * MIB,
            None => (container_limit.map_or(WITHOUT_LIMIT, fitting_in))
                .max(u64::from(SMALLEST_MB) * MIB),
        };
        let share = |of_32: u64| total / 32 * of_32;
        Self {
            total,
            container_limit,
            files: share(8),
            metadata: share(10),
            rulings: share(4).min(MOST_FOR_FILE_MEMOS),
            pins: share(3).min(MOST_FOR_FILE_MEMOS),
            ledger: share(2),
            work: share(5).min(MOST_FOR_WORK),
        }
    }

    pub fn log(&self) {
        let (budget, limit) = (self.total / MIB, self.container_limit.map(|it| it / MIB));
        if self.is_too_large() {
            tracing::warn!(
                budgetMb = budget,
                limitMb = limit,
                "the memory budget leaves too little of the container's limit; raise the limit, \
                 or lower MEMORY_BUDGET_MB"
            );
        } else {
            tracing::info!(budgetMb = budget, limitMb = limit, "memory budget");
        }
    }

    fn is_too_large(&self) -> bool {
        (self.container_limit).is_some_and(|limit| self.total + BASE > limit)
    }
}

fn fitting_in(limit: u64) -> u64 {
    limit.saturating_sub(BASE) / MIB * PERCENT_OF_LIMIT / 100 * MIB
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_setting_wins_over_the_limit_and_the_parts_stay_within_the_whole() {
        for (setting, limit, total, is_too_large) in [
            (None, None, 256, false),
            (None, Some(384), 153, false),
            (None, Some(4096), 2380, false),
            (None, Some(100), 32, true),
            (Some(64), Some(4096), 64, false),
            (Some(300), Some(384), 300, true),
        ] {
            let it = Budget::new(setting, limit.map(|limit| limit * MIB));
            assert_eq!((it.total / MIB, it.is_too_large()), (total, is_too_large));
            let memos = it.metadata + it.rulings + it.pins;
            assert!(it.files + memos + it.ledger + it.work <= it.total);
        }
    }
}
