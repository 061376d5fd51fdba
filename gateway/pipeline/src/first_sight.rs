//! Dating a version by when we first saw it, where authors choose their own dates.

use chrono::{DateTime, Utc};
use gateway_model::{Evidence, PackageName, ReleaseType};
use gateway_protocols::Listing;
use gateway_upstream::Remote;

use crate::{evidence::Candidate, sightings::Sightings};

/// Done whatever the policies are, so that a new cooldown has earlier sightings to go by.
pub(crate) fn note_listing(
    sightings: &Sightings,
    remote: &Remote,
    name: &PackageName,
    listing: &Listing,
) {
    if name.ecosystem().authors_set_dates() {
        let versions = listing.releases().iter().map(|release| &release.version);
        sightings.observe(remote.base(), name, versions);
    }
}

/// Whether the candidate's age can depend on when we first saw it.
pub(crate) fn applies(candidate: Candidate<'_>, evidence: &Evidence) -> bool {
    // Only a version with a date is known to exist. If others were noted, asking for a future
    // version would age it in advance.
    let exists = evidence.itself.published_at.known().is_some();
    // No listing has pseudo-versions, so each would seem to appear when it is first asked for.
    let is_exempt = candidate.member.trusts_author_dates()
        && candidate.version.release_type() == ReleaseType::Pseudo;
    candidate.name.ecosystem().authors_set_dates() && exists && !is_exempt
}

/// Notes the candidate, which need not be listed, together with the versions that are.
pub(crate) fn note(sightings: &Sightings, candidate: Candidate<'_>, listing: &Listing) {
    let (registry, name) = (candidate.member.remote.base(), candidate.name);
    if sightings
        .first_sight(registry, name, candidate.version)
        .is_none()
    {
        let listed = listing.releases().iter().map(|release| &release.version);
        sightings.observe(registry, name, listed.chain([candidate.version]));
    }
}

/// `None` where the author's date counts.
pub(crate) fn date(sightings: &Sightings, candidate: Candidate<'_>) -> Option<DateTime<Utc>> {
    let member = candidate.member;
    let sight = sightings.first_sight(member.remote.base(), candidate.name, candidate.version)?;
    (sight.appeared || !member.trusts_author_dates()).then_some(sight.at)
}
