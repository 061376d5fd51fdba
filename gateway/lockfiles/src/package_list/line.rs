//! Reads one line of words: `name@1.0.0, 1.0.1`, `pypi: name==1.0`, `group:artifact:1.0`, `pkg:…`.

use gateway_model::{Ecosystem, ListedVersions, PackageName};

use super::{
    ecosystems,
    list::Reading,
    markup::{has_dotted_number, words},
    purl,
    versions::{self, is_separator, looks_like_version},
};

/// After a version, these may say that it is the good one.
#[rustfmt::skip]
const ALL_CLEAR: &[&str] = &[
    "clean", "false", "fix", "fixed", "good", "not", "patched", "safe", "unaffected",
];
/// After a version, these may say that others are bad too.
#[rustfmt::skip]
const MORE_VERSIONS: &[&str] = &[
    "above", "after", "before", "below", "earlier", "etc", "except", "higher", "later", "lower",
    "more", "newer", "older", "others", "prior", "up",
];

/// What holds for a line that does not say.
#[derive(Debug, Clone, Copy)]
pub(super) struct Defaults {
    pub ecosystem: Option<Ecosystem>,
    pub all_versions: bool,
}

impl Defaults {
    pub fn within(self, ecosystem: Option<Ecosystem>) -> Self {
        Self {
            ecosystem: ecosystem.or(self.ecosystem),
            ..self
        }
    }

    pub fn versionless(self, name: PackageName, reading: &mut Reading) {
        if self.all_versions {
            reading.entries.push((name, ListedVersions::All));
        } else {
            let problem = format!("{name} has no version; to block all, write {name}@*");
            reading.problems.push(problem);
        }
    }
}

/// `text` has no markup.
pub(super) fn read(text: &str, defaults: Defaults) -> Reading {
    let mut reading = Reading::default();
    let mut rest = trim_separators(text);
    loop {
        let before = reading.entries.len();
        rest = match read_package(rest, defaults, &mut reading) {
            Ok(rest) => rest,
            Err(problem) => {
                reading.problems.push(problem);
                return reading;
            }
        };
        let next = trim_separators(rest);
        let next = next.strip_prefix("and ").unwrap_or(next);
        if !starts_with_package(next) {
            read_remark(rest, before, &mut reading);
            return reading;
        }
        rest = next;
    }
}

/// Keeps the `@` of a scope, and an opening bracket, which starts a remark.
fn trim_separators(text: &str) -> &str {
    text.trim_start_matches(|it| is_separator(it) && !"@(".contains(it))
}

/// Whether a further package follows, in a form that no remark has.
fn starts_with_package(text: &str) -> bool {
    let word = text.split([' ', '\t', ',']).next().unwrap_or_default();
    let versioned = word.rsplit_once('@').or_else(|| word.split_once("=="));
    purl::is_purl(word)
        || (!word.starts_with('(') && versioned.is_some_and(|(_, it)| looks_like_version(it)))
}

/// Reads one name with its versions, and returns what follows them.
fn read_package<'a>(
    text: &'a str,
    defaults: Defaults,
    reading: &mut Reading,
) -> Result<&'a str, String> {
    let (named, text) = split_ecosystem(text);
    let (name, after_name) = if purl::is_purl(text) {
        let (spelled, rest) = text.split_at(text.find(purl::ends_at).unwrap_or(text.len()));
        let (name, version) = purl::read(spelled)?;
        if let Some(version) = version {
            let version = versions::exact(name.ecosystem(), &version)?;
            let first = (name.clone(), ListedVersions::Exact(version));
            reading.entries.push(first);
            return Ok(add_versions(&name, rest, reading).1);
        }
        (name, rest)
    } else {
        let Some(ecosystem) = named.or(defaults.ecosystem) else {
            return Err("it does not say its ecosystem; choose one for the list".to_owned());
        };
        read_name(ecosystem, text)?
    };
    check_one_column(after_name)?;
    if is_sentence(text, after_name) {
        return Err("it reads like a sentence; if it is a package, write name@version".to_owned());
    }
    let after_name = after_name.trim_start_matches([' ', ':', '-', '–', '—']);
    let (has_versions, rest) = add_versions(&name, after_name, reading);
    if !has_versions {
        if rest.contains(char::is_alphanumeric) {
            return Err("it is not a package's name followed by versions".to_owned());
        }
        defaults.versionless(name, reading);
    }
    Ok(rest)
}

