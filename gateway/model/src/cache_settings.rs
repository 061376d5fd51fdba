use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Invalid;

/// The artifact cache's switch and limits. A setting that is left out falls back to the
/// environment, and from there to [`Self::BUILT_IN`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CacheSettings {
    /// Whether package files are stored and served from disk.
    pub enabled: Option<bool>,
    /// Size per replica, in GB of 1024³ bytes. May be fractional. Needed to switch the cache on.
    pub max_size_gb: Option<f64>,
    /// Files per replica.
    pub max_files: Option<u32>,
    /// Days after which a stored file expires; 0 means never.
    pub max_age_days: Option<u32>,
    /// Days after which an unused file expires; 0 means never.
    pub max_idle_days: Option<u32>,
    /// The largest file stored, in MB of 1024² bytes.
    pub max_file_mb: Option<u32>,
}

impl CacheSettings {
    pub const BUILT_IN: Self = Self {
        enabled: Some(false),
        max_size_gb: None,
        max_files: Some(200_000),
        max_age_days: Some(30),
        max_idle_days: Some(7),
        max_file_mb: Some(1024),
    };

    pub const MAX_SIZE_GB: f64 = 1_000_000.0;
    /// Each file costs a replica about 120 bytes of memory.
    pub const MAX_FILES: u32 = 10_000_000;
    pub const MAX_DAYS: u32 = 36_500;
    pub const MAX_FILE_MB: u32 = 1_048_576;

    pub fn validate(&self) -> Result<(), Invalid> {
        if let Some(size) = self.max_size_gb
            && !(size > 0.0 && size <= Self::MAX_SIZE_GB)
        {
            let message = format!("must be above 0 and at most {}", Self::MAX_SIZE_GB);
            return Err(Invalid::new("maxSizeGb", message));
        }
        for (field, value, least, most) in [
            ("maxFiles", self.max_files, 1, Self::MAX_FILES),
            ("maxAgeDays", self.max_age_days, 0, Self::MAX_DAYS),
            ("maxIdleDays", self.max_idle_days, 0, Self::MAX_DAYS),
            ("maxFileMb", self.max_file_mb, 1, Self::MAX_FILE_MB),
        ] {
            if value.is_some_and(|value| !(least..=most).contains(&value)) {
                return Err(Invalid::new(
                    field,
                    format!("must be from {least} to {most}"),
                ));
            }
        }
        Ok(())
    }

    /// These settings, with those left out taken from `fallback`.
    #[must_use]
    pub fn or(&self, fallback: &Self) -> Self {
        Self {
            enabled: self.enabled.or(fallback.enabled),
            max_size_gb: self.max_size_gb.or(fallback.max_size_gb),
            max_files: self.max_files.or(fallback.max_files),
            max_age_days: self.max_age_days.or(fallback.max_age_days),
            max_idle_days: self.max_idle_days.or(fallback.max_idle_days),
            max_file_mb: self.max_file_mb.or(fallback.max_file_mb),
        }
    }

    /// Switched on with no size to stay within, which leaves the cache off.
    pub fn lacks_size(&self) -> bool {
        self.enabled == Some(true) && self.max_size_gb.is_none()
    }

    #[expect(
        clippy::cast_possible_truncation,
        clippy::cast_sign_loss,
        reason = "a valid size is positive, and a fraction of a byte is of no use"
    )]
    pub fn max_bytes(&self) -> Option<u64> {
        self.max_size_gb
            .map(|size| (size * f64::from(1 << 30)) as u64)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn settings(json: Value) -> CacheSettings {
        serde_json::from_value(json).unwrap()
    }

    #[test]
    fn a_value_out_of_range_is_refused_by_name() {
        for (field, value) in [
            ("maxSizeGb", json!(0)),
            ("maxSizeGb", json!(-1)),
            ("maxSizeGb", json!(1e300)),
            ("maxFiles", json!(0)),
            ("maxFiles", json!(10_000_001)),
            ("maxAgeDays", json!(36_501)),
            ("maxIdleDays", json!(36_501)),
            ("maxFileMb", json!(0)),
        ] {
            let refusal = settings(json!({ field: value })).validate().unwrap_err();
            assert_eq!(refusal.field, field);
        }
        let not_a_number = CacheSettings {
            max_size_gb: Some(f64::NAN),
            ..CacheSettings::default()
        };
        assert!(not_a_number.validate().is_err());
    }

    #[test]
    fn size_is_in_gb_of_1024_cubed_bytes_and_may_be_fractional() {
        let half = settings(json!({"maxSizeGb": 0.5}));
        assert_eq!(half.validate(), Ok(()));
        assert_eq!(half.max_bytes(), Some(512 << 20));
    }
}
