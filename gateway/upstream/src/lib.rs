//! Talking to registries.
//!
//! [`Upstreams`] holds what all remotes share: HTTP clients, and the caches of documents and
//! listings. A [`Remote`] adds one registry's credentials, breaker and concurrency limits.
//!
//! A request reads metadata through a [`Reader`], which says how fresh an answer must be and
//! collects the [`Dependencies`] of all that is read. A [`Session`] is a reader on one remote, as a
//! protocol sees it. A package file is fetched as a [`Download`].

mod body;
mod breaker;
mod connection_test;
mod credentials;
mod dependencies;
mod documents;
mod download;
mod fault;
mod hashers;
mod held;
mod last_good;
mod limits;
mod memo;
mod public;
mod reader;
mod recent;
mod remote;
mod session;
mod shared;
mod sidecars;
mod stats;
mod steps;
mod token_file;
mod transport;
mod upstreams;
mod work_memory;
mod workers;

pub use body::{DecodeError, gunzip};
pub use connection_test::{
    ConnectionCode, ConnectionOutcome, ConnectionReport, ConnectionTest, sample_name,
};
pub use dependencies::{Dependencies, Lifetime};
pub use download::{Download, DownloadPermit, Piece};
pub use hashers::Hashers;
pub use limits::Limits;
pub use memo::{Memo, Memoizable};
pub use reader::{Freshness, Reader};
pub use remote::Remote;
pub use session::Session;
pub use stats::{ErrorCause, LATENCY_BUCKETS, RecentRequests, RemoteStats, SavedKind};
pub use steps::STEP_TARGET;
pub use transport::Purpose;
pub use upstreams::{StartError, Upstreams};
pub use work_memory::{Reservation, Stage, WorkMemory};
pub use workers::Workers;
