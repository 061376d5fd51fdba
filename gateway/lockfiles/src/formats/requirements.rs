//! pip's requirements files (<https://pip.pypa.io/en/stable/reference/requirements-file-format/>).
//!
//! Markers are not evaluated: a requirement is judged whichever machine it is meant for.

use std::sync::Arc;

use gateway_model::Ecosystem::Pypi;
use url::Url;

use crate::{
    entries::{Entries, Source, web_address},
    error::{Broken, Result},
    text::Text,
};

const FLAGS: &[&str] = &["--no-index", "--pre", "--prefer-binary", "--require-hashes"];
/// Options with a value, which has no bearing on what is fetched or from where.
const SETTINGS: &[&str] = &[
    "--all-releases",
    "--config-settings",
    "--global-option",
    "--hash",
    "--install-option",
    "--no-binary",
    "--only-binary",
    "--only-final",
    "--trusted-host",
    "--use-feature",
];
const OPERATORS: &[&str] = &["===", "==", "~=", "!=", "<=", ">=", "<", ">"];
const ARCHIVES: &[&str] = &[".whl", ".zip", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz"];

/// What Python's `splitlines` breaks at, besides `\n` and `\r`.
const OTHER_LINE_BREAKS: &[char] = &[
    '\x0b', '\x0c', '\x1c', '\x1d', '\x1e', '\u{85}', '\u{2028}', '\u{2029}',
];

/// Where pip looks for every requirement of the file, wherever in it that is said.
#[derive(Default)]
struct Indexes {
    main: Option<Url>,
    extra: Vec<Url>,
}

pub fn read(text: &Text, entries: &mut Entries) -> Result {
    let mut indexes = Indexes::default();
    for (number, line) in statements(text).filter(|(_, line)| line.starts_with('-')) {
        read_options(number, &line, &mut indexes, entries)?;
    }
    let urls: Arc<[Url]> = indexes.main.into_iter().chain(indexes.extra).collect();
    for (number, line) in statements(text).filter(|(_, line)| !line.starts_with('-')) {
        let (name, source) = requirement(&line, &urls)
            .ok_or_else(|| Broken::at(number, "expected a requirement such as name==1.0"))?;
        entries.add(Pypi, name, number, source)?;
    }
    Ok(())
}

/// Lines with their continuations joined and their comments removed.
fn statements(text: &Text) -> impl Iterator<Item = (usize, String)> {
    // Exactly as pip cuts them, or a comment could hide from us what pip installs.
    let whole = (1..).zip(text.as_str().lines());
    let mut lines = whole.flat_map(|(number, line): (usize, &str)| {
        line.split(OTHER_LINE_BREAKS)
            .map(move |part| (number, part))
    });
    let joined = std::iter::from_fn(move || {
        let (number, mut line) = lines.next()?;
        let mut statement = String::new();
        while let Some(start) = line.strip_suffix('\\')
            && !line.trim_start().starts_with('#')
        {
            statement.push_str(start);
            line = lines.next().map_or("", |(_, next)| next);
        }
        statement.push_str(line);
        Some((number, before_word(&statement, '#').trim().to_owned()))
    });
    joined.filter(|(_, statement)| !statement.is_empty())
}

/// `text` up to the first word that starts with `mark`.
fn before_word(text: &str, mark: char) -> &str {
    let mut starts = text.match_indices(mark).map(|(at, _)| &text[..at]);
    starts
        .find(|before| before.is_empty() || before.ends_with(char::is_whitespace))
        .unwrap_or(text)
}

fn read_options(number: usize, line: &str, indexes: &mut Indexes, entries: &mut Entries) -> Result {
    // Other words are the rest of a path with spaces, or a marker.
    let mut words = line.split_whitespace();
    while let Some(word) = words.find(|word| word.starts_with('-')) {
        let (option, attached) = match word.split_at_checked(2) {
            Some(("--", _)) | None => word.split_once('=').unwrap_or((word, "")),
            Some(short) => short,
        };
        if FLAGS.contains(&option) {
            continue;
        }
        let value = Some(attached).filter(|it| !it.is_empty());
        let value = value.or_else(|| words.next());
        let value = value.map(|it| it.trim_matches(['"', '\'']));
        match (option, value) {
            ("-r" | "--requirement" | "-c" | "--constraint", Some(file)) => {
                entries.add(Pypi, file, number, Source::Include)?;
            }
            ("-e" | "--editable", Some(place)) => {
                entries.add(Pypi, egg(place), number, located(place))?;
            }
            ("-i" | "--index-url", Some(address)) => indexes.main = web_address(address),
            ("--extra-index-url" | "-f" | "--find-links", Some(address)) => {
                indexes.extra.extend(web_address(address));
            }
            (_, Some(_)) if SETTINGS.contains(&option) => {}
            _ => {
                let reason = format!("{option} is not an option of pip, or lacks its value");
                return Err(Broken::at(number, reason));
            }
        }
    }
    Ok(())
}

fn requirement<'a>(line: &'a str, urls: &Arc<[Url]>) -> Option<(&'a str, Source<'a>)> {
    let line = before_word(line, '-').trim_end();
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.');
    let (name, rest) = line.split_at(line.find(|c| !is_in_name(c)).unwrap_or(line.len()));
    let rest = match rest.trim_start().strip_prefix('[') {
        Some(extras) => extras.split_once(']')?.1,
        None => rest,
    };
    let rest = rest.trim_start();
    if let Some(place) = rest.strip_prefix('@') {
        return Some((name, located(place.split_whitespace().next()?)));
    }
    let clauses = rest.split(';').next()?.trim_end();
    let is_place = name.starts_with('.')
        || ARCHIVES.iter().any(|end| name.ends_with(end))
        || (clauses.contains(['/', '\\']) && !clauses.starts_with(['=', '<', '>', '!', '(']))
        || line.starts_with("${");
    if is_place {
        let place = line.split(' ').next()?.trim_end_matches(';');
        return Some((egg(place), located(place)));
    }
    if !name.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        return None;
    }
    let clauses = match clauses.strip_prefix('(') {
        Some(inner) => inner.strip_suffix(')')?,
        None => clauses,
    };
    let urls = Arc::clone(urls);
    let mut pinned = None;
    for clause in clauses
        .split(',')
        .map(str::trim)
        .filter(|it| !it.is_empty())
    {
        let (operator, version) = comparison(clause)?;
        if operator.starts_with("==") && !version.contains(['*', '$']) {
            pinned = Some(version);
        }
    }
    Some(match pinned {
        Some(version) => (name, Source::Registry { version, urls }),
        None => (name, Source::Unpinned { urls }),
    })
}

fn comparison(clause: &str) -> Option<(&str, &str)> {
    let operator = OPERATORS.iter().find(|it| clause.starts_with(**it))?;
    let version = clause[operator.len()..].trim_start();
    let is_in_version = |c: char| c.is_ascii_alphanumeric() || ".-_+!*${}".contains(c);
    (!version.is_empty() && version.chars().all(is_in_version)).then_some((operator, version))
}

fn located(place: &str) -> Source<'_> {
    let scheme = place.split([':', '+']).next().unwrap_or_default();
    match scheme.to_ascii_lowercase().as_str() {
        "git" | "hg" | "svn" | "bzr" => Source::Git(place),
        "http" | "https" | "ftp" => Source::Url(place),
        _ => Source::Path,
    }
}

/// The name that an address gives itself, or else the address.
fn egg(place: &str) -> &str {
    let named = place
        .split_once("#egg=")
        .or_else(|| place.split_once("&egg="));
    named
        .and_then(|(_, name)| name.split(['&', '[']).next())
        .unwrap_or(place)
}
