//! A cache hit as an HTTP response.

use std::ops::Range;

use gateway_cache::{Content, Hit};
use headers::{ContentRange, HeaderMapExt, LastModified};
use http::{HeaderMap, HeaderValue, Method, Response, StatusCode, header, request::Parts};

use super::conditions::{Representation, Selection, select, selects};
use crate::{cache_result::CacheResult, denial::Denial, message::Body};

/// Answers a `GET` or `HEAD` from a hit, honouring its range and conditions.
///
/// `None` if the file cannot be read. The cache has then logged that and dropped it.
pub(super) async fn respond(
    hit: Hit,
    content_type: &'static str,
    request: &Parts,
) -> Result<Option<Response<Body>>, Denial> {
    let (length, modified, tag) = (hit.length(), hit.stored_at(), entity_tag(&hit));
    let selection = if selects(&request.headers) {
        let etag = str::from_utf8(&tag).ok().and_then(|it| it.parse().ok());
        let etag = etag.expect("quoted hexadecimal digits are an entity tag");
        select(
            &Representation {
                length,
                etag,
                modified,
            },
            &request.method,
            &request.headers,
        )
    } else {
        Selection::Whole
    };
    // One allocation, with room for the headers that are added later.
    let mut headers = HeaderMap::with_capacity(12);
    headers.typed_insert(LastModified::from(modified));
    headers.insert(
        header::ETAG,
        HeaderValue::from_bytes(&tag).expect("it is ASCII"),
    );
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
        headers.insert(
            header::ACCEPT_RANGES,
            const { HeaderValue::from_static("bytes") },
        );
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

fn entity_tag(hit: &Hit) -> [u8; 34] {
    let mut quoted = [b'"'; 34];
    hex::encode_to_slice(hit.validator(), &mut quoted[1..33]).expect("16 bytes make 32 digits");
    quoted
}
