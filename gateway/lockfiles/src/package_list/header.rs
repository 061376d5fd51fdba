//! What the columns of a table, or the keys of a JSON object, hold.

use gateway_model::Ecosystem;

use super::{
    ecosystems,
    line::{self, Defaults},
    list::Reading,
    markup::{has_dotted_number, words},
    versions::looks_like_version,
};

const BAD: &[&str] = &[
    "affected",
    "compromised",
    "impacted",
    "infected",
    "malicious",
    "vulnerable",
];
#[rustfmt::skip]
const NOT_BAD: &[&str] = &[
    "clean", "count", "current", "date", "fix", "good", "latest", "number of", "patch", "previous",
    "recommended", "safe", "unaffected",
];
#[rustfmt::skip]
const NAMES: &[&str] = &[
    "package", "packages", "packagename", "pkg", "purl", "packageurl", "artifact", "artifactid",
    "library", "module", "component", "dependency", "gem", "crate", "indicator", "name", "names",
];
/// Kinds of indicator that are listed beside packages.
#[rustfmt::skip]
const NOT_PACKAGES: &[&str] = &[
    "action", "actions", "docker", "domain", "extension", "file", "hash", "image", "ip", "url",
];

#[derive(Debug)]
pub(super) struct Header {
    pub width: usize,
    name: usize,
    /// More than one: there is no telling which is meant.
    versions: Vec<usize>,
    namespace: Option<usize>,
    ecosystem: Option<usize>,
    /// A column that may hold the ecosystem, or something like "malware".
    kind: Option<usize>,
    /// From a heading such as "npm package".
    stated_ecosystem: Option<Ecosystem>,
}

impl Header {
    /// `None` unless one of the cells heads a column of names.
    pub fn read(cells: &[String]) -> Option<Self> {
        if cells
            .iter()
            .any(|it| has_dotted_number(it) || it.contains('*'))
        {
            return None;
        }
        let titles: Vec<_> = cells.iter().map(|it| words(it).join(" ")).collect();
        let find = |any: &[&str]| titles.iter().position(|it| any.contains(&it.as_str()));
        let ranked = titles.iter().enumerate();
        let (_, name) = ranked
            .filter_map(|(at, it)| Some((name_rank(it)?, at)))
            .min()?;

        let has = |at: usize, any: &[&str]| any.iter().any(|word| titles[at].contains(word));
        let is_versions = |&at: &usize| {
            (has(at, &["version", "releases"]) || BAD.contains(&titles[at].as_str()))
                && !is_about_good_versions(&titles[at])
        };
        let mut versions: Vec<_> = (0..cells.len()).filter(is_versions).collect();
        if versions
            .iter()
            .any(|&at| has(at, BAD) && has(at, &["version"]))
        {
            versions.retain(|&at| has(at, BAD) && has(at, &["version"]));
        } else if versions.iter().any(|&at| has(at, &["version"])) {
            versions.retain(|&at| has(at, &["version"]));
        }
        Some(Self {
            width: cells.len(),
            name,
            versions,
            namespace: find(&["namespace", "scope", "group", "groupid", "group id"]),
            ecosystem: find(&["ecosystem", "registry", "package manager", "manager"]),
            kind: find(&["type", "package type", "artifact type", "kind", "platform"]),
            stated_ecosystem: ecosystems::sole_subject(&cells[name]),
        })
    }

    pub fn has_versions(&self) -> bool {
        !self.versions.is_empty()
    }

    /// `cells` have no markup.
    pub fn read_row(&self, mut cells: Vec<String>, defaults: Defaults) -> Reading {
        if self.versions.len() > 1 {
            return Reading::rejected(
                "several columns hold versions; head the right one \"Affected versions\"",
            );
        }
        // Versions with commas between them, and no quotes around them.
        let at = self.versions.first().copied().unwrap_or(self.name);
        while cells.len() > self.width && has_dotted_number(&cells[at + 1]) {
            let next = cells.remove(at + 1);
            cells[at].extend([", ", &next]);
        }
        if cells
            .iter()
            .skip(self.width)
            .any(|it| has_dotted_number(it))
        {
            return Reading::rejected("it has more cells than the header");
        }
        let cell = |at: Option<usize>| at.and_then(|at| cells.get(at)).map_or("", String::as_str);
        let ecosystem = match Self::ecosystem_of(cell(self.ecosystem), cell(self.kind)) {
            Ok(ecosystem) => ecosystem.or(self.stated_ecosystem),
            Err(problem) => return Reading::rejected(problem),
        };
        let mut defaults = defaults.within(ecosystem);
        // A column under an unknown title may hold the versions, and then not all are bad.
        let mut others = cells.iter().enumerate().filter(|(at, _)| *at != self.name);
        if !self.has_versions()
            && others.any(|(_, it)| looks_like_version(it) && has_dotted_number(it))
        {
            defaults.all_versions = false;
        }
        let (name, versions) = (cell(Some(self.name)), cell(self.versions.first().copied()));
        if name.is_empty() {
            return Reading::rejected("its package's cell is empty");
        }
        let name = qualified(defaults.ecosystem, cell(self.namespace), name);
        line::read(format!("{name}, {versions}").trim_end(), defaults)
    }

    fn ecosystem_of(stated: &str, kind: &str) -> Result<Option<Ecosystem>, String> {
        if !stated.is_empty() {
            let known = ecosystems::sole_subject(stated);
            return known.map(Some).ok_or_else(|| ecosystems::unknown(stated));
        }
        if words(kind)
            .iter()
            .any(|it| NOT_PACKAGES.contains(&it.as_str()))
        {
            return Err(ecosystems::unknown(kind));
        }
        Ok(ecosystems::sole_subject(kind))
    }
}

fn is_about_good_versions(title: &str) -> bool {
    let words = title.trim_end_matches(" updated").split(' ');
    let words: Vec<_> =
        (words.filter(|it| !matches!(*it, "unpatched" | "unfixed" | "unsafe"))).collect();
    NOT_BAD.iter().any(|word| words.join(" ").contains(word))
}

/// Lower is a surer sign of a column of names.
fn name_rank(title: &str) -> Option<usize> {
    let rank = |word: &str| NAMES.iter().position(|name| *name == word);
    let qualifies = |word: &str| {
        BAD.contains(&word) || matches!(word, "id" | "url") || ecosystems::named(word).is_some()
    };
    let mut words = title.split(' ');
    if !words.clone().all(|it| rank(it).is_some() || qualifies(it)) {
        return None;
    }
    // "Package URL" is as often a link to the package's page.
    let is_address = title.ends_with("url");
    words
        .find_map(rank)
        .map(|it| it + if is_address { NAMES.len() } else { 0 })
}

/// Joins the two columns in which some lists keep a scope or a group, and the rest of the name.
fn qualified(ecosystem: Option<Ecosystem>, namespace: &str, name: &str) -> String {
    match ecosystem {
        _ if namespace.is_empty() || name.contains([':', '/']) => name.to_owned(),
        Some(Ecosystem::Npm) => format!("@{}/{name}", namespace.trim_start_matches('@')),
        Some(Ecosystem::Maven) => format!("{namespace}:{name}"),
        Some(Ecosystem::Go | Ecosystem::Composer) => format!("{namespace}/{name}"),
        _ => name.to_owned(),
    }
}
