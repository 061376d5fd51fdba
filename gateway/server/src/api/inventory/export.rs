//! A whole inventory as a file, written a batch of releases at a time.

use std::{mem, ops::Range, sync::Arc, time::Duration};

use axum::{
    body::Body,
    extract::{RawQuery, State},
    response::{IntoResponse, Response},
};
use futures::{Stream, StreamExt, TryStreamExt, stream, stream::BoxStream};
use gateway_store::{EventFilter, StoreError};
use http::header;
use serde::Deserialize;
use serde_json::Value;
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::Instant,
};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{
    cyclonedx,
    item::InventoryItem,
    releases::{Inventory, NOTICE},
    sbom::{Entries, Header, Layout, List},
    spdx, table,
};
use crate::{
    Gateway, Problem,
    api::{csv, events::LedgerQuery, routes::Routes, visible_downloads::VisibleDownloads},
    auth::Access,
};

const BATCH: usize = 1000;
/// For the whole export, and short of the 15 s after which some ingresses cut a request.
const LICENSE_WAIT: Duration = Duration::from_secs(10);
/// An export of more releases than this holds enough memory to be counted.
const LARGE: usize = 10_000;
static LARGE_EXPORTS: Semaphore = Semaphore::const_new(2);

pub fn routes() -> Routes {
    Routes::new().route(Access::AuditorOrLead, routes!(export_inventory))
}

#[derive(Clone, Copy, Default, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    Cyclonedx,
    Spdx,
    #[default]
    Csv,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ExportQuery {
    /// CycloneDX 1.6 or SPDX 2.3, both in JSON, or CSV, which is the default.
    #[param(inline)]
    format: Option<Format>,
    /// Only releases that are malware or have a vulnerability.
    affected: Option<bool>,
}

struct Export {
    gateway: Arc<Gateway>,
    inventory: Inventory,
    deadline: Instant,
    _permit: Option<SemaphorePermit<'static>>,
}

/// Export an inventory
///
/// Has every release that matches, whatever `limit` is.
#[utoipa::path(get, path = "/api/admin/inventory/export", tag = "Inventory",
    params(EventFilter, ExportQuery),
    responses((status = 200, content(
        (Object = "application/vnd.cyclonedx+json"),
        (Object = "application/spdx+json"),
        (String = "text/csv"),
    ))))]
async fn export_inventory(
    State(gateway): State<Arc<Gateway>>,
    visible: VisibleDownloads,
    RawQuery(asked): RawQuery,
    LedgerQuery(mut filter, query): LedgerQuery<ExportQuery>,
) -> Result<Response, Problem> {
    filter.scope = visible.for_filter(filter.team_id)?;
    let mut inventory = Inventory::read(&gateway, &filter).await?;
    let permit = (inventory.len() > LARGE).then(|| LARGE_EXPORTS.try_acquire());
    let permit = permit.transpose().map_err(|_| {
        let message = "Two large inventories are being exported already.";
        Problem::rate_limited(message, LICENSE_WAIT)
    })?;
    if query.affected == Some(true) {
        inventory.keep_only_affected();
    }
    let asked = format!("Exported with: {}", asked.unwrap_or_default());
    let remarks = [NOTICE.to_owned(), asked]
        .into_iter()
        .chain(inventory.warnings());
    let header = Header::new(subject(&gateway, &filter), remarks.collect());
    let export = Arc::new(Export {
        gateway,
        inventory,
        deadline: Instant::now() + LICENSE_WAIT,
        _permit: permit,
    });
    match query.format.unwrap_or_default() {
        Format::Cyclonedx => Ok(export.document(&cyclonedx::LAYOUT, &header)),
        Format::Spdx => Ok(export.document(&spdx::LAYOUT, &header)),
        Format::Csv => {
            let lines = stream::iter(export.batches()).then(move |batch| {
                let export = Arc::clone(&export);
                async move { Ok(table::lines(&export.items(batch).await?)) }
            });
            csv::attachment("inventory.csv", table::COLUMNS, lines).await
        }
    }
}

/// What people would call the part of the ledger that the filters choose.
fn subject(gateway: &Gateway, filter: &EventFilter) -> String {
    let rulebook = gateway.snapshots.configuration();
    let team = filter.team_id.and_then(|id| rulebook.team(id));
    let parts = (filter.project.iter())
        .chain(&filter.metadata)
        .chain(&filter.actor)
        .chain(team.map(|it| &it.spec.name));
    let parts: Vec<_> = parts
        .map(|it| it.trim())
        .filter(|it| !it.is_empty())
        .collect();
    if parts.is_empty() {
        return format!("Packages served by {}", gateway.public_url);
    }
    parts.join(" ")
}

impl Export {
    fn batches(&self) -> Vec<Range<usize>> {
        let total = self.inventory.len();
        let starts = (0..total).step_by(BATCH);
        starts
            .map(|start| start..total.min(start + BATCH))
            .collect()
    }

    async fn items(&self, batch: Range<usize>) -> Result<Vec<InventoryItem>, StoreError> {
        (self.inventory.items(&self.gateway, batch, self.deadline)).await
    }

    /// A failure midway cuts the connection, so that no client takes a part for the whole.
    fn document(self: &Arc<Self>, layout: &Layout, about: &Header) -> Response {
        let mut head = (layout.head)(about).to_string();
        // The lists follow, in place of the closing brace.
        head.pop();
        let [first, second] = layout.lists.each_ref().map(|it| self.list(it, about));
        let body = text(head)
            .chain(first)
            .chain(second)
            .chain(text("}\n".to_owned()));
        let disposition = format!("attachment; filename=\"{}\"", layout.file_name);
        let headers = [
            (header::CONTENT_TYPE, layout.content_type.to_owned()),
            (header::CONTENT_DISPOSITION, disposition),
        ];
        (headers, Body::from_stream(body)).into_response()
    }

    /// One more member of an object, with an entry on each line.
    fn list(
        self: &Arc<Self>,
        list: &List,
        about: &Header,
    ) -> BoxStream<'static, Result<String, StoreError>> {
        let (export, entries) = (Arc::clone(self), list.entries);
        let first = stream::iter([Ok((list.first)(about).into_iter().collect())]);
        let others = stream::iter(self.batches())
            .then(move |batch| Arc::clone(&export).entries(entries, batch));
        let mut separator = "\n";
        let lines = first.chain(others).map_ok(move |values| {
            let mut lines = String::new();
            for value in values {
                lines.push_str(mem::replace(&mut separator, ",\n"));
                lines.push_str(&value.to_string());
            }
            lines
        });
        let opening = text(format!(",\n\"{}\":[", list.name));
        opening.chain(lines).chain(text("\n]".to_owned())).boxed()
    }

    async fn entries(
        self: Arc<Self>,
        entries: Entries,
        batch: Range<usize>,
    ) -> Result<Vec<Value>, StoreError> {
        Ok(match entries {
            Entries::Each(write) => {
                let items = self.items(batch.clone()).await?;
                items
                    .iter()
                    .zip(batch)
                    .map(|(item, position)| write(item, position))
                    .collect()
            }
            Entries::Affected(write) => self
                .inventory
                .affected_items(batch)
                .iter()
                .flat_map(write)
                .collect(),
            Entries::Position(write) => batch.map(write).collect(),
        })
    }
}

fn text(piece: String) -> impl Stream<Item = Result<String, StoreError>> {
    stream::iter([Ok(piece)])
}
