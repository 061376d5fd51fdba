//! `package-lock.json` and `npm-shrinkwrap.json`. Version 1 is a tree of `dependencies`, version 3
//! a flat map of `packages` by folder, and version 2 has both.

use std::collections::HashSet;

use gateway_model::Ecosystem::Npm;
use serde::{Deserialize, de::IgnoredAny};

use super::npm_specifier::{direct, outside_registries, split};
use crate::{
    entries::{Entries, Source},
    error::{Broken, Result},
    syntax::{self, JsonString, Pairs},
    text::Text,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    lockfile_version: Option<IgnoredAny>,
    packages: Option<Pairs<JsonString, Package>>,
    dependencies: Option<Pairs<JsonString, Node>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Package {
    /// Given where it differs from the folder's, as for an alias.
    name: Option<String>,
    version: Option<String>,
    resolved: Option<Resolved>,
    link: bool,
    in_bundle: bool,
    dependencies: Pairs<IgnoredAny, String>,
    dev_dependencies: Pairs<IgnoredAny, String>,
    optional_dependencies: Pairs<IgnoredAny, String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Node {
    /// For what is not from a registry, the specifier.
    version: Option<String>,
    resolved: Option<Resolved>,
    bundled: bool,
    dependencies: Pairs<JsonString, Node>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected an address")]
enum Resolved {
    Address(String),
    /// npm 5 and 6 wrote `false` at times.
    Unknown(#[expect(dead_code, reason = "only its type matters")] bool),
}

impl Resolved {
    fn address(&self) -> Option<&str> {
        match self {
            Self::Address(address) => Some(address),
            Self::Unknown(_) => None,
        }
    }
}

pub fn read(text: &Text, entries: &mut Entries) -> Result {
    let file: File = syntax::json(text)?;
    match (file.packages, file.dependencies, file.lockfile_version) {
        (Some(packages), ..) => read_packages(&packages.0, text, entries),
        (None, Some(tree), _) => read_tree(&tree, false, text, entries),
        (None, None, Some(_)) => Ok(()),
        (None, None, None) => Err(Broken::lacking("lockfileVersion")),
    }
}

fn read_packages(packages: &[(JsonString, Package)], text: &Text, entries: &mut Entries) -> Result {
    // Only the dependent's specifier tells an archive's address from a registry's.
    let specifiers: HashSet<&str> = (packages.iter())
        .flat_map(|(_, it)| {
            [
                &it.dependencies,
                &it.dev_dependencies,
                &it.optional_dependencies,
            ]
        })
        .flat_map(|wanted| wanted.0.iter().map(|(_, specifier)| specifier.as_str()))
        .collect();
    let in_bundle = packages.iter().filter(|(_, package)| package.in_bundle);
    let in_bundle: HashSet<&str> = in_bundle.map(|(folder, _)| &**folder).collect();
    // What the project itself bundles is marked too, yet it is downloaded.
    let is_shipped_inside = |folder: &str| {
        let mut enclosing = folder
            .match_indices("/node_modules/")
            .map(|(at, _)| &folder[..at]);
        let outermost = enclosing.find(|it| it.contains("node_modules/"));
        in_bundle.contains(folder) && outermost.is_some_and(|it| !in_bundle.contains(it))
    };
    for (folder, package) in packages {
        // The others are the project and the targets of links.
        let Some((_, installed_as)) = folder.rsplit_once("node_modules/") else {
            continue;
        };
        let resolved = package.resolved.as_ref().and_then(Resolved::address);
        let outright = resolved.and_then(|address| {
            if specifiers.contains(address) {
                direct(address)
            } else {
                outside_registries(address)
            }
        });
        let source = match (outright, &package.version) {
            _ if package.link => Source::Path,
            (Some(source), _) => source,
            _ if resolved.is_none() && is_shipped_inside(folder) => Source::Bundled,
            (None, Some(version)) => Source::registry(version, resolved),
            (None, None) => Source::unpinned(),
        };
        let name = package.name.as_deref().unwrap_or(installed_as);
        entries.add(Npm, name, folder.line_in(text), source)?;
    }
    Ok(())
}

/// `is_inside` says that the tree lies within a package that is downloaded.
fn read_tree(
    tree: &Pairs<JsonString, Node>,
    is_inside: bool,
    text: &Text,
    entries: &mut Entries,
) -> Result {
    for (key, node) in &tree.0 {
        let version = node.version.as_deref().unwrap_or_default();
        let (name, version) = version
            .strip_prefix("npm:")
            .map_or((&**key, version), split);
        let resolved = node.resolved.as_ref().and_then(Resolved::address);
        let source = match direct(version).or_else(|| outside_registries(resolved?)) {
            Some(source) => source,
            None if node.bundled && is_inside && resolved.is_none() => Source::Bundled,
            None if version.is_empty() => Source::unpinned(),
            None => Source::registry(version, resolved),
        };
        entries.add(Npm, name, key.line_in(text), source)?;
        read_tree(
            &node.dependencies,
            is_inside || !node.bundled,
            text,
            entries,
        )?;
    }
    Ok(())
}
