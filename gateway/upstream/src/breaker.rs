//! A circuit breaker: it spares a failing registry, and the clients that would wait for it.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

const FAILURES_TO_OPEN: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_PAUSE: Duration = Duration::from_mins(1);

/// Opens after several failures in a row, then lets one trial through after each pause.
#[derive(Debug, Default)]
pub(crate) struct Breaker(Mutex<State>);

#[derive(Debug)]
enum State {
    Closed { failures: u32 },
    Open { until: Instant, pause: Duration },
}

impl Default for State {
    fn default() -> Self {
        Self::Closed { failures: 0 }
    }
}

impl Breaker {
    /// The error is the time until the next trial.
    pub fn admit(&self, now: Instant) -> Result<(), Duration> {
        match &mut *self.0.lock() {
            State::Closed { .. } => Ok(()),
            State::Open { until, .. } if now < *until => Err(*until - now),
            // The next pause starts now, so a trial that never reports back blocks nothing.
            State::Open { until, pause } => {
                *pause = (*pause * 2).min(LONGEST_PAUSE);
                *until = now + *pause;
                Ok(())
            }
        }
    }

    /// As [`Self::admit`], but it leaves the trial to others.
    pub fn check(&self, now: Instant) -> Result<(), Duration> {
        match *self.0.lock() {
            State::Open { until, .. } if now < until => Err(until - now),
            _ => Ok(()),
        }
    }

    /// Sets the pause, for a registry that has said how long to stay away.
    pub fn pause_for(&self, now: Instant, asked: Duration) {
        let pause = asked.min(LONGEST_PAUSE);
        *self.0.lock() = State::Open {
            until: now + pause,
            pause,
        };
    }

    pub fn succeeded(&self) {
        *self.0.lock() = State::default();
    }

    /// Says whether this failure opened it.
    pub fn failed(&self, now: Instant) -> bool {
        let mut state = self.0.lock();
        let State::Closed { failures } = &mut *state else {
            return false;
        };
        *failures += 1;
        let opens = *failures >= FAILURES_TO_OPEN;
        if opens {
            *state = State::Open {
                until: now + FIRST_PAUSE,
                pause: FIRST_PAUSE,
            };
        }
        opens
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn opens_on_failures_in_a_row_and_backs_off_until_a_trial_succeeds() {
        let (breaker, start) = (Breaker::default(), Instant::now());
        let at = |seconds| start + Duration::from_secs(seconds);
        assert!(!(0..4).any(|_| breaker.failed(start)));
        breaker.succeeded();
        assert!(!(0..4).any(|_| breaker.failed(start)));
        assert!(breaker.failed(start));

        assert_eq!(breaker.admit(at(1)), Err(Duration::from_secs(4)));
        assert_eq!(breaker.check(at(1)), Err(Duration::from_secs(4)));
        assert_eq!(breaker.check(at(5)), Ok(()));
        assert_eq!(breaker.admit(at(5)), Ok(()));
        assert_eq!(breaker.admit(at(5)), Err(Duration::from_secs(10)));
        assert_eq!(breaker.admit(at(15)), Ok(()));
        breaker.succeeded();
        assert_eq!(breaker.admit(at(15)), Ok(()));

        breaker.pause_for(at(20), Duration::from_hours(1));
        assert_eq!(breaker.admit(at(20)), Err(LONGEST_PAUSE));
    }
}
