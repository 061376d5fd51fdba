//! Reading a whole answer within limits of size and time.

use std::io::Read;

use bytes::Bytes;
use chrono::{DateTime, Utc};
use flate2::read::MultiGzDecoder;
use gateway_model::WithoutBom;
use gateway_protocols::Document;
use http::{HeaderName, header};
use reqwest::Response;
use serde::{Deserialize, Serialize};
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    task::spawn_blocking,
};
use url::Url;

use crate::{
    fault::{Failure, Fault},
    limits::Limits,
    transport::Transport,
};

/// Past this size a document waits for a permit before it grows any further. Otherwise a registry
/// could make every concurrent request hold the largest document that is allowed.
pub(crate) const LARGE: usize = 4 << 20;
pub(crate) const LARGE_AT_ONCE: usize = 2;

pub(crate) type LargePermit<'t> = Option<SemaphorePermit<'t>>;

/// An answer as it came, compressed or not.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Answer {
    pub head: Head,
    pub body: Bytes,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Head {
    pub url: Url,
    pub content_type: String,
    pub last_modified: Option<DateTime<Utc>>,
    pub etag: Option<String>,
    pub gzipped: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum DecodeError {
    #[error("it is over {0} bytes when decompressed")]
    TooLarge(u64),
    #[error("it is not valid gzip: {0}")]
    Corrupt(#[from] std::io::Error),
}

pub fn gunzip(compressed: &[u8], limit: u64) -> Result<Bytes, DecodeError> {
    let mut plain = Vec::new();
    MultiGzDecoder::new(compressed)
        .take(limit + 1)
        .read_to_end(&mut plain)?;
    if plain.len() as u64 > limit {
        return Err(DecodeError::TooLarge(limit));
    }
    Ok(plain.into_boxed_slice().into())
}

/// A sign-in or maintenance page can come with a 200, in place of anything at all.
pub(crate) fn is_web_page(body: &[u8]) -> bool {
    let text = body.without_bom();
    let text = text.trim_ascii_start();
    ["<!doctype html", "<html"].into_iter().any(|opening| {
        let start = text.get(..opening.len());
        start.is_some_and(|start| start.eq_ignore_ascii_case(opening.as_bytes()))
    })
}

impl Head {
    pub fn of(response: &Response) -> Self {
        let text = |name: HeaderName| response.headers().get(name)?.to_str().ok();
        let date = text(header::LAST_MODIFIED).and_then(|it| httpdate::parse_http_date(it).ok());
        let encoding = text(header::CONTENT_ENCODING).unwrap_or_default();
        Self {
            url: response.url().clone(),
            content_type: text(header::CONTENT_TYPE).unwrap_or_default().to_owned(),
            last_modified: date.map(Into::into),
            etag: text(header::ETAG).map(str::to_owned),
            gzipped: encoding.to_ascii_lowercase().contains("gzip"),
        }
    }
}

impl Answer {
    /// A large answer comes with its permit, to be held for as long as it is.
    pub async fn read<'t>(
        transport: &Transport,
        mut response: Response,
        limits: &Limits,
        large_permits: &'t Semaphore,
    ) -> Result<(Self, LargePermit<'t>), Failure> {
        let head = Head::of(&response);
        let (limit, deadline) = (limits.document_bytes, limits.deadline());
        let too_large = || transport.failure(Fault::TooLarge(limit));
        if response
            .content_length()
            .is_some_and(|length| length > limit)
        {
            return Err(too_large());
        }
        let read = async {
            let (mut body, mut permit) = (Vec::new(), None);
            while let Some(chunk) = transport.chunk(&mut response).await? {
                if (body.len() + chunk.len()) as u64 > limit {
                    return Err(too_large());
                }
                if body.len() > LARGE && permit.is_none() {
                    permit = large_permits.acquire().await.ok();
                }
                body.extend_from_slice(&chunk);
            }
            Ok((body.into_boxed_slice().into(), permit))
        };
        let too_slow = |_| transport.failure(Fault::SlowDocument(deadline));
        let (body, permit) = tokio::time::timeout(deadline, read)
            .await
            .map_err(too_slow)??;
        Ok((Self { head, body }, permit))
    }

    pub async fn decode(self, limit: u64, large_permits: &Semaphore) -> Result<Document, Fault> {
        let Self { head, mut body } = self;
        if head.gzipped && !body.is_empty() {
            body = match inflate(body, limit, large_permits).await {
                Ok(plain) => plain,
                Err(DecodeError::TooLarge(_)) => return Err(Fault::TooLarge(limit)),
                Err(DecodeError::Corrupt(error)) => return Err(Fault::BadGzip(error)),
            };
        }
        let Head {
            url,
            content_type,
            last_modified,
            ..
        } = head;
        Ok(Document {
            url,
            content_type,
            last_modified,
            body,
        })
    }
}

async fn inflate(body: Bytes, limit: u64, large_permits: &Semaphore) -> Result<Bytes, DecodeError> {
    match gunzip_aside(body.clone(), limit.min(LARGE as u64)).await {
        Err(DecodeError::TooLarge(tried)) if tried < limit => {
            let _permit = large_permits.acquire().await;
            gunzip_aside(body, limit).await
        }
        outcome => outcome,
    }
}

async fn gunzip_aside(body: Bytes, limit: u64) -> Result<Bytes, DecodeError> {
    let decoded = spawn_blocking(move || gunzip(&body, limit)).await;
    decoded.unwrap_or_else(|error| Err(DecodeError::Corrupt(error.into())))
}

#[cfg(test)]
mod tests {
    use flate2::{Compression, read::GzEncoder};

    use super::*;

    #[test]
    fn decompression_stops_at_the_limit_and_notices_a_cut() {
        let mut compressed = Vec::new();
        GzEncoder::new(&[7; 1000][..], Compression::fast())
            .read_to_end(&mut compressed)
            .unwrap();
        assert_eq!(gunzip(&compressed, 1000).unwrap(), [7; 1000][..]);
        assert!(matches!(
            gunzip(&compressed, 999),
            Err(DecodeError::TooLarge(999))
        ));
        let cut = &compressed[..compressed.len() - 4];
        assert!(matches!(gunzip(cut, 1000), Err(DecodeError::Corrupt(_))));
    }
}
