use std::time::Duration;

use crate::failure::Failure;

const MAX_PAUSE: Duration = Duration::from_mins(1);
const MAX_RETRY_DELAY: Duration = Duration::from_hours(12);
const MAX_RETRY_AFTER: Duration = Duration::from_hours(1);

/// How long to leave alone a receiver that has failed, after `earlier` failures in a row.
pub(crate) fn pause(earlier: i32, failure: &Failure) -> Duration {
    let pause = exponential(Duration::from_secs(1), 2, earlier, MAX_PAUSE);
    let asked = failure.retry_after.unwrap_or_default();
    pause.max(asked.min(MAX_RETRY_AFTER))
}

/// The delay before one webhook delivery is retried, with up to 10% of jitter.
pub(crate) fn retry(first: Duration, earlier: i32) -> Duration {
    let wait = exponential(first, 4, earlier, MAX_RETRY_DELAY);
    let jitter = uuid::Uuid::new_v4().as_bytes()[0];
    wait + wait * u32::from(jitter) / 2560
}

fn exponential(first: Duration, factor: u32, times: i32, longest: Duration) -> Duration {
    let growth = factor.saturating_pow(times.unsigned_abs());
    first.saturating_mul(growth).min(longest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_grow_to_a_ceiling() {
        let first = Duration::from_secs(5);
        for (earlier, least) in [(0, 5), (1, 20), (3, 320), (7, 43_200), (i32::MAX, 43_200)] {
            let wait = retry(first, earlier).as_secs();
            assert!(
                (least..=least + least / 10).contains(&wait),
                "{earlier}: {wait}"
            );
        }
        let pauses = [0, 3, 999].map(|earlier| pause(earlier, &Failure::new("")).as_secs());
        assert_eq!(pauses, [1, 8, 60]);
    }

    #[test]
    fn retry_after_is_obeyed_within_reason() {
        let asking = |seconds| Failure {
            retry_after: Some(Duration::from_secs(seconds)),
            ..Failure::new("")
        };
        let pauses = [0, 90, u64::MAX].map(|seconds| pause(0, &asking(seconds)).as_secs());
        assert_eq!(pauses, [1, 90, 3600]);
    }
}
