//! Who already has a package.

use std::sync::Arc;

use axum::{extract::State, response::Response};
use chrono::SecondsFormat;
use futures::{StreamExt, stream};
use gateway_model::{Ecosystem, PackageName, RecordedRelease, Version};
use gateway_store::{DownloadScope, Exposure, Store, StoreError};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;
use uuid::Uuid;

use crate::{
    Gateway, Problem,
    api::{
        csv,
        extract::{Json, Query},
        routes::Routes,
        visible_downloads::VisibleDownloads,
    },
    auth::Access,
};

const EXPORT_BATCH: usize = 1000;
const DESCRIPTORS_LEFT_OUT: &str = "Downloads of a .mod, .pom or .module file alone are not counted, \
    since resolvers also read those of versions that they do not pick. For a parent POM or a BOM, \
    which has no other file, see the Decision Ledger.";
const COLUMNS: [&str; 9] = [
    "ecosystem",
    "packageName",
    "version",
    "actor",
    "tokenName",
    "metadata",
    "count",
    "firstAt",
    "lastAt",
];

pub fn routes() -> Routes {
    Routes::new()
        .route(Access::AuditorOrLead, routes!(list_exposure))
        .route(Access::AuditorOrLead, routes!(export_exposure))
}

/// A package, an advisory or an alert.
#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
struct ExposureQuery {
    #[param(inline)]
    ecosystem: Option<Ecosystem>,
    /// In any equivalent spelling. Needs `ecosystem`.
    package_name: Option<String>,
    /// One exact version of that package. Left out or `*`: all.
    version: Option<String>,
    /// The id or an alias of an advisory, a malware entry or an incident. The other parameters
    /// narrow it.
    advisory: Option<String>,
    /// The versions that this alert was raised for, in place of `advisory`.
    alert_id: Option<Uuid>,
    /// Only downloads that were made as a member of this team.
    team_id: Option<Uuid>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Window {
    #[param(minimum = 1, maximum = 1000, default = 50)]
    limit: Option<u32>,
    offset: Option<u32>,
}

#[derive(Serialize, ToSchema)]
struct ExposurePage {
    items: Vec<Exposure>,
    total: i64,
    /// Why an empty answer does not mean that nobody is exposed, where that is so.
    notice: Option<String>,
}

impl ExposureQuery {
    fn scope(&self, visible: VisibleDownloads) -> Result<Option<DownloadScope>, Problem> {
        let scope = visible.for_filter(self.team_id)?;
        let Some(team) = self.team_id else {
            return Ok(scope);
        };
        Ok(Some(DownloadScope {
            teams: vec![team].into(),
            hidden_remotes: scope.map(|it| it.hidden_remotes).unwrap_or_default(),
        }))
    }

    /// The versions in the ledger that it is about. `None` for an advisory that is not known.
    async fn releases(
        &self,
        store: &Store,
        scope: Option<&DownloadScope>,
    ) -> Result<Option<Vec<RecordedRelease>>, Problem> {
        let (name, version) = self.package()?;
        let mut releases = match (self.alert_id, given(self.advisory.as_ref()), &name) {
            (Some(_), Some(_), _) => {
                return Err(Problem::invalid("alertId", "cannot be given with advisory"));
            }
            (Some(alert), None, _) => Some(store.recorded_releases_in_alert(alert, scope).await?),
            (None, Some(advisory), _) => store.recorded_releases_under(advisory).await?,
            (None, None, Some(name)) => Some(
                store
                    .recorded_releases_of(std::slice::from_ref(name))
                    .await?,
            ),
            (None, None, None) => {
                let reason = "is required, unless advisory is given";
                return Err(Problem::invalid("packageName", reason));
            }
        };
        if let Some(releases) = &mut releases {
            releases.retain(|it| {
                self.ecosystem
                    .is_none_or(|only| only == it.name.ecosystem())
                    && name.as_ref().is_none_or(|only| *only == it.name)
                    && version.as_ref().is_none_or(|only| *only == it.version)
            });
        }
        Ok(releases)
    }

    fn package(&self) -> Result<(Option<PackageName>, Option<Version>), Problem> {
        let version = given(self.version.as_ref()).filter(|text| *text != "*");
        let Some(name) = given(self.package_name.as_ref()) else {
            return match version {
                Some(_) => Err(Problem::invalid("packageName", "is required with version")),
                None => Ok((None, None)),
            };
        };
        let ecosystem = (self.ecosystem)
            .ok_or_else(|| Problem::invalid("ecosystem", "is required with packageName"))?;
        let name = PackageName::parse(ecosystem, name)
            .map_err(|error| Problem::invalid("packageName", error))?;
        let version = version.map(|text| Version::parse_entered(ecosystem, text));
        let version = (version.transpose()).map_err(|error| Problem::invalid("version", error))?;
        Ok((Some(name), version))
    }

