//! Talking to registries.
//!
//! [`Upstreams`] holds what all remotes share: HTTP clients, and the caches of documents, listings
//! and facts. A [`Remote`] adds one registry's credentials, breaker and concurrency limits. A
//! request reads metadata through a [`Session`], and fetches a file as a [`Download`].

mod body;
mod breaker;
mod documents;
mod download;
mod last_good;
mod lease;
mod memo;
mod public;
mod remote;
mod session;
mod transport;
mod upstreams;
mod workers;

pub use body::{DecodeError, gunzip};
pub use download::{Download, DownloadSlot, Piece};
pub use lease::{Lease, Lifetime};
pub use memo::{Dated, Memo};
pub use remote::Remote;
pub use session::Session;
pub use transport::Purpose;
pub use upstreams::{Limits, StartError, Upstreams};
pub use workers::Workers;
