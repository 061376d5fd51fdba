//! Counts of how one remote answers, and of the requests that it was spared.

mod window;

use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::{Duration, Instant},
};

use chrono::{DateTime, Utc};
use parking_lot::Mutex;

pub use self::window::RecentRequests;
use self::window::Window;

/// The upper bounds of the latency histogram, in seconds.
pub const LATENCY_BUCKETS: [f64; 10] = [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 30.0];

/// Why a request to a registry failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorCause {
    Unreachable,
    Timeout,
    /// A 5xx, or another status that means neither absence nor refusal.
    Status,
    Credentials,
    RateLimited,
    /// The body was cut off.
    BrokeOff,
    /// The answer cannot be used: a wrong digest, a web page, or a link that is not followed.
    Invalid,
}

impl ErrorCause {
    pub const ALL: [Self; 7] = [
        Self::Unreachable,
        Self::Timeout,
        Self::Status,
        Self::Credentials,
        Self::RateLimited,
        Self::BrokeOff,
        Self::Invalid,
    ];

    pub const fn label(self) -> &'static str {
        match self {
            Self::Unreachable => "unreachable",
            Self::Timeout => "timeout",
            Self::Status => "status",
            Self::Credentials => "credentials",
            Self::RateLimited => "rate_limited",
            Self::BrokeOff => "broke_off",
            Self::Invalid => "invalid",
        }
    }
}

/// What a client was given without a request to the registry.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SavedKind {
    File,
    Metadata,
}

impl SavedKind {
    pub const ALL: [Self; 2] = [Self::File, Self::Metadata];

    pub const fn label(self) -> &'static str {
        match self {
            Self::File => "file",
            Self::Metadata => "metadata",
        }
    }
}

/// A remote's counts at one moment. They start at zero when its settings change.
#[derive(Debug, Clone, Default)]
pub struct RemoteStats {
    pub requests: u64,
    /// The sum of their times to the answer's headers.
    pub latency: Duration,
    /// For each of [`LATENCY_BUCKETS`], the requests that took no longer.
    pub within: [u64; LATENCY_BUCKETS.len()],
    /// In the order of [`ErrorCause::ALL`].
    pub errors: [u64; ErrorCause::ALL.len()],
    /// With a text that completes the sentence "The registry …".
    pub last_error: Option<(DateTime<Utc>, String)>,
    pub pauses: u64,
    /// What is left of the longest pause that holds up downloads.
    pub paused_for: Option<Duration>,
    pub received_bytes: u64,
    /// In the order of [`SavedKind::ALL`].
    pub saved_requests: [u64; SavedKind::ALL.len()],
    pub saved_bytes: [u64; SavedKind::ALL.len()],
    pub recent: RecentRequests,
}

/// What a cache hit or a chunk counts is atomic. The rest follows a request to the registry, and
/// so can afford a lock.
#[derive(Debug, Default)]
pub(crate) struct Counters {
    requests: Mutex<(RemoteStats, Window)>,
    received_bytes: AtomicU64,
    saved_requests: [AtomicU64; SavedKind::ALL.len()],
    saved_bytes: [AtomicU64; SavedKind::ALL.len()],
}

impl Counters {
    pub fn request(&self, latency: Duration) {
        let (stats, window) = &mut *self.requests.lock();
        stats.requests += 1;
        stats.latency += latency;
        for (count, bound) in stats.within.iter_mut().zip(LATENCY_BUCKETS) {
            *count += u64::from(latency.as_secs_f64() <= bound);
        }
        window.add(Instant::now(), RecentRequests::of_request(latency));
    }

    pub fn error(&self, cause: ErrorCause, text: String) {
        let (stats, window) = &mut *self.requests.lock();
        stats.errors[cause as usize] += 1;
        stats.last_error = Some((Utc::now(), text));
        window.add(Instant::now(), RecentRequests::of_error());
    }

    pub fn pause(&self) {
        self.requests.lock().0.pauses += 1;
    }

    pub fn received(&self, bytes: usize) {
        self.received_bytes.fetch_add(bytes as u64, Relaxed);
    }

    pub fn saved(&self, kind: SavedKind, bytes: u64) {
        self.saved_requests[kind as usize].fetch_add(1, Relaxed);
        self.saved_bytes[kind as usize].fetch_add(bytes, Relaxed);
    }

    pub fn read(&self, paused_for: Option<Duration>) -> RemoteStats {
        let (stats, window) = &*self.requests.lock();
        RemoteStats {
            paused_for,
            received_bytes: self.received_bytes.load(Relaxed),
            saved_requests: self.saved_requests.each_ref().map(|it| it.load(Relaxed)),
            saved_bytes: self.saved_bytes.each_ref().map(|it| it.load(Relaxed)),
            recent: window.sum(Instant::now()),
            ..stats.clone()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_counts_in_every_bucket_that_it_fits() {
        let counters = Counters::default();
        for milliseconds in [10, 400, 31_000] {
            counters.request(Duration::from_millis(milliseconds));
        }
        let stats = counters.read(None);
        assert_eq!(stats.within, [1, 1, 1, 1, 1, 2, 2, 2, 2, 2]);
        assert_eq!((stats.requests, stats.latency.as_millis()), (3, 31_410));
    }
}
