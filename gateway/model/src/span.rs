use std::{fmt, str::FromStr, time::Duration};

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

const UNITS: [(char, u32); 4] = [('d', 86_400), ('h', 3_600), ('m', 60), ('s', 1)];
const LONGEST_SECONDS: u32 = 36_500 * 86_400;

/// A length of time, written like `90s`, `30m`, `2h`, `3d` or `1h30m`.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema,
)]
#[serde(try_from = "String", into = "String")]
#[schema(value_type = String, example = "3d")]
pub struct Span(u32);

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a duration; write one like 30m, 2h or 3d, from 1s to 36500d")]
pub struct InvalidSpan(String);

impl Span {
    pub const fn from_seconds(seconds: u32) -> Self {
        Self(seconds)
    }

    pub fn to_delta(self) -> TimeDelta {
        TimeDelta::seconds(self.0.into())
    }

    /// Saturates, since a registry can give any date.
    pub fn after(self, start: DateTime<Utc>) -> DateTime<Utc> {
        let end = start.checked_add_signed(self.to_delta());
        end.unwrap_or(DateTime::<Utc>::MAX_UTC)
    }

    pub fn to_duration(self) -> Duration {
        Duration::from_secs(self.0.into())
    }
}

fn seconds_in(term: &str) -> Option<u32> {
    UNITS.iter().find_map(|&(unit, seconds)| {
        let count = term.strip_suffix(unit)?;
        let plain = count.bytes().all(|byte| byte.is_ascii_digit());
        count
            .parse::<u32>()
            .ok()
            .filter(|_| plain)?
            .checked_mul(seconds)
    })
}

impl FromStr for Span {
    type Err = InvalidSpan;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim()
            .split_inclusive(char::is_alphabetic)
            .try_fold(0u32, |total, term| total.checked_add(seconds_in(term)?))
            .filter(|total| (1..=LONGEST_SECONDS).contains(total))
            .map(Self)
            .ok_or_else(|| InvalidSpan(text.chars().take(40).collect()))
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (unit, seconds) = UNITS
            .into_iter()
            .find(|&(_, seconds)| self.0.is_multiple_of(seconds))
            .unwrap_or(('s', 1));
        write!(f, "{}{unit}", self.0 / seconds)
    }
}

impl TryFrom<String> for Span {
    type Error = InvalidSpan;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Span> for String {
    fn from(span: Span) -> Self {
        span.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_unit_and_prints_the_largest_that_fits() {
        for (text, printed) in [
            ("90s", "90s"),
            ("120m", "2h"),
            ("1h30m", "90m"),
            ("3d", "3d"),
        ] {
            assert_eq!(text.parse::<Span>().unwrap().to_string(), printed);
        }
    }

    #[test]
    fn refuses_what_it_could_misread() {
        for text in [
            "",
            "3",
            "d",
            "0s",
            "-1h",
            "+1h",
            "1.5h",
            "1M",
            "2 h",
            "99999999999d",
            "1é",
        ] {
            assert!(text.parse::<Span>().is_err(), "{text:?}");
        }
    }
}
