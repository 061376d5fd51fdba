//! `poetry.lock`, of Poetry 1 and 2.

use gateway_model::Ecosystem::Pypi;
use serde::{Deserialize, de::IgnoredAny};
use toml::Spanned;

use crate::{
    entries::{Entries, Source},
    error::{Broken, Result},
    syntax,
    text::Text,
};

#[derive(Deserialize)]
struct File {
    metadata: Option<IgnoredAny>,
    #[serde(default)]
    package: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: Spanned<String>,
    version: String,
    #[serde(default)]
    source: Place,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Place {
    #[serde(rename = "type")]
    kind: String,
    url: String,
}

pub fn read(text: &Text, entries: &mut Entries) -> Result {
    let file: File = syntax::toml(text)?;
    if file.metadata.is_none() && file.package.is_empty() {
        return Err(Broken::lacking("[metadata]"));
    }
    for package in &file.package {
        let Place { kind, url } = &package.source;
        let source = match kind.as_str() {
            "git" | "hg" => Source::Git(url),
            "url" => Source::Url(url),
            "directory" | "file" => Source::Path,
            _ => Source::registry(&package.version, [url.as_str()]),
        };
        let line = text.line_at(package.name.span().start);
        entries.add(Pypi, package.name.get_ref(), line, source)?;
    }
    Ok(())
}
