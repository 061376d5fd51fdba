//! What orchestrators and Prometheus ask.

use std::sync::Arc;

use axum::{extract::State, response::IntoResponse, routing::get};
use http::{StatusCode, header};
use utoipa_axum::routes;

use crate::{Gateway, Problem, api::routes::Routes, auth::Access};

pub fn routes() -> Routes {
    Routes::new()
        .route(Access::Anyone, routes!(check_health))
        .route(Access::Anyone, routes!(check_readiness))
}

pub fn metrics_route() -> Routes {
    Routes::new().page(Access::Anyone, "/metrics", get(render_metrics))
}

/// Check that the process is alive
#[utoipa::path(get, path = "/healthz", tag = "Probes", responses((status = 200, body = str)))]
async fn check_health() -> &'static str {
    "ok\n"
}

/// Check that this replica should be sent requests
///
/// Answers 503 from the moment the replica is told to stop. Downloads wait on neither PostgreSQL
/// nor Redis, so an outage of those leaves it ready.
#[utoipa::path(get, path = "/readyz", tag = "Probes", responses((status = 200, body = str)))]
async fn check_readiness(State(gateway): State<Arc<Gateway>>) -> Result<&'static str, Problem> {
    if gateway.draining.is_cancelled() {
        let status = StatusCode::SERVICE_UNAVAILABLE;
        return Err(Problem::new(
            status,
            "stopping",
            "This replica is stopping.",
        ));
    }
    Ok("ok\n")
}

async fn render_metrics(State(gateway): State<Arc<Gateway>>) -> Result<impl IntoResponse, Problem> {
    let text = prometheus::TextEncoder::new()
        .encode_to_string(&gateway.metrics.gather())
        .map_err(Problem::internal)?;
    Ok(([(header::CONTENT_TYPE, prometheus::TEXT_FORMAT)], text))
}
