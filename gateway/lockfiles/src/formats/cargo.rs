//! `Cargo.lock`, versions 1 to 4.

use gateway_model::Ecosystem::Cargo;
use serde::Deserialize;
use tame_index::{CRATES_IO_HTTP_INDEX, CRATES_IO_INDEX};
use toml::Spanned;

use crate::{
    entries::{Entries, Source, address},
    error::{Broken, Result},
    syntax,
    text::Text,
};

#[derive(Deserialize)]
struct File {
    package: Option<Vec<Package>>,
}

#[derive(Deserialize)]
struct Package {
    name: Spanned<String>,
    version: String,
    source: Option<String>,
}

pub fn read(text: &Text, entries: &mut Entries) -> Result {
    let file: File = syntax::toml(text)?;
    for package in &file.package.ok_or_else(|| Broken::lacking("[[package]]"))? {
        let line = text.line_at(package.name.span().start);
        entries.add(Cargo, package.name.get_ref(), line, package.source())?;
    }
    Ok(())
}

impl Package {
    fn source(&self) -> Source<'_> {
        let Some(id) = &self.source else {
            return Source::Path;
        };
        match id.split_once('+') {
            // The file names the default registry even where the gateway replaces it.
            Some(("registry" | "sparse", index))
                if index == CRATES_IO_INDEX || id == CRATES_IO_HTTP_INDEX =>
            {
                Source::registry(&self.version, None)
            }
            Some(("registry" | "sparse", index)) => Source::Registry {
                version: &self.version,
                urls: address(index).into_iter().collect(),
            },
            Some(("git", repository)) => Source::Git(repository),
            Some(("path" | "directory" | "local-registry", _)) => Source::Path,
            _ => Source::Unsupported("from a kind of source that is not known"),
        }
    }
}
