//! The artifact cache as the gateway uses it: hits as HTTP responses, settings and purges from the
//! database, and figures for the replica table and Prometheus.

mod background;
mod cache_result;
mod conditions;
mod fill;
mod hit_share;
mod metrics;
mod response;
mod settings;
mod state;

pub use gateway_cache::{FileId, Key};

pub use self::{
    background::start, cache_result::CacheResult, fill::Fill, response::respond,
    settings::ArtifactSettings, state::Artifacts,
};
