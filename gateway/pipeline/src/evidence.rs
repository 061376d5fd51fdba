//! Gathering the facts that a decision asks for.

use std::sync::Arc;

use gateway_model::{Evidence, FactKind, PackageName, Relative, ThreatData, Version};
use gateway_protocols::{Listing, PackageFile, Release, UpstreamError};
use gateway_upstream::{Freshness, Session};

use crate::{facts::FactReader, fallback::with_fallback, table::Member};

/// One version, as one remote would supply it.
#[derive(Clone, Copy)]
pub(crate) struct Candidate<'a> {
    pub member: &'a Member,
    pub name: &'a PackageName,
    pub version: &'a Version,
    /// The file, in a download.
    pub file: Option<&'a PackageFile>,
    /// That remote's listing, where it has been read already.
    pub listing: Option<&'a Arc<Listing>>,
}

impl<'a> Candidate<'a> {
    pub fn new(member: &'a Member, name: &'a PackageName, version: &'a Version) -> Self {
        Self {
            member,
            name,
            version,
            file: None,
            listing: None,
        }
    }

    pub fn of_file(member: &'a Member, file: &'a PackageFile) -> Self {
        Self {
            file: Some(file),
            ..Self::new(member, &file.name, &file.version)
        }
    }
}

/// Where facts come from.
pub(crate) struct Sources<'a> {
    /// On the candidate's remote.
    pub session: Session,
    pub facts: &'a Arc<FactReader>,
    pub threats: &'a ThreatData,
}

impl Sources<'_> {
    /// Leaves the fact known or unavailable, so it is never wanted twice. Returns the listing that
    /// it read, which is empty if there was none.
    pub async fn gather(
        &self,
        candidate: Candidate<'_>,
        (relative, kind): (Relative, FactKind),
        evidence: &mut Evidence,
    ) -> Arc<Listing> {
        let listing = match self.listing(candidate, (relative, kind), evidence).await {
            Ok(listing) => listing,
            Err(error) => {
                evidence.of_mut(relative).give_up(kind, error);
                return Arc::default();
            }
        };
        let (session, name) = (&self.session, candidate.name);
        let listed = take_listed(self.threats, &listing, candidate, relative, evidence);
        if let (Some(release), Some(_), Relative::Itself) = (listed, candidate.file, relative) {
            self.facts.keep_listed(session.remote(), name, release);
        }
        // An unlisted version is its package's newest where the registry lists none at all.
        let unlisted = (relative != Relative::Predecessor).then_some(candidate.version);
        let version = listed.map(|release| &release.version).or(unlisted);
        let facts = evidence.of_mut(relative);
        match version.filter(|_| facts.is_unread(kind)) {
            Some(version) if self.threats.malware(name, version).is_some() => {
                facts.give_up(kind, "known malware is never fetched");
            }
            Some(version) => match self.facts.read(session, name, version, listed, kind).await {
                Ok(read) => facts.fill(read),
                Err(error) => facts.give_up(kind, error),
            },
            None => {}
        }
        facts.give_up(kind, "the registry does not say");
        listing
    }

    /// For a cached file, a stored fact stands in for a listing that is slow to come. That fact is
    /// then put into `evidence`, and the listing is empty.
    async fn listing(
        &self,
        candidate: Candidate<'_>,
        (relative, kind): (Relative, FactKind),
        evidence: &mut Evidence,
    ) -> Result<Arc<Listing>, UpstreamError> {
        if let Some(listing) = candidate.listing {
            return Ok(Arc::clone(listing));
        }
        let (session, name, version) = (&self.session, candidate.name, candidate.version);
        let listing = async {
            Ok(session
                .listing_with(name, version)
                .await?
                .unwrap_or_default())
        };
        if session.reader().freshness() != Freshness::Kept || relative != Relative::Itself {
            return listing.await;
        }
        let stored = async {
            let facts = self
                .facts
                .stored(session.remote(), name, version, kind)
                .await?;
            evidence.itself.fill(facts);
            session.reader().dependencies().note_failure();
            Some(Arc::default())
        };
        with_fallback(listing, stored).await
    }
}

/// Takes what `listing` says of the candidate's `relative`, and returns that release.
pub(crate) fn take_listed<'l>(
    threats: &ThreatData,
    listing: &'l Listing,
    Candidate { name, version, .. }: Candidate<'_>,
    relative: Relative,
    evidence: &mut Evidence,
) -> Option<&'l Release> {
    let release = match relative {
        Relative::Itself => listing.release(version),
        Relative::Newest => listing.newest(),
        // Malware is passed over, or its install script would make its successor's look old.
        Relative::Predecessor => {
            let earlier = |release: &&Release| listing.predecessor(&release.version);
            let mut lineage = std::iter::successors(listing.predecessor(version), earlier);
            let found = lineage.find(|it| threats.malware(name, &it.version).is_none());
            evidence.is_first = found.is_none();
            found
        }
    }?;
    evidence.of_mut(relative).fill(release.facts.clone());
    Some(release)
}
