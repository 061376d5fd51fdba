//! What we ask an upstream repository.

use gateway_model::{Digest, PackageName, Version};
use url::Url;

use super::{
    checksum::{Checksum, read_sha1},
    metadata::Metadata,
};
use crate::{Document, Exchange, Upstream, UpstreamError, under};

pub(super) const ANY: &str = "*/*";
pub(super) const METADATA: &str = "maven-metadata.xml";
pub(super) const SNAPSHOT: &str = "SNAPSHOT";

/// One artifact's folder in one repository.
#[derive(Clone, Copy)]
pub(super) struct Artifact<'a> {
    pub upstream: &'a dyn Upstream,
    pub name: &'a PackageName,
}

impl Artifact<'_> {
    pub fn url(self, below: &[&str]) -> Url {
        let (group, artifact) = coordinates(self.name);
        let folder = group.split('.').chain([artifact]);
        under(self.upstream.base(), folder.chain(below.iter().copied()))
    }

    pub async fn metadata(self) -> Result<Option<Metadata>, UpstreamError> {
        let document = self.upstream.document(self.url(&[METADATA]), ANY).await?;
        document.as_ref().map(Metadata::read).transpose()
    }

    /// The metadata that names a snapshot's current build. A release has none.
    pub async fn snapshot_metadata(
        self,
        version: &Version,
    ) -> Result<Option<Document>, UpstreamError> {
        if !version.as_str().ends_with(SNAPSHOT) {
            return Ok(None);
        }
        let url = self.url(&[version.as_str(), METADATA]);
        self.upstream.document(url, ANY).await
    }

    /// Where the POM is; for a snapshot, that of its current build.
    pub async fn pom_url(self, version: &Version) -> Result<Url, UpstreamError> {
        let snapshot = self.snapshot_metadata(version).await?;
        let snapshot = snapshot.as_ref().map(Metadata::read).transpose()?;
        let version = version.as_str();
        let (_, artifact) = coordinates(self.name);
        let file_name = match snapshot.and_then(|metadata| metadata.build) {
            Some(build) => format!(
                "{artifact}-{}{build}.pom",
                version.trim_end_matches(SNAPSHOT)
            ),
            None => format!("{artifact}-{version}.pom"),
        };
        Ok(self.url(&[version, &file_name]))
    }

    /// False when neither the version nor the file is there. Maven asks for the jar even of a
    /// version that has no POM, and repositories have versions that they do not list.
    pub async fn has(self, version: &Version, file_name: &str) -> Result<bool, UpstreamError> {
        let listing = self.upstream.listing(self.name).await?;
        if listing.is_some_and(|listing| listing.release(version).is_some()) {
            return Ok(true);
        }
        let file = self.url(&[version.as_str(), file_name]);
        for url in [self.pom_url(version).await?, file] {
            if self.upstream.exchange(url, Exchange::Head).await?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the version was deployed here, whatever the artifact's metadata says.
    pub async fn has_pom(self, version: &Version) -> Result<bool, UpstreamError> {
        let url = self.pom_url(version).await?;
        Ok(self.upstream.document(url, ANY).await?.is_some())
    }

    /// SHA-1 is the strongest checksum that every repository publishes.
    pub async fn digest(
        self,
        version: &Version,
        file_name: &str,
    ) -> Result<Option<Digest>, UpstreamError> {
        let (_, checksum) = Checksum::split(file_name);
        if checksum.is_some() || file_name.rsplit('.').next() == Some("asc") {
            return Ok(None);
        }
        let url = self.url(&[version.as_str(), &format!("{file_name}.sha1")]);
        let published = self.upstream.exchange(url, Exchange::Sidecar);
        Ok(published.await?.and_then(|file| read_sha1(&file.body)))
    }
}

pub(super) fn coordinates(name: &PackageName) -> (&str, &str) {
    let coordinates = name.as_str().split_once(':');
    coordinates.expect("a Maven name is group:artifact")
}
