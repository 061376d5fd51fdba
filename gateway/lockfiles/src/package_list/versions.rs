//! Reads the versions that follow a name: `1.0.0, 1.0.1`, `= 1.0.0 || = 1.0.1`, `>=1.0.0 <1.2.0`.

use std::ops::Bound;

use gateway_model::{Ecosystem, ListedVersions, Version};

use super::markup::words;

/// Longer spellings come before their prefixes.
const OPERATORS: [&str; 9] = [">=", "<=", "===", "==", "!=", "~=", "=", ">", "<"];
const LINKING_WORDS: [&str; 6] = ["and", "or", "&", "v", "version", "versions"];
const RANGE_WORDS: [&str; 5] = ["-", "–", "to", "through", "thru"];
const USE_COMPARISONS: &str = "list the versions, or write a range like \">=1.2.0 <=1.2.5\"";

/// The versions at the start of a text.
#[derive(Default)]
pub(super) struct Versions<'a> {
    pub listed: Vec<ListedVersions>,
    pub problems: Vec<String>,
    /// What follows them.
    pub rest: &'a str,
}

struct Term<'a> {
    operator: &'static str,
    version: &'a str,
    rest: &'a str,
}

pub(super) fn is_separator(character: char) -> bool {
    character.is_whitespace() || ",;|/@()[]{}'".contains(character)
}

/// A digit, perhaps after a `v` or one of the package managers' shorthands.
pub(super) fn looks_like_version(word: &str) -> bool {
    let number = word.trim_start_matches(['^', '~', '=', '<', '>', 'v', 'V']);
    number.starts_with(|it: char| it.is_ascii_digit())
}

fn split_word(text: &str) -> (&str, &str) {
    let end = match text.find(|it| is_separator(it) || "<>–".contains(it)) {
        Some(0) if text.starts_with('–') => '–'.len_utf8(),
        found => found.unwrap_or(text.len()),
    };
    text.split_at(end)
}

fn next_term(ecosystem: Ecosystem, mut text: &str) -> Option<Term<'_>> {
    loop {
        text = text.trim_start_matches(is_separator);
        let (word, rest) = split_word(text);
        if !LINKING_WORDS.contains(&word.trim_end_matches(':').to_lowercase().as_str()) {
            break;
        }
        text = rest;
    }
    let operator = OPERATORS.into_iter().find(|it| text.starts_with(it));
    let operator = operator.unwrap_or_default();
    let (word, rest) = split_word(text[operator.len()..].trim_start());
    let is_branch = ecosystem == Ecosystem::Composer && word.starts_with("dev-");
    // `2fa@1.0.0` is the next package, and a branch's name may go on after a slash.
    let goes_on = rest.starts_with('@') || (is_branch && rest.starts_with('/'));
    ((looks_like_version(word) || is_branch) && !goes_on).then_some(Term {
        operator,
        version: word.trim_end_matches(['.', ':']),
        rest,
    })
}

/// The rest of `text`, if it begins by saying "every version".
fn after_all(text: &str) -> Option<&str> {
    let (word, rest) = split_word(text.trim_start_matches(is_separator));
    let (next, after_next) = split_word(rest.trim_start());
    let is_all = ["all", "any", "every"].contains(&word.to_lowercase().as_str());
    match words(next).first().map(String::as_str) {
        _ if word == "*" => Some(rest),
        Some("version" | "versions" | "releases") if is_all => Some(after_next),
        None if is_all => Some(rest),
        _ => None,
    }
}

pub(super) fn read(ecosystem: Ecosystem, text: &str) -> Versions<'_> {
    let mut found = Versions {
        rest: text,
        ..Versions::default()
    };
    if let Some(rest) = after_all(text) {
        // "all versions before 2.0" must not block them all.
        if rest.contains(|it: char| it.is_ascii_digit()) {
            found.problems.push(USE_COMPARISONS.to_owned());
        } else {
            found.listed.push(ListedVersions::All);
        }
        found.rest = if found.listed.is_empty() { "" } else { rest };
        return found;
    }
    while let Some(term) = next_term(ecosystem, found.rest) {
        // "(2M downloads)" is a remark, and "(1.0.1)" a version.
        let is_first = found.listed.is_empty() && found.problems.is_empty();
        if !is_first && term.operator.is_empty() && !term.version.contains(['.', '-']) {
            break;
        }
        let (versions, rest) = read_term(ecosystem, &term);
        match versions {
            Ok(versions) => found.listed.push(versions),
            Err(problem) => found.problems.push(problem),
        }
        found.rest = rest;
    }
    let taken = text.len() - found.rest.len();
    let closing = found.rest.chars().next().map_or(0, char::len_utf8);
    if has_interval(ecosystem, &text[..taken + closing]) {
        found.listed.clear();
        found.problems = vec![format!("brackets may mean an interval; {USE_COMPARISONS}")];
    }
    found
}

