//! Which of a repository's remotes supply a package.
//!
//! Internal remotes are asked first. If any has the name, the package is ours and no public remote
//! is asked. If any fails, so does the search: its silence must not pass for "not ours".

use std::sync::Arc;

use futures::future::join_all;
use gateway_model::{Finding, PackageName, Version};
use gateway_protocols::{Listing, PackageFile, Release, Repository, Upstream, UpstreamError};

use super::{Candidate, Visit, table::Member};

pub(super) enum Search<'a> {
    Found(Holders<'a>),
    Absent,
    /// No internal remote has it, and the public ones may not be asked.
    Reserved(Finding),
}

/// The remotes that have a package, in search order, and what each has.
#[derive(Default)]
pub(super) struct Holders<'a> {
    pub members: Vec<&'a Member>,
    pub listings: Vec<Arc<Listing>>,
}

/// The remotes to try for a file, in order.
pub(super) enum Suppliers<'a> {
    Known(&'a Member),
    /// Metadata does not say which one has it, so nothing is read from or put in the cache.
    Possible(Vec<&'a Member>),
}

impl<'a> Suppliers<'a> {
    /// Never empty.
    pub fn members(&self) -> &[&'a Member] {
        match self {
            Self::Known(member) => std::slice::from_ref(member),
            Self::Possible(members) => members,
        }
    }
}

impl Visit {
    pub(super) async fn search(&self, name: &PackageName) -> Result<Search<'_>, UpstreamError> {
        let (internal, public) = self.endpoint.internal_and_public();
        let ours = self.ask_internal(internal, name, None).await?;
        if !ours.members.is_empty() {
            return Ok(Search::Found(ours));
        }
        if let Some(finding) = self
            .table
            .rulebook
            .reservation(name)
            .filter(|_| !public.is_empty())
        {
            return Ok(Search::Reserved(finding));
        }
        match self.ask(public, name, None).await {
            (theirs, _) if !theirs.members.is_empty() => Ok(Search::Found(theirs)),
            (_, Some(error)) => Err(error),
            (_, None) => Ok(Search::Absent),
        }
    }

    pub(super) async fn suppliers(
        &self,
        name: &PackageName,
        version: &Version,
    ) -> Result<Suppliers<'_>, UpstreamError> {
        let (internal, public) = self.endpoint.internal_and_public();
        if let [only] = self.endpoint.members() {
            return Ok(Suppliers::Known(only));
        }
        let ours = self.ask_internal(internal, name, Some(version)).await?;
        if let Some(suppliers) = ours.suppliers(version) {
            return Ok(suppliers);
        }
        let protocol = self.endpoint.protocol;
        for member in internal {
            if protocol
                .has_unlisted(&self.session(member), name, version)
                .await?
            {
                return Ok(Suppliers::Known(member));
            }
        }
        // Registries can have files that they do not list. The decision keeps a reserved name from
        // the public ones among these.
        let everyone = || Suppliers::Possible(self.endpoint.members().iter().collect());
        if self.is_reserved(name) {
            return Ok(everyone());
        }
        let (theirs, error) = self.ask(public, name, Some(version)).await;
        match (theirs.listing_member(version), error, public) {
            (Some(member), ..) | (None, Some(_), [member]) => Ok(Suppliers::Known(member)),
            (None, Some(error), _) => Err(error),
            (None, None, _) => Ok(theirs.suppliers(version).unwrap_or_else(everyone)),
        }
    }

    /// Whether that remote lists the version of `file`.
    pub(super) async fn lists(
        &self,
        member: &Member,
        file: &PackageFile,
    ) -> Result<bool, UpstreamError> {
        let listing = self
            .session(member)
            .listing_with(&file.name, &file.version)
            .await?;
        Ok(listing.is_some_and(|listing| listing.release(&file.version).is_some()))
    }

    /// The members that a name may be sent to.
    pub(super) fn askable(&self, name: &PackageName) -> &[Member] {
        if self.is_reserved(name) {
            self.endpoint.internal_and_public().0
        } else {
            self.endpoint.members()
        }
    }

    async fn ask_internal<'a>(
        &self,
        members: &'a [Member],
        name: &PackageName,
        version: Option<&Version>,
    ) -> Result<Holders<'a>, UpstreamError> {
        let (holders, error) = self.ask(members, name, version).await;
        error.map_or(Ok(holders), Err)
    }

    /// Those that have the package, and the first error among the others.
    async fn ask<'a>(
        &self,
        members: &'a [Member],
        name: &PackageName,
        version: Option<&Version>,
    ) -> (Holders<'a>, Option<UpstreamError>) {
        let listings = members.iter().map(|member| {
            let session = self.session(member);
            async move {
                match version {
                    Some(version) => session.listing_with(name, version).await,
                    None => session.listing(name).await,
                }
            }
        });
        let (mut holders, mut first_error) = (Holders::default(), None);
        for (member, listing) in members.iter().zip(join_all(listings).await) {
            match listing {
                Ok(Some(listing)) => {
                    if version.is_none() {
                        self.observe(member, name, &listing);
                        self.observe_branches(member, name, &listing);
                    }
                    holders.members.push(member);
                    holders.listings.push(listing);
                }
                Ok(None) => {}
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        (holders, first_error)
    }
}

impl<'a> Holders<'a> {
    /// Every version once, lowest first, each with the remote that supplies it.
    pub fn candidates(&'a self, name: &'a PackageName) -> Vec<Candidate<'a>> {
        let merged = Listing::merge(&self.listings).into_iter();
        let candidate = |(position, release): (usize, &'a Release)| Candidate {
            member: self.members[position],
            name,
            version: &release.version,
            listing: Some(&self.listings[position]),
        };
        merged.map(candidate).collect()
    }

    /// The one among [`Self::candidates`] for `version`, as that is spelled.
    pub fn candidate(
        &'a self,
        name: &'a PackageName,
        version: &'a Version,
    ) -> Option<Candidate<'a>> {
        let mut holders = self.members.iter().zip(&self.listings);
        let (member, listing) = holders.find(|(_, listing)| listing.release(version).is_some())?;
        Some(Candidate {
            member,
            name,
            version,
            listing: Some(listing),
        })
    }

    fn listing_member(&self, version: &Version) -> Option<&'a Member> {
        let position = self
            .listings
            .iter()
            .position(|it| it.release(version).is_some())?;
        Some(self.members[position])
    }

    fn suppliers(&self, version: &Version) -> Option<Suppliers<'a>> {
        match (self.listing_member(version), &self.members[..]) {
            (Some(member), _) | (None, &[member]) => Some(Suppliers::Known(member)),
            (None, []) => None,
            (None, members) => Some(Suppliers::Possible(members.to_vec())),
        }
    }
}
