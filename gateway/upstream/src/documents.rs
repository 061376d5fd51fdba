//! Fetching metadata from one remote.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use gateway_protocols::{Document, Exchange, UpstreamError};
use http::{HeaderValue, Method, StatusCode, header};
use tokio::task::spawn_blocking;
use url::Url;

use crate::{
    Dated, Remote,
    body::{Answer, Turn, is_web_page},
    last_good::{DocumentId, LastGood, OpenCopy},
    transport::{Failure, Purpose, Request},
};

/// How long an absence, or a copy that stands in for a registry, is believed. It is short so that
/// a package can be installed right after it is published.
pub(crate) const BRIEFLY: Duration = Duration::from_secs(3);
/// A whole document may take this many times `UPSTREAM_TIMEOUT`.
const PATIENCE: u32 = 4;

pub(crate) type Found<T> = Result<Option<T>, UpstreamError>;

impl Remote {
    pub(crate) fn document_id(&self, url: &Url, accept: &str) -> DocumentId {
        DocumentId::of(&[
            self.id().as_bytes(),
            url.as_str().as_bytes(),
            accept.as_bytes(),
        ])
    }

    /// Asks the registry, and falls back on the last good copy if the registry is away.
    pub(crate) async fn fetch_document(
        self: Arc<Self>,
        id: DocumentId,
        url: Url,
        accept: &'static str,
        purpose: Purpose,
    ) -> Dated<Found<Document>> {
        let ttl = self.shared.limits.metadata_ttl;
        let request = Request {
            purpose,
            ..Request::get(url, accept, "gzip")
        };
        match self.revalidate(id, request).await {
            Ok(Some(document)) => Dated::lasting(ttl, Ok(Some(document))),
            Ok(None) => {
                self.forget(id).await;
                Dated::lasting(ttl.min(BRIEFLY), Ok(None))
            }
            Err(failure) => match self.stand_in(id, &failure).await {
                Some(document) => {
                    let mut copy = Dated::lasting(ttl.min(BRIEFLY), Ok(Some(document)));
                    copy.lifetime.is_stale = true;
                    copy
                }
                None => Dated::lasting(Duration::ZERO, Err(failure.error)),
            },
        }
    }

    pub(crate) async fn exchange(
        self: Arc<Self>,
        url: Url,
        exchange: Exchange,
        purpose: Purpose,
    ) -> Found<Document> {
        let _archive_turn = match exchange {
            Exchange::Archive => Some(self.shared.archive_turns.acquire().await),
            _ => None,
        };
        let whole_file = |url| Request::get(url, "*/*", "identity");
        let request = match exchange {
            Exchange::Get { accept } => Request::get(url, accept, "gzip"),
            Exchange::Archive => whole_file(url),
            Exchange::Sidecar => Request {
                forbidden_means_absent: true,
                ..Request::get(url, "*/*", "gzip")
            },
            Exchange::Head => Request {
                method: Method::HEAD,
                ..whole_file(url)
            },
            Exchange::PostJson(body) => question(url, "application/json", body),
            Exchange::PostForm(body) => question(url, "application/x-www-form-urlencoded", body),
        };
        let _turn = self.metadata_turns.acquire().await;
        match self.transport.send(Request { purpose, ..request }).await? {
            Some(response) => {
                let (answer, _large_turn) = self.read(response).await?;
                Ok(Some(self.decode(answer).await?))
            }
            None => Ok(None),
        }
    }

    async fn revalidate(
        &self,
        id: DocumentId,
        mut request: Request,
    ) -> Result<Option<Document>, Failure> {
        let accept = request.headers.get(header::ACCEPT).map(HeaderValue::to_str);
        let wants_page = matches!(accept, Some(Ok(types)) if types.contains("text/html"));
        let _turn = self.metadata_turns.acquire().await;
        let copy = self.on_disk(move |copies| copies.open(id)).await;
        if let Some(Ok(etag)) = copy
            .as_ref()
            .and_then(OpenCopy::etag)
            .map(HeaderValue::from_str)
        {
            request.headers.insert(header::IF_NONE_MATCH, etag);
        }
        let Some(response) = self.transport.send(request).await? else {
            return Ok(None);
        };
        if response.status() == StatusCode::NOT_MODIFIED {
            let answer = self.on_disk(move |_| copy?.read()).await;
            let lost = || {
                self.transport
                    .outage("confirmed a copy that can no longer be read")
            };
            let confirmed = async { self.decode(answer.ok_or_else(lost)?).await }.await;
            if confirmed.is_err() {
                self.forget(id).await;
            }
            return confirmed.map(Some);
        }
        let (answer, _large_turn) = self.read(response).await?;
        let document = self.decode(answer.clone()).await?;
        if !wants_page && is_web_page(&document.body) {
            return Err(self
                .transport
                .outage("sent a web page in place of a document"));
        }
        if let Some(Err(error)) = self
            .on_disk(move |copies| Some(copies.keep(id, &answer)))
            .await
        {
            tracing::warn!(%error, "could not keep a copy of a registry's document");
        }
        Ok(Some(document))
    }

    async fn stand_in(&self, id: DocumentId, failure: &Failure) -> Option<Document> {
        if !failure.is_outage {
            return None;
        }
        let answer = self.on_disk(move |copies| copies.open(id)?.read()).await?;
        tracing::info!(cause = %failure.error, "using the last good copy of a document");
        self.decode(answer).await.ok()
    }

    async fn forget(&self, id: DocumentId) {
        let shared = Arc::clone(&self.shared);
        spawn_blocking(move || shared.last_good.forget(id))
            .await
            .ok();
    }

    async fn read(&self, response: reqwest::Response) -> Result<(Answer, Turn<'_>), Failure> {
        let limits = &self.shared.limits;
        Answer::read(
            &self.transport,
            response,
            limits.document_bytes,
            limits.timeout * PATIENCE,
            &self.large_turns,
        )
        .await
    }

    async fn decode(&self, answer: Answer) -> Result<Document, Failure> {
        let (limit, turns) = (
            self.shared.limits.document_bytes,
            &self.shared.inflation_turns,
        );
        answer.decode(&self.transport, limit, turns).await
    }

    async fn on_disk<T: Send + 'static>(
        &self,
        work: impl FnOnce(&LastGood) -> Option<T> + Send + 'static,
    ) -> Option<T> {
        let shared = Arc::clone(&self.shared);
        spawn_blocking(move || work(&shared.last_good)).await.ok()?
    }
}

/// A `POST` that is answered in JSON.
fn question(url: Url, content_type: &'static str, body: Bytes) -> Request {
    let mut request = Request::get(url, "application/json", "gzip");
    let content_type = HeaderValue::from_static(content_type);
    request.headers.insert(header::CONTENT_TYPE, content_type);
    Request {
        method: Method::POST,
        body: Some(body),
        ..request
    }
}
