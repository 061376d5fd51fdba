//! Reads lockfiles into the packages that they pin. No I/O: an address or an include in a file is
//! reported, never followed.
//!
//! A lockfile can hold credentials in any part of an address, so no text that this crate puts in an
//! error or an [`Unjudged`] has more of an address than its scheme, host and port.

mod entries;
mod error;
mod format;
mod formats;
mod jsonc;
mod location;
mod npm_tarball;
pub mod package_list;
mod quoting;
mod syntax;
mod text;
mod xml;

pub use self::{
    entries::{Lockfile, Pin, Unjudged, UnjudgedKind},
    error::Broken,
    format::{Format, UnknownFormat},
    formats::go::lists_every_go_module,
    location::Location,
};

/// The largest file, as it is stored.
pub const MAX_BYTES: usize = 32 * 1024 * 1024;
pub const MAX_ENTRIES: usize = 50_000;
