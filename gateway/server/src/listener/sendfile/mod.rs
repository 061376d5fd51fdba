//! Sends large cached files from the page cache to a plain socket, without copying them.
//!
//! hyper has no `sendfile`, and expects to write every byte of a body itself. So for each extent of
//! a [`ResponseBody::File`], the body that hyper gets does this:
//!
//! 1. It waits for hyper to flush the socket, which means that all earlier bytes have been written.
//! 2. It tells the socket that the next bytes of the connection are that extent.
//! 3. It gives hyper as many zeros. When hyper writes them, the socket sends the extent instead.
//!
//! This depends only on positions in the byte stream, so hyper may copy or split the zeros. No other
//! code reads them, because nothing changes a body after [`Sendfile::prepare`].

#[cfg(test)]
#[cfg(target_os = "linux")]
mod tests;

use std::{
    future::poll_fn,
    io::{self, ErrorKind, IoSlice},
    pin::{Pin, pin},
    sync::{Arc, LazyLock},
    task::{Context, Poll, ready},
};

use axum::body::Body;
use bytes::Bytes;
use futures::stream;
use gateway_cache::{Chunks, Extent};
use headers::{ContentLength, HeaderMapExt};
use http::{HeaderMap, Response, header};
use parking_lot::Mutex;
use tokio::{
    io::{AsyncRead, AsyncWrite, Interest, ReadBuf},
    net::TcpStream,
};

use crate::response_body::ResponseBody;

/// Never written to, so the kernel gives it no memory.
static ZEROS: LazyLock<Vec<u8>> = LazyLock::new(|| vec![0; to_usize(Chunks::MAX_EXTENT)]);

/// A TCP connection that can send extents in place of what is written to it.
pub(super) struct Socket {
    stream: TcpStream,
    sendfile: Sendfile,
}

/// Makes bodies for the responses of one [`Socket`].
#[derive(Clone, Default)]
pub(super) struct Sendfile(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    flush: Flush,
    transfer: Option<Transfer>,
}

/// How far a body has got in waiting for hyper's next flush.
#[derive(Default, PartialEq, Eq)]
enum Flush {
    #[default]
    NotAwaited,
    Awaited,
    /// The connection has to be polled again, so that the body sees it.
    Done,
    Reported,
}

/// The extent that the connection's next bytes come from.
struct Transfer {
    extent: Extent,
    sent: u64,
}

impl Sendfile {
    /// Runs the hyper connection that owns the socket. After a flush it polls the connection again
    /// at once. A waker would put it behind all other tasks, and part each body from its head.
    pub async fn drive<F: Future>(&self, connection: F) -> F::Output {
        let mut connection = pin!(connection);
        poll_fn(|cx| {
            loop {
                let outcome = connection.as_mut().poll(cx);
                if outcome.is_ready() || !self.advance(&Flush::Done, Flush::Reported) {
                    return outcome;
                }
            }
        })
        .await
    }

    /// The result must go straight to the connection that [`Self::drive`] runs.
    pub fn prepare(&self, response: Response<ResponseBody>) -> Response<Body> {
        let (head, body) = response.into_parts();
        let body = match body {
            ResponseBody::File(chunks) if is_unframed(&head.headers, chunks.remaining()) => {
                let frames = stream::try_unfold((self.clone(), chunks), |mut state| async {
                    let frame = state.0.next_frame(&mut state.1).await?;
                    io::Result::Ok(frame.map(|frame| (frame, state)))
                });
                Body::from_stream(frames)
            }
            other => other.into(),
        };
        Response::from_parts(head, body)
    }

    async fn next_frame(&self, chunks: &mut Chunks) -> io::Result<Option<Bytes>> {
        match chunks.next_extent() {
            Some(extent) => Ok(Some(self.begin_transfer(extent).await)),
            None => chunks.next_chunk().await,
        }
    }

