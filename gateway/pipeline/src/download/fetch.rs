//! Answering from a transfer: always the whole file, whatever range was asked for, since only that
//! can be verified.

use std::sync::Arc;

use chrono::Utc;
use futures::{StreamExt, TryStreamExt, future::join, stream};
use gateway_model::LedgerEntry;
use gateway_upstream::{Piece, SavedKind, Session, step};
use http::{Method, Response, StatusCode, header};
use uuid::Uuid;

use super::{checksum, digest::SentDigest};
use crate::{
    acquire::{Acquired, Doubt, Hold, Intent, Subscription, Target, TransferError},
    branches,
    cache_result::CacheResult,
    context::Services,
    message::{Body, Request},
    record,
    rulings::Ruling,
};

/// Without its `Content-Type`. `None` when the remote has no such file.
pub(super) async fn fetch(
    services: &Arc<Services>,
    request: &Request<'_>,
    ruling: &Ruling,
    hold: Option<&Hold>,
    digest: &mut SentDigest,
) -> Result<Option<Response<Body>>, TransferError> {
    let (files, target) = (&services.files, Target::of(&ruling.remote, &ruling.file));
    let hold = hold.cloned().unwrap_or_else(|| files.hold(&target));
    let acquire = |intent| acquire(services, ruling, &hold, intent);
    if let Some((subject, algorithm)) = target.checksum_of() {
        let reading = checksum::read(acquire(Intent::Send).subscription);
        let (text, pin) = join(reading, services.pins().find(&subject)).await;
        let Some(text) = text? else {
            return Ok(None);
        };
        let digest = pin.as_ref().and_then(|pin| pin.content.digest(algorithm));
        if let Some(digest) = digest.filter(|digest| checksum::contradicts(&text, digest)) {
            return Ok(Some(checksum::response(digest, &request.head.method)));
        }
    }

    let is_head = request.head.method == Method::HEAD;
    let intent = match (is_head, ruling.is_cacheable) {
        (false, true) => Intent::SendAndKeep,
        (false, false) if target.pinned_as().is_some() => Intent::SendAndPin,
        _ => Intent::Send,
    };
    let Acquired {
        mut subscription,
        is_first,
    } = acquire(intent);
    let Some(mut head) = subscription.head().await? else {
        return Ok(None);
    };
    let is_stored = is_first && head.is_stored;
    if !is_first {
        let bytes = head.length.filter(|_| !is_head).unwrap_or(0);
        ruling.remote.count_saved(SavedKind::File, bytes);
    }
    // A cut connection says no reason, and cannot be had at all where there is no body.
    if head.doubt == Doubt::Replaced || is_head && head.doubt == Doubt::Unconfirmed {
        while let Piece::More(_) = subscription.next().await? {}
        if !is_head {
            subscription = acquire(intent).subscription;
            let Some(again) = subscription.head().await? else {
                return Ok(None);
            };
            head = again;
        }
    }

    let mut response = Response::new(if is_head {
        Body::Stream(stream::empty().boxed())
    } else {
        *digest = match subscription.sha256() {
            Some(sha256) => SentDigest::Known(sha256),
            None => SentDigest::OfTransfer(subscription.sha256_later()),
        };
        let entry = record::of_file(request, ruling, StatusCode::OK);
        body(services, subscription, entry)
    });
    let headers = response.headers_mut();
    headers.extend(
        head.length
            .map(|length| (header::CONTENT_LENGTH, length.into())),
    );
    if is_stored {
        CacheResult::Miss.mark(headers);
    } else {
        CacheResult::Bypass.mark(headers);
    }
    Ok(Some(response))
}

fn acquire(services: &Arc<Services>, ruling: &Ruling, hold: &Hold, intent: Intent) -> Acquired {
    let session = Session::new(Arc::clone(&ruling.remote), services.upstreams.reader());
    let (shared, file) = (Arc::clone(services), ruling.file.clone());
    let locate = async move {
        let source = session.locate(&file).await?;
        if source.is_some() {
            branches::require_known_head(&shared.sightings, &session, &file).await?;
        }
        Ok(source)
    };
    let target = Target::of(&ruling.remote, &ruling.file);
    services.files.acquire(hold, target, intent, locate)
}

/// The download is recorded as allowed when it begins, so one that is cut for changed content gets
/// a second entry.
fn body(services: &Services, subscription: Subscription, allowed: LedgerEntry) -> Body {
    let ledger = Arc::clone(&services.ledger);
    // The span ends when the stream is dropped.
    let span = step!("send", otel.status_description = tracing::field::Empty);
    let stream = subscription.into_stream().inspect_err(move |error| {
        span.record("otel.status_description", tracing::field::display(error));
        if let TransferError::Changed(changed) = error {
            let mut entry = record::overruled(allowed.clone(), &changed.finding());
            (entry.reasons).push(format!("request {} was cut before its end", allowed.id));
            (entry.id, entry.at) = (Uuid::now_v7(), Utc::now());
            ledger.record(entry);
        }
    });
    Body::Stream(stream.boxed())
}
