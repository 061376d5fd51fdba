//! The artifact cache as the gateway runs it: settings and purges from the database, and figures for
//! the replica table and Prometheus.

mod background;
mod hit_share;
mod metrics;
mod settings;
mod state;

pub use self::{background::start, settings::ArtifactSettings, state::Artifacts};
