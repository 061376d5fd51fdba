//! Running the gateway: its cache, its jobs and its probes.

mod artifact_cache;
mod families;
mod jobs;
mod memory_metrics;
mod metrics;
mod probes;
mod remote_metrics;

pub(super) use self::{
    jobs::request_job,
    metrics::{loopback_metrics_route, metrics_route},
};
use super::routes::Routes;

pub fn routes() -> Routes {
    Routes::new()
        .merge(artifact_cache::routes())
        .merge(jobs::routes())
        .merge(probes::routes())
}
