//! Which commits a branch may be downloaded at.
//!
//! A lockfile holds a branch at a commit that the registry no longer lists. A code host serves any
//! commit, those of blocked releases and of forks included, so only the ones that we have seen at
//! the head of that branch are fetched.

use gateway_model::PackageName;
use gateway_protocols::{Listing, PackageFile, Upstream, UpstreamError};

use super::{Visit, table::Member};

impl Visit {
    pub(super) fn observe_branches(&self, member: &Member, name: &PackageName, listing: &Listing) {
        let releases = listing.releases().iter();
        let branches = releases.filter(|it| self.endpoint.protocol.is_branch(&it.version));
        let heads = branches.flat_map(|branch| {
            let files = branch.files.iter();
            files.map(|file| (&branch.version, file.file_name.as_str()))
        });
        self.sightings
            .observe_heads(member.remote.base(), name, heads);
    }

    pub(super) async fn require_once_listed(
        &self,
        member: &Member,
        file: &PackageFile,
    ) -> Result<(), UpstreamError> {
        let PackageFile {
            name,
            version,
            file_name,
            ..
        } = file;
        if !self.endpoint.protocol.is_branch(version) {
            return Ok(());
        }
        let (session, registry) = (self.session(member), member.remote.base());
        // The commit may also be newer than our copy of the listing.
        for session in [session.clone(), session.afresh()] {
            let listing = session.listing(name).await?.unwrap_or_default();
            self.observe_branches(member, name, &listing);
            let branch = listing.release(version).map_or(version, |it| &it.version);
            if self.sightings.was_head(registry, name, branch, file_name) {
                return Ok(());
            }
        }
        Err(UpstreamError::BadRequest(format!(
            "the gateway has never seen {name} {version} at {file_name}, so it cannot judge that \
             commit; update {name} in the lockfile"
        )))
    }
}
