//! `pnpm-lock.yaml`. A package's key is `/name/1.0.0_peers` in version 5, `/name@1.0.0(peers)` in
//! version 6, and `name@1.0.0` in version 9. Aliases never reach the keys.

use gateway_model::Ecosystem::Npm;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;
use serde_saphyr::Spanned;

use super::npm_specifier::{direct, outside_registries};
use crate::{
    entries::{Entries, Source},
    error::{Broken, Result},
    syntax::{self, Pairs, yaml_line},
    text::Text,
};

/// Each is a version, or since version 6 a map with one.
type Dependencies = Pairs<Spanned<String>, Value>;

/// The file, or one project of its workspace.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Project {
    lockfile_version: Option<IgnoredAny>,
    packages: Pairs<Spanned<String>, Package>,
    importers: Pairs<IgnoredAny, Project>,
    dependencies: Dependencies,
    dev_dependencies: Dependencies,
    optional_dependencies: Dependencies,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Package {
    /// Before version 9, given for all that is not from the default registry.
    name: Option<String>,
    version: Option<String>,
    resolution: Resolution,
}

#[derive(Default, Deserialize)]
struct Resolution {
    #[serde(rename = "type")]
    kind: Option<String>,
    tarball: Option<String>,
    repo: Option<String>,
}

pub fn read(text: &Text, entries: &mut Entries) -> Result {
    let documents: Vec<Project> = syntax::yaml(text)?;
    if documents.iter().all(|it| it.lockfile_version.is_none()) {
        return Err(Broken::lacking("lockfileVersion"));
    }
    for document in &documents {
        read_links(document, entries)?;
        for (key, package) in &document.packages.0 {
            let (name, source) = identify(&key.value, package);
            entries.add(Npm, name, yaml_line(key.referenced), source)?;
        }
    }
    Ok(())
}

/// Linked folders are not among the packages.
fn read_links(project: &Project, entries: &mut Entries) -> Result {
    let groups = [
        &project.dependencies,
        &project.dev_dependencies,
        &project.optional_dependencies,
    ];
    for (name, wanted) in groups.into_iter().flat_map(|group| &group.0) {
        let version = wanted.as_str().or_else(|| wanted["version"].as_str());
        if version.is_some_and(|version| version.starts_with("link:")) {
            entries.add(Npm, &name.value, yaml_line(name.referenced), Source::Path)?;
        }
    }
    let mut members = project.importers.0.iter();
    members.try_for_each(|(_, member)| read_links(member, entries))
}

fn identify<'a>(key: &'a str, package: &'a Package) -> (&'a str, Source<'a>) {
    let resolution = &package.resolution;
    let tarball = resolution.tarball.as_deref();
    let (name, reference) = match (&package.name, &package.version) {
        (Some(name), Some(version)) if names_release(key, name, version) => (&**name, &**version),
        (Some(name), _) => (&**name, tarball.unwrap_or(key)),
        (None, _) => split_key(key),
    };
    let source = match resolution.kind.as_deref() {
        Some("directory") => Source::Path,
        Some("git") => Source::Git(resolution.repo.as_deref().unwrap_or_default()),
        Some(_) => Source::Unsupported("not an npm package, but a runtime or the like"),
        None => direct(reference)
            .or_else(|| outside_registries(tarball?))
            .unwrap_or_else(|| Source::registry(reference, tarball)),
    };
    (name, source)
}

/// Whether `key` is that of a registry's package, perhaps after the registry's host.
fn names_release(key: &str, name: &str, version: &str) -> bool {
    let spelled = |separator| key.contains(&format!("{name}{separator}{version}"));
    spelled('/') || spelled('@')
}

/// The name, and the version or address without the peers.
fn split_key(key: &str) -> (&str, &str) {
    let key = key.strip_prefix('/').unwrap_or(key);
    let after_scope = match key.find('/') {
        Some(slash) if key.starts_with('@') => slash + 1,
        _ => 0,
    };
    let Some(length) = key[after_scope..].find(['/', '@']) else {
        return (key, "");
    };
    let (name, rest) = key.split_at(after_scope + length);
    let peers = if rest.starts_with('/') { '_' } else { '(' };
    (name, rest[1..].split(peers).next().unwrap_or_default())
}
