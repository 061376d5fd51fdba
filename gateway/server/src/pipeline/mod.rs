//! Connects the pipeline to this replica's snapshots, ledger, cache and database.

mod history;
mod listing_refresh;
mod pins;
mod releases;
mod sightings;
mod write_behind;

use std::{fs, sync::Arc};

use gateway_model::{Rulebook, ThreatData};
use gateway_outbound::Outbound;
use gateway_pipeline::{
    Pipeline,
    ports::{Ports, Rules},
};
use gateway_upstream::Upstreams;
use url::Url;

pub use self::{
    history::LedgerHistory,
    listing_refresh::ListingRefresh,
    pins::{StoredPins, follow_pins},
    releases::StoredReleases,
    sightings::follow_sightings,
};
use crate::{InvalidSetting, settings::Settings, snapshots::Snapshots, threats::Threats};

/// The rules that this replica has loaded.
pub struct LoadedRules {
    pub snapshots: Arc<Snapshots>,
    pub threats: Arc<Threats>,
}

impl Rules for LoadedRules {
    fn rulebook(&self) -> Arc<Rulebook> {
        self.snapshots.configuration()
    }

    fn threats(&self) -> Arc<ThreatData> {
        self.threats.current()
    }
}

pub fn start(
    settings: &Settings,
    public_url: &Url,
    outbound: &Outbound,
    ports: Ports,
) -> anyhow::Result<Arc<Pipeline>> {
    let (data_dir, budget) = (&settings.data_dir, settings.memory.budget());
    let settings = &settings.upstream;
    let temporary_dir = data_dir.join("transfers");
    fs::create_dir_all(&temporary_dir).map_err(|error| {
        let reason = format!("cannot create {}: {error}", temporary_dir.display());
        InvalidSetting::new("DATA_DIR", reason)
    })?;
    let token_dir = settings.upstream_token_dir.clone();
    if let Some(folder) = token_dir.as_ref().filter(|it| !it.is_dir()) {
        let reason = format!("{} is not a folder", folder.display());
        return Err(InvalidSetting::new("UPSTREAM_TOKEN_DIR", reason).into());
    }
    let metadata_dir = data_dir.join("metadata");
    let upstreams = Upstreams::start(outbound, &metadata_dir, settings.limits(&budget), token_dir)?;
    let settings = settings.for_pipeline(&budget, public_url.clone(), temporary_dir);
    Ok(Arc::new(Pipeline::new(settings, upstreams, ports)))
}
