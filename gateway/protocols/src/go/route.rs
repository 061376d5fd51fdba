//! What a request is for.

use gateway_model::{FileRole, PackageName, Version};

use super::{
    checksums::ChecksumRequest,
    path::{canonical_version, is_incompatible, module_name, unescape},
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

/// False for `v2.0.0` of a module without `/v2`, which a proxy resolves to another version.
fn is_final(name: &PackageName, version: &Version) -> bool {
    let major = version.as_str().split('.').next().unwrap_or_default();
    let before_major = name.as_str().strip_suffix(major).unwrap_or_default();
    matches!(major, "v0" | "v1") || is_incompatible(version) || before_major.ends_with(['/', '.'])
}
