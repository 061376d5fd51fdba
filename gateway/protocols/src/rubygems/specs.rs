//! The full index: all that `gem search` reads, and all that older servers offer.

use std::{borrow::Cow, collections::HashSet, io::Read};

use async_trait::async_trait;
use bytes::Bytes;
use flate2::{
    Compression,
    bufread::{GzDecoder, GzEncoder},
};
use gateway_model::Visibility;

use super::{
    ANY,
    marshal::{self, Entry},
    names,
};
use crate::{Document, Reply, Repository, Service, Upstream, UpstreamError, under};

const RELEASES: &str = "specs.4.8.gz";
const PRERELEASES: &str = "prerelease_specs.4.8.gz";
const LATEST: &str = "latest_specs.4.8.gz";

const MOST_UNPACKED: usize = 256 << 20;

pub struct Specs(&'static str);

impl Specs {
    pub fn named(file: &str) -> Option<Self> {
        [RELEASES, PRERELEASES, LATEST]
            .into_iter()
            .find(|known| *known == file)
            .map(Self)
    }
}

#[async_trait]
impl Service for Specs {
    fn cache_key(&self) -> Option<Cow<'_, str>> {
        Some(self.0.into())
    }

    async fn answer(
        &self,
        repository: &dyn Repository,
        _: Bytes,
    ) -> Result<Option<Reply>, UpstreamError> {
        let (mut files, mut ours) = (Vec::new(), HashSet::new());
        for upstream in repository.upstreams() {
            if upstream.visibility() == Visibility::Internal {
                let names = names::of_remote(&*upstream).await?.into_iter();
                ours.extend(names.filter(|name| names::may_supply(repository, &*upstream, name)));
            }
            files.extend(
                IndexFile::fetch(upstream.as_ref(), self.0)
                    .await?
                    .map(|file| (upstream, file)),
            );
        }

        let mut merged = Vec::new();
        for (upstream, file) in &files {
            let earlier: HashSet<Entry<'_>> = merged.iter().copied().collect();
            let mut entries = file.entries()?;
            entries.retain(|entry| {
                let is_shadowed =
                    upstream.visibility() == Visibility::Public && ours.contains(entry.name);
                !is_shadowed
                    && !earlier.contains(entry)
                    && names::may_supply(repository, &**upstream, entry.name)
            });
            merged.append(&mut entries);
        }

        let (plain, mut packed) = (marshal::write(&merged), Vec::new());
        let mut encoder = GzEncoder::new(&plain[..], Compression::fast());
        encoder
            .read_to_end(&mut packed)
            .expect("memory can be read");
        Ok(Some(Reply::new("application/octet-stream", packed)))
    }
}

/// One file of the index, unpacked.
pub struct IndexFile(Document);

impl IndexFile {
    async fn fetch(upstream: &dyn Upstream, file: &str) -> Result<Option<Self>, UpstreamError> {
        let Some(mut document) = upstream
            .document(under(upstream.base(), [file]), ANY)
            .await?
        else {
            return Ok(None);
        };
        // A server that calls the compression a `Content-Encoding` has had it undone already.
        if document.body.starts_with(&[0x1f, 0x8b]) {
            let mut plain = Vec::new();
            let mut decoder = GzDecoder::new(&document.body[..]).take(MOST_UNPACKED as u64 + 1);
            decoder
                .read_to_end(&mut plain)
                .map_err(|error| document.unreadable(error))?;
            if plain.len() > MOST_UNPACKED {
                return Err(
                    document.unreadable(format!("it unpacks to over {} MB", MOST_UNPACKED >> 20))
                );
            }
            document.body = plain.into();
        }
        Ok(Some(Self(document)))
    }

    pub fn entries(&self) -> Result<Vec<Entry<'_>>, UpstreamError> {
        marshal::read(&self.0.body).ok_or_else(|| self.0.unreadable("it is not a list of gems"))
    }
}

/// For a remote with no compact index. Having neither index is a fault, not the absence of a gem.
pub async fn whole_index(upstream: &dyn Upstream) -> Result<Vec<IndexFile>, UpstreamError> {
    let releases = IndexFile::fetch(upstream, RELEASES).await?.ok_or_else(|| {
        let key = upstream.key();
        UpstreamError::Unsupported(format!(
            "remote {key} has neither versions nor {RELEASES}; check its address"
        ))
    })?;
    let prereleases = IndexFile::fetch(upstream, PRERELEASES).await?;
    Ok([releases].into_iter().chain(prereleases).collect())
}