/// One version, or a range, which may take the next term too.
fn read_term<'a>(
    ecosystem: Ecosystem,
    term: &Term<'a>,
) -> (Result<ListedVersions, String>, &'a str) {
    let (word, after_word) = split_word(term.rest.trim_start());
    let through = next_term(ecosystem, after_word)
        .filter(|end| RANGE_WORDS.contains(&word) && end.version.contains('.'));
    let upper = next_term(ecosystem, term.rest).filter(|end| end.operator.starts_with('<'));
    let range = |from, end| range(ecosystem, from, end);
    match (term.operator, through, upper) {
        ("", Some(end), _) | (">=", _, Some(end)) => (
            range(Some(term.version), Some((end.operator, end.version))),
            end.rest,
        ),
        (">=", ..) => (range(Some(term.version), None), term.rest),
        ("<" | "<=", ..) => (range(None, Some((term.operator, term.version))), term.rest),
        ("" | "=" | "==" | "===", ..) => (
            exact(ecosystem, term.version).map(ListedVersions::Exact),
            term.rest,
        ),
        // Its upper bound must not be read alone.
        (operator, _, upper) => (
            Err(format!("{operator} is not supported; {USE_COMPARISONS}")),
            upper.map_or(term.rest, |end| end.rest),
        ),
    }
}

fn range(
    ecosystem: Ecosystem,
    from: Option<&str>,
    end: Option<(&str, &str)>,
) -> Result<ListedVersions, String> {
    let bound = |text| Version::parse_entered(ecosystem, text).map_err(|it| it.to_string());
    let end = match end {
        Some(("<", text)) => Bound::Excluded(bound(text)?),
        Some((_, text)) => Bound::Included(exact(ecosystem, text)?),
        None => Bound::Unbounded,
    };
    let from = from.filter(|text| *text != "0").map(bound).transpose()?;
    ListedVersions::range(from, end).map_err(str::to_owned)
}

/// Refuses what the ecosystem would take for a version, but a reader would not.
pub(super) fn exact(ecosystem: Ecosystem, text: &str) -> Result<Version, String> {
    let numbers = |text: &str, separator| -> Vec<usize> {
        let parts = text.trim_start_matches('v').split(separator);
        let digits = |part: &str| part.parse::<u64>().ok().map(|_| part.len());
        parts.map(digits).collect::<Option<_>>().unwrap_or_default()
    };
    let day = text.split('T').next().unwrap_or(text);
    if numbers(day, '-') == [4, 2, 2] || numbers(text, '.') == [2, 2, 4] {
        return Err(format!("{text} looks like a date"));
    }
    let parts = |text| numbers(text, '.').len();
    if let Some((first, last)) = text.split_once('-')
        && parts(first) > 1
        && parts(first) == parts(last)
    {
        return Err(format!(
            "{text} may be one version or a range; for a range, write \"{first} - {last}\""
        ));
    }
    let has_three_parts = matches!(ecosystem, Ecosystem::Npm | Ecosystem::Cargo | Ecosystem::Go);
    if has_three_parts && matches!(parts(text), 1 | 2) {
        return Err(format!("{text} is not a whole version; {USE_COMPARISONS}"));
    }
    if text.ends_with('+') {
        return Err(format!("{text} is not one version; {USE_COMPARISONS}"));
    }
    Version::parse_entered(ecosystem, text).map_err(|error| error.to_string())
}

/// `[1.0,2.0)` and `(,2.0]` are intervals everywhere. `[1.0,2.0]` is one in Maven and NuGet, and
/// elsewhere a list.
fn has_interval(ecosystem: Ecosystem, text: &str) -> bool {
    let writes_intervals = matches!(ecosystem, Ecosystem::Maven | Ecosystem::Nuget);
    let mut ends = text.split_inclusive([']', ')']);
    ends.any(|group| {
        let Some(group) = group.rfind(['[', '(']).map(|start| &group[start..]) else {
            return false;
        };
        let inner = group.trim_matches(['[', ']', '(', ')']);
        let bounds: Vec<_> = inner.split(',').map(str::trim).collect();
        let is_uneven = group.starts_with('[') != group.ends_with(']');
        let is_square = group.starts_with('[') && writes_intervals;
        bounds.len() == 2 && (is_uneven || is_square || bounds.contains(&""))
    })
}
