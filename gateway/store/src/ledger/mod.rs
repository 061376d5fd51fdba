//! The Decision Ledger.
//!
//! One caller's downloads share almost all their fields, so an entry is stored as 32 bytes of a
//! *run*: its time, its id, and the id of its *outcome*. The run names the *caller* and the *facet*.
//! *Postings* index the runs by release. `docs/storage.md` describes the tables.

mod append;
mod catalogue;
mod copy;
mod details;
mod entry;
mod history;
mod matching;
mod partitions;
mod query;
mod row;
mod search;
mod served;
mod served_packages;
mod wide;

use std::borrow::Cow;

use gateway_model::{Caller, Ecosystem, LedgerEntry, PackageName, Version};

pub(crate) use self::row::GOT_PACKAGE;
pub use self::served::ServedFile;

/// Keeps a name or a version that does not parse within what an index can hold.
const MAX_KEY_BYTES: usize = 1024;

/// The form that a name's equivalent spellings share.
pub(crate) fn package_key(ecosystem: Ecosystem, name: &str) -> Cow<'_, str> {
    match PackageName::parse(ecosystem, name) {
        Ok(parsed) if parsed.key() != name => parsed.key().to_owned().into(),
        _ => name[..name.floor_char_boundary(MAX_KEY_BYTES)].into(),
    }
}

pub(crate) fn version_key(ecosystem: Ecosystem, version: &str) -> String {
    match Version::parse(ecosystem, version) {
        Ok(parsed) => parsed.canonical(),
        Err(_) => version[..version.floor_char_boundary(MAX_KEY_BYTES)].to_owned(),
    }
}

pub(crate) fn project_of(entry: &LedgerEntry) -> Option<&str> {
    Some(entry.metadata.as_ref()?.get(Caller::PROJECT_KEY)?)
}

/// PostgreSQL's text cannot hold a NUL, and would refuse the whole batch.
fn without_nul(text: &str) -> Cow<'_, str> {
    if text.contains('\0') {
        text.replace('\0', "\u{fffd}").into()
    } else {
        text.into()
    }
}

pub(crate) fn storable(text: &str) -> String {
    without_nul(text).into_owned()
}

/// The index of the item that `WITH ORDINALITY` numbered.
pub(crate) fn index_of(place: i64) -> usize {
    usize::try_from(place - 1).expect("ordinals begin at 1")
}
