//! A published list of bad versions becomes an incident.

use std::{collections::BTreeSet, sync::Arc};

use axum::{body::Body, extract::State};
use gateway_lockfiles::package_list::{self, Options, PackageList, SkippedLine};
use gateway_model::{Ecosystem, WithoutBom};
use gateway_store::{ImportedExposure, Incident, ListEntry};
use serde::{Deserialize, Serialize};
use tokio::task::spawn_blocking;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::malware::commit;
use crate::{
    Gateway, Problem,
    api::{
        deserialize::from_value,
        extract::{Caller, Json, parse_object},
        routes::Routes,
    },
    auth::Access,
    uploads,
};

const MAX_BODY_BYTES: usize = 8 << 20;

pub fn routes() -> Routes {
    Routes::new().route(Access::Security, routes!(import_malware))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct MalwareImport {
    /// The incident to open, or to add to. A dry run may leave it out.
    name: Option<String>,
    /// The list as it was published: lines, CSV, a Markdown table, package URLs or OSV JSON.
    text: String,
    /// For lines that do not name their own.
    ecosystem: Option<Ecosystem>,
    /// Blocks every version of a name that comes without one. Otherwise its line is rejected.
    #[serde(default)]
    all_versions: bool,
    /// Answers as if it had imported the list, and changes nothing.
    #[serde(default)]
    dry_run: bool,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct MalwareImportResult {
    dry_run: bool,
    /// In a dry run, the incident that it would add to, or null for a new one.
    incident: Option<Incident>,
    /// What was understood.
    entries: Vec<ImportedEntry>,
    /// How many of `entries` are new to the incident.
    added: usize,
    /// Lines that were not understood, or only in part.
    rejected: Vec<SkippedLine>,
    /// Headings, comments, remarks and repeats.
    ignored: Vec<SkippedLine>,
    warnings: Vec<String>,
    /// An API token without `exposure:read` gets the counts and no `items`.
    exposure: ImportedExposure,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct ImportedEntry {
    line: usize,
    ecosystem: Ecosystem,
    package_name: String,
    /// `1.2.3`, `>=1.2.0 <1.3.0` or `*`.
    versions: String,
}

/// Import a list of malware as one incident
///
/// All that is understood is blocked at once. Rejected lines do not stop the others, so look at a
/// dry run first. A name that an incident has already adds to that incident.
#[utoipa::path(post, path = "/api/admin/malicious-packages/import", tag = "Incidents",
    request_body = MalwareImport, responses((status = 200, body = MalwareImportResult)))]
async fn import_malware(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    body: Body,
) -> Result<Json<MalwareImportResult>, Problem> {
    let (body, _memory) = uploads::read(&gateway.pipeline, body, MAX_BODY_BYTES).await?;
    let (request, list) =
        (spawn_blocking(move || read(&body)).await).map_err(Problem::internal)??;
    let entries = list.entries.iter().map(|it| ListEntry {
        name: it.name.clone(),
        versions: it.versions.clone(),
        advisory: None,
    });
    let entries: Vec<_> = entries.collect();
    let (store, name) = (&gateway.store, request.name.unwrap_or_default());

    let (mut incident, added) = if request.dry_run {
        match store.incident_named(&name).await? {
            Some(incident) => {
                let added = store.count_unlisted(incident.id, &entries).await?;
                (Some(incident), added)
            }
            None => (None, entries.len()),
        }
    } else {
        // The block comes first, so that it waits for no search of the ledger.
        let mut change = store.change(&caller.actor()).await?;
        let (incident, added) = change.import_list(&name, &entries).await?;
        commit(&gateway, change).await?;
        (Some(incident), added)
    };

    gateway.ledger.flush().await;
    let imported = incident.as_ref().filter(|_| !request.dry_run);
    let mut exposure = store.exposure_to_list(&entries, imported).await?;
    if let Some(id) = imported.map(|it| it.id) {
        incident = Some(store.incident(id).await?);
    }
    if (caller
        .actor()
        .require_scopes(["exposure:read"], "see who has it"))
    .is_err()
    {
        exposure.items.clear();
    }
    let shown = list.entries.into_iter().map(|it| ImportedEntry {
        line: it.line,
        ecosystem: it.name.ecosystem(),
        package_name: it.name.to_string(),
        versions: it.versions.to_string(),
    });
    Ok(Json(MalwareImportResult {
        dry_run: request.dry_run,
        incident,
        entries: shown.collect(),
        added,
        rejected: list.rejected,
        ignored: list.ignored,
        warnings: warnings(&gateway, &entries),
        exposure,
    }))
}

fn read(body: &[u8]) -> Result<(MalwareImport, PackageList), Problem> {
    let request: MalwareImport = from_value(parse_object(body.without_bom())?)?;
    let name = request.name.as_deref().unwrap_or_default();
    if !(request.dry_run && name.trim().is_empty()) {
        Incident::check_name(name).map_err(|it| Problem::invalid(it.field, it.message))?;
    }
    if request.text.trim().is_empty() {
        return Err(Problem::invalid("text", "must not be empty"));
    }
    let options = Options {
        ecosystem: request.ecosystem,
        all_versions: request.all_versions,
    };
    let list = package_list::read(request.text.as_bytes(), options);
    let list = list.map_err(|broken| Problem::invalid("text", broken))?;
    if list.entries.is_empty() && !request.dry_run {
        let first = list.rejected.first();
        let cause = first.map(|it| format!("; line {}: {}", it.line, it.reason));
        let why = format!(
            "no package version was understood{}",
            cause.unwrap_or_default()
        );
        return Err(Problem::invalid("text", why));
    }
    Ok((request, list))
}

/// Lists about dependency confusion name the packages that were imitated.
fn warnings(gateway: &Gateway, entries: &[ListEntry]) -> Vec<String> {
    let rulebook = gateway.snapshots.configuration();
    let names: BTreeSet<_> = entries.iter().map(|it| &it.name).collect();
    let reserved = names
        .into_iter()
        .filter(|it| rulebook.reservation(it).is_some());
    let warning = |name| {
        format!("{name} is a reserved name, so your own package of that name is blocked too.")
    };
    reserved.map(warning).collect()
}