    /// Whoever types `4.17` may mean 4.17.21 too, and must not take the answer for an all-clear.
    fn partial_version(&self) -> Option<String> {
        let version = given(self.version.as_ref())?;
        let parts: Vec<_> = version.trim_start_matches('v').split('.').collect();
        let is_partial = parts.len() < 3 && parts.iter().all(|it| it.parse::<u64>().is_ok());
        is_partial.then(|| {
            format!(
                "{version} is read as one exact version, so {version}.1 and the like are not \
                 counted. Leave the version out to see them all."
            )
        })
    }

    fn unknown_advisory(&self) -> String {
        let id = given(self.advisory.as_ref()).unwrap_or_default();
        format!(
            "No advisory or malware entry that the gateway has is known as {id}. Check the id, and \
             that the OSV feed of its ecosystem has synced."
        )
    }
}

fn given(parameter: Option<&String>) -> Option<&str> {
    Some(parameter?.trim()).filter(|text| !text.is_empty())
}

/// List who was served a package
///
/// An item for each version and each person or build, the latest first. A lead gets the downloads
/// that were made as a member of their teams.
#[utoipa::path(get, path = "/api/admin/exposure", tag = "Exposure", params(ExposureQuery, Window),
    responses((status = 200, body = ExposurePage)))]
async fn list_exposure(
    State(gateway): State<Arc<Gateway>>,
    visible: VisibleDownloads,
    Query(query): Query<ExposureQuery>,
    Query(Window { limit, offset }): Query<Window>,
) -> Result<Json<ExposurePage>, Problem> {
    gateway.ledger.flush().await;
    let releases = query.releases(&gateway.store, visible.0.as_ref()).await?;
    let scope = query.scope(visible)?;
    let mut notice = releases.is_none().then(|| query.unknown_advisory());
    let releases = releases.unwrap_or_default();
    let page = (gateway.store).exposure(&releases, scope.as_ref(), limit, offset);
    let page = page.await?;
    let has_descriptors = |it: Ecosystem| it.capabilities().has_graph_descriptors;
    let may_miss_some = match scope {
        // `releases` are the whole company's, so they must not shape a lead's answer.
        Some(_) => notice.is_none() && query.ecosystem.is_some_and(has_descriptors),
        None => (releases.iter()).any(|it| has_descriptors(it.name.ecosystem())),
    };
    if page.total == 0 && may_miss_some {
        notice = Some(DESCRIPTORS_LEFT_OUT.to_owned());
    }
    Ok(Json(ExposurePage {
        items: page.items,
        total: page.total,
        notice: query.partial_version().or(notice),
    }))
}

/// Export who was served a package as CSV
///
/// An advisory that the gateway does not know gets 404.
#[utoipa::path(get, path = "/api/admin/exposure/export", tag = "Exposure", params(ExposureQuery),
    responses((status = 200, body = String, content_type = "text/csv")))]
async fn export_exposure(
    State(gateway): State<Arc<Gateway>>,
    visible: VisibleDownloads,
    Query(query): Query<ExposureQuery>,
) -> Result<Response, Problem> {
    gateway.ledger.flush().await;
    let store = gateway.store.clone();
    let releases = query.releases(&store, visible.0.as_ref()).await?;
    let scope = query.scope(visible)?;
    let releases = releases.ok_or_else(|| Problem::not_found(query.unknown_advisory()))?;
    let rows = store.exposure_rows(&releases, scope.as_ref()).await?;
    let releases = Arc::new(releases);
    let batches = (stream::iter(rows).chunks(EXPORT_BATCH)).then(move |rows| {
        let (store, releases) = (store.clone(), Arc::clone(&releases));
        async move {
            let mut lines = String::new();
            for exposure in store.resolve_exposure(&releases, &rows).await? {
                push_line(&mut lines, &exposure)?;
            }
            Ok(lines)
        }
    });
    csv::attachment("exposure.csv", &COLUMNS, batches).await
}

fn push_line(lines: &mut String, exposure: &Exposure) -> Result<(), StoreError> {
    let metadata = exposure.metadata.as_ref();
    let metadata = metadata.map(serde_json::to_string);
    let cells: [&str; COLUMNS.len()] = [
        exposure.ecosystem.as_str(),
        &csv::verbatim(&exposure.package_name),
        &csv::verbatim(&exposure.version),
        &csv::verbatim(&exposure.actor),
        &csv::verbatim(exposure.token_name.as_deref().unwrap_or_default()),
        &metadata.transpose()?.unwrap_or_default(),
        &exposure.count.to_string(),
        &exposure.first_at.to_rfc3339_opts(SecondsFormat::Secs, true),
        &exposure.last_at.to_rfc3339_opts(SecondsFormat::Secs, true),
    ];
    csv::push_line(lines, cells);
    Ok(())
}
