//! A package manager's request, and the parts of our response.

use bytes::Bytes;
use futures::stream::BoxStream;
use gateway_cache::Chunks;
use gateway_model::{Caller, Ecosystem};
use http::{HeaderValue, Method, Response, header, request::Parts};
use tracing::Span;
use uuid::Uuid;

use crate::acquire::TransferError;

/// Every client that prints a reason phrase prints this much of it.
pub const LONGEST_LINE: usize = 460;

/// An authenticated request for `/<ecosystem>/<repository>/…`.
pub struct Request<'a> {
    /// It becomes the id of the ledger entry.
    pub id: Uuid,
    pub caller: &'a Caller,
    pub ecosystem: Ecosystem,
    pub head: &'a Parts,
    pub client_address: Option<std::net::IpAddr>,
    /// The request's span for the log. Making one formats its fields, so this is called
    /// only before slower work.
    pub span: &'a (dyn Fn() -> Span + Sync),
}

impl Request<'_> {
    /// The repository's key, and the path within that repository.
    pub(crate) fn key_and_path(&self) -> (&str, &str) {
        let mut parts = self.head.uri.path().splitn(4, '/').skip(2);
        let key = parts.next().unwrap_or_default();
        (key, parts.next().unwrap_or_default())
    }
}

pub enum Body {
    Bytes(Bytes),
    /// A range of a large file in the cache.
    File(Box<Chunks>),
    /// A file on its way from a registry. After an error the connection must be cut, so that the
    /// transfer never looks complete.
    Stream(BoxStream<'static, Result<Bytes, TransferError>>),
}

impl Default for Body {
    fn default() -> Self {
        Self::Bytes(Bytes::new())
    }
}

/// How many bytes `response` sends, as far as that is known ahead.
pub(crate) fn body_length(method: &Method, response: &Response<Body>) -> u64 {
    let declared = || {
        let length = response.headers().get(header::CONTENT_LENGTH)?;
        length.to_str().ok()?.parse().ok()
    };
    match response.body() {
        _ if method == Method::HEAD => 0,
        Body::Bytes(bytes) => bytes.len() as u64,
        _ => declared().unwrap_or(0),
    }
}

/// `text` as one line of plain ASCII, fit for a status line or a header.
pub fn header_line(text: &str) -> HeaderValue {
    let plain = |c: char| match c {
        ' '..='~' => c,
        _ if c.is_whitespace() => ' ',
        _ => '?',
    };
    let mut line: String = text.chars().map(plain).collect();
    if line.len() > LONGEST_LINE {
        line.replace_range(LONGEST_LINE - 3.., "...");
    }
    HeaderValue::from_str(line.trim()).expect("it is printable ASCII")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_becomes_one_short_ascii_line() {
        assert_eq!(
            header_line("a\r\nSet-Cookie: b\u{1b}[0m \u{e9}"),
            "a  Set-Cookie: b?[0m ?"
        );
        let long = header_line(&"\u{e9}".repeat(1000));
        assert_eq!(long.len(), LONGEST_LINE);
        assert!(long.as_bytes().ends_with(b"?..."));
    }
}
