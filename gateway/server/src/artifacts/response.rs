//! A hit as an HTTP response.

use std::{io, ops::Range};

use axum::response::IntoResponse;
use gateway_cache::{Content, Hit};
use headers::{AcceptRanges, ContentRange, ETag, HeaderMapExt, LastModified};
use http::{HeaderMap, HeaderValue, Method, Response, StatusCode, header};

use super::{
    cache_result::CacheResult,
    conditions::{Representation, Selection, select},
};
use crate::{Problem, response_body::ResponseBody};

/// Answers a `GET` or `HEAD` from a hit, honouring its range and conditions.
///
/// After an error, the cache has logged it and dropped the file, and the caller can ask the registry.
pub async fn respond(
    hit: Hit,
    content_type: &'static str,
    method: &Method,
    request: &HeaderMap,
) -> io::Result<Response<ResponseBody>> {
    let length = hit.length();
    let file = Representation {
        length,
        etag: entity_tag(&hit),
        modified: hit.stored_at(),
    };
    let mut response = match select(&file, method, request) {
        Selection::Whole => with_content(hit, 0..length, content_type, method).await?,
        Selection::Part(range) => {
            let position = ContentRange::bytes(range.clone(), length).map_err(io::Error::other)?;
            let mut part = with_content(hit, range, content_type, method).await?;
            *part.status_mut() = StatusCode::PARTIAL_CONTENT;
            part.headers_mut().typed_insert(position);
            part
        }
        Selection::NotModified => without_content(StatusCode::NOT_MODIFIED),
        Selection::PreconditionFailed => {
            let message = "The file is not the one that the request's condition names.";
            let status = StatusCode::PRECONDITION_FAILED;
            without_content(Problem::new(status, "precondition_failed", message))
        }
        Selection::Unsatisfiable => {
            let message = format!("The range lies outside the file's {length} bytes.");
            let status = StatusCode::RANGE_NOT_SATISFIABLE;
            let problem = Problem::new(status, "range_not_satisfiable", message);
            let mut response = without_content(problem);
            let position = ContentRange::unsatisfied_bytes(length);
            response.headers_mut().typed_insert(position);
            response
        }
    };
    let headers = response.headers_mut();
    headers.typed_insert(LastModified::from(file.modified));
    headers.typed_insert(file.etag);
    CacheResult::Hit.mark(headers);
    Ok(response)
}

fn entity_tag(hit: &Hit) -> ETag {
    let mut quoted = [b'"'; 34];
    hex::encode_to_slice(hit.validator(), &mut quoted[1..33]).expect("16 bytes make 32 digits");
    let tag = str::from_utf8(&quoted).ok().and_then(|it| it.parse().ok());
    tag.expect("quoted hexadecimal digits are an entity tag")
}

fn without_content(answer: impl IntoResponse) -> Response<ResponseBody> {
    answer.into_response().map(ResponseBody::from)
}

async fn with_content(
    hit: Hit,
    range: Range<u64>,
    content_type: &'static str,
    method: &Method,
) -> io::Result<Response<ResponseBody>> {
    let length = range.end - range.start;
    let wanted = if method == Method::HEAD { 0..0 } else { range };
    let mut response = Response::new(match hit.read(wanted).await? {
        Content::Whole(bytes) => ResponseBody::Stream(bytes.into()),
        Content::Chunks(chunks) => ResponseBody::File(chunks),
    });
    let headers = response.headers_mut();
    // One allocation, with room for the headers that the pipeline and the listener add.
    headers.reserve(12);
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    headers.insert(header::CONTENT_LENGTH, length.into());
    headers.typed_insert(AcceptRanges::bytes());
    Ok(response)
}
