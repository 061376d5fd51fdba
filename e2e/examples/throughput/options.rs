//! The command line.

use std::{fs, path::PathBuf};

use clap::{Args, Parser, ValueEnum, builder::RangedU64ValueParser, value_parser};

/// Measures the gateway beside nginx, Verdaccio and another build of itself.
#[derive(Parser)]
#[command(name = "throughput")]
pub struct Options {
    /// The package-gateway program to measure.
    #[arg(value_parser = |path: &str| fs::canonicalize(path))]
    pub program: PathBuf,
    /// What to measure. Left out: everything.
    scenarios: Vec<Scenario>,
    /// Another package-gateway program, which takes turns with the first.
    #[arg(long, env = "E2E_BASELINE", value_parser = |path: &str| fs::canonicalize(path))]
    pub baseline: Option<PathBuf>,
    /// Leaves out nginx and Verdaccio.
    #[arg(long, requires = "baseline")]
    pub only_baseline: bool,
    /// Runs the first gateway in a cgroup with this limit, in millions of bytes. It needs root.
    #[arg(long, value_name = "MB")]
    pub memory_limit: Option<u64>,
    #[command(flatten)]
    pub schedule: Schedule,
}

#[derive(Clone, Copy, Args)]
pub struct Schedule {
    /// How many turns each server gets.
    #[arg(long, default_value_t = 3, value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    pub rounds: usize,
    /// The length of a turn.
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u32).range(1..))]
    pub seconds: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Scenario {
    Small,
    Wide,
    Large,
    Documents,
    Rules,
    Teams,
    Kept,
    Exceptions,
    Miss,
    Sustained,
    ColdDocuments,
    Memory,
}

impl Options {
    pub fn wants(&self, scenario: Scenario) -> bool {
        self.scenarios.is_empty() || self.scenarios.contains(&scenario)
    }
}
