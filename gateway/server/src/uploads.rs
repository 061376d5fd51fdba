//! Reading a request's body that can be large, within the memory budget.

use axum::body::Body;
use bytes::Bytes;
use gateway_cache::Spill;
use gateway_pipeline::Pipeline;
use gateway_upstream::Reservation;

use crate::{Problem, request_body};

const IN_MEMORY: usize = 128 << 10;
/// The body, and what is parsed from it.
const MEMORY_PER_BYTE: u64 = 4;

/// The body goes to disk as it arrives, so a slow client holds no memory. It is read back once the
/// budget has room. Keep the reservation for as long as the body is being parsed.
pub async fn read(
    pipeline: &Pipeline,
    body: Body,
    limit: usize,
) -> Result<(Bytes, Reservation), Problem> {
    let spill = Spill::new(pipeline.temporary_dir(), IN_MEMORY);
    let append =
        |spill: Spill, bytes| async { spill.append(bytes).await.map_err(Problem::internal) };
    let spill = request_body::fold(body, limit, spill, append).await?;
    let reservation = reserve(pipeline, spill.len()).await;
    let bytes = spill.into_bytes().await.map_err(Problem::internal)?;
    Ok((bytes, reservation))
}

/// Waits for the memory to parse a body of that length.
pub async fn reserve(pipeline: &Pipeline, length: usize) -> Reservation {
    let memory = pipeline.upstreams().work_memory();
    memory.reserve(length as u64 * MEMORY_PER_BYTE).await
}
