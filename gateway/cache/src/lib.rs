//! The artifact cache: package files on one replica's disk.
//!
//! A download asks [`Cache::lookup`] for a [`Hit`]. Failing that it asks [`Cache::begin_fill`] for
//! the right to store the file, feeds the [`Fill`] while it streams, and commits it once the
//! transfer has proved good. Neither call touches the disk.
//!
//! Removing a file takes two steps. It leaves the index at once, and from then on is never served.
//! [`Cache::tidy`], which the owner runs on a blocking thread, deletes it later. No lock that a
//! download needs is held during disk I/O.
//!
//! Nothing here reads the clock: callers pass the time.

mod books;
mod cache;
mod directory;
mod extent;
mod fill;
mod hit;
mod housekeeping;
mod index;
mod key;
mod limits;
mod partial;
mod read;
mod stored;

pub use books::{Amount, Reason, Usage};
pub use cache::Cache;
pub use directory::OpenError;
pub use extent::{Borrower, Extent};
pub use fill::{Fill, Refusal};
pub use hit::{Content, Hit};
pub use key::{FileId, Key};
pub use limits::Limits;
