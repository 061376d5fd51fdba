//! The Decision Ledger's table.

mod append;
mod copy;
mod partitions;
mod query;
mod served;

use std::borrow::Cow;

use gateway_model::{Ecosystem, PackageName, Version};

/// Keeps a name that does not parse within what an index can hold.
const MAX_KEY_BYTES: usize = 1024;

/// The form that a name's equivalent spellings share.
pub(crate) fn package_key(ecosystem: Ecosystem, name: &str) -> Cow<'_, str> {
    match PackageName::parse(ecosystem, name) {
        Ok(parsed) if parsed.key() != name => parsed.key().to_owned().into(),
        _ => name[..name.floor_char_boundary(MAX_KEY_BYTES)].into(),
    }
}

pub(crate) fn version_key(ecosystem: Ecosystem, version: &str) -> String {
    Version::parse(ecosystem, version).map_or_else(|_| version.to_owned(), |v| v.canonical())
}
