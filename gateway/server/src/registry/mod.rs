//! Everything under `/<ecosystem>/`: authenticates a package manager, hands its request to the
//! pipeline, and words a refusal so that the client prints it.

mod browser;
mod error_response;
mod question;

use std::net::IpAddr;

use axum::body::Body;
use gateway_model::Ecosystem;
use gateway_pipeline::{Answer, CacheResult, Request};
use gateway_upstream::step;
use http::{HeaderMap, HeaderValue, Response, header, request::Parts};
use hyper::body::Incoming;
use tracing::{Instrument, Span};

use self::error_response::Failure;
use crate::{Gateway, response_body::ResponseBody, telemetry::RequestId};

/// `span` makes the request's span, which a cache hit does without.
pub async fn serve(
    gateway: &Gateway,
    ecosystem: Ecosystem,
    (head, body): (&Parts, Incoming),
    id: RequestId,
    client_address: IpAddr,
    span: &(dyn Fn() -> Span + Sync),
) -> Response<ResponseBody> {
    let answering = async {
        let authenticate = || gateway.auth.authenticate_download(&head.headers);
        let principal = step!("authenticate").in_scope(authenticate)?;
        let teams = gateway.snapshots.teams_of(principal.account_id);
        let request = Request {
            id: id.0,
            caller: &principal.caller(teams),
            ecosystem,
            head,
            client_address: Some(client_address),
            span,
        };
        match gateway.pipeline.serve(&request).await? {
            Answer::Response(response) => Ok::<_, Failure>(response),
            Answer::NeedsBody(asked) => {
                let answer = question::answer(*asked, head, Body::new(body), &gateway.pipeline);
                Box::pin(answer.instrument(span())).await
            }
        }
    };
    let mut response = match answering.await {
        Ok(response) => response.map(ResponseBody::from),
        Err(failure) => {
            let protocol = gateway_protocols::protocol(ecosystem);
            let response = browser::redirect(gateway, ecosystem, head).unwrap_or_else(|| {
                span().in_scope(|| failure.into_response(protocol, &head.headers))
            });
            response.map(ResponseBody::from)
        }
    };
    if let Some(result) = CacheResult::of(response.headers()) {
        gateway.artifacts.count(ecosystem, result);
    }
    forbid_scripts(response.headers_mut());
    response
}

/// Package files share the console's origin, and a browser would run a script in a POM.
fn forbid_scripts(headers: &mut HeaderMap) {
    let policy = const { HeaderValue::from_static("sandbox; default-src 'none'") };
    headers.insert(header::CONTENT_SECURITY_POLICY, policy);
    let nosniff = const { HeaderValue::from_static("nosniff") };
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, nosniff);
}
