//! The artifact cache: package files on one replica's disk.
//!
//! A download asks [`Cache::lookup`] for a [`Hit`]. On a miss it asks [`Cache::begin_fill`] for the
//! right to store the file, appends to the [`Fill`] while the file arrives, and commits it once its
//! length and digest are verified. Neither `lookup` nor `begin_fill` touches the disk.
//!
//! Removing a file takes two steps. It leaves the index at once, and from then on is never served.
//! [`Cache::maintain`], which the owner runs on a blocking thread, deletes it later. No lock that a
//! download needs is held during disk I/O.
//!
//! Nothing here reads the clock: callers pass the time.

mod accounting;
mod cache;
mod chunks;
mod directory;
mod extent;
mod fill;
mod hit;
mod index;
mod key;
mod limits;
mod maintenance;
mod partial;
mod read;
mod spill;
mod storage;
mod stored;
mod temporary;
mod usage;

pub use cache::Cache;
pub use chunks::Chunks;
pub use directory::OpenError;
pub use extent::Extent;
pub use fill::Fill;
pub use hit::{Content, Hit};
pub use key::{FileId, Key};
pub use limits::Limits;
pub use partial::FillError;
pub use spill::{Spill, Spilled};
pub use temporary::{TemporaryFile, TemporarySpace};
pub use usage::{Amount, EvictionReason, Usage};
