//! Sending a file that has been allowed, from the cache or from a transfer.

use std::sync::Arc;

use futures::{StreamExt, stream};
use gateway_upstream::Session;
use http::{HeaderMap, HeaderName, HeaderValue, Method, Response, header};
use tracing::Instrument;

use super::hit;
use crate::{
    acquire::{Acquired, Hold, Intent, Target},
    branches,
    cache_result::CacheResult,
    context::Services,
    denial::Denial,
    message::{Body, Request, header_line},
    rulings::Ruling,
};

const WARNING: HeaderName = HeaderName::from_static("x-gateway-warning");

/// `None` when the remote has no such file.
pub(super) async fn send(
    services: &Arc<Services>,
    request: &Request<'_>,
    ruling: &Ruling,
    hold: Option<&Hold>,
) -> Result<Option<Response<Body>>, Denial> {
    let mut response = None;
    if ruling.is_cacheable
        && let Some(hit) = services.files.storage.lookup(ruling.file_id)
    {
        response = hit::respond(hit, ruling.file.content_type, request.head).await?;
    }
    if response.is_none() {
        let fetching = fetch(services, request, ruling, hold);
        // Boxed to keep the future of a hit small.
        response = Box::pin(fetching.instrument((request.span)())).await?;
    }
    if let Some(response) = &mut response {
        add_warning(response.headers_mut(), ruling);
    }
    Ok(response)
}

/// Always the whole file, whatever range was asked for: only that can be verified.
async fn fetch(
    services: &Arc<Services>,
    request: &Request<'_>,
    ruling: &Ruling,
    hold: Option<&Hold>,
) -> Result<Option<Response<Body>>, Denial> {
    let is_head = request.head.method == Method::HEAD;
    let intent = if ruling.is_cacheable && !is_head {
        Intent::SendAndKeep
    } else {
        Intent::Send
    };
    let session = Session::new(Arc::clone(&ruling.remote), services.upstreams.reader());
    let (shared, file) = (Arc::clone(services), ruling.file.clone());
    let locate = async move {
        let source = session.locate(&file).await?;
        if source.is_some() {
            branches::require_known_head(&shared.sightings, &session, &file).await?;
        }
        Ok(source)
    };
    let (files, target) = (&services.files, Target::of(&ruling.remote, &ruling.file));
    let hold = hold.cloned().unwrap_or_else(|| files.hold(&target));
    let Acquired {
        mut subscription,
        is_first,
    } = files.acquire(&hold, target, intent, locate);
    let Some(head) = subscription.head().await? else {
        return Ok(None);
    };

    let mut response = Response::new(Body::Stream(if is_head {
        stream::empty().boxed()
    } else {
        subscription.into_stream().boxed()
    }));
    let headers = response.headers_mut();
    headers.insert(
        header::CONTENT_TYPE,
        HeaderValue::from_static(ruling.file.content_type),
    );
    headers.extend(
        head.length
            .map(|length| (header::CONTENT_LENGTH, length.into())),
    );
    if is_first && head.is_stored {
        CacheResult::Miss.mark(headers);
    } else {
        CacheResult::Bypass.mark(headers);
    }
    Ok(Some(response))
}

/// The decision's first warning, in our own header and in the one that the client prints.
fn add_warning(
    headers: &mut HeaderMap,
    Ruling {
        remote,
        file,
        decision,
        ..
    }: &Ruling,
) {
    let Some(warning) = decision.warnings.first() else {
        return;
    };
    let (name, version) = (&file.name, &file.version);
    let (policy, reasons) = (warning.source(), warning.summary());
    let line = header_line(&format!("{name} {version}: {policy} warns: {reasons}"));
    for header in remote
        .protocol()
        .notice_header()
        .into_iter()
        .chain([WARNING])
    {
        headers.insert(header, line.clone());
    }
}
