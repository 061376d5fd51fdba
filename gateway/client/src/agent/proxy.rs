//! What the agent does with each request of a client.

use std::{convert::Infallible, sync::Arc};

use futures::future::BoxFuture;
use http::{HeaderValue, Method, Request, Response, StatusCode, Uri, header};
use hyper::{body::Incoming, server::conn::http1, service::service_fn, upgrade::OnUpgrade};
use hyper_util::rt::TokioIo;
use parking_lot::{Mutex, RwLock};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    sync::{mpsc, oneshot},
    task,
};
use tokio_rustls::TlsAcceptor;
use url::{Host, Position, Url};

use super::{
    admission::Admission,
    authority::Authority,
    dialer::Stream,
    gateway::Gateway,
    message::{self, Body},
    network::{self, Network},
    notices::Notices,
    probe::READY_PATH,
};
use crate::{
    package_managers,
    routing::{self, ComposerRoute, Route, Routes},
};

/// The first byte of a TLS connection.
const HANDSHAKE_RECORD: u8 = 0x16;

pub struct Proxy {
    pub admission: Admission,
    pub authority: Mutex<Authority>,
    pub routes: RwLock<Arc<Routes>>,
    pub gateway: Gateway,
    pub network: Network,
    pub notices: Arc<Notices>,
    pub reloads: mpsc::Sender<Reload>,
}

/// Asks for new routes, and takes the outcome.
pub type Reload = oneshot::Sender<anyhow::Result<()>>;

/// The server that a client wants. Its `Host` header has no say in that.
#[derive(Clone)]
struct Origin {
    is_tls: bool,
    host: Host,
    port: u16,
}

impl Origin {
    /// From a CONNECT's `host:port`, or an absolute URI.
    fn of(uri: &Uri) -> Option<Self> {
        let (is_tls, port) = match uri.scheme_str() {
            None => (true, uri.port_u16()?),
            Some("https") => (true, uri.port_u16().unwrap_or(443)),
            Some("http") => (false, uri.port_u16().unwrap_or(80)),
            Some(_) => return None,
        };
        let host = Host::parse(uri.host()?.trim_end_matches('.')).ok()?;
        Some(Self { is_tls, host, port })
    }

    fn url(&self, request: &Uri) -> Option<Url> {
        let scheme = if self.is_tls { "https" } else { "http" };
        let path = request.path().strip_prefix('/')?;
        let mut url = Url::parse(&format!("{scheme}://{}:{}/{path}", self.host, self.port)).ok()?;
        url.set_query(request.query());
        Some(url)
    }
}

impl Proxy {
    pub fn routes(&self) -> Arc<Routes> {
        self.routes.read().clone()
    }

    /// Answers requests that are addressed to the proxy, until the client leaves.
    pub async fn serve(self: Arc<Self>, stream: Stream) {
        serve_http(stream, move |request| {
            Box::pin(self.clone().answer(request))
        })
        .await;
    }

    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Response<Body> {
        if request.uri().host().is_none() && request.uri().path() == READY_PATH {
            let gateway = self.gateway.downloader.connection().url();
            return Response::new(message::whole(gateway.to_string()));
        }
        if !self.admission.admits_request(request.headers()) {
            return challenge();
        }
        let Some(origin) = Origin::of(request.uri()) else {
            return bad_target();
        };
        let intercepts = match self.intercepts(&origin).await {
            Ok(intercepts) => intercepts,
            Err(error) => {
                let text = format!("{error:#}");
                self.notices.say_once(&text);
                return message::failure(StatusCode::BAD_GATEWAY, &text);
            }
        };
        match (request.method() == Method::CONNECT, intercepts) {
            (true, true) => {
                tokio::spawn(self.intercept(hyper::upgrade::on(request), origin));
                Response::new(message::empty())
            }
            (true, false) => self.tunnel(request).await,
            (false, true) => self.route(request, origin).await,
            (false, false) => {
                let target = request.uri().clone();
                self.network.pass_on(request, target).await
            }
        }
    }

    /// Before another host is let through, the lockfile of any new Composer process is read.
    async fn intercepts(&self, origin: &Origin) -> anyhow::Result<bool> {
        let routes = self.routes();
        if routes.intercepts(&origin.host, origin.port) {
            return Ok(true);
        }
        if task::spawn_blocking(move || routes.misses_a_composer()).await? {
            let (reload, outcome) = oneshot::channel();
            self.reloads.send(reload).await.ok();
            outcome.await??;
        }
        Ok(self.routes().intercepts(&origin.host, origin.port))
    }

    async fn tunnel(&self, request: Request<Incoming>) -> Response<Body> {
        let authority = request.uri().authority();
        let Some(Ok(target)) = authority.map(|it| format!("https://{it}").parse::<Uri>()) else {
            return bad_target();
        };
        match self.network.dialer().tunnel(&target).await {
            Ok(server) => {
                tokio::spawn(network::splice(hyper::upgrade::on(request), server));
                Response::new(message::empty())
            }
            Err(error) => network::cannot_reach(&target, &error),
        }
    }

