//! The share of the last day's downloads that were hits. It is worked out from periodic samples
//! of the request counters, so it adds no work to a download.

use std::{collections::VecDeque, time::Duration};

pub const SAMPLE_INTERVAL: Duration = Duration::from_mins(5);
const SAMPLES_IN_A_DAY: u64 = Duration::from_hours(24).as_secs() / SAMPLE_INTERVAL.as_secs();

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Totals {
    pub downloads: u64,
    pub hits: u64,
}

impl Totals {
    #[expect(clippy::cast_precision_loss, reason = "a share needs few digits")]
    pub fn hit_share(self) -> Option<f64> {
        (self.downloads > 0).then(|| (self.hits as f64 / self.downloads as f64).min(1.0))
    }
}

#[derive(Default)]
pub struct History {
    a_day_ago: Totals,
    since: VecDeque<Totals>,
}

impl History {
    /// To be called every [`SAMPLE_INTERVAL`].
    pub fn record(&mut self, totals: Totals) {
        self.since.push_back(totals);
        if self.since.len() as u64 > SAMPLES_IN_A_DAY {
            self.a_day_ago = self.since.pop_front().unwrap_or_default();
        }
    }

    pub fn last_day(&self, now: Totals) -> Totals {
        Totals {
            downloads: now.downloads - self.a_day_ago.downloads,
            hits: now.hits - self.a_day_ago.hits,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hit_share_covers_the_last_24_hours() {
        let totals = |downloads, hits| Totals { downloads, hits };
        let mut history = History::default();
        assert_eq!(history.last_day(totals(0, 0)).hit_share(), None);

        for _ in 0..24 * 12 {
            history.record(totals(6, 0));
        }
        assert_eq!(history.last_day(totals(10, 3)).hit_share(), Some(0.3));
        history.record(totals(10, 3));
        assert_eq!(history.last_day(totals(10, 3)).hit_share(), Some(0.75));
    }
}
