//! Reading a remote's full index.

use std::io::Read;

use flate2::bufread::GzDecoder;

use super::{
    ANY,
    marshal::{self, Entry},
};
use crate::{Document, Upstream, UpstreamError, under};

pub const RELEASES: &str = "specs.4.8.gz";
pub const PRERELEASES: &str = "prerelease_specs.4.8.gz";
pub const LATEST: &str = "latest_specs.4.8.gz";

const MOST_UNPACKED: usize = 256 << 20;

/// One file of the index, unpacked.
pub struct IndexFile(Document);

impl IndexFile {
    pub async fn fetch(upstream: &dyn Upstream, file: &str) -> Result<Option<Self>, UpstreamError> {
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
