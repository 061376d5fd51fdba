//! Reading a request's body, within limits of size and time.

use std::{
    mem,
    pin::Pin,
    task::{Context, Poll},
    time::Duration,
};

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use http::StatusCode;
use http_body::{Frame, SizeHint};
use http_body_util::{BodyExt, LengthLimitError, Limited};

use crate::Problem;

const TIMEOUT: Duration = Duration::from_secs(30);
const LINGER: Duration = Duration::from_secs(5);

pub async fn read(body: Body, limit: usize) -> Result<Bytes, Problem> {
    read_within(body, limit, TIMEOUT).await
}

pub fn too_large(limit: usize) -> Problem {
    let message = format!("The body is over {limit} bytes.");
    Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", message)
}

async fn read_within(mut body: Body, limit: usize, timeout: Duration) -> Result<Bytes, Problem> {
    let refuse = |body| {
        tokio::spawn(discard(body));
        Err(too_large(limit))
    };
    if body.size_hint().lower() > limit as u64 {
        return refuse(body);
    }
    let read = tokio::time::timeout(timeout, Limited::new(&mut body, limit).collect()).await;
    match read {
        Ok(Ok(whole)) => Ok(whole.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => refuse(body),
        Ok(Err(_)) => Err(Problem::bad_request("The body was cut short.")),
        Err(_) => {
            let message = format!("The body did not arrive within {timeout:?}.");
            Err(Problem::new(
                StatusCode::REQUEST_TIMEOUT,
                "request_timeout",
                message,
            ))
        }
    }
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
