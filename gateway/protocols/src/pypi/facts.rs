//! The facts that a project's page lacks, each from the cheapest place that has it.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use gateway_model::{Ecosystem, Fact, FactKind, Facts, PackageName, Version};
use serde::Deserialize;

use super::{
    core_metadata::Declaration,
    file_name::{SIDECAR, has_extension, is_wheel},
    listing::sidecar,
    page::parse_time,
};
use crate::{Archives, Exchange, FileSource, Release, Upstream, UpstreamError, under};

pub(super) async fn read(
    upstream: &dyn Upstream,
    archives: &dyn Archives,
    name: &PackageName,
    version: &Version,
    kind: FactKind,
) -> Result<Facts, UpstreamError> {
    let mut facts = Facts::default();
    let listing = upstream.listing(name).await?;
    let Some(release) = listing
        .as_ref()
        .and_then(|listing| listing.release(version))
    else {
        return Ok(facts);
    };
    let search = Search {
        upstream,
        name,
        release,
    };
    match kind {
        FactKind::License => {
            if let Some(declaration) = search.declaration(archives).await? {
                facts.license = Fact::Known(declaration.license().map(Arc::from));
            }
        }
        FactKind::PublishTime => {
            facts.published_at = search
                .upload_time()
                .await?
                .map_or(Fact::Unread, Fact::Known);
        }
        FactKind::Deprecation | FactKind::InstallScripts | FactKind::Provenance => {}
    }
    Ok(facts)
}

/// A release in PyPI's older JSON API, which some mirrors have too.
#[derive(Deserialize)]
struct ApiRelease {
    info: ApiInfo,
    #[serde(default)]
    urls: Vec<ApiFile>,
}

#[derive(Deserialize)]
struct ApiInfo {
    version: String,
    #[serde(flatten)]
    declaration: Declaration,
}

#[derive(Deserialize)]
struct ApiFile {
    upload_time_iso_8601: Option<String>,
    upload_time: Option<String>,
}

struct Search<'a> {
    upstream: &'a dyn Upstream,
    name: &'a PackageName,
    release: &'a Release,
}

impl Search<'_> {
    async fn declaration(
        &self,
        archives: &dyn Archives,
    ) -> Result<Option<Declaration>, UpstreamError> {
        let mut files = self.release.files.iter();
        if let Some(advertised) = files.find(|file| file.file_name.ends_with(SIDECAR))
            && let Some(declaration) = self.read_sidecar(advertised).await?
        {
            return Ok(Some(declaration));
        }
        if let Some(release) = self.ask_api().await {
            return Ok(Some(release.info.declaration));
        }
        let Some(file) = self.smallest_readable_file() else {
            return Ok(None);
        };
        if is_wheel(&file.file_name)
            && let Ok(Some(declaration)) = self.read_sidecar(&sidecar(file)).await
        {
            return Ok(Some(declaration));
        }
        let Some(archive) = archives.read(file).await? else {
            return Ok(None);
        };
        Declaration::from_archive(&file.file_name, &archive)
            .map_err(|error| UpstreamError::unreadable(&file.url, error))
    }

    /// A mirror's `Last-Modified` can be later than the upload, but not earlier.
    async fn upload_time(&self) -> Result<Option<DateTime<Utc>>, UpstreamError> {
        let files = self.ask_api().await.into_iter().flat_map(|api| api.urls);
        let times = files.filter_map(|file| file.upload_time_iso_8601.or(file.upload_time));
        if let Some(time) = times.filter_map(|time| parse_time(&time)).max() {
            return Ok(Some(time));
        }
        let Some(file) = self.release.files.first() else {
            return Ok(None);
        };
        let head = self.upstream.exchange(file.url.clone(), Exchange::Head);
        Ok(head.await?.and_then(|head| head.last_modified))
    }

    async fn read_sidecar(&self, file: &FileSource) -> Result<Option<Declaration>, UpstreamError> {
        let question = Exchange::Get { accept: "*/*" };
        let document = self.upstream.exchange(file.url.clone(), question).await?;
        Ok(document.and_then(|document| Declaration::from_headers(&document.body)))
    }

    /// The API is optional, and a registry without it may answer anything, so errors are no news.
    async fn ask_api(&self) -> Option<ApiRelease> {
        let mut root = self.upstream.base().clone();
        let index = self.upstream.base().path().trim_end_matches('/');
        root.set_path(index.strip_suffix("/simple")?);
        let version = &self.release.version;
        let url = under(
            &root,
            ["pypi", self.name.as_str(), version.as_str(), "json"],
        );
        let accept = "application/json";
        let answer = self.upstream.exchange(url, Exchange::Get { accept }).await;
        let release: ApiRelease = answer.ok()??.json().ok()?;
        let told = Version::parse(Ecosystem::Pypi, &release.info.version).ok()?;
        (told == *version).then_some(release)
    }

    fn smallest_readable_file(&self) -> Option<&FileSource> {
        let is_readable = |file: &&FileSource| {
            let mut extensions = ["whl", "zip", "egg", "gz", "tgz"].into_iter();
            extensions.any(|extension| has_extension(&file.file_name, extension))
        };
        let files = self.release.files.iter().filter(is_readable);
        files.min_by_key(|file| (!is_wheel(&file.file_name), file.size))
    }
}
