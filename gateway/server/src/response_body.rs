//! The body of a response on its way to the listener.

use std::{
    pin::Pin,
    task::{Context, Poll},
};

use axum::body::Body;
use bytes::Bytes;
use gateway_cache::Chunks;
use http_body::{Frame, SizeHint};

/// Either variant can be read as an ordinary body, and gives the real bytes.
///
/// The listener sends a `File` with `sendfile` where it can. Code that reads or wraps a `File` can
/// only pass on a `Stream`, so the listener never sends the file in place of a changed body.
pub enum ResponseBody {
    /// A range of a large cached file, of which nothing has been taken yet.
    File(Box<Chunks>),
    Stream(Body),
}

impl From<Body> for ResponseBody {
    fn from(body: Body) -> Self {
        Self::Stream(body)
    }
}

impl From<gateway_pipeline::Body> for ResponseBody {
    fn from(body: gateway_pipeline::Body) -> Self {
        match body {
            gateway_pipeline::Body::Bytes(bytes) => Self::Stream(bytes.into()),
            gateway_pipeline::Body::File(chunks) => Self::File(chunks),
            gateway_pipeline::Body::Stream(stream) => Self::Stream(Body::from_stream(stream)),
        }
    }
}

impl From<ResponseBody> for Body {
    fn from(body: ResponseBody) -> Self {
        match body {
            ResponseBody::File(chunks) => Self::from_stream(chunks.into_stream()),
            ResponseBody::Stream(body) => body,
        }
    }
}

impl Default for ResponseBody {
    fn default() -> Self {
        Self::Stream(Body::empty())
    }
}

impl http_body::Body for ResponseBody {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Self::Error>>> {
        let mut body = Body::from(std::mem::take(&mut *self));
        let frame = Pin::new(&mut body).poll_frame(cx);
        *self = Self::Stream(body);
        frame
    }

    fn is_end_stream(&self) -> bool {
        matches!(self, Self::Stream(body) if body.is_end_stream())
    }

    fn size_hint(&self) -> SizeHint {
        match self {
            Self::File(chunks) => SizeHint::with_exact(chunks.remaining()),
            Self::Stream(body) => body.size_hint(),
        }
    }
}