/// Says whether there was any, readable or not, and what follows.
fn add_versions<'a>(name: &PackageName, text: &'a str, reading: &mut Reading) -> (bool, &'a str) {
    let found = versions::read(name.ecosystem(), text);
    let has_any = !found.listed.is_empty() || !found.problems.is_empty();
    let entries = found.listed.into_iter().map(|it| (name.clone(), it));
    reading.entries.extend(entries);
    reading.problems.extend(found.problems);
    (has_any, found.rest)
}

/// `npm: name@1.0.0`, or a row that starts with its ecosystem. `npm 1.0.0` is the package `npm`.
fn split_ecosystem(text: &str) -> (Option<Ecosystem>, &str) {
    let is_gap = |it: char| it.is_whitespace() || ":,;|".contains(it);
    let (word, rest) = text.split_once(is_gap).unwrap_or((text, ""));
    let rest = rest.trim_start_matches(is_gap);
    match ecosystems::named(word) {
        Some(ecosystem) if rest.contains([' ', '\t', '@', '=', ':', ',', ';', '|']) => {
            let next = rest.split([' ', '\t', ',', ';', '|']).next();
            let is_version = |it: &str| looks_like_version(it) && !it.contains('@');
            if rest.starts_with(['=', '<', '>', '(', '[']) || next.is_some_and(is_version) {
                (None, text)
            } else {
                (Some(ecosystem), rest)
            }
        }
        _ => (None, text),
    }
}

fn read_name(ecosystem: Ecosystem, text: &str) -> Result<(PackageName, &str), String> {
    let mut colons_left = usize::from(ecosystem == Ecosystem::Maven);
    let end = text
        .char_indices()
        .find(|&(at, character)| match character {
            '@' => at > 0,
            ':' if colons_left > 0 => {
                colons_left -= 1;
                false
            }
            _ => character.is_whitespace() || ":,;|=<>([".contains(character),
        });
    let (spelled, rest) = text.split_at(end.map_or(text.len(), |(at, _)| at));
    let spelled = spelled.trim_end_matches('\'');
    if ecosystem == Ecosystem::Npm && rest.starts_with("==") {
        return Err(
            "== is how PyPI's versions are written, but the line is read as npm".to_owned(),
        );
    }
    let is_number = spelled.chars().all(|it| it.is_ascii_digit() || it == '.');
    // npm has taken no capitals for years, so "Version 1.2.3" is a sentence.
    let is_word = ecosystem == Ecosystem::Npm
        && spelled.starts_with(char::is_uppercase)
        && spelled.chars().skip(1).all(char::is_lowercase);
    if (is_number || is_word) && !rest.starts_with('@') {
        return Err("it does not start with a package's name".to_owned());
    }
    let name = PackageName::parse_entered(ecosystem, spelled).map_err(|it| it.to_string())?;
    Ok((name, rest))
}

/// "Worm 2.0 hits more packages" starts with a valid name and version in some ecosystems.
fn is_sentence(text: &str, after_name: &str) -> bool {
    let is_word = |it: &str| it != "and" && it.len() > 1 && it.chars().all(char::is_alphabetic);
    let mut words = after_name
        .split([' ', ',', ';'])
        .filter(|it| !it.is_empty());
    text.starts_with(char::is_uppercase)
        && after_name.starts_with(' ')
        && words.next().is_some_and(looks_like_version)
        && words.next().is_some_and(is_word)
}

/// In a table without a known header, a second column of versions may be that of the fixes.
fn check_one_column(after_name: &str) -> Result<(), String> {
    let first = after_name.trim_start_matches(' ').chars().next();
    let Some(delimiter) = first.filter(|it| "|;\t".contains(*it)) else {
        return Ok(());
    };
    let cells = after_name.replace("||", ",");
    if cells
        .split(delimiter)
        .filter(|it| has_dotted_number(it))
        .count()
        > 1
    {
        return Err(
            "several columns hold versions; head the right ones \"Package\" and \"Versions\""
                .to_owned(),
        );
    }
    Ok(())
}

/// The remark is about the entries from `first` on.
fn read_remark(text: &str, first: usize, reading: &mut Reading) {
    let remark = text.trim_matches(|it| is_separator(it) || "-–—:#.".contains(it));
    if remark.is_empty() {
        return;
    }
    let words = words(remark);
    let says = |any: &[&str]| words.iter().any(|word| any.contains(&word.as_str()));
    let has_version = has_dotted_number(remark);
    if says(ALL_CLEAR) && !has_version {
        reading.entries.truncate(first);
        let problem = format!("{remark:?} may mean that the version is not bad");
        reading.problems.push(problem);
    } else if has_version || says(MORE_VERSIONS) || remark.contains('…') {
        let problem = format!("{remark:?} was not read, and may be about other versions");
        reading.problems.push(problem);
    } else {
        reading.notes.push(format!("the remark {remark:?}"));
    }
}
