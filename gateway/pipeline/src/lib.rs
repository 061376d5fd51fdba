//! The gateway's core: what happens to a package manager's request once its caller is known.
//!
//! ```text
//! classify ──▶ resolve ──▶ judge ──┬─▶ acquire ──▶ send ──▶ record      a file
//!                                  └─▶ steer ──▶ render                 metadata
//! ```
//!
//! Package check, the lockfile check and replay call the same `resolve` and `judge`, so they agree
//! with downloads. [`Pipeline`] is the way in, and [`ports`] lists what it needs from outside.

mod acquire;
mod agent_routes;
mod branches;
mod cache_result;
mod candidate;
mod changed_content;
mod check;
mod context;
mod coverage;
mod denial;
mod download;
mod evidence;
mod facts;
mod fallback;
mod file_folders;
mod first_sight;
mod forecast;
mod held_fix;
mod judge;
mod licenses;
mod listed_file;
mod malware_reports;
mod memory;
mod message;
mod metadata;
mod pins;
mod pipeline;
pub mod ports;
mod record;
pub mod replay;
mod resolve;
mod rulings;
mod settings;
mod sightings;
mod steer;
mod table;

pub use self::{
    acquire::TransferError,
    agent_routes::{RepositoryChoice, UnknownChoice},
    cache_result::CacheResult,
    check::{LockfileReport, PackageReport, Selection},
    denial::{Denial, Explanation},
    licenses::{License, ServedFrom},
    memory::MemoryUse,
    message::{Body, LONGEST_LINE, Request, header_line},
    metadata::Question,
    pins::{Changed, Pins},
    pipeline::{Answer, Pipeline},
    settings::Settings,
    sightings::Sightings,
};
