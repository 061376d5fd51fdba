//! A registry's answer as it was sent.

use std::{
    fs::File,
    io::{self, Cursor, Read},
    ops::Range,
    os::unix::fs::FileExt,
    sync::Arc,
};

use bytes::Bytes;
use chrono::{DateTime, Utc};
use flate2::read::MultiGzDecoder;
use gateway_model::WithoutBom;
use http::{HeaderName, header};
use reqwest::Response;
use serde::{Deserialize, Serialize};
use url::Url;

/// A document of up to this size is kept in memory.
pub(crate) const SMALL: usize = 256 << 10;
/// Past this size, what has to arrive in memory waits for a permit before it grows any further.
pub(crate) const LARGE: usize = 4 << 20;
pub(crate) const LARGE_AT_ONCE: usize = 2;

#[derive(Debug, Clone)]
pub(crate) struct Answer {
    pub head: Head,
    pub body: Sent,
}

/// A body, compressed or not.
#[derive(Debug, Clone)]
pub(crate) enum Sent {
    Memory(Bytes),
    /// It stays readable if the file is replaced or deleted.
    File(Arc<File>, Range<u64>),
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
    Corrupt(#[from] io::Error),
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

impl Sent {
    pub fn length(&self) -> u64 {
        match self {
            Self::Memory(bytes) => bytes.len() as u64,
            Self::File(_, range) => range.end - range.start,
        }
    }

    pub fn reader(&self) -> Box<dyn Read + Send> {
        match self.clone() {
            Self::Memory(bytes) => Box::new(Cursor::new(bytes)),
            Self::File(file, range) => {
                let position = range.start;
                Box::new(FileReader { file, position }.take(self.length()))
            }
        }
    }
}

/// Reads at explicit offsets, because others share the file.
struct FileReader {
    file: Arc<File>,
    position: u64,
}

impl Read for FileReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.file.read_at(buffer, self.position)?;
        self.position += read as u64;
        Ok(read)
    }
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
