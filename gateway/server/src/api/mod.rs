//! The REST API, its reference and the probes: everything that is not a package download.

mod artifact_cache;
mod ci_tokens;
mod collisions;
mod console;
mod console_sessions;
mod csv;
mod dashboard;
mod event_export;
mod events;
mod exceptions;
mod exposure;
mod exposure_alerts;
mod extended_schemas;
pub mod extract;
mod feeds;
mod jobs;
mod lockfile_check;
mod malware;
mod minter;
mod monitor;
mod monitor_export;
mod namespaces;
mod package_check;
mod password_links;
mod policies;
mod policy_warnings;
mod probes;
mod reference;
mod registry_tokens;
mod replay;
mod repositories;
pub mod routes;
mod service_accounts;
mod sessions;
mod setup;
mod signin_settings;
mod sso_flows;
mod sso_providers;
mod stream_destinations;
mod subset;
mod trust_rules;
mod users;
mod waivers;
mod webhooks;

use std::sync::Arc;

use axum::Router;
use serde_json::Value;

use self::routes::Routes;
use crate::Gateway;

fn endpoints() -> Routes {
    Routes::new()
        .merge(sessions::routes())
        .merge(password_links::routes())
        .merge(console_sessions::routes())
        .merge(registry_tokens::routes())
        .merge(policies::routes())
        .merge(replay::routes())
        .merge(monitor::routes())
        .merge(monitor_export::routes())
        .merge(exceptions::routes())
        .merge(waivers::routes())
        .merge(repositories::routes())
        .merge(namespaces::routes())
        .merge(collisions::routes())
        .merge(package_check::routes())
        .merge(lockfile_check::routes())
        .merge(setup::routes())
        .merge(users::routes())
        .merge(sso_providers::routes())
        .merge(signin_settings::routes())
        .merge(sso_flows::routes())
        .merge(service_accounts::routes())
        .merge(ci_tokens::routes())
        .merge(trust_rules::routes())
        .merge(artifact_cache::routes())
        .merge(malware::routes())
        .merge(exposure::routes())
        .merge(exposure_alerts::routes())
        .merge(feeds::routes())
        .merge(jobs::routes())
        .merge(webhooks::routes())
        .merge(stream_destinations::routes())
        .merge(dashboard::routes())
        .merge(events::routes())
        .merge(event_export::routes())
        .merge(probes::routes())
        .merge(console::routes())
}

pub fn document() -> Value {
    let mut document = serde_json::json!(endpoints().into_document());
    extended_schemas::open_extended_schemas(&mut document);
    document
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
