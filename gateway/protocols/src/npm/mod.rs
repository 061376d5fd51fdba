//! The npm registry protocol, as spoken by npm, pnpm, Yarn and Bun.
//!
//! One JSON document describes all versions of a package, and links to a tarball for each. We
//! always read the full document, since the abbreviated one has neither dates nor licences.

mod audit;
mod document;
mod listing;
mod package;
mod path;
mod route;
mod scan;
mod services;
mod setup;
mod steering;
mod tarball;
#[cfg(test)]
mod tests;

use async_trait::async_trait;
use gateway_model::{DigestAlgorithm, FactKind, Facts, PackageName, Version};
use http::HeaderName;
use url::Url;

use crate::{
    Archives, ClientRequest, ClientSetup, DocumentStream, FileSource, Listing, PackageFile,
    Protocol, Route, RouteError, Upstream, UpstreamError, agent::folders_of_sample, under,
};

const JSON: &str = "application/json";
const ABBREVIATED: &str = "application/vnd.npm.install-v1+json";

pub struct Npm;

#[async_trait]
impl Protocol for Npm {
    async fn file_folders(
        &self,
        upstream: &dyn Upstream,
        sample: Option<&PackageName>,
    ) -> Result<Vec<Url>, UpstreamError> {
        Ok(folders_of_sample(upstream, sample)
            .await?
            .unwrap_or_default())
    }

    fn classify(&self, request: &ClientRequest<'_>) -> Result<Route, RouteError> {
        route::classify(request)
    }

    fn find_file(
        &self,
        name: &PackageName,
        file_name: &str,
        listing: &Listing,
    ) -> Option<PackageFile> {
        tarball::find(name, file_name, listing)
    }

    fn may_misname_files(&self) -> bool {
        true
    }

    async fn read_listing(
        &self,
        upstream: &dyn Upstream,
        name: &PackageName,
    ) -> Result<Option<Listing>, UpstreamError> {
        let document = fetch_document(upstream, name).await?;
        document
            .map(|document| listing::read(name, &document))
            .transpose()
    }

    /// The listing has all that the registry tells.
    async fn read_fact(
        &self,
        _: &dyn Upstream,
        _: &dyn Archives,
        _: &PackageName,
        _: &Version,
        _: FactKind,
    ) -> Result<Facts, UpstreamError> {
        Ok(Facts::default())
    }

    async fn locate(
        &self,
        upstream: &dyn Upstream,
        file: &PackageFile,
    ) -> Result<Option<FileSource>, UpstreamError> {
        let listing = upstream.listing(&file.name).await?;
        Ok(listing.and_then(|listing| listing.file(&file.version, &file.file_name).cloned()))
    }

    fn notice_header(&self) -> Option<HeaderName> {
        Some(HeaderName::from_static("npm-notice"))
    }

    fn shown_digests(&self) -> &'static [DigestAlgorithm] {
        &[DigestAlgorithm::Sha512, DigestAlgorithm::Sha1]
    }

    fn client_setups(&self, repository: &Url, token: &str) -> Vec<ClientSetup> {
        setup::all(repository, token)
    }
}

async fn fetch_document(
    upstream: &dyn Upstream,
    name: &PackageName,
) -> Result<Option<DocumentStream>, UpstreamError> {
    let url = under(upstream.base(), [name.as_str()]);
    upstream.document_stream(url, JSON).await
}
