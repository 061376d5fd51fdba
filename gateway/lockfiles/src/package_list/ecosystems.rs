//! The names that lists give to ecosystems.

use gateway_model::Ecosystem;

use super::markup::words;

/// Words that say nothing in a heading such as "Compromised npm packages".
#[rustfmt::skip]
const FILLERS: &[&str] = &[
    "affected", "and", "artifact", "artifacts", "central", "compromised", "ecosystem", "from",
    "full", "impacted", "in", "infected", "io", "known", "list", "malicious", "module", "modules",
    "of", "on", "package", "packages", "registry", "the", "version", "versions",
];
/// Things that are listed beside packages, under names that look like theirs.
const OTHER_ARTIFACTS: [&str; 4] = ["actions", "docker", "extensions", "images"];

pub(super) fn named(word: &str) -> Option<Ecosystem> {
    match word.to_ascii_lowercase().as_str() {
        "pip" | "python" => Some(Ecosystem::Pypi),
        "crate" | "crates" | "rust" => Some(Ecosystem::Cargo),
        "gems" | "ruby" => Some(Ecosystem::Rubygems),
        word => Ecosystem::ALL.into_iter().find(|it| {
            let known = it.capabilities();
            let names = [it.as_str(), known.osv_name, known.purl_type];
            names.iter().any(|name| name.eq_ignore_ascii_case(word))
        }),
    }
}

/// The ecosystem of a heading or a cell that says nothing else. "The worm spreads to PyPI" does not
/// say what the list below it holds.
pub(super) fn sole_subject(text: &str) -> Option<Ecosystem> {
    let mut words = words(text);
    words.retain(|word| !FILLERS.contains(&word.as_str()) && word.parse::<u32>().is_err());
    let mut ecosystems = words.iter().map(|word| named(word));
    let first = ecosystems.next()??;
    ecosystems.all(|it| it == Some(first)).then_some(first)
}

pub(super) fn is_mentioned(ecosystem: Ecosystem, text: &str) -> bool {
    words(text).iter().any(|it| named(it) == Some(ecosystem))
}

/// Whether a heading speaks of another ecosystem, or of things that are no packages.
pub(super) fn turns_from(ecosystem: Ecosystem, heading: &str) -> bool {
    let is_other =
        |word: &String| named(word).is_some() || OTHER_ARTIFACTS.contains(&word.as_str());
    !is_mentioned(ecosystem, heading) && words(heading).iter().any(is_other)
}

pub(super) fn unknown(text: &str) -> String {
    format!("{text:?} is not an ecosystem that the gateway serves")
}
