//! The cache on a real directory, with the time supplied by each test.

#![expect(clippy::unwrap_used)]

mod eviction;
mod expiry;
mod filling;
mod purging;
mod reading;
mod starting;
mod support;
