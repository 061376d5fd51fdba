//! Sends events to webhooks and log destinations.
//!
//! The store queues each event for its receivers. Every replica runs one [`Courier`], which
//! leases the receivers that have something due and empties their queues, at least once.

mod backoff;
mod courier;
mod event;
mod failure;
mod metrics;
mod network;
mod streams;
mod webhooks;

pub use courier::{Courier, SetupError};
pub use network::Network;
pub use webhooks::Retries;
