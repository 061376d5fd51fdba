//! A package file on its way from a registry, checked as it passes.

use std::{
    mem,
    sync::Arc,
    time::{Duration, Instant},
};

use bytes::Bytes;
use gateway_model::{Digest, DigestAlgorithm, FileContent, Sha256};
use gateway_protocols::{FileSource, UpstreamError};
use reqwest::Response;
use tokio::sync::OwnedSemaphorePermit;
use tracing::Instrument;

use crate::{
    body::{Head, is_web_page},
    fault::Fault,
    hashers::Hashers,
    remote::Remote,
    sidecars, step,
    transport::{Purpose, Request},
};

/// In bytes a second.
const LEAST_RATE: u32 = 4096;

/// The right to one of a remote's concurrent downloads.
pub struct DownloadPermit {
    remote: Arc<Remote>,
    permit: OwnedSemaphorePermit,
}

/// Its last piece comes only once length and digest have proved right, so a bad file never
/// reaches anybody whole.
pub struct Download {
    remote: Arc<Remote>,
    permit: Option<OwnedSemaphorePermit>,
    response: Response,
    length: Option<u64>,
    received: u64,
    /// How far the registry is behind [`LEAST_RATE`]. Only time spent waiting for it counts.
    lag: Duration,
    hashers: Hashers,
    published: Option<Digest>,
    /// Set once the registry has sent as much as it announced.
    digests: Option<Vec<Digest>>,
    held: Bytes,
    is_html_file: bool,
    /// It begins like a sign-in page, so only its published digest can show that it is the file.
    is_page: bool,
}

#[derive(Debug, Clone)]
pub enum Piece {
    More(Bytes),
    /// With the digest of the whole file.
    Last(Bytes, Sha256),
}

impl DownloadPermit {
    pub async fn acquire(remote: Arc<Remote>) -> Self {
        let queueing = Arc::clone(&remote.file_permits).acquire_owned();
        let permit = queueing.instrument(step!("queue")).await;
        let permit = permit.expect("the semaphore is never closed");
        Self { remote, permit }
    }

    /// `None` when the registry has no such file. The published size is left to
    /// [`Download::require_length`].
    pub async fn open(
        self,
        source: FileSource,
        purpose: Purpose,
        is_pinned: bool,
    ) -> Result<Option<Download>, UpstreamError> {
        let Self { remote, permit } = self;
        let request = Request {
            purpose,
            ..Request::get(source.url.clone(), "*/*", "identity")
        };
        let opened = sidecars::open(&remote, &source, request, is_pinned).await?;
        let Some((response, published)) = opened else {
            return Ok(None);
        };
        // Blob stores label gzip archives so. Only a digest tells that from a file that was
        // compressed against our wish.
        if published.is_none() && Head::of(&response).gzipped {
            return Err(remote.transport.failure(Fault::Compressed).into());
        }
        let extension = source.file_name.rsplit('.').next();
        let algorithm = published.as_ref().map(|digest| digest.algorithm);
        Ok(Some(Download {
            remote,
            permit: Some(permit),
            length: response.content_length(),
            response,
            received: 0,
            lag: Duration::ZERO,
            hashers: Hashers::new(algorithm),
            digests: None,
            held: Bytes::new(),
            is_html_file: matches!(extension, Some("html" | "htm")),
            is_page: false,
            published,
        }))
    }
}

impl Download {
    pub fn length(&self) -> Option<u64> {
        self.length
    }

    /// Holds the file to the size that its registry has published.
    pub fn require_length(&mut self, published: u64) -> Result<(), UpstreamError> {
        if *self.length.get_or_insert(published) == published {
            return Ok(());
        }
        Err(self.error(Fault::Mismatch("length")))
    }

    pub fn published(&self) -> Option<&Digest> {
        self.published.as_ref()
    }

    /// Ignores the published digest if `pinned` knows it to be wrong. The caller then compares the
    /// bytes with `pinned`.
    pub fn correct_digest(&mut self, pinned: &FileContent) {
        self.published
            .take_if(|digest| pinned.is_published_as(digest));
    }

    /// Only before the first piece.
    pub fn also_compute(&mut self, algorithms: impl IntoIterator<Item = DigestAlgorithm>) {
        self.hashers.add(algorithms);
    }

    /// The size and the digests, once all has come. They need not be the published ones.
    pub fn whole(&self) -> Option<(u64, &[Digest])> {
        Some((self.received, self.digests.as_deref()?))
    }

    /// Stops counting against the remote's concurrency, for a download that waits for its client.
    pub fn release_permit(&mut self) {
        self.permit = None;
    }

    /// It may be cancelled and called again, and no bytes are lost.
    pub async fn next(&mut self) -> Result<Piece, UpstreamError> {
        while let Some(chunk) = self.chunk().await? {
            self.is_page |= self.received == 0 && !self.is_html_file && is_web_page(&chunk);
            if self.is_page && self.published.is_none() {
                return Err(self.error(Fault::WebPage("file")));
            }
            self.received += chunk.len() as u64;
            self.hashers.update(&chunk);
            match self.length {
                _ if chunk.is_empty() => {}
                Some(length) if self.received > length => {
                    return Err(self.error(Fault::Mismatch("length")));
                }
                Some(length) if self.received < length => return Ok(Piece::More(chunk)),
                _ if self.held.is_empty() => self.held = chunk,
                _ => return Ok(Piece::More(mem::replace(&mut self.held, chunk))),
            }
        }
        self.release_permit();
        let sha256 = self.verify()?;
        Ok(Piece::Last(mem::take(&mut self.held), sha256))
    }

    async fn chunk(&mut self) -> Result<Option<Bytes>, UpstreamError> {
        let asked = Instant::now();
        // A wait that is cancelled counts too.
        let waiting = scopeguard::guard(&mut self.lag, |lag| *lag += asked.elapsed());
        let Some(chunk) = self.remote.transport.chunk(&mut self.response).await? else {
            return Ok(None);
        };
        drop(waiting);
        let length = u32::try_from(chunk.len()).unwrap_or(u32::MAX);
        let earned = Duration::from_secs(length.into()) / LEAST_RATE;
        self.lag = self.lag.saturating_sub(earned);
        if self.lag > self.remote.shared.limits.deadline() {
            return Err(self.error(Fault::SlowFile(LEAST_RATE)));
        }
        Ok(Some(chunk))
    }

    fn verify(&mut self) -> Result<Sha256, UpstreamError> {
        if self.length.is_some_and(|length| length != self.received) {
            return Err(self.error(Fault::Mismatch("length")));
        }
        let digests = self.hashers.digests();
        let sha256 = Sha256(std::array::from_fn(|position| digests[0].bytes[position]));
        let is_wrong = (self.published.as_ref()).is_some_and(|it| !digests.contains(it));
        if is_wrong && self.is_page {
            return Err(self.error(Fault::WebPage("file")));
        }
        self.digests = Some(digests);
        if is_wrong {
            return Err(self.error(Fault::Mismatch("digest")));
        }
        Ok(sha256)
    }

    fn error(&self, fault: Fault) -> UpstreamError {
        self.remote.transport.failure(fault).into()
    }
}
