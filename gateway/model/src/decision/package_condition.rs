//! The `packages` rule.

use std::collections::HashMap;

use super::{Subject, Trial};
use crate::{Action, Ecosystem, NamePattern, PackageSelector, Version, VersionRange};

pub(super) struct PackageCondition {
    exact: HashMap<String, Vec<Entry>>,
    wildcards: Vec<(NamePattern, Entry)>,
    /// A version that cannot be compared is never cleared by a range, nor let in by one.
    doubt_matches: bool,
}

struct Entry {
    selector: PackageSelector,
    versions: Versions,
}

enum Versions {
    All,
    Within(VersionRange),
    /// Comparisons written for another of the policy's ecosystems.
    Unreadable,
}

impl PackageCondition {
    pub fn new(selectors: &[PackageSelector], ecosystem: Ecosystem, action: Action) -> Self {
        let mut compiled = Self {
            exact: HashMap::new(),
            wildcards: Vec::new(),
            doubt_matches: action != Action::Allow,
        };
        for selector in selectors {
            let Ok(pattern) = NamePattern::parse(ecosystem, &selector.name) else {
                continue;
            };
            let versions = match selector.versions.as_deref() {
                None => Versions::All,
                Some(text) => match VersionRange::parse(ecosystem, text) {
                    Ok(range) => Versions::Within(range),
                    Err(_) if text.contains(['<', '>', '!']) => Versions::Unreadable,
                    // One version, which no package here can have.
                    Err(_) => continue,
                },
            };
            let entry = Entry {
                selector: selector.clone(),
                versions,
            };
            match pattern.exact() {
                Some(key) => compiled
                    .exact
                    .entry(key.to_owned())
                    .or_default()
                    .push(entry),
                None => compiled.wildcards.push((pattern, entry)),
            }
        }
        compiled
    }

    pub fn only_names(&self) -> Option<impl Iterator<Item = &str>> {
        self.wildcards
            .is_empty()
            .then(|| self.exact.keys().map(String::as_str))
    }

    pub fn evaluate(&self, Subject { name, version, .. }: Subject<'_>) -> Trial<'static> {
        let exact = self.exact.get(name.key()).into_iter().flatten();
        let wildcards = self
            .wildcards
            .iter()
            .filter(|(pattern, _)| pattern.matches(name));
        let mut entries = exact.chain(wildcards.map(|(_, entry)| entry));
        Trial::because(entries.find_map(|entry| self.reason(entry, version)))
    }

    fn reason(&self, entry: &Entry, version: &Version) -> Option<String> {
        let name = &entry.selector.name;
        let range = entry.selector.versions.as_deref().unwrap_or_default();
        let within = match &entry.versions {
            Versions::All => return Some(format!("the policy lists {name}")),
            Versions::Within(range) => range.contains(version),
            Versions::Unreadable => None,
        };
        match within {
            Some(within) => within.then(|| format!("the policy lists {name} {range}")),
            None => self.doubt_matches.then(|| {
                format!(
                    "the policy lists {name} {range}, and {version} cannot be compared with that"
                )
            }),
        }
    }
}
