//! What a download would meet, with nothing downloaded or recorded: for one `package`, or for all
//! that a `lockfile` pins.

mod lockfile;
mod package;
mod pins;
mod standing;

pub use self::{
    lockfile::LockfileReport,
    package::{PackageReport, Selection},
};
pub(crate) use self::{lockfile::lockfile, package::package};
