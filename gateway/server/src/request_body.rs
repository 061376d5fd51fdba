//! Reading a request's body, within limits of size and time.

use std::{
    future::ready,
    mem,
    pin::Pin,
    task::{Context, Poll},
    time::Duration,
};

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use http::StatusCode;
use http_body::{Frame, SizeHint};
use http_body_util::BodyExt;

use crate::Problem;

const TIMEOUT: Duration = Duration::from_secs(30);
const LINGER: Duration = Duration::from_secs(5);

pub async fn read(body: Body, limit: usize) -> Result<Bytes, Problem> {
    read_within(body, limit, TIMEOUT).await
}

pub fn too_large(limit: usize) -> Problem {
    let size = match limit.trailing_zeros() {
        20.. => format!("{} MiB", limit >> 20),
        10.. => format!("{} KiB", limit >> 10),
        _ => format!("{limit} bytes"),
    };
    let message = format!("The request is larger than the {size} that the gateway takes.");
    Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", message)
}

/// As [`read`], but gives each piece to `add` as it arrives.
pub async fn fold<T, F: Future<Output = Result<T, Problem>>>(
    body: Body,
    limit: usize,
    start: T,
    add: impl Fn(T, Bytes) -> F,
) -> Result<T, Problem> {
    within(TIMEOUT, read_pieces(body, limit, start, add)).await
}

async fn read_within(body: Body, limit: usize, timeout: Duration) -> Result<Bytes, Problem> {
    let add = |mut whole: Vec<u8>, piece: Bytes| {
        whole.extend_from_slice(&piece);
        ready(Ok(whole))
    };
    let whole = within(timeout, read_pieces(body, limit, Vec::new(), add)).await?;
    Ok(whole.into())
}

async fn read_pieces<T, F: Future<Output = Result<T, Problem>>>(
    mut body: Body,
    limit: usize,
    mut gathered: T,
    add: impl Fn(T, Bytes) -> F,
) -> Result<T, Problem> {
    let mut length = 0;
    while length + body.size_hint().lower() <= limit as u64 {
        let Some(frame) = body.frame().await else {
            return Ok(gathered);
        };
        let frame = frame.map_err(|_| Problem::bad_request("The body was cut short."))?;
        let piece = frame.into_data().unwrap_or_default();
        length += piece.len() as u64;
        gathered = add(gathered, piece).await?;
    }
    tokio::spawn(discard(body));
    Err(too_large(limit))
}

async fn within<T>(
    timeout: Duration,
    read: impl Future<Output = Result<T, Problem>>,
) -> Result<T, Problem> {
    let outcome = tokio::time::timeout(timeout, read).await;
    outcome.map_err(|_| {
        let message = format!("The body did not arrive within {timeout:?}.");
        Problem::new(StatusCode::REQUEST_TIMEOUT, "request_timeout", message)
    })?
}

/// Many clients read no answer until they have sent all, and would see only a reset if we closed.
async fn discard(mut body: Body) {
    let rest = async { while let Some(Ok(_)) = body.frame().await {} };
    let _ = tokio::time::timeout(LINGER, rest).await;
}

/// Has the body discarded if the request is refused before it is read, as for a wrong token.
pub fn lingering(body: Body) -> Body {
    Body::new(Lingering {
        body,
        is_unread: true,
    })
}

struct Lingering {
    body: Body,
    is_unread: bool,
}

impl HttpBody for Lingering {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        self.is_unread = false;
        Pin::new(&mut self.body).poll_frame(context)
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

impl Drop for Lingering {
    fn drop(&mut self) {
        if self.is_unread && !self.body.is_end_stream() {
            tokio::spawn(discard(mem::take(&mut self.body)));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io;

    use futures::stream;

    use super::*;

    #[tokio::test]
    async fn each_fault_has_its_own_status() {
        let stalled = Body::from_stream(stream::pending::<io::Result<Bytes>>());
        let broken = Body::from_stream(stream::iter([Err::<Bytes, _>(io::Error::other("reset"))]));
        for (body, status) in [(Body::from("12345"), 413), (stalled, 408), (broken, 400)] {
            let refusal = read_within(body, 4, Duration::from_millis(1)).await;
            assert_eq!(refusal.unwrap_err().status(), status);
        }
        assert_eq!(read(Body::from("1234"), 4).await.unwrap(), "1234");
    }
}
