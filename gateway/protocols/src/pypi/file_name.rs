//! The version in the name of a distribution file, of any kind that PyPI has ever taken.

use gateway_model::{Ecosystem, PackageName, Version};

/// Appended to a file's name, it gives the file's core metadata.
pub(super) const SIDECAR: &str = ".metadata";

/// In these, the version is one hyphen-separated field.
const TAGGED: &[&str] = &[".whl", ".egg", ".rpm"];

/// In these it runs to the end, unless a platform follows it.
const PLAIN: &[&str] = &[
    ".tar.gz",
    ".tar.bz2",
    ".tar.xz",
    ".tar.zst",
    ".tar.lz",
    ".tar.lzma",
    ".tar.z",
    ".tar",
    ".tgz",
    ".tbz",
    ".txz",
    ".tlz",
    ".zip",
    ".exe",
    ".msi",
    ".dmg",
];

const PLATFORMS: &[&str] = &[
    ".win32",
    ".win-",
    ".linux-",
    ".macosx-",
    ".cygwin-",
    ".freebsd-",
    "-py2",
    "-py3",
];

/// `None` unless it is a file of that project.
pub(super) fn version_in(project: &PackageName, file_name: &str) -> Option<Version> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.+!".contains(&byte);
    if !file_name.bytes().all(is_plain) {
        return None;
    }
    let rest = after_project(project, file_name)?;
    let stem = |extensions: &[&str]| {
        extensions.iter().find_map(|extension| {
            let (stem, end) = rest.split_at(rest.len().checked_sub(extension.len())?);
            end.eq_ignore_ascii_case(extension).then_some(stem)
        })
    };
    let version = if let Some(stem) = stem(TAGGED) {
        // Old tools wrote `1.0-1` as `1.0_1`, to keep the fields apart.
        stem.split('-').next()?.replace('_', "-")
    } else {
        let stem = stem(PLAIN)?;
        let platform = PLATFORMS.iter().filter_map(|tag| stem.find(tag)).min();
        stem[..platform.unwrap_or(stem.len())].to_owned()
    };
    // Otherwise `demo-extra-1.0.zip` would be version `extra-1.0` of `demo`.
    let number = version.trim_start_matches(['v', 'V']);
    let is_numbered = number.starts_with(|c: char| c.is_ascii_digit());
    is_numbered.then(|| Version::parse(Ecosystem::Pypi, &version).ok())?
}

/// Names and versions may both hold hyphens; only knowing the name tells where it ends.
fn after_project<'a>(project: &PackageName, file_name: &'a str) -> Option<&'a str> {
    file_name.match_indices('-').find_map(|(end, _)| {
        let name = PackageName::parse(Ecosystem::Pypi, &file_name[..end]).ok()?;
        (name == *project).then(|| &file_name[end + 1..])
    })
}

pub(super) fn has_extension(file_name: &str, extension: &str) -> bool {
    let ending = file_name.rsplit('.').next().unwrap_or_default();
    ending.eq_ignore_ascii_case(extension)
}

pub(super) fn is_distribution(file_name: &str) -> bool {
    let file_name = file_name.to_ascii_lowercase();
    let mut extensions = TAGGED.iter().chain(PLAIN);
    extensions.any(|extension| file_name.ends_with(extension))
}

pub(super) fn is_wheel(file_name: &str) -> bool {
    has_extension(file_name, "whl")
}
