//! Where a version's archive is upstream, and what we call it.
//!
//! The name holds the commit, so a tag that is moved never meets its old archive in the cache, and
//! a lockfile keeps its commit when a branch moves on.

use gateway_model::{Digest, DigestAlgorithm, PackageName, Version};
use md5::{Digest as _, Md5};
use url::Url;

use super::{Channel, listing, path::is_file_name, root::Root};
use crate::{FileSource, Listing, PackageFile, Release, Upstream, UpstreamError, raw_json::Object};

/// `None` where there is nothing to download, as for a `path` repository's entry.
pub(super) fn source(
    root: &Root<'_>,
    name: &PackageName,
    version: &Version,
    entry: &Object<'_>,
) -> Option<FileSource> {
    let dist = entry.object("dist");
    let (kind, own_link): (String, String) = (dist.get("type")?, dist.get("url")?);
    let reference: String = dist.get("reference").unwrap_or_default();
    let label = label(&reference);
    let normalized: Option<String> = entry.get("version_normalized");
    let normalized = normalized.as_deref().unwrap_or(version.as_str());
    let normalized = if normalized.contains('/') {
        md5(normalized)
    } else {
        normalized.to_owned()
    };
    let resolve = |template: &str| {
        let link = template
            .replace("%package%", name.as_str())
            .replace("%version%", &normalized)
            .replace("%prettyVersion%", version.as_str())
            .replace("%reference%", &label)
            .replace("%type%", &kind);
        let url = root.link(&link).ok()?;
        matches!(url.scheme(), "http" | "https").then_some(url)
    };
    let own = resolve(&own_link)?;
    let stem = if label.is_empty() { "archive" } else { &label };
    let file_name = match kind.as_str() {
        "zip" | "tar" | "xz" | "rar" => format!("{stem}.{kind}"),
        // Composer installs these under the name that they have in the address.
        "file" | "phar" | "gzip" => own_name(&own).unwrap_or_else(|| format!("{stem}.{kind}")),
        _ => return None,
    };
    let checksum: Option<String> = dist.get("shasum");
    Some(FileSource {
        file_name,
        url: root.preferred_mirror().and_then(resolve).unwrap_or(own),
        digest: checksum.and_then(|sum| Digest::from_hex(DigestAlgorithm::Sha1, &sum)),
        size: None,
    })
}

/// A reference as Composer puts it in a mirror's address.
fn label(reference: &str) -> String {
    if is_hexadecimal(reference) {
        reference.to_owned()
    } else {
        md5(reference)
    }
}

fn md5(text: &str) -> String {
    hex::encode(Md5::digest(text))
}

fn is_hexadecimal(text: &str) -> bool {
    text.chars().all(|c| matches!(c, '0'..='9' | 'a'..='f'))
}

fn own_name(url: &Url) -> Option<String> {
    let name = url.path_segments()?.next_back()?;
    is_file_name(name).then(|| name.to_owned())
}

pub(super) async fn locate(
    upstream: &dyn Upstream,
    file: &PackageFile,
) -> Result<Option<FileSource>, UpstreamError> {
    let Some(listing) = upstream.listing(&file.name).await? else {
        return Ok(None);
    };
    if let Some(source) = listing.file(&file.version, &file.file_name) {
        return Ok(Some(source.clone()));
    }
    match (Channel::of(&file.version), listing.release(&file.version)) {
        (Channel::Tagged, _) => Ok(None),
        (Channel::Dev, Some(branch)) => other_commit(&listing, branch, file),
        // The listing goes without branches while their file fails, which is not their absence.
        (Channel::Dev, None) => {
            let root = Root::fetch(upstream).await?;
            listing::releases(&root, &file.name, Channel::Dev).await?;
            Ok(None)
        }
    }
}

/// The archive of the commit at which a lockfile holds a branch. Metadata names only the newest,
/// but code hosts and mirrors put the commit in the address.
fn other_commit(
    listing: &Listing,
    branch: &Release,
    file: &PackageFile,
) -> Result<Option<FileSource>, UpstreamError> {
    let (Some(head), Some((wanted, kind))) = (branch.files.first(), commit(&file.file_name)) else {
        return Ok(None);
    };
    let address = head.url.as_str();
    let Some((current, _)) = commit(&head.file_name)
        .filter(|&(current, current_kind)| current_kind == kind && address.contains(current))
    else {
        return Ok(None);
    };
    // Or else an allowed branch would be a way to any blocked version.
    let is_wanted = |other: &FileSource| other.file_name.starts_with(wanted);
    let mut releases = listing.releases().iter();
    if let Some(other) = releases.find(|release| release.files.iter().any(is_wanted)) {
        let (name, version) = (&file.name, other.version.as_str());
        return Err(UpstreamError::BadRequest(format!(
            "commit {wanted} is {name} {version}, and is served only as that version; \
             run composer update {name}"
        )));
    }
    let url = address.replace(current, wanted).parse().ok();
    Ok(url.map(|url| FileSource {
        file_name: file.file_name.clone(),
        url,
        digest: None,
        size: None,
    }))
}

/// The commit and the kind of archive, where the file is named after a whole commit id.
fn commit(file_name: &str) -> Option<(&str, &str)> {
    let is_commit = |id: &str| matches!(id.len(), 40 | 64) && is_hexadecimal(id);
    file_name.split_once('.').filter(|(id, _)| is_commit(id))
}