    /// Stands in for a registry, inside the tunnel that a client asked for.
    async fn intercept(self: Arc<Self>, tunnel: OnUpgrade, mut origin: Origin) {
        let Ok(tunnel) = tunnel.await else { return };
        let mut tunnel = BufReader::new(TokioIo::new(tunnel));
        // Some clients tunnel plain HTTP too.
        let Ok(&[first, ..]) = tunnel.fill_buf().await else {
            return;
        };
        origin.is_tls = first == HANDSHAKE_RECORD;
        let mut stream: Stream = Box::new(tunnel);
        if origin.is_tls {
            let Some(secured) = self.accept_tls(stream, &origin.host).await else {
                return;
            };
            stream = secured;
        }
        serve_http(stream, move |request| {
            Box::pin(self.clone().route(request, origin.clone()))
        })
        .await;
    }

    async fn accept_tls(&self, stream: Stream, host: &Host) -> Option<Stream> {
        let config = self.authority.lock().server_config(host);
        let config = config.inspect_err(|error| self.notices.say_once(&format!("{error:#}")));
        match TlsAcceptor::from(config.ok()?).accept(stream).await {
            Ok(stream) => Some(Box::new(stream)),
            Err(error) => {
                // Clients also drop connections that they opened and then did not need.
                let cause = error
                    .get_ref()
                    .and_then(|it| it.downcast_ref::<rustls::Error>());
                if let Some(rustls::Error::AlertReceived(alert)) = cause {
                    self.notices.say_once(&format!(
                        "a client refused the agent's certificate for {host} ({alert:?}); it may \
                         have a CA setting of its own"
                    ));
                }
                None
            }
        }
    }

    async fn route(self: Arc<Self>, request: Request<Incoming>, origin: Origin) -> Response<Body> {
        let url = origin.url(request.uri());
        let Some(url) = url.filter(|_| request.method() != Method::CONNECT) else {
            return bad_target();
        };
        let routes = self.routes();
        let mut route = routes.route(request.method(), &url);
        if matches!(route, Route::Registry) && routing::is_from_composer(request.headers()) {
            let method = request.method().clone();
            let found = self
                .route_for_composer(routes.clone(), method, url.clone())
                .await;
            route = found.unwrap_or_else(|error| Route::Refused(format!("{error:#}")));
        }
        match route {
            Route::Gateway(route) => self.gateway.answer(request, &route, &routes).await,
            // The registry gets the address as the routes saw it, so the two cannot disagree.
            Route::Registry => match url[..Position::AfterQuery].parse() {
                Ok(target) => self.network.pass_on(request, target).await,
                Err(_) => bad_target(),
            },
            Route::Refused(reason) => {
                self.notices.blocked(&reason);
                message::failure(StatusCode::FORBIDDEN, &reason)
            }
        }
    }

    async fn route_for_composer(
        &self,
        routes: Arc<Routes>,
        method: Method,
        url: Url,
    ) -> anyhow::Result<Route> {
        let (folder, notices) = (self.gateway.folder.clone(), self.notices.clone());
        task::spawn_blocking(move || match routes.route_for_composer(&method, &url) {
            ComposerRoute::Unjudged(notice) => {
                notices.say_once(&notice);
                Ok(Route::Registry)
            }
            // The lockfile that was found also has sources that Composer must not clone.
            ComposerRoute::Usual(route @ Route::Gateway(_)) => {
                package_managers::forbid_clones(&folder, &routes.composer_sources()).map(|()| route)
            }
            ComposerRoute::Usual(route) => Ok(route),
        })
        .await?
    }
}

pub async fn serve_http(
    stream: Stream,
    answer: impl Fn(Request<Incoming>) -> BoxFuture<'static, Response<Body>> + Send + 'static,
) {
    let service = service_fn(move |request: Request<Incoming>| {
        futures::FutureExt::map(answer(request), Ok::<_, Infallible>)
    });
    let connection = http1::Builder::new()
        // Closing an idle connection would race with the client's next request.
        .header_read_timeout(None)
        .preserve_header_case(true)
        .serve_connection(TokioIo::new(stream), service);
    connection.with_upgrades().await.ok();
}

/// Java, NuGet and Git send the password only after this.
fn challenge() -> Response<Body> {
    let mut response = Response::new(message::empty());
    *response.status_mut() = StatusCode::PROXY_AUTHENTICATION_REQUIRED;
    let basic = HeaderValue::from_static("Basic realm=\"package-gateway\"");
    (response.headers_mut()).insert(header::PROXY_AUTHENTICATE, basic);
    response
}

fn bad_target() -> Response<Body> {
    let text = "the agent is a proxy: send it CONNECT host:port, or a request for a whole URL";
    message::failure(StatusCode::BAD_REQUEST, text)
}
