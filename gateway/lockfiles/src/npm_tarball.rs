//! Reads a package's name and version from the address of an npm tarball.

use gateway_model::{Ecosystem::Npm, PackageName, Version};
use percent_encoding::percent_decode_str;
use url::Url;

/// The release at a registry's usual address, `…/@scope/name/-/name-1.0.0.tgz`.
pub fn release_at(url: &Url) -> Option<(PackageName, Version)> {
    let path = percent_decode_str(url.path()).decode_utf8().ok()?;
    let (package, file) = path.strip_suffix(".tgz")?.rsplit_once("/-/")?;
    let (parent, base) = package.rsplit_once('/')?;
    let name = match parent.rsplit('/').next()? {
        scope if scope.starts_with('@') => format!("{scope}/{base}"),
        _ => base.to_owned(),
    };
    let stem = file.rsplit('/').next()?;
    let version = Version::parse(Npm, stem.strip_prefix(base)?.strip_prefix('-')?).ok()?;
    Some((PackageName::parse(Npm, &name).ok()?, version))
}
