//! An inventory, a page at a time.

use std::{sync::Arc, time::Duration};

use axum::extract::State;
use gateway_store::EventFilter;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{
    item::InventoryItem,
    releases::{Inventory, NOTICE},
};
use crate::{
    Gateway, Problem,
    api::{
        events::LedgerQuery, extract::Json, routes::Routes, visible_downloads::VisibleDownloads,
    },
    auth::Access,
};

const DEFAULT_LIMIT: u32 = 50;
const MAX_LIMIT: u32 = 1000;
const LICENSE_WAIT: Duration = Duration::from_secs(2);

pub fn routes() -> Routes {
    Routes::new().route(Access::AuditorOrLead, routes!(list_inventory))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct InventoryQuery {
    /// How many releases to skip.
    offset: Option<u32>,
    /// Only releases that are malware or have a vulnerability.
    affected: Option<bool>,
}

#[derive(Serialize, ToSchema)]
struct InventoryPage {
    /// By package name.
    items: Vec<InventoryItem>,
    total: usize,
    /// How many of `total` are malware.
    malware: usize,
    /// How many of `total` have a vulnerability.
    vulnerable: usize,
    /// What an inventory cannot show.
    notice: &'static str,
    /// The feeds that are missing or stale.
    warnings: Vec<String>,
}

/// List the releases that were served
///
/// Takes the filters of the Decision Ledger, such as a project, a team or a build's metadata.
/// Installs from a client's own cache are not in it. A lead gets what their teams were served.
#[utoipa::path(get, path = "/api/admin/inventory", tag = "Inventory",
    params(EventFilter, InventoryQuery), responses((status = 200, body = InventoryPage)))]
async fn list_inventory(
    State(gateway): State<Arc<Gateway>>,
    visible: VisibleDownloads,
    LedgerQuery(mut filter, query): LedgerQuery<InventoryQuery>,
) -> Result<Json<InventoryPage>, Problem> {
    filter.scope = visible.for_filter(filter.team_id)?;
    let limit = filter.limit.unwrap_or(DEFAULT_LIMIT);
    if !(1..=MAX_LIMIT).contains(&limit) {
        let reason = format!("must be between 1 and {MAX_LIMIT}");
        return Err(Problem::invalid("limit", reason));
    }
    let mut inventory = Inventory::read(&gateway, &filter).await?;
    if query.affected == Some(true) {
        inventory.keep_only_affected();
    }
    let first = query.offset.unwrap_or_default() as usize;
    let (positions, deadline) = (first..first + limit as usize, Instant::now() + LICENSE_WAIT);
    Ok(Json(InventoryPage {
        items: inventory.items(&gateway, positions, deadline).await?,
        total: inventory.len(),
        malware: inventory.count_malware(),
        vulnerable: inventory.count_vulnerable(),
        notice: NOTICE,
        warnings: inventory.warnings(),
    }))
}
