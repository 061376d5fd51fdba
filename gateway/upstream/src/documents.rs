//! Fetching metadata from one remote.

mod append;
mod receive;

use std::{
    io,
    sync::Arc,
    time::{Duration, SystemTime},
};

use bytes::Bytes;
use gateway_model::Visibility;
use gateway_protocols::{Document, Exchange, UpstreamError};
use http::{HeaderValue, Method, StatusCode, header};
use reqwest::Response;
use tokio::task::spawn_blocking;
use url::Url;

use self::receive::receive;
use crate::{
    body::{Answer, SMALL, Sent},
    dependencies::{Dated, Lifetime, Source},
    fault::{Failure, Fault},
    held::Held,
    last_good::{DocumentId, Kept, LastGood, OpenCopy},
    limits::RECHECK_INTERVAL,
    remote::Remote,
    transport::{Purpose, Request, Resource},
};

/// In place of a media type, for a document that is the answer to a `HEAD`.
pub(crate) const HEADERS_ONLY: &str = "headers only";

pub(crate) fn key(remote: &Remote, url: &Url, accept: &str) -> (u64, DocumentId) {
    let id = remote.id();
    let parts = [id.as_bytes(), url.as_str().as_bytes(), accept.as_bytes()];
    (remote.serial, DocumentId::of(&parts))
}

/// Asks the registry, and falls back on the last good copy if the registry is away.
pub(crate) async fn fetch(
    remote: Arc<Remote>,
    url: Url,
    accept: &'static str,
    purpose: Purpose,
) -> Result<Dated<Option<Held>>, UpstreamError> {
    let ((_, id), ttl) = (
        key(&remote, &url, accept),
        remote.shared.limits.metadata_ttl,
    );
    let request = match accept {
        HEADERS_ONLY => Request::head(url.clone()),
        _ => Request::metadata(url.clone(), accept),
    };
    let request = Request { purpose, ..request };
    let answer = revalidate(&remote, id, request).await;
    let briefly = Lifetime::from_now(ttl.min(RECHECK_INTERVAL));
    let (document, lifetime) = match answer {
        Ok(Some(document)) => (Some(document), Lifetime::from_now(ttl)),
        Ok(None) => {
            write_copy(&remote, move |copies| copies.keep_absence(id)).await;
            (None, briefly)
        }
        Err(failure) if failure.is_outage => {
            // An old "absent" is no fallback: it would let a public namesake through.
            let Some((Some(document), confirmed)) = read_copy(&remote, id).await else {
                return Err(failure.error);
            };
            tracing::info!(cause = %failure.error, "using the last good copy of a document");
            let lifetime = Lifetime {
                confirmed,
                is_fallback: true,
                ..briefly
            };
            (Some(document), lifetime)
        }
        Err(failure) => return Err(failure.error),
    };
    Ok(dated(&remote, url, accept, document, lifetime))
}

/// The registry's last answer from disk, as an entry that has expired.
pub(crate) async fn kept(
    remote: &Remote,
    url: &Url,
    accept: &'static str,
) -> Option<Dated<Option<Held>>> {
    let (document, confirmed) = read_copy(remote, key(remote, url, accept).1).await?;
    let lifetime = Lifetime {
        confirmed,
        ..Lifetime::from_now(Duration::ZERO)
    };
    Some(dated(remote, url.clone(), accept, document, lifetime))
}

/// A request whose answer is not kept.
pub(crate) async fn exchange(
    remote: Arc<Remote>,
    url: Url,
    exchange: Exchange,
    purpose: Purpose,
) -> Result<Option<Document>, UpstreamError> {
    let is_optional = matches!(exchange, Exchange::Optional { .. });
    let request = match exchange {
        Exchange::Get { accept } | Exchange::Optional { accept } => Request::metadata(url, accept),
        Exchange::Sidecar => Request {
            resource: Resource::Sidecar,
            ..Request::metadata(url, "*/*")
        },
        Exchange::Head => Request::head(url),
        Exchange::PostJson(body) => Request::post(url, "application/json", body),
        Exchange::PostForm(body) => Request::post(url, "application/x-www-form-urlencoded", body),
    };
    remote.transport.pace(&request).await;
    let _permit = remote.document_permits.acquire().await;
    let request = Request { purpose, ..request };
    let response = match remote.transport.send(request).await {
        Ok(Some(response)) => response,
        Err(failure) if failure.is_outage || !is_optional => return Err(failure.into()),
        Ok(None) | Err(_) => return Ok(None),
    };
    Ok(Some(read_whole(&remote, response).await?))
}

fn dated(
    remote: &Remote,
    url: Url,
    accept: &'static str,
    document: Option<Held>,
    mut lifetime: Lifetime,
) -> Dated<Option<Held>> {
    if document.is_none() && remote.visibility() == Visibility::Internal {
        lifetime.kept_until = Some(lifetime.confirmed + remote.shared.limits.absence_kept_for);
    }
    let source = Source {
        remote: remote.serial,
        url,
        accept,
        content: document.as_ref().map(|it| it.hash),
    };
    Dated {
        value: document,
        lifetime,
        sources: Arc::new([source]),
    }
}

