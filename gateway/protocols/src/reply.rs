use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, header};
use serde::Serialize;

/// A document for a client. The gateway adds `ETag` (the body's MD5), `Vary` and `Cache-Control`,
/// answers conditional requests, and compresses it unless `Content-Encoding` is set here.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reply {
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Reply {
    pub fn new(content_type: &'static str, body: impl Into<Bytes>) -> Self {
        let reply = Self {
            headers: HeaderMap::new(),
            body: body.into(),
        };
        reply.with_content_type(content_type)
    }

    pub fn text(body: impl Into<Bytes>) -> Self {
        Self::new("text/plain; charset=utf-8", body)
    }

    /// Under exactly `application/json`: some clients do not recognise it with a charset.
    pub fn json(body: &impl Serialize) -> Self {
        let body = serde_json::to_vec(body).expect("our documents have only string keys");
        Self::new("application/json", body)
    }

    #[must_use]
    pub fn with_content_type(self, content_type: &'static str) -> Self {
        self.with_header(header::CONTENT_TYPE, HeaderValue::from_static(content_type))
    }

    #[must_use]
    pub fn with_header(mut self, name: HeaderName, value: HeaderValue) -> Self {
        self.headers.insert(name, value);
        self
    }
}
