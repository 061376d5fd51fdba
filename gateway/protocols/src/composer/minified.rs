//! Version lists in which each entry holds only what differs from the one before it.
//!
//! An entry cannot be dropped or edited in that form without changing its successors.

use crate::raw_json::{Field, Object};

/// The value of a document's `minified` field.
pub(super) const FORMAT: &str = "composer/2.0";
const UNSET: &str = "__unset";

pub(super) fn expand<'a>(differences: &[Object<'a>]) -> Vec<Object<'a>> {
    let mut entry = Object::default();
    let entries = differences.iter().map(|difference| {
        for (key, field) in difference.fields() {
            entry.retain(|other| other != key);
            if field.read::<&str>() != Some(UNSET) {
                entry.push(key.to_owned(), field.clone());
            }
        }
        entry.clone()
    });
    entries.collect()
}

pub(super) fn minify<'a>(entries: &[Object<'a>]) -> Vec<Object<'a>> {
    let nothing = Object::default();
    let predecessors = std::iter::once(&nothing).chain(entries);
    let differences = entries.iter().zip(predecessors).map(|(entry, previous)| {
        let mut difference = entry.clone();
        difference.retain(|key| match (entry.field(key), previous.field(key)) {
            (Some(Field::Raw(new)), Some(Field::Raw(old))) => new.get() != old.get(),
            _ => true,
        });
        for (key, _) in previous.fields() {
            if entry.field(key).is_none() {
                difference.push(key.to_owned(), UNSET);
            }
        }
        difference
    });
    differences.collect()
}
