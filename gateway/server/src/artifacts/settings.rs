use std::path::PathBuf;

use clap::{ArgAction, Args, builder::BoolishValueParser};
use gateway_model::CacheSettings;

use crate::InvalidSetting;

/// All but the directory and the memory can be overridden through the API.
#[derive(Debug, Args)]
pub struct ArtifactSettings {
    /// Keep package files from public remotes on this replica's disk [default: false].
    #[arg(
        long = "artifact-cache-enabled",
        env = "ARTIFACT_CACHE_ENABLED",
        action = ArgAction::Set,
        num_args = 0..=1,
        default_missing_value = "true",
        value_parser = BoolishValueParser::new()
    )]
    enabled: Option<bool>,

    /// An existing directory that no other replica uses [default: one in the data directory].
    #[arg(long = "artifact-cache-dir", env = "ARTIFACT_CACHE_DIR")]
    pub(super) dir: Option<PathBuf>,

    /// Size of the cache, in GB of 1024³ bytes; needed to switch it on.
    #[arg(
        long = "artifact-cache-max-size-gb",
        env = "ARTIFACT_CACHE_MAX_SIZE_GB"
    )]
    max_size_gb: Option<f64>,

    /// The most files to keep [default: 200000].
    #[arg(long = "artifact-cache-max-files", env = "ARTIFACT_CACHE_MAX_FILES")]
    max_files: Option<u32>,

    /// Days after which a stored file expires; 0 means never [default: 30].
    #[arg(
        long = "artifact-cache-max-age-days",
        env = "ARTIFACT_CACHE_MAX_AGE_DAYS"
    )]
    max_age_days: Option<u32>,

    /// Days after which an unused file expires; 0 means never [default: 7].
    #[arg(
        long = "artifact-cache-max-idle-days",
        env = "ARTIFACT_CACHE_MAX_IDLE_DAYS"
    )]
    max_idle_days: Option<u32>,

    /// The largest file to store, in MB [default: 1024].
    #[arg(
        long = "artifact-cache-max-file-mb",
        env = "ARTIFACT_CACHE_MAX_FILE_MB"
    )]
    max_file_mb: Option<u32>,

    /// The most memory for small files that are asked for often, in MB; 0 keeps none.
    #[arg(
        long = "artifact-cache-memory-mb",
        env = "ARTIFACT_CACHE_MEMORY_MB",
        default_value = "64"
    )]
    memory_mb: u32,
}

impl ArtifactSettings {
    pub fn validate(&self) -> Result<(), InvalidSetting> {
        let limits = self.limits();
        if limits.lacks_size() {
            return Err(InvalidSetting::new(
                "ARTIFACT_CACHE_MAX_SIZE_GB",
                "must be set when ARTIFACT_CACHE_ENABLED is true",
            ));
        }
        limits
            .validate()
            .map_err(|invalid| InvalidSetting::new(variable(&invalid.field), invalid.message))
    }

    pub(super) fn limits(&self) -> CacheSettings {
        CacheSettings {
            enabled: self.enabled,
            max_size_gb: self.max_size_gb,
            max_files: self.max_files,
            max_age_days: self.max_age_days,
            max_idle_days: self.max_idle_days,
            max_file_mb: self.max_file_mb,
        }
    }

    pub(super) fn memory_bytes(&self) -> u64 {
        u64::from(self.memory_mb) << 20
    }
}

/// `maxFiles` comes from `ARTIFACT_CACHE_MAX_FILES`.
fn variable(field: &str) -> String {
    let mut name = "ARTIFACT_CACHE_".to_owned();
    for letter in field.chars() {
        if letter.is_ascii_uppercase() {
            name.push('_');
        }
        name.push(letter.to_ascii_uppercase());
    }
    name
}
