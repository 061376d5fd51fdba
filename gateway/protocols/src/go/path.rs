//! Request paths, and the case encoding that writes `A` as `!a`.

use gateway_model::{Ecosystem, FileRole, PackageName, Version};

use super::{
    checksums::ChecksumRequest,
    views::{LatestVersion, Revision, VersionList},
};
use crate::{PackageFile, Route, RouteError};

const INFO_TYPE: &str = "application/json";

pub(super) fn classify(path: &str) -> Result<Route, RouteError> {
    // No module is called `sumdb/…`: the first element of a module path has a dot.
    if let Some(rest) = path.strip_prefix("sumdb/") {
        return Ok(Route::Service(Box::new(ChecksumRequest::parse(rest)?)));
    }
    let (module, resource) = path.split_once("/@").ok_or(RouteError::Unknown)?;
    let name = module_name(module)?;
    match resource {
        "latest" => Ok(Route::Package(name, Box::new(LatestVersion))),
        "v/list" => Ok(Route::Package(name, Box::new(VersionList))),
        _ => {
            let file = resource.strip_prefix("v/").filter(|f| !f.contains('/'));
            classify_file(name, unescape(file.ok_or(RouteError::Unknown)?)?)
        }
    }
}

fn classify_file(name: PackageName, file_name: String) -> Result<Route, RouteError> {
    let (revision, extension) = file_name.rsplit_once('.').ok_or(RouteError::Unknown)?;
    let version = canonical_version(revision);
    let (role, content_type) = match extension {
        "zip" => (FileRole::Content, "application/zip"),
        "mod" => (FileRole::GraphDescriptor, "text/plain; charset=utf-8"),
        "info" if version.as_ref().is_some_and(|v| is_final(&name, v)) => {
            (FileRole::Content, INFO_TYPE)
        }
        "info" if !revision.is_empty() => {
            let view = Revision {
                name: name.clone(),
                revision: revision.to_owned(),
            };
            return Ok(Route::Package(name, Box::new(view)));
        }
        _ => return Err(RouteError::Unknown),
    };
    let version = version.ok_or_else(|| {
        RouteError::Malformed(format!(
            "a .{extension} file needs a whole version, such as v1.2.3"
        ))
    })?;
    Ok(Route::File(PackageFile {
        name,
        version,
        file_name,
        role,
        immutable: true,
        content_type,
    }))
}

pub(super) fn is_probe(file: &PackageFile) -> bool {
    file.content_type == INFO_TYPE
}

pub(super) fn module_name(escaped: &str) -> Result<PackageName, RouteError> {
    Ok(PackageName::parse(Ecosystem::Go, &unescape(escaped)?)?)
}

/// A version in the one spelling that names files. All else is a query, whose answer may change.
pub(super) fn canonical_version(text: &str) -> Option<Version> {
    let version = Version::parse(Ecosystem::Go, text).ok()?;
    let plain = text.strip_suffix("+incompatible").unwrap_or(text);
    (version.canonical() == plain).then_some(version)
}

pub(super) fn is_incompatible(version: &Version) -> bool {
    version.as_str().ends_with("+incompatible")
}

/// False for `v2.0.0` of a module without `/v2`, which a proxy resolves to another version.
fn is_final(name: &PackageName, version: &Version) -> bool {
    let major = version.as_str().split('.').next().unwrap_or_default();
    let before_major = name.as_str().strip_suffix(major).unwrap_or_default();
    matches!(major, "v0" | "v1") || is_incompatible(version) || before_major.ends_with(['/', '.'])
}

pub(super) fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_ascii_uppercase() {
            escaped.push('!');
        }
        escaped.push(character.to_ascii_lowercase());
    }
    escaped
}

pub(super) fn unescape(escaped: &str) -> Result<String, RouteError> {
    let mut characters = escaped.chars();
    let mut text = String::with_capacity(escaped.len());
    while let Some(character) = characters.next() {
        let decoded = match character {
            '!' => characters
                .next()
                .filter(char::is_ascii_lowercase)
                .map(|letter| letter.to_ascii_uppercase()),
            'A'..='Z' => None,
            _ => Some(character),
        };
        text.push(decoded.ok_or_else(|| {
            RouteError::Malformed("write each capital as ! and the lower-case letter".to_owned())
        })?);
    }
    Ok(text)
}
