//! The command line.

use std::{fs, path::PathBuf};

use clap::{Parser, ValueEnum, builder::RangedU64ValueParser};

use crate::registry::MAX_PACKAGES;

/// Times locked installs from a slow registry, directly and through the gateway.
#[derive(Parser)]
#[command(name = "install_benchmark")]
pub struct Options {
    /// The package-gateway program to measure.
    #[arg(value_parser = |path: &str| fs::canonicalize(path))]
    pub program: PathBuf,
    /// What to measure beside a direct install.
    #[arg(default_values = ["cold", "concurrent", "cached", "restart"])]
    scenarios: Vec<Scenario>,
    /// How many times each case is measured.
    #[arg(long, default_value_t = 5, value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    pub rounds: usize,
    /// How many packages a lockfile has.
    #[arg(
        long,
        default_value_t = MAX_PACKAGES,
        value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_PACKAGES as u64)
    )]
    pub packages: usize,
    /// How long `later` waits.
    #[arg(long, value_name = "SECONDS", default_value_t = 3600)]
    pub wait: u64,
    /// Locks this file as flock(1) does, except while `later` waits.
    #[arg(long, value_name = "FILE")]
    pub lock: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Scenario {
    /// One job, for packages that the gateway has never seen.
    Cold,
    /// That, and 20 such jobs at once.
    Concurrent,
    /// Cached files whose metadata has expired, from a remote and from a virtual repository.
    Cached,
    /// Cached files, after a restart.
    Restart,
    /// Cached files, an hour later.
    Later,
}

impl Options {
    pub fn wants(&self, scenario: Scenario) -> bool {
        self.scenarios.contains(&scenario)
    }
}
