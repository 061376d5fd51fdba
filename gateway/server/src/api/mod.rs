//! The REST API, its reference and the probes: everything that is not a package download.

pub mod extract;
mod probes;
mod reference;
pub mod routes;

use std::sync::Arc;

use axum::Router;
use utoipa::openapi::OpenApi;

use self::routes::Routes;
use crate::Gateway;

fn endpoints() -> Routes {
    Routes::new().merge(probes::routes())
}

pub fn document() -> OpenApi {
    endpoints().into_document()
}

pub fn router(gateway: &Arc<Gateway>) -> Router {
    let mut routes = endpoints().merge(reference::routes(document(), &gateway.public_url));
    if gateway.settings.listener.metrics_addr.is_none() {
        routes = routes.merge(probes::metrics_route());
    }
    routes.into_router(gateway)
}

/// What `METRICS_ADDR` serves.
pub fn metrics_router(gateway: &Arc<Gateway>) -> Router {
    probes::metrics_route().into_router(gateway)
}
