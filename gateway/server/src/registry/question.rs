//! Reading the body of a `POST` that asks a question, such as an audit.

use axum::body::Body;
use gateway_pipeline::Question;
use gateway_upstream::{DecodeError, Workers, gunzip};
use http::{HeaderValue, Response, header, request::Parts};

use super::error_response::Failure;
use crate::{Problem, request_body};

/// Before and after decompression.
const MAX_BODY_BYTES: usize = 16 << 20;

pub(super) async fn answer(
    question: Question,
    request: &Parts,
    body: Body,
    workers: &Workers,
) -> Result<Response<gateway_pipeline::Body>, Failure> {
    let sent = request_body::read(body, MAX_BODY_BYTES).await?;
    let coding = request.headers.get(header::CONTENT_ENCODING);
    let plain = match coding.map(HeaderValue::as_bytes) {
        None | Some(b"identity") => sent,
        Some(coding) if coding.eq_ignore_ascii_case(b"gzip") => {
            let plain = workers.run(async move { gunzip(&sent, MAX_BODY_BYTES as u64) });
            plain.await.map_err(|error| match error {
                DecodeError::TooLarge(_) => request_body::too_large(MAX_BODY_BYTES),
                DecodeError::Corrupt(_) => Problem::invalid("body", error),
            })?
        }
        Some(_) => {
            return Err(Problem::invalid("Content-Encoding", "must be gzip, or absent").into());
        }
    };
    Ok(question.answer(request, plain).await?)
}
