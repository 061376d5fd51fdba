//! Sending a file that has been allowed, from the cache or from the registry.

use std::{borrow::Cow, time::Duration};

use axum::{body::Body, response::Response};
use bytes::Bytes;
use futures::{StreamExt, stream};
use gateway_model::Visibility;
use gateway_protocols::{PackageFile, UpstreamError};
use gateway_upstream::{Download, Piece};
use http::{HeaderValue, Method, header};
use tokio::sync::mpsc;
use tracing::Instrument;

use super::{Call, table::Member};
use crate::{
    artifacts::{CacheResult, FileId, Fill, Key},
    response_body::ResponseBody,
};

/// A client that reads nothing for this long gives up its turn at the registry.
const STALLED: Duration = Duration::from_mins(1);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Caching {
    Permitted,
    Forbidden,
}

impl Call<'_> {
    /// `None` when the remote has no such file.
    pub(super) async fn send(
        &self,
        member: &Member,
        file: &PackageFile,
        caching: Caching,
    ) -> Result<Option<Response<ResponseBody>>, UpstreamError> {
        let stored_name = stored_name(file);
        let key = self.cache_key(member, file, &stored_name);
        let key = key.filter(|_| caching == Caching::Permitted);
        if let Some(key) = &key {
            let is_listed = if self.visit.endpoint.protocol.cache_follows_listing() {
                self.visit.lists(member, file).await
            } else {
                Ok(true)
            };
            // Whether it is gone, or too new for the listing, is for the registry to say.
            if is_listed == Ok(false) {
                return Box::pin(self.fetch(member, file, None)).await;
            }
            // An outage removes no version.
            if let Some(hit) = self.hit(key, file).await {
                return Ok(Some(hit));
            }
            is_listed?;
        }
        Box::pin(self.fetch(member, file, key)).await
    }

    pub(super) fn cached_file_id(&self, member: &Member, file: &PackageFile) -> Option<FileId> {
        Some(self.cache_key(member, file, &stored_name(file))?.id())
    }

    /// `None` for a file that the cache does not keep.
    fn cache_key<'k>(
        &self,
        Member { remote, .. }: &'k Member,
        file: &'k PackageFile,
        stored_name: &'k str,
    ) -> Option<Key<'k>> {
        let is_cacheable = file.immutable
            && remote.visibility() == Visibility::Public
            && self.gateway.artifacts.is_on();
        is_cacheable.then(|| Key {
            remote: remote.id(),
            address: remote.base().as_str(),
            name: &file.name,
            version: &file.version,
            file: stored_name,
        })
    }

    async fn hit(&self, key: &Key<'_>, file: &PackageFile) -> Option<Response<ResponseBody>> {
        let (artifacts, ecosystem) = (&self.gateway.artifacts, self.visit.endpoint.ecosystem);
        artifacts
            .serve_hit(ecosystem, key.id(), file.content_type, self.request)
            .await
    }

    /// Always the whole file, whatever range was asked for: only that can be checked.
    async fn fetch(
        &self,
        member: &Member,
        file: &PackageFile,
        key: Option<Key<'_>>,
    ) -> Result<Option<Response<ResponseBody>>, UpstreamError> {
        let Some(source) = self.visit.session(member).locate(file).await? else {
            return Ok(None);
        };
        self.visit.require_once_listed(member, file).await?;
        let slot = member.remote.download_slot().await;
        if let Some(key) = key.as_ref().filter(|_| slot.waited())
            && let Some(hit) = self.hit(key, file).await
        {
            return Ok(Some(hit));
        }
        let Some(mut download) = slot.open(source).await? else {
            return Ok(None);
        };
        let (artifacts, length) = (&self.gateway.artifacts, download.length());
        let (body, result) = if self.request.method == Method::HEAD {
            (
                Body::from_stream(stream::empty::<Result<Bytes, UpstreamError>>()),
                CacheResult::Bypass,
            )
        } else {
            let filling = key.and_then(|key| artifacts.begin_fill(&key, length));
            let result = if filling.is_some() {
                CacheResult::Miss
            } else {
                CacheResult::Bypass
            };
            // A small file is thus checked whole while a fault can still be put in words.
            let first = download.next().await?;
            (relay(first, download, filling).await, result)
        };
        artifacts.count(self.visit.endpoint.ecosystem, result);

        let mut response = Response::new(body.into());
        let headers = response.headers_mut();
        headers.insert(
            header::CONTENT_TYPE,
            HeaderValue::from_static(file.content_type),
        );
        headers.extend(length.map(|length| (header::CONTENT_LENGTH, length.into())));
        result.mark(headers);
        Ok(Some(response))
    }
}

/// A file's name, the same under every spelling of its package's.
fn stored_name(file: &PackageFile) -> Cow<'_, str> {
    let (spelling, key) = (file.name.as_str(), file.name.key());
    match file.file_name.strip_prefix(spelling) {
        Some(rest) if spelling != key => [key, rest].concat().into(),
        _ => file.file_name.as_str().into(),
    }
}

async fn relay(first: Piece, download: Download, mut fill: Option<Fill>) -> Body {
    if matches!(first, Piece::Last(_)) {
        return store(first, &mut fill).await.into();
    }
    // A task of its own, since nothing polls the body of a client that has stopped reading.
    let (sender, mut receiver) = mpsc::channel(1);
    let pump = tokio::spawn(pump(first, download, fill, sender).in_current_span());
    let chunks = stream::poll_fn(move |context| receiver.poll_recv(context)).map(Ok);
    let failure = stream::once(pump).filter_map(async |ending| match ending {
        Ok(Ok(())) => None,
        Ok(Err(broken)) => Some(Err(broken)),
        Err(_) => Some(Err(Broken)),
    });
    Body::from_stream(chunks.chain(failure))
}

/// Makes the listener cut the connection, so that the transfer never looks complete.
#[derive(Debug, thiserror::Error)]
#[error("the transfer was broken off")]
struct Broken;

async fn pump(
    mut piece: Piece,
    mut download: Download,
    mut fill: Option<Fill>,
    client: mpsc::Sender<Bytes>,
) -> Result<(), Broken> {
    loop {
        let is_last = matches!(piece, Piece::Last(_));
        let chunk = store(piece, &mut fill).await;
        client
            .send_timeout(chunk, STALLED)
            .await
            .map_err(|_| Broken)?;
        if is_last {
            return Ok(());
        }
        piece = tokio::select! {
            next = download.next() => next.map_err(|error| {
                tracing::warn!(%error, "broke off a download");
                Broken
            })?,
            () = client.closed() => return Err(Broken),
        };
    }
}

/// The file is in the cache before its last piece is sent, so the client's next request is a hit.
async fn store(piece: Piece, fill: &mut Option<Fill>) -> Bytes {
    let (Piece::More(chunk) | Piece::Last(chunk)) = &piece;
    if let Some(fill) = fill {
        fill.write(chunk.clone()).await;
    }
    if let Some(fill) = fill.take_if(|_| matches!(piece, Piece::Last(_))) {
        fill.commit().await;
    }
    chunk.clone()
}
