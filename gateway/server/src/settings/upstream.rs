use std::{path::PathBuf, time::Duration};

use clap::{Args, value_parser};
use gateway_pipeline::Settings;
use gateway_upstream::Limits;
use url::Url;

use super::values::duration as parse_duration;
use crate::memory::Budget;

/// How long an internal remote's "absent" counts for a public file that was served before.
const ABSENCE_KEPT_FOR: Duration = Duration::from_hours(24);
/// How soon a version that npm has removed stops being served from the cache.
const LISTING_MAX_AGE: Duration = Duration::from_mins(5);

#[derive(Debug, Args)]
pub struct UpstreamSettings {
    /// How long a registry may take to start an answer, and to send each further piece of it.
    #[arg(long, env, default_value = "30s", value_parser = positive_duration)]
    upstream_timeout: Duration,

    /// Files fetched from one remote at once, and as many documents. Further requests wait.
    #[arg(long, env, default_value = "64", value_parser = value_parser!(u16).range(1..))]
    upstream_concurrency: u16,

    /// The folder of the token files that remotes may use. No file outside it is read.
    #[arg(long, env)]
    pub upstream_token_dir: Option<PathBuf>,

    /// How long a registry's metadata is used before the registry is asked again.
    #[arg(long, env, default_value = "30s", value_parser = parse_duration)]
    metadata_ttl: Duration,

    /// The largest metadata document, decompressed, and the largest archive read for a fact.
    #[arg(long, env, default_value = "256", value_parser = value_parser!(u32).range(1..))]
    metadata_max_mb: u32,

    /// The most memory for cached metadata. The memory budget can allow less.
    #[arg(long, env, default_value = "256")]
    metadata_memory_mb: u32,

    /// Disk space, in the data directory, for the copies of metadata that bridge an outage.
    #[arg(long, env, default_value = "1024")]
    metadata_disk_mb: u32,

    /// Disk space, in the data directory, for downloads that the artifact cache does not keep.
    #[arg(long, env, default_value = "1024")]
    transfer_disk_mb: u32,
}

impl UpstreamSettings {
    pub fn limits(&self, budget: &Budget) -> Limits {
        Limits {
            timeout: self.upstream_timeout,
            concurrency: self.upstream_concurrency.into(),
            metadata_ttl: self.metadata_ttl,
            absence_kept_for: ABSENCE_KEPT_FOR,
            document_bytes: bytes(self.metadata_max_mb),
            document_cache_bytes: self.percent_of_memory(budget, 20),
            listing_cache_bytes: self.percent_of_memory(budget, 45),
            work_bytes: budget.work,
            disk_bytes: bytes(self.metadata_disk_mb),
        }
    }

    pub fn for_pipeline(
        &self,
        budget: &Budget,
        public_url: Url,
        temporary_dir: PathBuf,
    ) -> Settings {
        Settings {
            public_url,
            reply_bytes: self.percent_of_memory(budget, 25),
            reply_disk_bytes: bytes(self.metadata_disk_mb) / 2,
            fact_bytes: self.percent_of_memory(budget, 10),
            ruling_bytes: budget.rulings,
            pin_bytes: budget.pins,
            temporary_dir,
            temporary_bytes: bytes(self.transfer_disk_mb),
            listing_max_age: LISTING_MAX_AGE,
        }
    }

    fn percent_of_memory(&self, budget: &Budget, percent: u64) -> u64 {
        bytes(self.metadata_memory_mb).min(budget.metadata) * percent / 100
    }
}

fn bytes(megabytes: u32) -> u64 {
    u64::from(megabytes) << 20
}

fn positive_duration(text: &str) -> Result<Duration, &'static str> {
    match parse_duration(text)? {
        Duration::ZERO => Err("must be at least 1s"),
        duration => Ok(duration),
    }
}
