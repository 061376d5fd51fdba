//! The requests of the last few minutes, from which a remote's health is judged.

use std::{
    collections::VecDeque,
    iter::Sum,
    ops::Add,
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};

/// Requests that are this close share an entry, and leave the window together.
const SLOT: Duration = Duration::from_secs(15);

/// Sums over [`Self::PERIOD`]. Those of several replicas can be added.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecentRequests {
    pub requests: u64,
    pub errors: u64,
    /// The sum of the times to an answer's headers.
    pub latency: Duration,
    pub slowest: Duration,
}

impl RecentRequests {
    pub const PERIOD: Duration = Duration::from_mins(5);

    pub(super) fn of_request(latency: Duration) -> Self {
        Self {
            requests: 1,
            errors: 0,
            latency,
            slowest: latency,
        }
    }

    pub(super) fn of_error() -> Self {
        Self {
            errors: 1,
            ..Self::default()
        }
    }

    pub fn mean_latency(&self) -> Option<Duration> {
        let requests = u32::try_from(self.requests).unwrap_or(u32::MAX);
        self.latency.checked_div(requests)
    }
}

impl Add for RecentRequests {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            requests: self.requests + other.requests,
            errors: self.errors + other.errors,
            latency: self.latency + other.latency,
            slowest: self.slowest.max(other.slowest),
        }
    }
}

impl Sum for RecentRequests {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Add::add)
    }
}

/// Slots with their beginnings, oldest first.
#[derive(Debug, Default)]
pub(super) struct Window(VecDeque<(Instant, RecentRequests)>);

impl Window {
    pub fn add(&mut self, now: Instant, more: RecentRequests) {
        match self.0.back_mut() {
            Some((began, slot)) if now < *began + SLOT => *slot = *slot + more,
            _ => {
                self.0.retain(|(began, _)| is_recent(*began, now));
                self.0.push_back((now, more));
            }
        }
    }

    pub fn sum(&self, now: Instant) -> RecentRequests {
        let recent = self.0.iter().filter(|(began, _)| is_recent(*began, now));
        recent.map(|(_, slot)| *slot).sum()
    }
}

fn is_recent(began: Instant, now: Instant) -> bool {
    now < began + RecentRequests::PERIOD
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_forgets_what_is_older_than_its_period_and_does_not_grow() {
        let (mut window, start) = (Window::default(), Instant::now());
        let at = |seconds| start + Duration::from_secs(seconds);
        let request = |seconds| RecentRequests::of_request(Duration::from_secs(seconds));
        window.add(at(0), request(9));
        window.add(at(1), RecentRequests::of_error());
        window.add(at(100), request(1));

        let both = window.sum(at(299));
        assert_eq!((both.requests, both.errors), (2, 1));
        assert_eq!(both.mean_latency(), Some(Duration::from_secs(5)));
        assert_eq!(both.slowest, Duration::from_secs(9));
        assert_eq!(window.sum(at(300)), request(1));
        assert_eq!(window.sum(at(400)).mean_latency(), None);

        (400..4000).for_each(|second| window.add(at(second), request(1)));
        assert_eq!(window.0.len(), 20);
    }
}
