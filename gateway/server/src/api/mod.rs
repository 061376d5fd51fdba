//! The REST API, its reference and the probes: everything that is not a package download.
//!
//! Each folder is a topic with its handlers. The files beside the folders are what topics share.

mod accounts;
mod answer_for;
mod authority;
mod checks;
mod conditional;
mod console;
mod csv;
mod deliveries;
mod deserialize;
mod events;
mod extract;
mod inventory;
mod manifests;
mod openapi;
mod operations;
mod policies;
mod repositories;
mod routes;
mod scim;
mod session_cookie;
mod signin;
mod subset;
mod teams;
mod threats;
mod visible_downloads;

use std::sync::Arc;

use axum::Router;
use serde_json::Value;

use self::routes::Routes;
use crate::Gateway;

fn endpoints() -> Routes {
    Routes::new()
        .merge(accounts::routes())
        .merge(signin::routes())
        .merge(scim::routes())
        .merge(teams::routes())
        .merge(policies::routes())
        .merge(repositories::routes())
        .merge(checks::routes())
        .merge(threats::routes())
        .merge(events::routes())
        .merge(inventory::routes())
        .merge(deliveries::routes())
        .merge(manifests::routes())
        .merge(operations::routes())
        .merge(console::routes())
}

pub fn document() -> Value {
    let mut document = serde_json::json!(endpoints().into_document());
    openapi::open_extended_schemas(&mut document);
    openapi::loosen_stored_schemas(&mut document);
    document
}

pub fn router(gateway: &Arc<Gateway>) -> Router {
    let mut routes = endpoints().merge(openapi::routes(document(), &gateway.public_url));
    if gateway.settings.listener.metrics_addr.is_none() {
        routes = routes.merge(operations::loopback_metrics_route());
    }
    routes
        .into_router(gateway)
        .layer(axum::middleware::from_fn(scim::reword_errors))
}

/// What `METRICS_ADDR` serves.
pub fn metrics_router(gateway: &Arc<Gateway>) -> Router {
    operations::metrics_route().into_router(gateway)
}
