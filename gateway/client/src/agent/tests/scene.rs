use std::{
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use clap::Parser;
use http::{Request, Response, request::Parts};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper_util::client::proxy::matcher::Matcher;
use parking_lot::{Mutex, RwLock};
use serde_json::json;
use tempfile::TempDir;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};
use tokio_rustls::TlsAcceptor;
use url::{Host, Url};

use crate::{
    agent::{
        admission::Admission,
        authority::Authority,
        dialer::{Dialer, Stream},
        gateway::Gateway,
        listener,
        message::{self, Body},
        network::Network,
        notices::Notices,
        proxy::{Proxy, serve_http},
        trust::Roots,
    },
    credentials::DownloadOptions,
    routing::Routes,
};

pub const TOKEN: &str = "pgw_token-of-the-test";

type Answer = Box<dyn FnMut(&mut Request<Incoming>) -> Response<Body> + Send>;

/// A stand-in that keeps what it is sent. It answers with its name until it is told otherwise.
pub struct Server {
    pub address: SocketAddr,
    pub requests: Mutex<Vec<(Parts, String)>>,
    pub connections: AtomicUsize,
    answer: Mutex<Answer>,
}

impl Server {
    pub async fn start(name: &'static str, tls: Option<TlsAcceptor>) -> Arc<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server = Arc::new(Self {
            address: listener.local_addr().unwrap(),
            requests: Mutex::default(),
            connections: AtomicUsize::new(0),
            answer: Mutex::new(Box::new(move |_| Response::new(message::whole(name)))),
        });
        let serving = server.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(serving.clone().serve(Box::new(stream), tls.clone()));
            }
        });
        server
    }

    async fn serve(self: Arc<Self>, mut stream: Stream, tls: Option<TlsAcceptor>) {
        self.connections.fetch_add(1, Ordering::Relaxed);
        if let Some(tls) = tls {
            let Ok(secured) = tls.accept(stream).await else {
                return;
            };
            stream = Box::new(secured);
        }
        serve_http(stream, move |request| Box::pin(self.clone().keep(request))).await;
    }

    async fn keep(self: Arc<Self>, mut request: Request<Incoming>) -> Response<Body> {
        let response = (self.answer.lock())(&mut request);
        let (head, body) = request.into_parts();
        let body = body.collect().await.unwrap().to_bytes();
        let body = String::from_utf8(body.to_vec()).unwrap();
        self.requests.lock().push((head, body));
        response
    }

    pub fn answer(
        &self,
        answer: impl FnMut(&mut Request<Incoming>) -> Response<Body> + Send + 'static,
    ) {
        *self.answer.lock() = Box::new(answer);
    }

    pub fn take_last(&self) -> (Parts, String) {
        self.requests.lock().pop().expect("it got a request")
    }
}

/// A server with TLS, and the CA that vouches for it.
pub async fn tls_server(name: &'static str) -> (Arc<Server>, String) {
    let host = Host::parse("127.0.0.1").unwrap();
    let mut authority = Authority::new().unwrap();
    authority.cover([host.clone()].into()).unwrap();
    let tls = authority.server_config(&host).unwrap().into();
    (Server::start(name, Some(tls)).await, authority.pem())
}

#[derive(Parser)]
struct Options {
    #[command(flatten)]
    download: DownloadOptions,
}

/// An agent that routes `/npm/` of `registry`, and all of `registry.invalid`, to `gateway`.
pub struct Scene {
    pub gateway: Arc<Server>,
    pub registry: Arc<Server>,
    pub proxy: Arc<Proxy>,
    pub url: Url,
    _folder: TempDir,
}

impl Scene {
    pub async fn start() -> Self {
        Self::with(Admission::this_user(), Matcher::builder().build()).await
    }

    pub async fn with(admission: Admission, proxies: Matcher) -> Self {
        let gateway = Server::start("gateway", None).await;
        let (registry, registry_ca) = tls_server("registry").await;
        let address = format!("http://{}/prefix", gateway.address);
        let options = Options::parse_from(["test", "--url", &address, "--token", TOKEN]);
        let downloader = options.download.connect().await.unwrap();
        let table = json!({"ecosystems": [
            {"ecosystem": "npm", "repository": "all", "registries": [
                {"url": format!("https://{}/npm/", registry.address), "repository": "all"},
                {"url": "https://registry.invalid/", "repository": "all"},
            ]},
            {"ecosystem": "cargo", "repository": "all", "registries": [
                {"url": "https://crates.invalid/", "repository": "all"},
            ]},
        ]});
        let table = serde_json::from_value(table).unwrap();
        let routes = Routes::from_table(downloader.connection().url(), table);
        let mut authority = Authority::new().unwrap();
        authority.cover(routes.hosts()).unwrap();

        let tls = Roots::default().client_config(&registry_ca).unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let url = admission.proxy_url(port).unwrap();
        let (notices, folder) = (Arc::new(Notices::default()), TempDir::new().unwrap());
        let proxy = Arc::new(Proxy {
            admission,
            authority: Mutex::new(authority),
            routes: RwLock::new(Arc::new(routes)),
            gateway: Gateway {
                downloader,
                network: Network::new(Dialer::new(Matcher::builder().build(), tls.clone())),
                notices: notices.clone(),
                folder: folder.path().to_owned(),
            },
            network: Network::new(Dialer::new(proxies, tls)),
            notices,
            reloads: tokio::sync::mpsc::channel(1).0,
        });
        tokio::spawn(listener::accept(listener, proxy.clone()));
        Self {
            gateway,
            registry,
            proxy,
            url,
            _folder: folder,
        }
    }

    pub fn at_registry(&self, path: &str) -> String {
        format!("https://{}{path}", self.registry.address)
    }

    /// It trusts only the agent's CA.
    pub fn client(&self) -> reqwest::Client {
        let ca = self.proxy.authority.lock().pem();
        self.client_trusting(&ca)
    }

    pub fn client_trusting(&self, ca: &str) -> reqwest::Client {
        reqwest::Client::builder()
            .proxy(reqwest::Proxy::all(self.url.clone()).unwrap())
            .tls_certs_only([reqwest::Certificate::from_pem(ca.as_bytes()).unwrap()])
            .build()
            .unwrap()
    }

    pub async fn connect(&self) -> TcpStream {
        let address = ("127.0.0.1", self.url.port().unwrap());
        TcpStream::connect(address).await.unwrap()
    }
}

/// Sends a request line and headers, and returns the head of the answer.
pub async fn exchange(stream: &mut TcpStream, head: &str) -> String {
    let request = format!("{head}\r\n\r\n");
    stream.write_all(request.as_bytes()).await.unwrap();
    let mut answer = String::new();
    while !answer.ends_with("\r\n\r\n") {
        answer.push(stream.read_u8().await.unwrap().into());
    }
    answer
}

pub async fn text(request: reqwest::RequestBuilder) -> (u16, String) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}
