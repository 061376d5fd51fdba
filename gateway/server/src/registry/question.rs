//! Reading the body of a `POST` that asks a question, such as an audit.

use axum::body::Body;
use bytes::Bytes;
use gateway_pipeline::{Pipeline, Question};
use gateway_upstream::{DecodeError, gunzip};
use http::{HeaderValue, Response, header, request::Parts};

use super::error_response::Failure;
use crate::{Problem, request_body, uploads};

/// Before and after decompression.
const MAX_BODY_BYTES: usize = 16 << 20;
/// A body that unpacks to more waits for the memory of the largest.
const USUAL_BYTES: usize = 1 << 20;

pub(super) async fn answer(
    question: Question,
    request: &Parts,
    body: Body,
    pipeline: &Pipeline,
) -> Result<Response<gateway_pipeline::Body>, Failure> {
    let (sent, mut reservation) = uploads::read(pipeline, body, MAX_BODY_BYTES).await?;
    let coding = request.headers.get(header::CONTENT_ENCODING);
    let plain = match coding.map(HeaderValue::as_bytes) {
        None | Some(b"identity") => sent,
        Some(coding) if coding.eq_ignore_ascii_case(b"gzip") => {
            let mut plain = unpack(pipeline, sent.clone(), USUAL_BYTES).await;
            if matches!(plain, Err(DecodeError::TooLarge(_))) {
                drop(reservation);
                reservation = uploads::reserve(pipeline, MAX_BODY_BYTES).await;
                plain = unpack(pipeline, sent, MAX_BODY_BYTES).await;
            }
            plain.map_err(|error| match error {
                DecodeError::TooLarge(_) => request_body::too_large(MAX_BODY_BYTES),
                DecodeError::Corrupt(_) => Problem::invalid("body", error),
            })?
        }
        Some(_) => {
            return Err(Problem::invalid("Content-Encoding", "must be gzip, or absent").into());
        }
    };
    let answer = question.answer(request, plain).await;
    drop(reservation);
    Ok(answer?)
}

async fn unpack(pipeline: &Pipeline, sent: Bytes, limit: usize) -> Result<Bytes, DecodeError> {
    let workers = pipeline.upstreams().workers();
    workers
        .run(async move { gunzip(&sent, limit as u64) })
        .await
}
