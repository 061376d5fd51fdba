//! A cache hit as an HTTP response.

use std::ops::Range;

use gateway_cache::{Content, Hit};
use headers::{AcceptRanges, ContentRange, ETag, HeaderMapExt, LastModified};
use http::{HeaderMap, HeaderValue, Method, Response, StatusCode, header, request::Parts};

use super::conditions::{Representation, Selection, select};
use crate::{cache_result::CacheResult, denial::Denial, message::Body};

/// Answers a `GET` or `HEAD` from a hit, honouring its range and conditions.
///
/// `None` if the file cannot be read. The cache has then logged that and dropped it.
pub(super) async fn respond(
    hit: Hit,
    content_type: &'static str,
    request: &Parts,
) -> Result<Option<Response<Body>>, Denial> {
    let length = hit.length();
    let file = Representation {
        length,
        etag: entity_tag(&hit),
        modified: hit.stored_at(),
    };
    let selection = select(&file, &request.method, &request.headers);
    // One allocation, with room for the headers that are added later.
    let mut headers = HeaderMap::with_capacity(12);
    headers.typed_insert(LastModified::from(file.modified));
    headers.typed_insert(file.etag);
    CacheResult::Hit.mark(&mut headers);

    let (status, range) = match selection {
        Selection::Whole => (StatusCode::OK, Some(0..length)),
        Selection::Part(range) => {
            let position = ContentRange::bytes(range.clone(), length);
            headers.typed_insert(position.expect("the range has a start and an end"));
            (StatusCode::PARTIAL_CONTENT, Some(range))
        }
        Selection::NotModified => (StatusCode::NOT_MODIFIED, None),
        Selection::PreconditionFailed => return Err(Denial::PreconditionFailed(headers.into())),
        Selection::Unsatisfiable => {
            headers.typed_insert(ContentRange::unsatisfied_bytes(length));
            return Err(Denial::RangeNotSatisfiable(length, headers.into()));
        }
    };
    let mut response = Response::new(Body::default());
    if let Some(range) = range {
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
        headers.insert(header::CONTENT_LENGTH, (range.end - range.start).into());
        headers.typed_insert(AcceptRanges::bytes());
        let Some(body) = read(hit, range, &request.method).await else {
            return Ok(None);
        };
        *response.body_mut() = body;
    }
    (*response.status_mut(), *response.headers_mut()) = (status, headers);
    Ok(Some(response))
}

async fn read(hit: Hit, range: Range<u64>, method: &Method) -> Option<Body> {
    let wanted = if method == Method::HEAD { 0..0 } else { range };
    Some(match hit.read(wanted).await.ok()? {
        Content::Whole(bytes) => Body::Bytes(bytes),
        Content::Chunks(chunks) => Body::File(chunks),
    })
}

fn entity_tag(hit: &Hit) -> ETag {
    let mut quoted = [b'"'; 34];
    hex::encode_to_slice(hit.validator(), &mut quoted[1..33]).expect("16 bytes make 32 digits");
    let tag = str::from_utf8(&quoted).ok().and_then(|it| it.parse().ok());
    tag.expect("quoted hexadecimal digits are an entity tag")
}
