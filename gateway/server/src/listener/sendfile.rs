//! Large cached files go from the page cache to a plain socket without passing through us.
//!
//! hyper has no `sendfile`, but it hands a body's chunks to the socket as they are. So a body can
//! hold stand-ins: slices of one buffer that nobody reads. The socket knows them by their address,
//! and sends the part of the file that each stands for.

use std::{
    collections::VecDeque,
    io::{self, ErrorKind, IoSlice},
    pin::Pin,
    sync::{Arc, LazyLock, Weak},
    task::{Context, Poll, ready},
};

use bytes::Bytes;
use gateway_cache::{Borrower, Extent};
use parking_lot::Mutex;
use tokio::{
    io::{AsyncRead, AsyncWrite, Interest, ReadBuf},
    net::TcpStream,
};

/// Never touched, so it takes addresses and no memory.
static BLANK: LazyLock<Vec<u8>> = LazyLock::new(|| vec![0; length(0, Extent::LONGEST)]);

/// What one connection's stand-ins stand for, oldest first. A loan ends when its stand-in is
/// dropped, so an answer that is never sent leaves nothing for the next.
#[derive(Default)]
pub struct Loans(Mutex<VecDeque<Weak<Extent>>>);

struct StandIn(Arc<Extent>);

pub(super) struct Socket {
    stream: TcpStream,
    loans: Arc<Loans>,
}

impl Borrower for Loans {
    fn stand_in(&self, extent: Extent) -> Bytes {
        let extent = Arc::new(extent);
        self.0.lock().push_back(Arc::downgrade(&extent));
        Bytes::from_owner(StandIn(extent))
    }
}

impl Loans {
    fn oldest(&self) -> Option<Arc<Extent>> {
        let mut loans = self.0.lock();
        loop {
            if let Some(extent) = loans.front()?.upgrade() {
                return Some(extent);
            }
            loans.pop_front();
        }
    }
}

impl AsRef<[u8]> for StandIn {
    fn as_ref(&self) -> &[u8] {
        &BLANK[..length(self.0.range.start, self.0.range.end)]
    }
}

fn length(start: u64, end: u64) -> usize {
    usize::try_from(end - start).expect("an extent is a few megabytes")
}

/// If `chunk` is the rest of a stand-in, how much of that has been sent.
fn sent_of_stand_in(chunk: &[u8]) -> Option<u64> {
    let position = chunk.as_ptr().addr().checked_sub(BLANK.as_ptr().addr())?;
    (position < BLANK.len() && !chunk.is_empty()).then_some(position as u64)
}

impl Socket {
    pub fn new(stream: TcpStream) -> Self {
        let loans = Arc::default();
        Self { stream, loans }
    }

    pub fn loans(&self) -> Arc<Loans> {
        Arc::clone(&self.loans)
    }

    fn poll_send_loan(&self, cx: &mut Context, sent: u64, rest: usize) -> Poll<io::Result<usize>> {
        let fits = |it: &Arc<Extent>| it.range.start + sent + rest as u64 == it.range.end;
        let extent = self.loans.oldest().filter(fits);
        let extent = extent.ok_or_else(|| io::Error::other("a stand-in is out of turn"))?;
        let attempt = || send_file(&self.stream, &extent, sent, rest);
        loop {
            ready!(self.stream.poll_write_ready(cx))?;
            match self.stream.try_io(Interest::WRITABLE, attempt) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                // The file has been cut short.
                Ok(0) => return Poll::Ready(Err(ErrorKind::UnexpectedEof.into())),
                outcome => return Poll::Ready(outcome),
            }
        }
    }
}

#[cfg(target_os = "linux")]
fn send_file(socket: &TcpStream, extent: &Extent, sent: u64, rest: usize) -> io::Result<usize> {
    let offset = &mut (extent.range.start + sent);
    Ok(rustix::fs::sendfile(
        socket,
        &extent.file,
        Some(offset),
        rest,
    )?)
}

/// The cache lends only on Linux.
#[cfg(not(target_os = "linux"))]
fn send_file(_: &TcpStream, _: &Extent, _: u64, _: usize) -> io::Result<usize> {
    Err(ErrorKind::Unsupported.into())
}

impl AsyncWrite for Socket {
    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
        chunks: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        let first_stand_in = (chunks.iter().enumerate())
            .find_map(|(position, chunk)| Some((position, sent_of_stand_in(chunk)?)));
        let real = match first_stand_in {
            Some((0, sent)) => return self.poll_send_loan(cx, sent, chunks[0].len()),
            Some((position, _)) => &chunks[..position],
            None => chunks,
        };
        Pin::new(&mut self.stream).poll_write_vectored(cx, real)
    }

    fn poll_write(self: Pin<&mut Self>, cx: &mut Context, chunk: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(chunk)])
    }

    /// This is what keeps hyper from copying chunks into a buffer of its own.
    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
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

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::{convert::Infallible, io::Write};

    use axum::body::Body;
    use futures::stream;
    use hyper::{server::conn::http1, service::service_fn};
    use hyper_util::rt::TokioIo;
    use tokio::{
        io::{AsyncReadExt, AsyncWriteExt},
        net::TcpListener,
    };

    use super::*;

    /// Fails if hyper ever starts to copy or reorder a body's chunks.
    #[tokio::test]
    async fn stand_ins_of_any_size_arrive_as_the_file_among_real_chunks() {
        const LENGTH: u64 = 9 << 20;
        let content: Vec<u8> = (1..=251).cycle().take(length(0, LENGTH)).collect();
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(&content).unwrap();
        let file = Arc::new(file);

        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let mut client = TcpStream::connect(address).await.unwrap();
        let socket = Socket::new(listener.accept().await.unwrap().0);
        let loans = socket.loans();
        let lend = move |range| {
            let file = Arc::clone(&file);
            loans.stand_in(Extent { file, range })
        };
        let real = Bytes::copy_from_slice(&content[3..1 << 20]);
        let service = service_fn(move |_| {
            let never_sent = lend(7..8);
            let chunks = [
                lend(0..1),
                lend(1..3),
                real.clone(),
                lend(1 << 20..5 << 20),
                lend(5 << 20..LENGTH),
            ];
            drop(never_sent);
            let body = Body::from_stream(stream::iter(chunks.map(Ok::<_, Infallible>)));
            let response = http::Response::builder().header("content-length", LENGTH);
            async { response.body(body) }
        });
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service));

        let pipelined = "GET / HTTP/1.1\r\n\r\nGET / HTTP/1.1\r\nconnection: close\r\n\r\n";
        client.write_all(pipelined.as_bytes()).await.unwrap();
        let mut received = Vec::new();
        client.read_to_end(&mut received).await.unwrap();
        let mut rest = &received[..];
        for _ in 0..2 {
            let head = rest.windows(4).position(|it| it == b"\r\n\r\n").unwrap();
            rest = rest[head + 4..].strip_prefix(&content[..]).unwrap();
        }
        assert!(rest.is_empty());
    }
}
