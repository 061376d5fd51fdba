//! `composer.lock`. Composer fetches each package's `dist`, and clones its `source` if it has none.

use gateway_model::Ecosystem::Composer;
use serde::Deserialize;

use crate::{
    entries::{Entries, Source, web_address},
    error::{Broken, Result},
    syntax::{self, JsonString},
    text::Text,
};

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct File {
    packages: Option<Vec<Package>>,
    packages_dev: Option<Vec<Package>>,
}

#[derive(Deserialize)]
struct Package {
    name: JsonString,
    version: String,
    dist: Option<Place>,
    source: Option<Place>,
}

#[derive(Deserialize)]
struct Place {
    url: String,
}

pub fn read(text: &Text, entries: &mut Entries) -> Result {
    let file: File = syntax::json(text)?;
    let packages = file.packages.ok_or_else(|| Broken::lacking("packages"))?;
    for package in packages.iter().chain(file.packages_dev.iter().flatten()) {
        let source = match (&package.dist, &package.source) {
            (Some(dist), _) if web_address(&dist.url).is_none() => Source::Path,
            (Some(dist), _) => Source::registry(&package.version, [dist.url.as_str()]),
            (None, Some(source)) => Source::Git(&source.url),
            // A metapackage.
            (None, None) => Source::registry(&package.version, None),
        };
        entries.add(Composer, &package.name, package.name.line_in(text), source)?;
    }
    Ok(())
}
