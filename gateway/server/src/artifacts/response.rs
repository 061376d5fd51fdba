//! A hit as an HTTP answer.

use std::ops::Range;

use axum::{
    body::Body,
    response::{IntoResponse, Response},
};
use gateway_cache::{Content, Hit};
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};

use super::conditions::{Representation, Selection, select};
use crate::Problem;

const X_GATEWAY_CACHE: HeaderName = HeaderName::from_static("x-gateway-cache");

/// Where a package file came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CacheResult {
    Hit,
    /// From the registry, and stored on the way.
    Miss,
    /// From the registry, and not stored.
    Bypass,
}

impl CacheResult {
    pub(super) const ALL: [Self; 3] = [Self::Hit, Self::Miss, Self::Bypass];

    pub(super) const fn label(self) -> &'static str {
        match self {
            Self::Hit => "hit",
            Self::Miss => "miss",
            Self::Bypass => "bypass",
        }
    }

    pub fn is_hit(headers: &HeaderMap) -> bool {
        headers.get(X_GATEWAY_CACHE).is_some_and(|it| it == "HIT")
    }

    /// Adds the headers that every package file carries. A shared cache in front of the gateway
    /// would serve the file with no decision, so it is told to keep nothing.
    pub fn mark(self, headers: &mut HeaderMap) {
        let result = match self {
            Self::Hit => const { HeaderValue::from_static("HIT") },
            Self::Miss => const { HeaderValue::from_static("MISS") },
            Self::Bypass => const { HeaderValue::from_static("BYPASS") },
        };
        headers.insert(X_GATEWAY_CACHE, result);
        let private = const { HeaderValue::from_static("private, no-cache") };
        headers.insert(header::CACHE_CONTROL, private);
    }
}

/// `None` when the file turns out to be unreadable.
pub async fn answer(
    hit: Hit,
    content_type: &'static str,
    method: &Method,
    request: &HeaderMap,
) -> Option<Response> {
    let (length, etag) = (hit.length(), entity_tag(&hit)?);
    let file = Representation {
        length,
        etag: etag.to_str().ok()?,
        modified: hit.stored_at().into(),
    };
    let mut response = match select(&file, method, request) {
        Selection::Whole => send(hit, 0..length, content_type, method).await?,
        Selection::Part(range) => {
            let position = format!("bytes {}-{}/{length}", range.start, range.end - 1);
            let part = send(hit, range, content_type, method).await?;
            let headers = [(header::CONTENT_RANGE, position)];
            (StatusCode::PARTIAL_CONTENT, headers, part).into_response()
        }
        Selection::NotModified => StatusCode::NOT_MODIFIED.into_response(),
        Selection::PreconditionFailed => {
            let message = "The file is not the one that the request's condition names.";
            let status = StatusCode::PRECONDITION_FAILED;
            Problem::new(status, "precondition_failed", message).into_response()
        }
        Selection::Unsatisfiable => {
            let message = format!("The range lies outside the file's {length} bytes.");
            let status = StatusCode::RANGE_NOT_SATISFIABLE;
            let problem = Problem::new(status, "range_not_satisfiable", message);
            let headers = [(header::CONTENT_RANGE, format!("bytes */{length}"))];
            (headers, problem).into_response()
        }
    };
    let headers = response.headers_mut();
    let modified = file.modified.to_string();
    headers.insert(header::LAST_MODIFIED, modified.try_into().ok()?);
    headers.insert(header::ETAG, etag);
    CacheResult::Hit.mark(headers);
    Some(response)
}

fn entity_tag(hit: &Hit) -> Option<HeaderValue> {
    let mut tag = [b'"'; 34];
    hex::encode_to_slice(hit.validator(), &mut tag[1..33]).ok()?;
    HeaderValue::from_bytes(&tag).ok()
}

async fn send(
    hit: Hit,
    range: Range<u64>,
    content_type: &'static str,
    method: &Method,
) -> Option<Response> {
    let length = range.end - range.start;
    let wanted = if method == Method::HEAD { 0..0 } else { range };
    let mut response = Response::new(match hit.read(wanted).await.ok()? {
        Content::Whole(bytes) => Body::from(bytes),
        Content::Chunks(chunks) => Body::from_stream(chunks),
    });
    let headers = response.headers_mut();
    // Room for those that the pipeline and the listener add.
    headers.reserve(12);
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    headers.insert(header::CONTENT_LENGTH, length.into());
    headers.insert(header::ACCEPT_RANGES, HeaderValue::from_static("bytes"));
    Some(response)
}
