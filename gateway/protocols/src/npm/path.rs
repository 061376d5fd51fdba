//! The paths that we link to.

use gateway_model::{PackageName, Version};
use url::Url;

use crate::under;

pub(super) fn unscoped(name: &PackageName) -> &str {
    let name = name.as_str();
    name.split_once('/').map_or(name, |(_, rest)| rest)
}

pub(super) fn tarball_name(name: &PackageName, version: &Version) -> String {
    format!("{}-{version}.tgz", unscoped(name))
}

/// The slash of a scoped name stays plain: an encoded one breaks Yarn's offline mirror.
pub(super) fn tarball_url(base: &Url, name: &PackageName, version: &Version) -> Url {
    let file_name = tarball_name(name, version);
    under(base, name.as_str().split('/').chain(["-", &file_name]))
}

pub(super) fn attestations_url(base: &Url, name: &PackageName, version: &Version) -> Url {
    let release = format!("{name}@{version}");
    under(base, ["-", "npm", "v1", "attestations", &release])
}