async fn revalidate(
    remote: &Remote,
    id: DocumentId,
    mut request: Request,
) -> Result<Option<Held>, Failure> {
    let accept = request.headers.get(header::ACCEPT).map(HeaderValue::to_str);
    let wants_page = matches!(accept, Some(Ok(types)) if types.contains("text/html"));
    remote.transport.pace(&request).await;
    let _permit = remote.document_permits.acquire().await;
    let copy = on_disk(remote, move |copies| copies.open(id)).await;
    let etag = copy.as_ref().and_then(OpenCopy::etag);
    if let Some(Ok(etag)) = etag.map(HeaderValue::from_str) {
        request.headers.insert(header::IF_NONE_MATCH, etag);
    }
    let Some(response) = send_for_changes(remote, id, request).await? else {
        return Ok(None);
    };
    if response.status() == StatusCode::NOT_MODIFIED {
        let confirmed = match on_disk(remote, move |_| copy?.confirm()).await {
            Some(answer) => inspect(remote, answer).await,
            None => Err(remote.transport.failure(Fault::LostCopy)),
        };
        if confirmed.is_err() {
            write_copy(remote, move |copies| copies.forget(id)).await;
        }
        return confirmed.map(Some);
    }
    let received = receive(remote, response).await?;
    let (answer, draft) = (received.answer, received.draft);
    let document = inspect(remote, answer.clone()).await?;
    if !wants_page && document.is_web_page {
        return Err(remote.transport.failure(Fault::WebPage("document")));
    }
    write_copy(remote, move |copies| copies.keep(id, answer, draft)).await;
    Ok(Some(document))
}

/// Sends `request`. Of a document that only grows, it fetches what the copy lacks, and answers as
/// if the whole had come.
async fn send_for_changes(
    remote: &Remote,
    id: DocumentId,
    request: Request,
) -> Result<Option<Response>, Failure> {
    let transport = &remote.transport;
    if request.method == Method::GET
        && transport.habits().is_appended_to(&request.url)
        && let Some((Some(copy), _)) = read_copy(remote, id).await
        && let Ok(copy) = copy.load(&remote.shared.work_memory).await
        && let Some(for_end) = append::request_end(&request, &copy.body)
    {
        match transport.send(for_end).await {
            Ok(Some(end)) if end.status() == StatusCode::PARTIAL_CONTENT => {
                if let Some(whole) = joined(remote, copy.body, end).await? {
                    return Ok(Some(whole));
                }
            }
            // Such as a 416, for a document that has become shorter.
            Err(failure) if !failure.is_outage => {}
            answer => return answer,
        }
    }
    transport.send(request).await
}

async fn joined(remote: &Remote, copy: Bytes, end: Response) -> Result<Option<Response>, Failure> {
    let (url, headers) = (end.url().clone(), end.headers().clone());
    let end = read_whole(remote, end).await?;
    let join = move || append::join(&copy, &end.body, url, headers);
    Ok(spawn_blocking(join).await.ok().flatten())
}

/// The last answer, which may be that there is no such document, and when it was given.
async fn read_copy(remote: &Remote, id: DocumentId) -> Option<(Option<Held>, SystemTime)> {
    let Kept { answer, confirmed } = on_disk(remote, move |copies| copies.read(id)).await?;
    let document = match answer {
        Some(answer) => Some(inspect(remote, answer).await.ok()?),
        None => None,
    };
    Some((document, confirmed))
}

async fn write_copy(
    remote: &Remote,
    write: impl FnOnce(&LastGood) -> io::Result<()> + Send + 'static,
) {
    if let Some(error) = on_disk(remote, move |copies| write(copies).err()).await {
        tracing::warn!(%error, "could not keep a copy of a registry's document");
    }
}

/// For an answer that is not kept.
async fn read_whole(remote: &Remote, response: Response) -> Result<Document, Failure> {
    let received = receive(remote, response).await?;
    let document = inspect(remote, received.answer).await?;
    let loaded = document.load(&remote.shared.work_memory).await;
    loaded.map_err(|error| Failure {
        error,
        is_outage: false,
    })
}

async fn inspect(remote: &Remote, answer: Answer) -> Result<Held, Failure> {
    let is_quick = !answer.head.gzipped && answer.body.length() <= SMALL as u64;
    let _permit = match answer.body {
        Sent::File(..) => remote.shared.inspection_permits.acquire().await.ok(),
        Sent::Memory(_) => None,
    };
    let shared = Arc::clone(&remote.shared);
    let work = move || Held::inspect(answer, shared.limits.document_bytes, &shared.hasher);
    let held = if is_quick {
        work()
    } else {
        let held = spawn_blocking(work).await;
        held.unwrap_or_else(|panic| Err(Fault::Disk(panic.into())))
    };
    held.map_err(|fault| remote.transport.failure(fault))
}

async fn on_disk<T: Send + 'static>(
    remote: &Remote,
    work: impl FnOnce(&LastGood) -> Option<T> + Send + 'static,
) -> Option<T> {
    let shared = Arc::clone(&remote.shared);
    spawn_blocking(move || work(&shared.last_good)).await.ok()?
}
