//! NuGet's `packages.lock.json`, which lists the packages anew for each framework and runtime.

use gateway_model::Ecosystem::Nuget;
use serde::{Deserialize, de::IgnoredAny};

use crate::{
    entries::{Entries, Source},
    error::{Broken, Result},
    syntax::{self, JsonString, Pairs},
    text::Text,
};

#[derive(Deserialize)]
struct File {
    dependencies: Option<Pairs<IgnoredAny, Pairs<JsonString, Package>>>,
}

#[derive(Deserialize)]
struct Package {
    #[serde(default, rename = "type")]
    kind: String,
    resolved: Option<String>,
}

pub fn read(text: &Text, entries: &mut Entries) -> Result {
    let file: File = syntax::json(text)?;
    let targets = (file.dependencies).ok_or_else(|| Broken::lacking("dependencies"))?;
    for (name, package) in targets.0.iter().flat_map(|(_, packages)| &packages.0) {
        let source = match &package.resolved {
            _ if package.kind.eq_ignore_ascii_case("project") => Source::Path,
            Some(version) => Source::registry(version, None),
            None => Source::unpinned(),
        };
        entries.add(Nuget, name, name.line_in(text), source)?;
    }
    Ok(())
}
