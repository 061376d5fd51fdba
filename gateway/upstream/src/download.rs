//! A package file on its way from a registry, checked as it passes.

use std::{mem, sync::Arc};

use aws_lc_rs::digest::{self, Context};
use bytes::Bytes;
use gateway_model::{Digest, DigestAlgorithm};
use gateway_protocols::{FileSource, UpstreamError};
use md5::{Digest as _, Md5};
use reqwest::Response;
use tokio::sync::OwnedSemaphorePermit;

use crate::{
    Remote,
    body::{Head, is_web_page},
    transport::Request,
};

/// A turn among a remote's concurrent downloads.
pub struct DownloadSlot {
    remote: Arc<Remote>,
    _turn: OwnedSemaphorePermit,
    waited: bool,
}

/// Its last piece comes only once length and digest have proved right, so a bad file never
/// reaches anybody whole.
pub struct Download {
    slot: DownloadSlot,
    response: Response,
    length: Option<u64>,
    received: u64,
    checksum: Option<(Hasher, Digest)>,
    held: Bytes,
    /// Where no digest is published, nothing else would keep a sign-in page out of the cache.
    refuses_page: bool,
}

#[derive(Debug)]
pub enum Piece {
    More(Bytes),
    Last(Bytes),
}

impl Remote {
    pub async fn download_slot(self: &Arc<Self>) -> DownloadSlot {
        let waited = self.file_turns.available_permits() == 0;
        let turn = Arc::clone(&self.file_turns).acquire_owned().await;
        let turn = turn.expect("the semaphore is never closed");
        DownloadSlot {
            remote: Arc::clone(self),
            _turn: turn,
            waited,
        }
    }
}

impl DownloadSlot {
    /// Whether it had to queue. If so, somebody else may have fetched the file meanwhile.
    pub fn waited(&self) -> bool {
        self.waited
    }

    /// `None` when the registry has no such file.
    pub async fn open(self, source: FileSource) -> Result<Option<Download>, UpstreamError> {
        let transport = &self.remote.transport;
        let Some(response) = transport
            .send(Request::get(source.url, "*/*", "identity"))
            .await?
        else {
            return Ok(None);
        };
        // Blob stores label gzip archives so. Only a digest tells that from a file that was
        // compressed against our wish.
        if source.digest.is_none() && Head::of(&response).gzipped {
            return Err(transport
                .refusal("compressed a file that was asked for as it is")
                .into());
        }
        let length = match (response.content_length(), source.size) {
            (Some(sent), Some(published)) if sent != published => return Err(self.wrong("length")),
            (sent, published) => sent.or(published),
        };
        let extension = source.file_name.rsplit('.').next();
        let refuses_page = source.digest.is_none() && !matches!(extension, Some("html" | "htm"));
        let checksum = source
            .digest
            .map(|digest| (Hasher::new(digest.algorithm), digest));
        Ok(Some(Download {
            slot: self,
            response,
            length,
            received: 0,
            checksum,
            held: Bytes::new(),
            refuses_page,
        }))
    }

    fn wrong(&self, what: &str) -> UpstreamError {
        let fault = format!("sent a file whose {what} is not the one that it published");
        self.remote.transport.refusal(&fault).into()
    }
}

impl Download {
    pub fn length(&self) -> Option<u64> {
        self.length
    }

    pub async fn next(&mut self) -> Result<Piece, UpstreamError> {
        while let Some(chunk) = self.slot.remote.transport.chunk(&mut self.response).await? {
            if self.refuses_page && self.received == 0 && is_web_page(&chunk) {
                let fault = "sent a web page in place of a file";
                return Err(self.slot.remote.transport.outage(fault).into());
            }
            self.received += chunk.len() as u64;
            if let Some((hasher, _)) = &mut self.checksum {
                hasher.update(&chunk);
            }
            match self.length {
                _ if chunk.is_empty() => {}
                Some(length) if self.received > length => return Err(self.slot.wrong("length")),
                Some(length) if self.received < length => return Ok(Piece::More(chunk)),
                _ if self.held.is_empty() => self.held = chunk,
                _ => return Ok(Piece::More(mem::replace(&mut self.held, chunk))),
            }
        }
        if self.length.is_some_and(|length| length != self.received) {
            return Err(self.slot.wrong("length"));
        }
        if let Some((hasher, published)) = self.checksum.take()
            && hasher.finish() != *published.bytes
        {
            return Err(self.slot.wrong("digest"));
        }
        Ok(Piece::Last(mem::take(&mut self.held)))
    }
}

enum Hasher {
    Md5(Md5),
    Sha(Context),
}

impl Hasher {
    fn new(algorithm: DigestAlgorithm) -> Self {
        Self::Sha(Context::new(match algorithm {
            DigestAlgorithm::Md5 => return Self::Md5(Md5::new()),
            DigestAlgorithm::Sha1 => &digest::SHA1_FOR_LEGACY_USE_ONLY,
            DigestAlgorithm::Sha256 => &digest::SHA256,
            DigestAlgorithm::Sha384 => &digest::SHA384,
            DigestAlgorithm::Sha512 => &digest::SHA512,
        }))
    }

    fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Md5(hasher) => hasher.update(bytes),
            Self::Sha(context) => context.update(bytes),
        }
    }

    fn finish(self) -> Vec<u8> {
        match self {
            Self::Md5(hasher) => hasher.finalize().to_vec(),
            Self::Sha(context) => context.finish().as_ref().to_vec(),
        }
    }
}
