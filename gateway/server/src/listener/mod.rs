//! Accepts connections and serves HTTP on them.
//!
//! Only HTTP/1.1 is offered. Most package managers show nothing of a 403 but its reason phrase,
//! and HTTP/2 has none.

mod dispatch;
mod one_frame;
mod sendfile;
mod socket;
mod tls;

use std::{convert::Infallible, net::SocketAddr, sync::Arc, time::Duration};

use axum::body::Body;
use futures::FutureExt;
use hyper::{Request, body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::{GracefulShutdown, Watcher},
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
    sync::Semaphore,
    task::JoinSet,
    time::{sleep, timeout},
};
use tokio_rustls::TlsAcceptor;

use self::sendfile::{Sendfile, Socket};
pub use self::{
    dispatch::Dispatcher,
    socket::{bind, raise_open_file_limit},
    tls::Certificate,
};

/// Also how long an idle connection is kept: longer than the 60 s of common load balancers, so
/// that they close first and never send into a closing connection.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a connection beyond the limit may take to ask and be refused.
const REFUSAL_TIMEOUT: Duration = Duration::from_secs(2);
const ACCEPT_RETRY_PAUSE: Duration = Duration::from_millis(100);
/// Where hyper stops reading and answers a bare 431. The dispatcher refuses sooner, with a body.
const MAX_BUFFERED_HEADER_BYTES: usize = 128 * 1024;
/// hyper asks for more of a body until it holds this much, for each client that reads slowly. It
/// bounds what is read too, so it cannot be less than the headers' limit.
const MAX_BUFFERED_BYTES: usize = MAX_BUFFERED_HEADER_BYTES;

pub struct Listener {
    socket: TcpListener,
    connections: Arc<Connections>,
    slots: Arc<Semaphore>,
}

/// What all of a listener's connections share.
struct Connections {
    http: http1::Builder,
    tls: Option<TlsAcceptor>,
    dispatcher: Dispatcher,
}

#[derive(Clone, Copy)]
struct Peer {
    address: SocketAddr,
    /// False for a connection beyond `MAX_CONNECTIONS`.
    admitted: bool,
}

impl Listener {
    pub fn new(socket: TcpListener, tls: Option<TlsAcceptor>, dispatcher: Dispatcher) -> Self {
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new())
            .header_read_timeout(HEADER_TIMEOUT)
            .max_buf_size(MAX_BUFFERED_BYTES)
            .max_header_size(MAX_BUFFERED_HEADER_BYTES);
        let limit = dispatcher.gateway.settings.listener.max_connections;
        Self {
            socket,
            slots: Arc::new(Semaphore::new(limit.get() as usize)),
            connections: Arc::new(Connections {
                http,
                tls,
                dispatcher,
            }),
        }
    }

    /// Serves until `stop`, then closes the socket. Shutting down the first result drains the
    /// connections that are still open, and shutting down the second cuts them off.
    pub async fn serve_until(
        self,
        stop: impl Future<Output = ()>,
    ) -> (GracefulShutdown, JoinSet<()>) {
        let (open, mut tasks) = (GracefulShutdown::new(), JoinSet::new());
        tokio::select! {
            () = self.accept_forever(&open, &mut tasks) => {}
            () = stop => {}
        }
        (open, tasks)
    }

    async fn accept_forever(&self, open: &GracefulShutdown, tasks: &mut JoinSet<()>) {
        loop {
            while tasks.try_join_next().is_some() {}
            match self.socket.accept().await {
                Ok((stream, address)) => {
                    self.spawn_connection(stream, address, open.watcher(), tasks);
                }
                Err(error) => {
                    // Most likely out of file descriptors, so wait for some to be closed.
                    tracing::warn!(%error, "could not accept a connection");
                    sleep(ACCEPT_RETRY_PAUSE).await;
                }
            }
        }
    }

    fn spawn_connection(
        &self,
        stream: TcpStream,
        address: SocketAddr,
        watcher: Watcher,
        tasks: &mut JoinSet<()>,
    ) {
        let connections = Arc::clone(&self.connections);
        let slot = Arc::clone(&self.slots).try_acquire_owned().ok();
        tasks.spawn(async move {
            let admitted = slot.is_some();
            let serving = connections.serve(stream, Peer { address, admitted }, watcher);
            let gauge = &connections.dispatcher.metrics.open_connections;
            gauge.inc();
            let outcome = if admitted {
                serving.await
            } else {
                timeout(REFUSAL_TIMEOUT, serving).await.unwrap_or(Ok(()))
            };
            gauge.dec();
            drop(slot);
            if let Err(error) = outcome {
                tracing::debug!(%address, error = format!("{error:#}"), "connection failed");
            }
        });
    }
}

impl Connections {
    async fn serve(&self, stream: TcpStream, peer: Peer, watcher: Watcher) -> anyhow::Result<()> {
        stream.set_nodelay(true)?;
        if let Some(tls) = &self.tls {
            let stream = timeout(HANDSHAKE_TIMEOUT, tls.accept(stream)).await??;
            return self.serve_http(stream, None, peer, watcher).await;
        }
        let socket = Socket::new(stream);
        let sendfile = socket.sendfile();
        self.serve_http(socket, Some(sendfile), peer, watcher).await
    }

    async fn serve_http<S>(
        &self,
        stream: S,
        sendfile: Option<Sendfile>,
        peer: Peer,
        watcher: Watcher,
    ) -> anyhow::Result<()>
    where
        S: AsyncRead + AsyncWrite + Unpin + 'static,
    {
        let (dispatcher, sendfile) = (&self.dispatcher, sendfile.as_ref());
        let service = service_fn(move |request: Request<Incoming>| {
            dispatcher.answer(request, peer).map(move |response| {
                let response = match sendfile {
                    Some(sendfile) => sendfile.prepare(response),
                    None => response.map(Body::from),
                };
                Ok::<_, Infallible>(response.map(one_frame::at_a_time))
            })
        });
        let connection = self.http.serve_connection(TokioIo::new(stream), service);
        let connection = watcher.watch(connection);
        match sendfile {
            Some(sendfile) => sendfile.drive(connection).await?,
            None => connection.await?,
        }
        Ok(())
    }
}
