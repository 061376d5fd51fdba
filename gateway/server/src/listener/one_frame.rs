//! Keeps a connection to one large frame of a streamed body at a time.
//!
//! hyper asks for further frames until it holds 128 KiB, so each client that reads slowly would keep
//! three chunks of its file in memory.

use std::{
    pin::Pin,
    task::{Context, Poll, ready},
};

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use http_body::{Frame, SizeHint};
use tokio::sync::oneshot;

/// Smaller frames are worth gathering into one write.
const LARGE_FRAME: usize = 32 << 10;

/// The result must go straight to hyper: a reader that keeps a frame never gets the next.
pub(super) fn at_a_time(body: Body) -> Body {
    if body.size_hint().exact().is_some() {
        return body;
    }
    Body::new(OneFrame {
        body,
        written: None,
    })
}

struct OneFrame {
    body: Body,
    /// Closed when hyper has dropped the last large frame.
    written: Option<oneshot::Receiver<()>>,
}

struct Watched {
    bytes: Bytes,
    _written: oneshot::Sender<()>,
}

impl AsRef<[u8]> for Watched {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl HttpBody for OneFrame {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        if let Some(written) = &mut self.written {
            ready!(Pin::new(written).poll(cx)).ok();
            self.written = None;
        }
        let frame = ready!(Pin::new(&mut self.body).poll_frame(cx));
        let watch = |bytes: Bytes| {
            if bytes.len() < LARGE_FRAME {
                return bytes;
            }
            let (sender, written) = oneshot::channel();
            self.written = Some(written);
            Bytes::from_owner(Watched {
                bytes,
                _written: sender,
            })
        };
        Poll::Ready(frame.map(|frame| frame.map(|frame| frame.map_data(watch))))
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

#[cfg(test)]
mod tests {
    use std::io;

    use futures::{FutureExt, stream};
    use http_body_util::BodyExt;

    use super::*;

    #[tokio::test]
    async fn the_frame_after_a_large_one_waits_until_that_is_dropped() {
        let frames = [1, LARGE_FRAME, 2].map(|length| io::Result::Ok(vec![0_u8; length]));
        let mut body = at_a_time(Body::from_stream(stream::iter(frames)));
        let mut next = || Some(body.frame().now_or_never()??.unwrap().into_data().unwrap());

        let (_small, large) = (next().unwrap(), next().unwrap());
        assert_eq!(next(), None);
        drop(large);
        assert_eq!(next().unwrap().len(), 2);
    }
}
