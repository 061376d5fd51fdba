use std::time::Duration;

use gateway_model::CacheSettings;

use crate::{stored::Micros, usage::EvictionReason};

/// The switch and the limits in force.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    /// When off, nothing is served or stored. Files still expire and can be purged.
    pub enabled: bool,
    /// `None` only while the cache is off and has not been given a size.
    pub max_bytes: Option<u64>,
    pub max_files: u64,
    pub max_age: Option<Duration>,
    pub max_idle: Option<Duration>,
    pub max_file_bytes: u64,
}

impl Limits {
    /// Why a file has expired, if it has.
    pub(crate) fn expiry(
        &self,
        stored_at: Micros,
        used_at: Micros,
        now: Micros,
    ) -> Option<EvictionReason> {
        let past = |limit: Option<Duration>, since| {
            limit.is_some_and(|limit| Duration::from_micros(now.saturating_sub(since)) >= limit)
        };
        if past(self.max_age, stored_at) {
            Some(EvictionReason::Age)
        } else {
            past(self.max_idle, used_at).then_some(EvictionReason::Idle)
        }
    }
}

impl From<&CacheSettings> for Limits {
    /// Settings left out take their built-in defaults. Without a size the cache stays off.
    fn from(settings: &CacheSettings) -> Self {
        let settings = settings.or(&CacheSettings::BUILT_IN);
        let period = |days: Option<u32>| {
            days.filter(|&days| days > 0)
                .map(|days| Duration::from_hours(24 * u64::from(days)))
        };
        let max_bytes = settings.max_bytes();
        Self {
            enabled: settings.enabled == Some(true) && max_bytes.is_some(),
            max_bytes,
            max_files: settings.max_files.map_or(u64::MAX, u64::from),
            max_age: period(settings.max_age_days),
            max_idle: period(settings.max_idle_days),
            max_file_bytes: settings
                .max_file_mb
                .map_or(u64::MAX, |megabytes| u64::from(megabytes) << 20),
        }
    }
}
