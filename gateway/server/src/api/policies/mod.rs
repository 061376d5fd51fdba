//! Policies and their exceptions, and what a policy would do before it is enforced.

mod baseline;
mod exceptions;
mod lead_limits;
mod monitor;
mod monitor_export;
mod records;
mod replay;
mod rollouts;
mod waiver_decisions;
mod waiver_view;
mod waivers;
mod warnings;

use super::routes::Routes;

pub fn routes() -> Routes {
    Routes::new()
        .merge(records::routes())
        .merge(baseline::routes())
        .merge(replay::routes())
        .merge(monitor::routes())
        .merge(monitor_export::routes())
        .merge(exceptions::routes())
        .merge(rollouts::routes())
        .merge(waivers::routes())
        .merge(waiver_decisions::routes())
}
