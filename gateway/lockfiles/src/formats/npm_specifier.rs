//! The ways in which npm, pnpm and Yarn all name a package and its source.

use crate::entries::{Source, web_address};

/// `@scope/name@rest` as the name and the rest.
pub fn split(descriptor: &str) -> (&str, &str) {
    match descriptor.match_indices('@').find(|&(at, _)| at > 0) {
        Some((at, _)) => (&descriptor[..at], &descriptor[at + 1..]),
        None => (descriptor, ""),
    }
}

/// The source that a specifier names outright. `None` for a version or a range.
pub fn direct(specifier: &str) -> Option<Source<'_>> {
    outside_registries(specifier).or_else(|| web_address(specifier).map(|_| Source::Url(specifier)))
}

/// The source of a resolved address that cannot be a registry's.
pub fn outside_registries(resolved: &str) -> Option<Source<'_>> {
    const GIT: &[&str] = &[
        "git+",
        "git:",
        "git@",
        "ssh:",
        "github:",
        "gitlab:",
        "bitbucket:",
        "gist:",
        // Clients fetch a commit on GitHub as an archive.
        "https://codeload.github.com/",
    ];
    const LOCAL: &[&str] = &["file:", "link:", "portal:", "workspace:", "./", "../"];
    let starts_with = |prefixes: &[&str]| prefixes.iter().any(|it| resolved.starts_with(it));
    if starts_with(LOCAL) {
        Some(Source::Path)
    } else if starts_with(GIT) || resolved.contains(".git#") || resolved.contains("#commit=") {
        Some(Source::Git(resolved))
    } else {
        None
    }
}
