//! What Prometheus asks.

use std::sync::Arc;

use axum::{Extension, extract::State, response::IntoResponse, routing::get};
use http::{Version, header};

use super::{families::Families, memory_metrics, remote_metrics};
use crate::{Gateway, Problem, api::routes::Routes, auth::Access, client_address::ClientAddress};

/// For `METRICS_ADDR`.
pub fn metrics_route() -> Routes {
    Routes::new().page(Access::Anyone, "/metrics", get(render_metrics))
}

/// For the main listener, which strangers can reach.
pub fn loopback_metrics_route() -> Routes {
    Routes::new().page(Access::Anyone, "/metrics", get(render_for_loopback))
}

async fn render_for_loopback(
    gateway: State<Arc<Gateway>>,
    Extension(client): Extension<ClientAddress>,
    version: Version,
) -> Result<impl IntoResponse, Problem> {
    // A bare `proxy_pass` of nginx rewrites `Host` and adds no header, but speaks HTTP/1.0.
    if !client.is_direct_loopback || version < Version::HTTP_11 {
        return Err(Problem::not_found(
            "On this address, /metrics answers only direct HTTP/1.1 requests for localhost. \
             Set METRICS_ADDR to scrape it from elsewhere.",
        ));
    }
    render_metrics(gateway).await
}

async fn render_metrics(State(gateway): State<Arc<Gateway>>) -> Result<impl IntoResponse, Problem> {
    let mut current = Families::default();
    remote_metrics::add(&mut current, &gateway);
    memory_metrics::add(&mut current, &gateway);
    let mut families = gateway.metrics.gather();
    families.extend(current.into_vec());
    let text = prometheus::TextEncoder::new()
        .encode_to_string(&families)
        .map_err(Problem::internal)?;
    Ok(([(header::CONTENT_TYPE, prometheus::TEXT_FORMAT)], text))
}
