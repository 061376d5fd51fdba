//! Everything under `/<ecosystem>/`: the one pipeline that serves all package managers.
//!
//! A request is authenticated, and its path is classified once by the ecosystem's protocol. A file
//! is then judged, recorded, and sent from the cache or the registry (`file`). Metadata is merged,
//! judged version by version, and rewritten (`metadata`). Both work through a [`Visit`], as package
//! check does, so all three find the same remotes and reach the same decision. A decision that
//! ends in a cache hit is kept for the next request of that path (`clearance`).

mod age;
mod branches;
mod catalogue;
mod check;
mod clearance;
mod denial;
mod file;
mod judge;
mod metadata;
mod record;
mod rendered;
pub mod replay;
mod search;
mod settings;
mod table;
mod transfer;
mod visit;

use std::sync::Arc;

use arc_swap::ArcSwap;
use axum::{body::Body, extract::Request, response::Response};
use gateway_model::Ecosystem;
use gateway_outbound::Outbound;
use gateway_protocols::{ClientRequest, Protocol, Route, RouteError};
use gateway_upstream::{StartError, Upstreams};
use http::{HeaderMap, HeaderValue, header, request::Parts};

pub use self::{
    check::{LockfileReport, PackageReport, Selection, check_lockfile},
    clearance::serve_cleared,
    settings::UpstreamSettings,
    visit::Visit,
};
use self::{
    clearance::Clearances, denial::Denial, judge::Candidate, metadata::Replies, search::Search,
    table::Table,
};
use crate::{
    Gateway, auth::Principal, listener::Arrival, response_body::ResponseBody, settings::Settings,
};

/// The pipeline's share of the gateway's state.
pub struct Registries {
    upstreams: Upstreams,
    replies: Replies,
    clearances: Clearances,
    table: ArcSwap<Table>,
}

impl Registries {
    pub fn start(settings: &Settings, outbound: &Outbound) -> Result<Self, StartError> {
        let directory = settings.data_dir.join("metadata");
        let upstreams = Upstreams::start(outbound, &directory, settings.upstream.limits())?;
        let replies = Replies::new(settings.upstream.reply_bytes(), upstreams.workers().clone());
        Ok(Self {
            clearances: Clearances::default(),
            upstreams,
            replies,
            table: ArcSwap::default(),
        })
    }

    pub fn upstreams(&self) -> &Upstreams {
        &self.upstreams
    }
}

/// An authenticated request to one repository.
struct Call<'a> {
    gateway: &'a Gateway,
    request: &'a Parts,
    arrival: Arrival,
    principal: Arc<Principal>,
    visit: Visit,
}

pub async fn serve(
    gateway: &Gateway,
    ecosystem: Ecosystem,
    request: Request,
    arrival: Arrival,
) -> Response<ResponseBody> {
    let protocol = gateway_protocols::protocol(ecosystem);
    let (request, body) = request.into_parts();
    let mut response = match answer(gateway, ecosystem, protocol, &request, body, arrival).await {
        Ok(response) => response,
        Err(denial) => denial
            .into_response(protocol, &request.headers)
            .map(Into::into),
    };
    keep_inert(response.headers_mut());
    response
}

/// Strangers' files share the console's origin, and a browser would run a script in a POM.
fn keep_inert(headers: &mut HeaderMap) {
    let policy = const { HeaderValue::from_static("sandbox; default-src 'none'") };
    headers.insert(header::CONTENT_SECURITY_POLICY, policy);
    let nosniff = const { HeaderValue::from_static("nosniff") };
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, nosniff);
}

async fn answer(
    gateway: &Gateway,
    ecosystem: Ecosystem,
    protocol: &dyn Protocol,
    request: &Parts,
    body: Body,
    arrival: Arrival,
) -> Result<Response<ResponseBody>, Denial> {
    let principal = gateway.auth.authenticate_download(&request.headers)?;
    let mut parts = request.uri.path().splitn(4, '/').skip(2);
    let (key, path) = (
        parts.next().unwrap_or_default(),
        parts.next().unwrap_or_default(),
    );
    let visit = Visit::begin(gateway, ecosystem, key)?;
    let call = Call {
        gateway,
        request,
        arrival,
        principal,
        visit,
    };

    let client = ClientRequest::new(&request.method, path, request.uri.query(), &request.headers)?;
    // Metadata's futures are boxed to keep that of a file small.
    match (protocol.classify(&client), client.is_read()) {
        (Ok(Route::File(file)), true) => call.file(&file).await,
        (Ok(Route::Package(name, view)), true) => {
            Ok(Box::pin(call.package(name, view)).await?.map(Into::into))
        }
        (Ok(Route::Service(service)), is_read) if is_read != service.takes_body() => {
            Ok(Box::pin(call.service(service, body)).await?.map(Into::into))
        }
        (Err(error), true) => Err(error.into()),
        _ => Err(RouteError::ReadOnly.into()),
    }
}