    /// Returns the zeros to write in place of the extent.
    async fn begin_transfer(&self, extent: Extent) -> Bytes {
        self.0.lock().flush = Flush::Awaited;
        poll_fn(|_| {
            if self.advance(&Flush::Reported, Flush::NotAwaited) {
                Poll::Ready(())
            } else {
                Poll::Pending
            }
        })
        .await;

        let zeros = Bytes::from_static(&ZEROS[..to_usize(extent.len())]);
        self.0.lock().transfer = Some(Transfer { extent, sent: 0 });
        zeros
    }

    /// Says whether the flush was at `from`.
    fn advance(&self, from: &Flush, to: Flush) -> bool {
        let mut state = self.0.lock();
        let is_due = state.flush == *from;
        if is_due {
            state.flush = to;
        }
        is_due
    }
}

/// Whether hyper will write a body of this length as it is, with no chunk sizes and nothing cut off.
fn is_unframed(headers: &HeaderMap, length: u64) -> bool {
    headers.typed_get() == Some(ContentLength(length))
        && !headers.contains_key(header::TRANSFER_ENCODING)
}

fn to_usize(length: u64) -> usize {
    usize::try_from(length).expect("an extent is a few megabytes")
}

impl Socket {
    pub fn new(stream: TcpStream) -> Self {
        let sendfile = Sendfile::default();
        Self { stream, sendfile }
    }

    pub fn sendfile(&self) -> Sendfile {
        self.sendfile.clone()
    }
}

impl Transfer {
    /// Sends as much of the extent as `offered` is long, at most.
    fn poll_send(
        &mut self,
        cx: &mut Context,
        stream: &TcpStream,
        offered: &[u8],
    ) -> Poll<io::Result<usize>> {
        // Neither a response's head nor a chunk's size starts with a zero. If hyper ever writes one
        // here, the connection is cut rather than given the wrong bytes.
        if offered.first() != Some(&0) {
            let message = "other bytes were written where a cached file was due";
            return Poll::Ready(Err(io::Error::other(message)));
        }
        let offset = self.extent.range().start + self.sent;
        let length = offered.len().min(to_usize(self.extent.len() - self.sent));
        let attempt = || sendfile(stream, &self.extent, offset, length);
        loop {
            ready!(stream.poll_write_ready(cx))?;
            match stream.try_io(Interest::WRITABLE, attempt) {
                Ok(0) => {
                    let message = "the cached file was truncated while it was being sent";
                    return Poll::Ready(Err(io::Error::new(ErrorKind::UnexpectedEof, message)));
                }
                Ok(sent) => {
                    self.sent += sent as u64;
                    return Poll::Ready(Ok(sent));
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Err(error) => return Poll::Ready(Err(error)),
            }
        }
    }
}

#[cfg(target_os = "linux")]
fn sendfile(to: &TcpStream, from: &Extent, mut offset: u64, length: usize) -> io::Result<usize> {
    rustix::fs::sendfile(to, from.file(), Some(&mut offset), length).map_err(io::Error::from)
}

/// Never called: [`Chunks::next_extent`] gives extents only on Linux.
#[cfg(not(target_os = "linux"))]
fn sendfile(_: &TcpStream, _: &Extent, _: u64, _: usize) -> io::Result<usize> {
    Err(ErrorKind::Unsupported.into())
}

impl AsyncWrite for Socket {
    fn poll_write_vectored(
        self: Pin<&mut Self>,
        cx: &mut Context,
        buffers: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        let Self { stream, sendfile } = self.get_mut();
        let mut state = sendfile.0.lock();
        let offered = buffers.iter().find(|buffer| !buffer.is_empty());
        let (Some(transfer), Some(offered)) = (&mut state.transfer, offered) else {
            return Pin::new(stream).poll_write_vectored(cx, buffers);
        };
        let sent = transfer.poll_send(cx, stream, offered);
        state.transfer.take_if(|it| it.sent == it.extent.len());
        sent
    }

    fn poll_write(self: Pin<&mut Self>, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    /// Saves hyper from copying each body into a buffer of its own.
    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        self.sendfile.advance(&Flush::Awaited, Flush::Done);
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}

impl AsyncRead for Socket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(cx, buffer)
    }
}
