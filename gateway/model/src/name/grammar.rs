//! What each ecosystem accepts as a name, and which spellings it takes for the same one.

use std::borrow::Cow;

use crate::Ecosystem;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub(super) enum Flaw {
    #[error("it is empty")]
    Empty,
    #[error("it is longer than {0} characters")]
    TooLong(usize),
    #[error("{0:?} is not allowed in it")]
    Character(char),
    #[error("{0}")]
    Shape(&'static str),
}

pub(super) fn check(ecosystem: Ecosystem, name: &str) -> Result<(), Flaw> {
    let (max_length, punctuation) = match ecosystem {
        Ecosystem::Npm => (214, "-_.@/~!'()"),
        Ecosystem::Pypi | Ecosystem::Rubygems => (255, "-_."),
        Ecosystem::Go => (512, "-_./~"),
        Ecosystem::Maven => (512, "-_.:+"),
        Ecosystem::Nuget => (128, "-_."),
        Ecosystem::Cargo => (128, "-_"),
        Ecosystem::Composer => (255, "-_./"),
    };
    if name.is_empty() {
        return Err(Flaw::Empty);
    }
    if name.len() > max_length {
        return Err(Flaw::TooLong(max_length));
    }
    let is_foreign = |c: &char| !c.is_ascii_alphanumeric() && !punctuation.contains(*c);
    if let Some(character) = name.chars().find(is_foreign) {
        return Err(Flaw::Character(character));
    }
    let (well_formed, shape) = match ecosystem {
        Ecosystem::Npm => (
            is_npm_name(name),
            "write name or @scope/name; a name cannot start with a dot or, unscoped, an underscore",
        ),
        Ecosystem::Pypi => (
            name.starts_with(is_alphanumeric) && name.ends_with(is_alphanumeric),
            "it must start and end with a letter or digit",
        ),
        Ecosystem::Go => (
            is_module_path(name),
            "write a module path with a lower-case host; no part may be empty, or start or end with a dot",
        ),
        Ecosystem::Maven => (is_maven_name(name), "write groupId:artifactId"),
        Ecosystem::Nuget => (
            has_inner_dots_only(name),
            "a dot must stand between two words",
        ),
        Ecosystem::Cargo => (
            name.starts_with(is_alphanumeric),
            "it must start with a letter or digit",
        ),
        Ecosystem::Composer => (is_composer_name(name), "write vendor/package"),
        Ecosystem::Rubygems => (!name.starts_with('.'), "it cannot start with a dot"),
    };
    well_formed.then_some(()).ok_or(Flaw::Shape(shape))
}

/// The form that equivalent spellings share. A pattern's `*` passes through.
pub(super) fn fold(ecosystem: Ecosystem, name: &str) -> Cow<'_, str> {
    let is_plain = |folded: &[u8]| {
        !name
            .bytes()
            .any(|byte| byte.is_ascii_uppercase() || folded.contains(&byte))
    };
    match ecosystem {
        Ecosystem::Pypi if is_plain(b"_.") && !name.contains("--") => name.into(),
        Ecosystem::Pypi => fold_pypi(name).into(),
        Ecosystem::Cargo if is_plain(b"_") => name.into(),
        Ecosystem::Cargo => name.to_ascii_lowercase().replace('_', "-").into(),
        Ecosystem::Nuget | Ecosystem::Composer if is_plain(b"") => name.into(),
        Ecosystem::Nuget | Ecosystem::Composer => name.to_ascii_lowercase().into(),
        Ecosystem::Npm | Ecosystem::Go | Ecosystem::Maven | Ecosystem::Rubygems => name.into(),
    }
}

/// PEP 503: lower case, with each run of separators as one hyphen.
fn fold_pypi(name: &str) -> String {
    let mut folded = String::with_capacity(name.len());
    for character in name.chars() {
        if !matches!(character, '-' | '_' | '.') {
            folded.push(character.to_ascii_lowercase());
        } else if !folded.ends_with('-') {
            folded.push('-');
        }
    }
    folded
}

fn is_npm_name(name: &str) -> bool {
    let is_part =
        |part: &str| !part.is_empty() && !part.starts_with('.') && !part.contains(['@', '/']);
    match name.strip_prefix('@') {
        Some(scoped) => scoped
            .split_once('/')
            .is_some_and(|(scope, package)| is_part(scope) && is_part(package)),
        None => is_part(name) && !name.starts_with('_'),
    }
}

fn is_module_path(path: &str) -> bool {
    let host = path.split_once('/').map_or(path, |(host, _)| host);
    host.starts_with(is_alphanumeric)
        && !host.contains(|c: char| c.is_ascii_uppercase())
        && path.split('/').all(is_directory_name)
}

fn is_maven_name(name: &str) -> bool {
    name.split_once(':').is_some_and(|(group, artifact)| {
        has_inner_dots_only(group) && is_directory_name(artifact) && !artifact.contains(':')
    })
}

fn is_composer_name(name: &str) -> bool {
    let is_part = |part: &str| part.starts_with(is_alphanumeric) && !part.contains('/');
    name.split_once('/')
        .is_some_and(|(vendor, package)| is_part(vendor) && is_part(package))
}

/// Windows drops a trailing dot, which would give one directory on such an upstream two names.
fn is_directory_name(part: &str) -> bool {
    !part.is_empty() && !part.starts_with('.') && !part.ends_with('.')
}

fn has_inner_dots_only(text: &str) -> bool {
    text.split('.').all(|word| !word.is_empty())
}

fn is_alphanumeric(character: char) -> bool {
    character.is_ascii_alphanumeric()
}
