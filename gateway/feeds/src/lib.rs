//! Reads threat feeds into the store.
//!
//! A sync of one feed is one transaction. Whatever goes wrong with a download, the earlier data
//! stays, and the feed's record says why. A single bad record does not fail the sync: it is counted
//! and skipped.

mod attempt;
mod epss;
mod error;
mod fetch;
mod kev;
mod osv;
mod source;
mod syncer;

pub use attempt::{SyncMethod, SyncReport};
pub use error::{ContentError, FeedError};
pub use fetch::{Fetcher, Progress};
pub use source::{InvalidSource, Location, Source};
pub use syncer::Syncer;
