//! What happens to every request before and after its handler.
//!
//! Downloads are the hot path, so this is plain code rather than a stack of tower layers, and a
//! request for `/<ecosystem>/` never meets the router.

use std::{
    panic::AssertUnwindSafe,
    pin::pin,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use axum::{Router, body::Body, extract::Request, response::IntoResponse};
use futures::FutureExt;
use gateway_model::Ecosystem;
use http::{HeaderValue, Method, Response, StatusCode, Uri, header, request::Parts};
use hyper::body::Incoming;
use tower::ServiceExt;
use tracing::{Instrument, Level, Span};

use super::Peer;
use crate::{
    Gateway, Problem,
    client_address::ClientAddress,
    problem::ProblemCode,
    registry,
    response_body::ResponseBody,
    telemetry::{HttpMetrics, RequestId, Surface, record_answer, request_span},
};

const MAX_TARGET_BYTES: usize = 8 * 1024;
const MAX_HEADER_BYTES: usize = 32 * 1024;
/// A download or a document whose headers take longer is logged.
const SLOW: Duration = Duration::from_secs(2);

pub struct Dispatcher {
    pub(super) gateway: Arc<Gateway>,
    pub(super) metrics: HttpMetrics,
    router: Router,
    /// Mirrors `gateway.draining`, which takes a lock to read.
    draining: Arc<AtomicBool>,
}

impl Dispatcher {
    pub fn new(gateway: Arc<Gateway>, router: Router) -> prometheus::Result<Self> {
        let draining = Arc::new(AtomicBool::new(false));
        let (signal, flag) = (gateway.draining.clone(), Arc::clone(&draining));
        tokio::spawn(async move {
            signal.cancelled().await;
            flag.store(true, Ordering::Relaxed);
        });
        Ok(Self {
            metrics: HttpMetrics::register(&gateway.metrics)?,
            gateway,
            router,
            draining,
        })
    }

    pub(super) async fn answer(
        &self,
        request: Request<Incoming>,
        peer: Peer,
    ) -> Response<ResponseBody> {
        let (id, at) = (RequestId::generate(), Instant::now());
        let (mut head, body) = request.into_parts();
        if let Some(uri) = without_prefix(&head.uri, self.gateway.public_url.path()) {
            head.uri = uri;
        }
        let (method, uri) = (head.method.clone(), head.uri.clone());
        let surface = surface_of(uri.path());
        let proxy_id = head.headers.get(RequestId::HEADER).cloned();
        let log_span = LazyLock::new(|| id.span(proxy_id.as_ref()));
        let trace = request_span(&head, surface, id, || log_span.clone());
        // A traced request is within `log_span` from the start.
        let span = || {
            if trace.is_disabled() {
                log_span.clone()
            } else {
                Span::current()
            }
        };

        let handling = async {
            if let Err(problem) = check_limits(&head, surface, peer) {
                return problem.into_response().map(ResponseBody::from);
            }
            if let Surface::Registry(ecosystem) = surface {
                let trusted = &self.gateway.settings.listener.trusted_proxies;
                let client = ClientAddress::recorded(peer.address.ip(), &head.headers, trusted);
                return registry::serve(&self.gateway, ecosystem, (&head, body), id, client, &span)
                    .await;
            }
            let request = Request::from_parts(head, Body::new(body));
            Box::pin(self.route(request, peer).instrument(span())).await
        };
        let handling = pin!(handling);
        let handling = AssertUnwindSafe(handling.instrument(trace.clone()));
        let mut response = handling.catch_unwind().await.unwrap_or_else(|_| {
            log_span
                .in_scope(|| Problem::internal("the handler panicked").into_response())
                .map(ResponseBody::from)
        });
        let latency = at.elapsed();
        self.metrics.record(surface, response.status(), latency);
        let answered = || log_span.clone();
        log(surface, &method, &uri, &response, latency, answered);
        if !trace.is_disabled() {
            let code = response.extensions().get().map(|code: &ProblemCode| code.0);
            record_answer(&trace, response.status(), response.headers(), code);
        }

        let headers = response.headers_mut();
        headers.insert(RequestId::HEADER, id.to_header_value());
        if !peer.admitted || self.draining.load(Ordering::Relaxed) {
            headers.insert(header::CONNECTION, HeaderValue::from_static("close"));
        }
        response
    }

    async fn route(&self, mut request: Request, peer: Peer) -> Response<ResponseBody> {
        let trusted = &self.gateway.settings.listener.trusted_proxies;
        let client = ClientAddress::of(peer.address.ip(), request.headers(), trusted);
        request.extensions_mut().insert(client);
        let Ok(response) = self.router.clone().oneshot(request).await;
        response.map(ResponseBody::from)
    }
}

fn check_limits(request: &Parts, surface: Surface, peer: Peer) -> Result<(), Problem> {
    // Probes pass, or a busy replica would be restarted for being busy.
    if !peer.admitted && surface != Surface::Other {
        let message = "This replica has as many connections as MAX_CONNECTIONS allows.";
        let problem = Problem::new(StatusCode::SERVICE_UNAVAILABLE, "overloaded", message);
        return Err(problem.with_retry_after(Duration::from_secs(1)));
    }
    let target = request.uri.path_and_query();
    if target.is_some_and(|target| target.as_str().len() > MAX_TARGET_BYTES) {
        let message = format!("The path and query are over {MAX_TARGET_BYTES} bytes.");
        return Err(Problem::new(StatusCode::URI_TOO_LONG, "too_large", message));
    }
    let headers = request.headers.iter();
    let header_bytes: usize = headers
        .map(|(name, value)| name.as_str().len() + value.len())
        .sum();
    if header_bytes > MAX_HEADER_BYTES {
        let message = format!("The request's headers are over {MAX_HEADER_BYTES} bytes.");
        let status = StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE;
        return Err(Problem::new(status, "too_large", message));
    }
    Ok(())
}

/// Takes off the path prefix of `PUBLIC_URL`, unless the ingress already has.
fn without_prefix(uri: &Uri, base_path: &str) -> Option<Uri> {
    let prefix = base_path.strip_suffix('/').filter(|it| !it.is_empty())?;
    let rest = uri.path_and_query()?.as_str().strip_prefix(prefix)?;
    match rest.as_bytes().first() {
        Some(b'/') => rest.parse().ok(),
        Some(b'?') | None => format!("/{rest}").parse().ok(),
        Some(_) => None,
    }
}

fn surface_of(path: &str) -> Surface {
    match path.strip_prefix('/').and_then(|path| path.split_once('/')) {
        Some(("api", _)) => Surface::Api,
        Some((first, _)) => Ecosystem::ALL
            .into_iter()
            .find(|ecosystem| ecosystem.as_str() == first)
            .map_or(Surface::Other, Surface::Registry),
        None => Surface::Other,
    }
}

/// Downloads have the ledger, and probes would drown the rest, so those log only at debug level
/// unless they fail or are slow. The query is left out, as it may hold a credential.
fn log(
    surface: Surface,
    method: &Method,
    uri: &Uri,
    response: &Response<ResponseBody>,
    latency: Duration,
    span: impl FnOnce() -> Span,
) {
    macro_rules! answered {
        ($level:expr) => {
            if tracing::enabled!($level) {
                let _entered = span().entered();
                tracing::event!(
                    $level,
                    %method,
                    path = uri.path(),
                    status = response.status().as_u16(),
                    code = response.extensions().get().map(|code: &ProblemCode| code.0),
                    seconds = latency.as_secs_f64(),
                    "answered"
                );
            }
        };
    }
    match surface {
        Surface::Other => answered!(Level::DEBUG),
        _ if response.status().is_server_error() => answered!(Level::WARN),
        Surface::Api => answered!(Level::INFO),
        Surface::Registry(_) if latency > SLOW => answered!(Level::INFO),
        Surface::Registry(_) => answered!(Level::DEBUG),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_prefix_comes_off_only_as_whole_segments() {
        for (asked, routed) in [
            (
                "/tools/gw/npm/default/a%2fb?x=1",
                Some("/npm/default/a%2fb?x=1"),
            ),
            ("/tools/gw/", Some("/")),
            ("/tools/gw", Some("/")),
            ("/tools/gw?x=1", Some("/?x=1")),
            ("/tools/gwx/npm/default/a", None),
            ("/npm/default/a", None),
        ] {
            let stripped = without_prefix(&asked.parse().unwrap(), "/tools/gw/");
            assert_eq!(stripped.map(|uri| uri.to_string()).as_deref(), routed);
        }
    }
}
