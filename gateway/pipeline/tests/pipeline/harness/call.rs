//! A package manager's request, handed straight to the pipeline.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, future::LocalBoxFuture};
use gateway_e2e::Answer;
use gateway_model::Caller;
use gateway_pipeline::{Body, Denial, Request, TransferError};
use http::{Response, header};
use tracing::Span;
use uuid::Uuid;

use super::Gateway;

/// Only a failing test waits this long.
const DEADLINE: Duration = Duration::from_secs(30);

/// A request; awaiting it gives the whole [`Answer`].
#[must_use = "a call is sent when it is awaited"]
pub struct Call<'a> {
    gateway: &'a Gateway,
    caller: Caller,
    request: http::Request<Bytes>,
}

impl<'a> Call<'a> {
    /// `path` is from the root, and is sent as it is written.
    pub fn new(gateway: &'a Gateway, method: &str, path: &str) -> Self {
        let request = http::Request::builder().method(method).uri(path);
        Self {
            gateway,
            caller: Caller::default(),
            request: request.body(Bytes::new()).unwrap(),
        }
    }

    pub fn by(self, caller: &Caller) -> Self {
        let caller = caller.clone();
        Self { caller, ..self }
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        let headers = self.request.headers_mut();
        headers.insert(name, value.parse().unwrap());
        self
    }

    pub fn body(mut self, body: impl Into<Bytes>) -> Self {
        *self.request.body_mut() = body.into();
        self
    }

    /// Returns once the headers are there.
    pub async fn send(self) -> Result<Response<Body>, Denial> {
        self.send_in(&Span::none).await
    }

    /// Expects a file, and says whether a remembered ruling served it from the cache. Only then
    /// does the pipeline ask for no span.
    pub async fn hits_ruling(self) -> bool {
        let is_remembered = AtomicBool::new(true);
        let span = || {
            is_remembered.store(false, Ordering::Relaxed);
            Span::none()
        };
        read(self.send_in(&span).await.unwrap().into_body())
            .await
            .1
            .unwrap();
        is_remembered.load(Ordering::Relaxed)
    }

    async fn send_in(self, span: &(dyn Fn() -> Span + Sync)) -> Result<Response<Body>, Denial> {
        let (label, pipeline) = (self.label(), self.gateway.pipeline());
        let (head, body) = self.request.into_parts();
        let request = Request {
            id: Uuid::now_v7(),
            caller: &self.caller,
            ecosystem: head.uri.path().split('/').nth(1).unwrap().parse().unwrap(),
            head: &head,
            client_address: None,
            span,
        };
        let serving = Box::pin(async {
            match pipeline.serve(&request).await? {
                gateway_pipeline::Answer::Response(response) => Ok(response),
                gateway_pipeline::Answer::NeedsBody(question) => question.answer(&head, body).await,
            }
        });
        in_time(&label, serving).await
    }

    /// Expects a file, and leaves its body unread.
    pub async fn open(self) -> Download {
        let (head, body) = self.send().await.unwrap().into_parts();
        let cache = head.headers["x-gateway-cache"].to_str().unwrap().to_owned();
        Download { cache, body }
    }

    /// For a body that may break off.
    pub async fn attempt(self) -> Result<Answer, TransferError> {
        let label = self.label();
        let response = self.send().await;
        let (head, body) = response.unwrap_or_else(|it| refusal(&it)).into_parts();
        let (bytes, end) = read(body).await;
        end.map(|()| Answer::new(label, head, bytes))
    }

    fn label(&self) -> String {
        format!("{} {}", self.request.method(), self.request.uri())
    }
}

impl<'a> IntoFuture for Call<'a> {
    type Output = Answer;
    type IntoFuture = LocalBoxFuture<'a, Answer>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async { self.attempt().await.expect("a whole answer") })
    }
}

/// A client that has the headers of a file, and reads nothing until it is told to.
pub struct Download {
    /// `X-Gateway-Cache`.
    pub cache: String,
    body: Body,
}

impl Download {
    /// Reads the body, and expects exactly these bytes.
    pub async fn yields(self, expected: &[u8]) {
        let (bytes, end) = read(self.body).await;
        end.unwrap();
        assert!(bytes == expected, "other bytes, {} of them", bytes.len());
    }

    /// Reads the body, and expects an error that says `why` before `length` bytes have come.
    pub async fn breaks_off(self, length: usize, why: &str) {
        let (bytes, end) = read(self.body).await;
        let error = end.unwrap_err().to_string();
        assert!(error.contains(why), "no {why:?} in {error:?}");
        assert!(bytes.len() < length, "the whole file came first");
    }
}

/// The bytes that came, and how the body ended.
async fn read(body: Body) -> (Bytes, Result<(), TransferError>) {
    let stream = match body {
        Body::Bytes(bytes) => return (bytes, Ok(())),
        Body::File(file) => file.into_stream().map(|it| Ok(it.unwrap())).boxed(),
        Body::Stream(stream) => stream,
    };
    let mut bytes = Vec::new();
    let reading = stream.try_for_each(|chunk| {
        bytes.extend_from_slice(&chunk);
        std::future::ready(Ok(()))
    });
    let end = in_time("a body", reading).await;
    (bytes.into(), end)
}

/// All that the server tells a client of a denial.
fn refusal(denial: &Denial) -> Response<Body> {
    let mut response = Response::builder().status(denial.status());
    if let Some(wait) = denial.retry_after() {
        response = response.header(header::RETRY_AFTER, wait.as_secs());
    }
    let link = denial.explanation().map_or("", |it| it.check_url.as_str());
    let text = format!("{denial} {link}");
    response.body(Body::Bytes(text.into())).unwrap()
}

pub(super) async fn in_time<T>(what: &str, work: impl Future<Output = T>) -> T {
    let outcome = tokio::time::timeout(DEADLINE, work).await;
    outcome.unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}
