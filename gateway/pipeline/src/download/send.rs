//! Sending a file that has been allowed, from the cache or from a transfer.

use std::sync::Arc;

use gateway_upstream::{SavedKind, step};
use http::{HeaderMap, HeaderName, HeaderValue, Response, header};
use tracing::Instrument;

use super::{digest::SentDigest, fetch::fetch, hit};
use crate::{
    acquire::{Hold, TransferError},
    context::Services,
    denial::Denial,
    message::{Body, Request, body_length, header_line},
    rulings::Ruling,
};

const WARNING: HeaderName = HeaderName::from_static("x-gateway-warning");

/// `None` when the remote has no such file. `digest` is set if the file is sent.
pub(super) async fn send(
    services: &Arc<Services>,
    request: &Request<'_>,
    ruling: &Ruling,
    hold: Option<&Hold>,
    digest: &mut SentDigest,
) -> Result<Option<Response<Body>>, Denial> {
    let mut response = None;
    if ruling.is_cacheable
        && let Some(hit) = services.files.storage.lookup(ruling.file_id)
    {
        let unknown = SentDigest::OfCopy(ruling.file_id);
        let of_copy = hit.sha256().map_or(unknown, SentDigest::Known);
        let responding = hit::respond(hit, ruling.file.content_type, request.head);
        response = responding.instrument(step!("send")).await?;
        if let Some(response) = &response {
            *digest = of_copy;
            let bytes = body_length(&request.head.method, response);
            ruling.remote.count_saved(SavedKind::File, bytes);
        }
    }
    if response.is_none() {
        let fetching = fetch(services, request, ruling, hold, digest);
        let span = step!("acquire", gateway.remote = &**ruling.remote.key());
        let fetching = fetching.instrument(span);
        // Boxed to keep the future of a hit small.
        let fetched = Box::pin(fetching.instrument((request.span)())).await;
        response = fetched.map_err(|error| denial(services, ruling, error))?;
        if let Some(response) = &mut response {
            let content_type = HeaderValue::from_static(ruling.file.content_type);
            (response.headers_mut()).insert(header::CONTENT_TYPE, content_type);
        }
    }
    if let Some(response) = &mut response {
        add_warning(response.headers_mut(), ruling);
    }
    Ok(response)
}

fn denial(services: &Services, ruling: &Ruling, error: TransferError) -> Denial {
    let TransferError::Changed(changed) = error else {
        return error.into();
    };
    let (name, version) = (&ruling.file.name, Some(&ruling.file.version));
    Denial::Blocked(services.explain(&ruling.repository, name, version, &changed.finding()))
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
