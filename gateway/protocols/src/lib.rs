//! What each ecosystem's clients and registries say to each other.
//!
//! A [`Protocol`] turns a request path into a [`Route`], reads a registry's metadata into a
//! [`Listing`], and writes metadata back for clients. It does no I/O and makes no decision: it
//! reaches a registry only through the [`Upstream`] that it is handed, and never touches a package
//! file on its way to a client, so it cannot serve one unjudged.

mod agent;
#[cfg(test)]
mod cacheable_tests;
mod cargo;
mod catalogue;
mod composer;
mod error;
mod go;
mod json_stream;
mod license_name;
mod listing;
mod maven;
mod npm;
mod nuget;
mod pinning;
mod publishers;
mod pypi;
mod raw_json;
mod refusal;
mod reply;
mod request;
mod route;
mod rubygems;
mod setup;
#[cfg(test)]
mod testing;
mod upstream;

use async_trait::async_trait;
use gateway_model::{Digest, DigestAlgorithm, Ecosystem, FactKind, Facts, PackageName, Version};
use url::Url;

pub use crate::{
    agent::listed_folders,
    catalogue::{Catalogue, Offer, Standing},
    error::{Cause, UpstreamError},
    listing::{Build, FileSource, Listing, Release},
    pinning::{PinnedFile, Pinning},
    refusal::Refusal,
    reply::Reply,
    request::{ClientRequest, RouteError},
    route::{PackageFile, PackageView, Repository, Route, Service},
    setup::{ClientSetup, SetupFile},
    upstream::{Archives, Document, DocumentStream, Exchange, Upstream, under},
};

