//! Dating a version by when we first saw it, where authors choose their own dates.

use gateway_model::{Evidence, PackageName, ReleaseType};
use gateway_protocols::Listing;

use super::{Candidate, Visit, table::Member};

impl Visit {
    /// Done whatever the policies are, so that a cooldown has a past to go by from its first day.
    pub(super) fn observe(&self, member: &Member, name: &PackageName, listing: &Listing) {
        if name.ecosystem().authors_set_dates() {
            let versions = listing.releases().iter().map(|release| &release.version);
            self.sightings.observe(member.remote.base(), name, versions);
        }
    }

    pub(super) fn date_by_sight(
        &self,
        candidate: Candidate<'_>,
        listing: &Listing,
        evidence: &mut Evidence,
    ) {
        let Candidate {
            member,
            name,
            version,
            ..
        } = candidate;
        // Only a version with a date is known to exist. Were others noted, asking for a future
        // version would age it in advance.
        if !name.ecosystem().authors_set_dates() || evidence.itself.published_at.known().is_none() {
            return;
        }
        // No listing has pseudo-versions, so each would seem to appear when it is first wanted.
        if member.trusts_author_dates && version.release_type() == ReleaseType::Pseudo {
            return;
        }
        let registry = member.remote.base();
        let first_sight = || self.sightings.first_sight(registry, name, version);
        let sight = first_sight().or_else(|| {
            if self.is_replay {
                return None;
            }
            let listed = listing.releases().iter().map(|release| &release.version);
            self.sightings
                .observe(registry, name, listed.chain([version]));
            first_sight()
        });
        evidence.first_seen = sight
            .filter(|it| it.appeared || !member.trusts_author_dates)
            .map(|it| it.at);
    }
}
