//! Which commits a branch may be downloaded at.
//!
//! A lockfile holds a branch at a commit that the registry no longer lists. A code host serves any
//! commit, those of blocked releases and of forks included, so only the ones that we have seen at
//! the head of that branch are fetched.

use gateway_model::PackageName;
use gateway_protocols::{Listing, PackageFile, Upstream, UpstreamError};
use gateway_upstream::{Remote, Session};

use crate::sightings::Sightings;

pub(crate) fn note_heads(
    sightings: &Sightings,
    remote: &Remote,
    name: &PackageName,
    listing: &Listing,
) {
    let releases = listing.releases().iter();
    let branches = releases.filter(|it| remote.protocol().is_branch(&it.version));
    let heads = branches.flat_map(|branch| {
        let files = branch.files.iter();
        files.map(|file| (&branch.version, file.file_name.as_str()))
    });
    sightings.observe_heads(remote.base(), name, heads);
}

/// Fails for the file of a branch, unless we have seen that branch at it.
pub(crate) async fn require_known_head(
    sightings: &Sightings,
    session: &Session,
    file: &PackageFile,
) -> Result<(), UpstreamError> {
    let PackageFile {
        name,
        version,
        file_name,
        ..
    } = file;
    let remote = session.remote();
    if !remote.protocol().is_branch(version) {
        return Ok(());
    }
    // The commit may also be newer than our copy of the listing.
    for session in [session.clone(), session.afresh()] {
        let listing = session.listing(name).await?.unwrap_or_default();
        note_heads(sightings, remote, name, &listing);
        let branch = listing.release(version).map_or(version, |it| &it.version);
        if sightings.was_head(remote.base(), name, branch, file_name) {
            return Ok(());
        }
    }
    Err(UpstreamError::BadRequest(format!(
        "the gateway has never seen {name} {version} at {file_name}, so it cannot judge that \
         commit; update {name} in the lockfile"
    )))
}
