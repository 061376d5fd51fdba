//! `uv.lock`. It has the address of each file, and `uv sync --frozen` goes straight there.

use gateway_model::Ecosystem::Pypi;
use serde::{Deserialize, de::IgnoredAny};
use toml::Spanned;

use crate::{
    entries::{Entries, Source, web_address},
    error::{Broken, Result},
    syntax,
    text::Text,
};

#[derive(Deserialize)]
struct File {
    version: Option<IgnoredAny>,
    #[serde(default)]
    package: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: Spanned<String>,
    version: Option<String>,
    #[serde(default)]
    source: Place,
    sdist: Option<Archive>,
    #[serde(default)]
    wheels: Vec<Archive>,
}

#[derive(Default, Deserialize)]
struct Place {
    /// An index, or a local folder of wheels.
    registry: Option<String>,
    git: Option<String>,
    url: Option<String>,
    #[serde(alias = "directory", alias = "editable", alias = "virtual")]
    path: Option<String>,
}

#[derive(Deserialize)]
struct Archive {
    url: Option<String>,
}

pub fn read(text: &Text, entries: &mut Entries) -> Result {
    let file: File = syntax::toml(text)?;
    if file.version.is_none() && file.package.is_empty() {
        return Err(Broken::lacking("version"));
    }
    for package in &file.package {
        if package.source.path.as_deref() != Some(".") {
            let line = text.line_at(package.name.span().start);
            entries.add(Pypi, package.name.get_ref(), line, package.source())?;
        }
    }
    Ok(())
}

impl Package {
    fn source(&self) -> Source<'_> {
        let place = &self.source;
        let index = place.registry.as_deref();
        let is_local = place.path.is_some() || index.is_some_and(|it| web_address(it).is_none());
        match (&place.git, &place.url, &self.version) {
            (Some(repository), ..) => Source::Git(repository),
            (_, Some(address), _) => Source::Url(address),
            _ if is_local => Source::Path,
            (.., Some(version)) => {
                let archives = self.sdist.iter().chain(&self.wheels);
                let addresses = archives.filter_map(|archive| archive.url.as_deref());
                Source::registry(version, addresses.chain(index))
            }
            (.., None) => Source::unpinned(),
        }
    }
}
