//! The paths of archives.

use gateway_model::{PackageName, Version};
use url::Url;

use crate::under;

pub(super) fn is_file_name(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._+-".contains(c);
    text.starts_with(|c: char| c.is_ascii_alphanumeric()) && text.chars().all(is_plain)
}

/// It has no `%`, which Composer would take for the start of a placeholder.
pub(super) fn dist_url(address: &Url, name: &PackageName, version: &Version, file: &str) -> Url {
    let path = format!("dists/{name}/{}/{file}", version.as_str());
    under(address, path.split('/'))
}