#[async_trait]
pub trait Protocol: Send + Sync {
    /// The address of the ecosystem's `default` remote, where one is built in.
    fn public_registry(&self) -> Option<&'static str> {
        None
    }

    /// The other addresses that clients have built in for [that registry](Self::public_registry).
    fn public_aliases(&self) -> &'static [&'static str] {
        &[]
    }

    /// The folders outside those addresses that its files come from.
    fn public_file_folders(&self) -> &'static [&'static str] {
        &[]
    }

    /// Asks a registry which folders its files come from, where its address does not tell. `sample`
    /// is a package that it is likely to have.
    async fn file_folders(
        &self,
        _upstream: &dyn Upstream,
        _sample: Option<&PackageName>,
    ) -> Result<Vec<Url>, UpstreamError> {
        Ok(Vec::new())
    }

    /// Says what a request is for. The path is parsed here once, and never looked at again.
    ///
    /// A path that is a file must be that file in every `GET` and `HEAD`, whatever the query and
    /// the headers: the gateway remembers decisions by path.
    fn classify(&self, request: &ClientRequest<'_>) -> Result<Route, RouteError>;

    /// The file that `listing` has under a name that does not tell its version, or that tells the
    /// wrong one.
    fn find_file(
        &self,
        _name: &PackageName,
        _file_name: &str,
        _listing: &Listing,
    ) -> Option<PackageFile> {
        None
    }

    /// Whether a file that is not there under the version in its name is worth a [`Self::find_file`].
    fn may_misname_files(&self) -> bool {
        false
    }

    /// Reads a package's versions, with the facts that come at no extra cost. `None` when the
    /// registry has no such package. Others call [`Upstream::listing`], which caches the result.
    async fn read_listing(
        &self,
        upstream: &dyn Upstream,
        name: &PackageName,
    ) -> Result<Option<Listing>, UpstreamError>;

    /// Reads a fact that the listing left unread, along with any others found in the same place.
    /// The version need not be listed. The result is cached.
    async fn read_fact(
        &self,
        upstream: &dyn Upstream,
        archives: &dyn Archives,
        name: &PackageName,
        version: &Version,
        kind: FactKind,
    ) -> Result<Facts, UpstreamError>;

    /// The name of the [`Build`] that a file is, or describes. `None` in ecosystems without builds.
    fn build_of<'a>(&self, _file_name: &'a str) -> Option<&'a str> {
        None
    }

    /// Like [`Self::read_fact`], for a fact [of one build](FactKind::is_per_build).
    async fn read_build_fact(
        &self,
        _upstream: &dyn Upstream,
        _archives: &dyn Archives,
        _release: (&PackageName, &Version),
        _build: &FileSource,
        _kind: FactKind,
    ) -> Result<Facts, UpstreamError> {
        Ok(Facts::default())
    }

    /// Finds where an allowed file is, and its published digest. `None` when it is known not to
    /// exist. The address must be that of exactly this package, version and file.
    async fn locate(
        &self,
        upstream: &dyn Upstream,
        file: &PackageFile,
    ) -> Result<Option<FileSource>, UpstreamError>;

    /// Whether its listings say anything but versions. If not, a download reads none for a fact.
    fn lists_facts(&self) -> bool {
        true
    }

    /// Whether its listings can carry the registry's [reports of malware](Listing::reports).
    fn reports_malware(&self) -> bool {
        false
    }

    /// The releases of other packages that the same file name could belong to, likeliest first.
    fn other_readings(&self, _file: &PackageFile) -> Vec<PackageFile> {
        Vec::new()
    }

    /// The checksum file that gives a file's SHA-1 when its own response does not.
    fn checksum_url(&self, _file: &FileSource) -> Option<Url> {
        None
    }

    /// Reads the file at [`Self::checksum_url`].
    fn read_checksum(&self, _content: &[u8]) -> Option<Digest> {
        None
    }

    /// Whether clients ask for `file` to find out if a name exists, and give up at any answer but 404.
    fn is_probe(&self, _file: &PackageFile) -> bool {
        false
    }

    /// Asked before `file` is refused for want of data, and before a probe is blocked. A file that
    /// is not there is then absent instead.
    async fn exists(
        &self,
        _upstream: &dyn Upstream,
        _file: &PackageFile,
    ) -> Result<bool, UpstreamError> {
        Ok(true)
    }

    /// Whether a registry that has no listing of a package has this version all the same. It is
    /// asked of internal remotes before every download from a public one, so it must read only
    /// what is cached.
    async fn has_unlisted(
        &self,
        _upstream: &dyn Upstream,
        _name: &PackageName,
        _version: &Version,
    ) -> Result<bool, UpstreamError> {
        Ok(false)
    }

    /// Whether `version` is a branch: its files change, and [`Self::locate`] takes the word of a
    /// client for the earlier ones. The gateway serves only those that it has seen listed.
    fn is_branch(&self, _version: &Version) -> bool {
        false
    }

    /// How a public file is held to what was first served. `None` for one that may change.
    fn pinning(&self, _name: &PackageName, _version: &Version, file_name: &str) -> Option<Pinning> {
        Some(Pinning::by_name(file_name))
    }

    /// The kinds of digest that clients are told, and that a pin therefore has to have.
    fn shown_digests(&self) -> &'static [DigestAlgorithm] {
        &[]
    }

    /// Whether those digests are in a package's listing.
    fn lists_digests(&self) -> bool {
        !self.shown_digests().is_empty()
    }

    /// For a checksum file: the name of the file whose digest it holds, and the kind of digest.
    fn checksum_of<'a>(&self, _file_name: &'a str) -> Option<(&'a str, DigestAlgorithm)> {
        None
    }

    /// Words a refusal so that this client prints it. The reason phrase is set for every client.
    fn explain(&self, refusal: &Refusal, _user_agent: &str) -> Reply {
        refusal.to_json()
    }

    /// The response header that this ecosystem's clients print, if they have one.
    fn notice_header(&self) -> Option<http::HeaderName> {
        None
    }

    /// How to point each of the ecosystem's clients at `repository`, which ends in a slash.
    fn client_setups(&self, repository: &Url, token: &str) -> Vec<ClientSetup>;
}

/// The protocol that `ecosystem` speaks.
pub fn protocol(ecosystem: Ecosystem) -> &'static dyn Protocol {
    match ecosystem {
        Ecosystem::Npm => &npm::Npm,
        Ecosystem::Pypi => &pypi::Pypi,
        Ecosystem::Go => &go::Go,
        Ecosystem::Maven => &maven::Maven,
        Ecosystem::Nuget => &nuget::Nuget,
        Ecosystem::Cargo => &cargo::Cargo,
        Ecosystem::Composer => &composer::Composer,
        Ecosystem::Rubygems => &rubygems::Rubygems,
    }
}
