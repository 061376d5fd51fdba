//! Reads a published list of bad package versions: plain lines, CSV, Markdown, package URLs or JSON.
//!
//! What is read gets blocked, so nothing is guessed. Every line that is not blank ends up among the
//! entries, the rejected lines or the ignored ones.

mod ecosystems;
mod header;
mod json;
mod line;
mod list;
mod markup;
mod osv;
mod purl;
mod table;
mod text;
mod versions;

use gateway_model::Ecosystem;

pub use self::list::{Entry, MAX_ENTRIES, PackageList, SkippedLine};
use self::{line::Defaults, list::Builder};
use crate::{Broken, text::Text};

#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    /// For lines that do not name their own.
    pub ecosystem: Option<Ecosystem>,
    /// Reads a name without a version as every version, instead of rejecting it.
    pub all_versions: bool,
}

/// Fails only if the whole is not text, is broken JSON, or is too long.
pub fn read(bytes: &[u8], options: Options) -> Result<PackageList, Broken> {
    let content = Text::decode(bytes)?;
    let defaults = Defaults {
        ecosystem: options.ecosystem,
        all_versions: options.all_versions,
    };
    let mut list = Builder::default();
    if json::is_json(content.as_str()) {
        json::read(&content, defaults, &mut list)?;
    } else {
        text::read(&content, defaults, &mut list)?;
    }
    Ok(list.finish())
}
