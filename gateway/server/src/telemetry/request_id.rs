//! The id that ties an answer to its lines in the log and to its ledger row.

use http::{HeaderName, HeaderValue};
use tracing::{Span, field::Empty};
use uuid::Uuid;

const MAX_PROXY_ID_BYTES: usize = 128;

/// Always our own: a client cannot choose a ledger row's id.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RequestId(pub Uuid);

impl RequestId {
    pub const HEADER: HeaderName = HeaderName::from_static("x-request-id");

    pub fn generate() -> Self {
        Self(Uuid::now_v7())
    }

    /// Puts this id, and the one that a proxy in front gave, on all that the request logs. The
    /// span has the highest level so that no `LOG_LEVEL` filters it out.
    pub fn span(self, proxy_id: Option<&HeaderValue>) -> Span {
        let proxy_id = proxy_id
            .filter(|id| id.len() <= MAX_PROXY_ID_BYTES)
            .and_then(|id| id.to_str().ok());
        tracing::error_span!("request", id = %self.0, proxyId = proxy_id, traceId = Empty)
    }

    pub fn to_header_value(self) -> HeaderValue {
        let mut buffer = Uuid::encode_buffer();
        HeaderValue::from_str(self.0.hyphenated().encode_lower(&mut buffer))
            .expect("a UUID is plain ASCII")
    }
}
