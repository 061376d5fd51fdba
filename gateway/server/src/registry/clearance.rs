//! Decisions to serve a cached file, kept for as long as nothing that they rest on can change.
//!
//! A popular file thus costs one look-up, however many policies there are. A clearance belongs to
//! one path, one configuration and one state of the threat data, and lapses with the first
//! document, exception or feed that went into it. It says nothing of who may ask.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use axum::response::Response;
use chrono::{DateTime, Utc};
use gateway_model::Decision;
use gateway_protocols::PackageFile;
use http::{HeaderName, HeaderValue, Method, request::Parts};
use quick_cache::{Weighter, sync::Cache};

use super::{
    Call, keep_inert,
    record::Ruling,
    table::{Member, Table},
};
use crate::{Gateway, artifacts::FileId, listener::Arrival, response_body::ResponseBody};

const CAPACITY_BYTES: u64 = 32 << 20;
/// About as many as fit.
const CAPACITY_FILES: usize = 55_000;
/// A first sight can be replaced at any time by another replica's earlier one.
const WHERE_SIGHTINGS_COUNT: Duration = Duration::from_secs(1);

/// By the path as it was sent, so that a hit decodes and parses nothing.
pub(super) struct Clearances(Cache<Box<str>, Arc<Clearance>, BySize>);

struct Clearance {
    table: u64,
    expires: Instant,
    /// An exception ends by the calendar, which can jump.
    valid_until: Option<DateTime<Utc>>,
    file: FileId,
    content_type: &'static str,
    warnings: Vec<(HeaderName, HeaderValue)>,
    ruling: Ruling,
}

#[derive(Clone)]
struct BySize;

impl Weighter<Box<str>, Arc<Clearance>> for BySize {
    fn weight(&self, path: &Box<str>, clearance: &Arc<Clearance>) -> u64 {
        let warnings = clearance.warnings.iter().map(|(_, line)| line.len());
        let text = path.len() + warnings.sum::<usize>() + clearance.ruling.text_bytes();
        (size_of::<Clearance>() + text) as u64
    }
}

impl Default for Clearances {
    fn default() -> Self {
        Self(Cache::with_weighter(CAPACITY_FILES, CAPACITY_BYTES, BySize))
    }
}

/// Sends and records a file that has a clearance. `None` leaves the request, and any refusal of
/// it, to [`serve`](super::serve).
pub async fn serve_cleared(
    gateway: &Gateway,
    request: &Parts,
    arrival: Arrival,
) -> Option<Response<ResponseBody>> {
    if !matches!(request.method, Method::GET | Method::HEAD) {
        return None;
    }
    let clearance = gateway.registries.clearances.0.get(request.uri.path())?;
    let holds = clearance.table == Table::current(gateway).serial
        && arrival.at < clearance.expires
        && clearance.valid_until.is_none_or(|until| Utc::now() < until);
    if !holds {
        return None;
    }
    let principal = gateway.auth.authenticate_download(&request.headers).ok()?;

    let Clearance {
        file,
        content_type,
        ruling,
        ..
    } = &*clearance;
    let artifacts = &gateway.artifacts;
    let hit = artifacts.serve_hit(ruling.ecosystem(), *file, content_type, request);
    let mut response = hit.await?;
    let headers = response.headers_mut();
    headers.extend(clearance.warnings.iter().cloned());
    keep_inert(headers);
    let entry = (ruling.clone()).into_entry(arrival.id, &principal, response.status());
    gateway.ledger.record(entry);
    Some(response)
}

impl Call<'_> {
    /// After `decision` has ended in a hit. All that went into it must have been read through this
    /// call's visit.
    pub(super) fn keep_clearance(&self, member: &Member, file: &PackageFile, decision: &Decision) {
        let Some(id) = self.cached_file_id(member, file) else {
            return;
        };
        let visit = &self.visit;
        if file.name.ecosystem().authors_set_dates() {
            visit.lease.end_within(WHERE_SIGHTINGS_COUNT);
        }
        let clearance = Clearance {
            table: visit.table.serial,
            expires: visit.lease.lifetime().expires,
            valid_until: decision.valid_until,
            file: id,
            content_type: file.content_type,
            warnings: self.warning_headers(file, decision),
            ruling: Ruling::new(&visit.endpoint, &file.name, Some((file, member)), decision),
        };
        let clearances = &self.gateway.registries.clearances.0;
        clearances.insert(self.request.uri.path().into(), Arc::new(clearance));
    }
}
