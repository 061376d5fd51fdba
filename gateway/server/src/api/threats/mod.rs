//! Malware and advisories: where they come from, and who is exposed to them.

mod content_changes;
mod exposure;
mod exposure_alerts;
mod feeds;
mod import;
mod incident_report;
mod incidents;
mod malware;

use super::routes::Routes;

pub fn routes() -> Routes {
    Routes::new()
        .merge(malware::routes())
        .merge(import::routes())
        .merge(incidents::routes())
        .merge(incident_report::routes())
        .merge(feeds::routes())
        .merge(content_changes::routes())
        .merge(exposure::routes())
        .merge(exposure_alerts::routes())
}
