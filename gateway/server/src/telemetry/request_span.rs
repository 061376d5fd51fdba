//! The span at the root of a request's trace.

use gateway_pipeline::CacheResult;
use gateway_upstream::STEP_TARGET;
use http::{HeaderMap, StatusCode, request::Parts};
use opentelemetry::{Context, propagation::TextMapPropagator, trace::TraceContextExt};
use opentelemetry_http::HeaderExtractor;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use tracing::{
    Span,
    field::{Empty, display},
};
use tracing_opentelemetry::OpenTelemetrySpanExt;

use super::{metrics::Surface, request_id::RequestId};

/// Continues the trace that the request's `traceparent` names, or begins one. The span is disabled
/// while traces are off, and for probes and pages. Otherwise it lies within `log_span`, which gets
/// the trace's id.
pub fn request_span(
    request: &Parts,
    surface: Surface,
    id: RequestId,
    log_span: impl Fn() -> Span,
) -> Span {
    let surface = match surface {
        Surface::Registry(ecosystem) => ecosystem.as_str(),
        Surface::Api => "api",
        Surface::Other => return Span::none(),
    };
    let span = tracing::info_span!(
        target: STEP_TARGET,
        parent: &log_span(),
        "request",
        otel.name = %format_args!("{} /{surface}", request.method),
        otel.kind = "server",
        http.request.method = request.method.as_str(),
        url.path = request.uri.path(),
        gateway.request_id = %id.0,
        http.response.status_code = Empty,
        gateway.cache = Empty,
        gateway.code = Empty,
        otel.status_code = Empty,
    );
    if span.is_disabled() {
        return span;
    }
    let headers = HeaderExtractor(&request.headers);
    let caller = TraceContextPropagator::new().extract_with_context(&Context::new(), &headers);
    if span.set_parent(caller).is_ok() {
        let trace_id = span.context().span().span_context().trace_id();
        log_span().record("traceId", display(trace_id));
    }
    span
}

/// `code` is that of the error in the answer's body.
pub fn record_answer(span: &Span, status: StatusCode, headers: &HeaderMap, code: Option<&str>) {
    span.record("http.response.status_code", i64::from(status.as_u16()));
    span.record(
        "gateway.cache",
        CacheResult::of(headers).map(CacheResult::label),
    );
    span.record("gateway.code", code);
    if status.is_server_error() {
        span.record("otel.status_code", "error");
    }
}
