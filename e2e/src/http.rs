//! Requests to the gateway. Nothing is retried, followed or decompressed behind a test's back.

use std::{fmt, fs, net::SocketAddr};

use bytes::Bytes;
use futures::future::BoxFuture;
use http_body_util::{BodyExt, Empty};
use hyper::{HeaderMap, Method, ext::ReasonPhrase, http::response::Parts};
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio::net::TcpStream;

use crate::{tls, wait::PATIENCE};

/// Someone who sends requests to one gateway, with or without a token.
#[derive(Debug, Clone)]
pub struct Caller {
    client: reqwest::Client,
    origin: String,
    address: SocketAddr,
    token: Option<String>,
}

impl Caller {
    pub fn anonymous(scheme: &str, address: SocketAddr) -> Self {
        let ca = fs::read(tls::ca_file()).expect("read the test CA");
        let client = reqwest::Client::builder()
            .tls_certs_only([reqwest::Certificate::from_pem(&ca).expect("parse the test CA")])
            .no_proxy()
            .no_gzip()
            .redirect(reqwest::redirect::Policy::none())
            .read_timeout(PATIENCE)
            // A kept connection would be dead after a restart.
            .pool_max_idle_per_host(0)
            .build()
            .expect("build an HTTP client");
        Self {
            client,
            origin: format!("{scheme}://{address}"),
            address,
            token: None,
        }
    }

    #[must_use]
    pub fn with_token(&self, token: &str) -> Self {
        Self {
            token: Some(token.to_owned()),
            ..self.clone()
        }
    }

    pub fn token(&self) -> &str {
        self.token.as_deref().expect("this caller has a token")
    }

    /// `target` is a path from the root, or a link that the gateway wrote.
    pub fn url(&self, target: &str) -> String {
        let path = target.strip_prefix(&self.origin).unwrap_or(target);
        assert!(path.starts_with('/'), "{target} is not on {}", self.origin);
        format!("{}{path}", self.origin)
    }

    pub fn request(&self, method: &str, target: &str) -> Call {
        let method = Method::from_bytes(method.as_bytes()).expect("an HTTP method");
        let request = self.client.request(method, self.url(target));
        Call(match &self.token {
            Some(token) => request.bearer_auth(token),
            None => request,
        })
    }

    pub fn get(&self, target: &str) -> Call {
        self.request("GET", target)
    }

    pub fn head(&self, target: &str) -> Call {
        self.request("HEAD", target)
    }

    pub fn delete(&self, target: &str) -> Call {
        self.request("DELETE", target)
    }

    pub fn post(&self, target: &str, body: Value) -> Call {
        self.request("POST", target).json(body)
    }

    pub fn put(&self, target: &str, body: Value) -> Call {
        self.request("PUT", target).json(body)
    }

    /// `filename` goes into the query as it is, so more parameters may follow it.
    pub fn check_lockfile(&self, filename: &str, content: impl Into<Bytes>) -> Call {
        let target = format!("/api/package-check/lockfile?filename={filename}");
        self.request("POST", &target).body(content)
    }

    /// Sends `path` as written, dot segments and backslashes included. Plain HTTP only.
    pub async fn get_verbatim(&self, path: &str) -> Answer {
        let stream = TcpStream::connect(self.address)
            .await
            .expect("connect to the gateway");
        let handshake = hyper::client::conn::http1::handshake(TokioIo::new(stream));
        let (mut sender, connection) = handshake.await.expect("start HTTP");
        tokio::spawn(connection);

        let mut request = hyper::Request::get(path).header("host", self.address.to_string());
        if let Some(token) = &self.token {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        let request = request.body(Empty::<Bytes>::new());
        let request = request.unwrap_or_else(|error| panic!("{path}: {error}"));
        let response = sender.send_request(request).await.expect("an answer");
        let (head, body) = response.into_parts();
        let body = body.collect().await.expect("a whole body").to_bytes();
        Answer::new(format!("GET {path}"), head, body)
    }
}

/// A request; awaiting it gives the whole [`Answer`].
#[derive(Debug)]
#[must_use = "a call is sent when it is awaited"]
pub struct Call(reqwest::RequestBuilder);

impl Call {
    pub fn header(self, name: &str, value: impl AsRef<str>) -> Self {
        Self(self.0.header(name, value.as_ref()))
    }

    pub fn basic_auth(self, user: &str, password: &str) -> Self {
        Self(self.0.basic_auth(user, Some(password)))
    }

    pub fn body(self, body: impl Into<Bytes>) -> Self {
        Self(self.0.body(body.into()))
    }

    #[expect(clippy::needless_pass_by_value, reason = "callers pass `json!(…)`")]
    pub fn json(self, body: Value) -> Self {
        Self(self.0.json(&body))
    }

    /// Returns once the headers are in, for a body that is large or slow.
    pub async fn stream(self) -> reqwest::Result<reqwest::Response> {
        self.0.send().await
    }

    /// For a request whose connection may be refused or cut.
    pub async fn attempt(self) -> reqwest::Result<Answer> {
        let (client, request) = self.0.build_split();
        let request = request?;
        let label = format!("{} {}", request.method(), request.url());
        let (head, body) = hyper::Response::from(client.execute(request).await?).into_parts();
        Ok(Answer::new(label, head, body.collect().await?.to_bytes()))
    }
}

impl IntoFuture for Call {
    type Output = Answer;
    type IntoFuture = BoxFuture<'static, Answer>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async { self.attempt().await.expect("a whole answer") })
    }
}

#[derive(Clone)]
pub struct Answer {
    pub status: u16,
    /// The reason phrase, where it is not the standard one.
    pub reason: Option<String>,
    pub headers: HeaderMap,
    pub body: Bytes,
    request: String,
}

impl Answer {
    pub fn new(request: String, head: Parts, body: Bytes) -> Self {
        let reason = head.extensions.get::<ReasonPhrase>();
        Self {
            status: head.status.as_u16(),
            reason: reason.map(|phrase| String::from_utf8_lossy(phrase.as_bytes()).into_owned()),
            headers: head.headers,
            body,
            request,
        }
    }

    #[track_caller]
    #[expect(clippy::return_self_not_must_use, reason = "the check is useful alone")]
    pub fn expect(self, status: u16) -> Self {
        assert!(self.status == status, "expected {status}, but {self:?}");
        self
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_slice(&self.body) {
            Ok(json) => json,
            Err(error) => panic!("not JSON ({error}): {self:?}"),
        }
    }

    /// A string field of the JSON body.
    #[track_caller]
    pub fn field(&self, name: &str) -> String {
        match &self.json()[name] {
            Value::String(text) => text.clone(),
            _ => panic!("no string {name:?} in {self:?}"),
        }
    }
}

impl fmt::Debug for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            request,
            status,
            headers,
            ..
        } = self;
        write!(
            f,
            "{request} answered {status}\n{headers:?}\n{:.2000}",
            self.text()
        )
    }
}
