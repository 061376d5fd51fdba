//! `<name>-<version>[-<platform>]`, where both name and platform may hold hyphens and digits.

use gateway_model::{Ecosystem, FileRole, PackageName, Version};

use crate::{PackageFile, RouteError};

pub const GEM: &str = ".gem";
pub const GEMSPEC: &str = ".gemspec.rz";
/// The platform of a gem that runs anywhere. File names leave it out.
pub const ANY_PLATFORM: &str = "ruby";

/// How platforms start.
const PLATFORMS: [&str; 24] = [
    "aarch64",
    "amd64",
    "arm",
    "dalvik",
    "darwin",
    "dotnet",
    "i386",
    "i486",
    "i586",
    "i686",
    "java",
    "jruby",
    "linux",
    "loongarch",
    "mingw",
    "mswin",
    "powerpc",
    "ppc",
    "riscv",
    "s390",
    "sparc",
    "universal",
    "x64",
    "x86",
];

pub fn of_gem(name: &PackageName, version: &str, platform: &str) -> String {
    match platform {
        ANY_PLATFORM => format!("{name}-{version}{GEM}"),
        _ => format!("{name}-{version}-{platform}{GEM}"),
    }
}

pub fn parse(file_name: &str, extension: &str) -> Result<PackageFile, RouteError> {
    let stem = file_name
        .strip_suffix(extension)
        .ok_or(RouteError::Unknown)?;
    let malformed =
        || RouteError::Malformed(format!("a file is called like name-1.2.3{extension}"));
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    let (name, version) = split(stem)
        .filter(|_| stem.bytes().all(is_plain))
        .ok_or_else(malformed)?;
    Ok(PackageFile {
        name: PackageName::parse(Ecosystem::Rubygems, name)?,
        version: Version::parse(Ecosystem::Rubygems, version)?,
        file_name: file_name.to_owned(),
        role: FileRole::Content,
        immutable: extension == GEM,
        content_type: "application/octet-stream",
    })
}

/// The likeliest name and version. A wrong guess names a file that its gem does not list.
fn split(stem: &str) -> Option<(&str, &str)> {
    let candidates = stem.match_indices('-').filter_map(|(hyphen, _)| {
        let (name, rest) = (&stem[..hyphen], &stem[hyphen + 1..]);
        let (version, platform) = rest.split_once('-').unwrap_or((rest, ""));
        let is_version =
            version.starts_with(|first: char| first.is_ascii_digit()) && !version.contains('_');
        let is_known = PLATFORMS.iter().any(|start| platform.starts_with(start));
        let likelihood = (
            is_known || platform.is_empty(),
            version.contains('.'),
            is_known,
        );
        is_version.then_some((likelihood, name, version))
    });
    let (_, name, version) = candidates.max_by_key(|(likelihood, ..)| *likelihood)?;
    Some((name, version))
}
