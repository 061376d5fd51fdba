//! How long something made from cached parts stays good: as long as its shortest-lived part.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Lifetime {
    pub fetched: Instant,
    pub expires: Instant,
    /// It rests on the last good copy of a document whose registry is away.
    pub is_stale: bool,
}

impl Lifetime {
    pub fn from_now(length: Duration) -> Self {
        let now = Instant::now();
        Self {
            fetched: now,
            expires: now + length,
            is_stale: false,
        }
    }
}

/// Shrinks with every part that is read under it.
#[derive(Debug)]
pub struct Lease {
    lifetime: Mutex<Lifetime>,
    fetched_since: Option<Instant>,
}

impl Lease {
    /// With `fetched_since`, parts fetched earlier are fetched again.
    pub fn new(longest: Duration, fetched_since: Option<Instant>) -> Self {
        Self {
            lifetime: Mutex::new(Lifetime::from_now(longest)),
            fetched_since,
        }
    }

    pub fn include(&self, part: Lifetime) {
        let mut lifetime = self.lifetime.lock();
        lifetime.fetched = lifetime.fetched.min(part.fetched);
        lifetime.expires = lifetime.expires.min(part.expires);
        lifetime.is_stale |= part.is_stale;
    }

    pub fn end_within(&self, length: Duration) {
        let remaining = self
            .lifetime()
            .expires
            .saturating_duration_since(Instant::now());
        self.include(Lifetime::from_now(length.min(remaining)));
    }

    pub fn lifetime(&self) -> Lifetime {
        *self.lifetime.lock()
    }

    pub(crate) fn fetched_since(&self) -> Option<Instant> {
        self.fetched_since
    }
}
