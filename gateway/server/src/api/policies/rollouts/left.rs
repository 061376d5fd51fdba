//! What is left of a rollout, and dropping a project from it.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use axum::{extract::State, response::NoContent};
use chrono::{TimeDelta, Utc};
use gateway_model::Invalid;
use gateway_store::{KeptProject, KeptTeam, KeptVersion, Page, PageRequest};
use itertools::Itertools;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;
use uuid::Uuid;

use super::plan::MAX_PROJECT_BYTES;
use crate::{
    Gateway, Problem,
    api::{
        extract::{Caller, Json, Path, Query},
        routes::Routes,
    },
    auth::Access,
};

/// A version that a project has not downloaded for this long no longer counts as in use.
const IN_USE: TimeDelta = TimeDelta::days(7);

pub fn routes() -> Routes {
    Routes::new()
        .route(Access::Auditor, routes!(list_kept_projects))
        .route(Access::Security, routes!(drop_kept_project))
        .route(Access::Auditor, routes!(list_kept_teams))
        .route(Access::Auditor, routes!(list_kept_versions))
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
struct ProjectsQuery {
    /// Only the projects of this team.
    team_id: Option<Uuid>,
    #[param(minimum = 1, maximum = 200, default = 50)]
    limit: Option<u32>,
    offset: Option<u32>,
    /// Only projects whose name contains this text.
    search: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct OneProject {
    #[param(example = "acme/shop")]
    project: String,
}

impl OneProject {
    fn checked(self) -> Result<String, Invalid> {
        Invalid::check_prose("project", &self.project, MAX_PROJECT_BYTES).map(|()| self.project)
    }
}

/// List a rollout's projects
#[utoipa::path(get, path = "/api/admin/rollouts/{id}/projects", tag = "Rollouts",
    params(("id" = Uuid, Path), ProjectsQuery),
    responses((status = 200, body = Page<KeptProject>)))]
async fn list_kept_projects(
    State(gateway): State<Arc<Gateway>>,
    Path(id): Path<Uuid>,
    Query(query): Query<ProjectsQuery>,
) -> Result<Json<Page<KeptProject>>, Problem> {
    let request = PageRequest {
        limit: query.limit,
        offset: query.offset,
        search: query.search,
    };
    let store = &gateway.store;
    let mut page = store.kept_projects(id, query.team_id, &request).await?;
    let projects: Vec<_> = page.items.iter().map(|it| it.project.clone()).collect();
    let versions = kept_versions(&gateway, id, &projects).await?;
    let in_use = versions.iter().filter(|it| it.in_use);
    let in_use = in_use.counts_by(|it| &it.project);
    for project in &mut page.items {
        project.in_use = in_use.get(&project.project).copied().unwrap_or_default();
    }
    Ok(Json(page))
}

/// Drop a project from a rollout
///
/// The people in its teams lose the versions that none of their other projects keeps.
#[utoipa::path(delete, path = "/api/admin/rollouts/{id}/projects", tag = "Rollouts",
    params(("id" = Uuid, Path), OneProject), responses((status = 204)))]
async fn drop_kept_project(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Path(id): Path<Uuid>,
    Query(query): Query<OneProject>,
) -> Result<NoContent, Problem> {
    let project = query.checked()?;
    let mut change = gateway.store.change(&caller.actor()).await?;
    change.drop_from_rollout(id, &project).await?;
    gateway.commit(change).await?;
    Ok(NoContent)
}

/// Count a rollout's projects and versions by team
#[utoipa::path(get, path = "/api/admin/rollouts/{id}/teams", tag = "Rollouts",
    params(("id" = Uuid, Path), PageRequest), responses((status = 200, body = Page<KeptTeam>)))]
async fn list_kept_teams(
    State(gateway): State<Arc<Gateway>>,
    Path(id): Path<Uuid>,
    Query(page): Query<PageRequest>,
) -> Result<Json<Page<KeptTeam>>, Problem> {
    Ok(Json(gateway.store.kept_teams(id, &page).await?))
}

/// List the versions that a project keeps
#[utoipa::path(get, path = "/api/admin/rollouts/{id}/versions", tag = "Rollouts",
    params(("id" = Uuid, Path), OneProject), responses((status = 200, body = Page<KeptVersion>)))]
async fn list_kept_versions(
    State(gateway): State<Arc<Gateway>>,
    Path(id): Path<Uuid>,
    Query(query): Query<OneProject>,
) -> Result<Json<Page<KeptVersion>>, Problem> {
    let versions = kept_versions(&gateway, id, &[query.checked()?]).await?;
    Ok(Json(Page::whole(versions)))
}

/// Marks those that are in use.
async fn kept_versions(
    gateway: &Gateway,
    id: Uuid,
    projects: &[String],
) -> Result<Vec<KeptVersion>, Problem> {
    let store = &gateway.store;
    let mut kept = store.kept_versions(id, projects).await?;
    if kept.is_empty() {
        return Ok(kept);
    }
    gateway.ledger.flush().await;
    let mut facets = store.ledger_facets(None).await?;
    facets.retain(|_, it| {
        it.served && !it.descriptor && it.project.as_ref().is_some_and(|it| projects.contains(it))
    });
    let facet_ids: Vec<_> = facets.keys().copied().collect();
    let downloaded = (store.releases_by_facet(&facet_ids, Utc::now() - IN_USE)).await?;
    let mut used = HashSet::new();
    for (facet_id, releases) in downloaded {
        let project = facets.get(&facet_id).and_then(|it| it.project.as_deref());
        used.extend(releases.into_iter().map(|release| (project, release)));
    }
    let releases = kept.iter().filter_map(KeptVersion::release);
    let packages: Vec<_> = releases.map(|(name, _)| name).unique().collect();
    let recorded = store.recorded_releases_of(&packages).await?.into_iter();
    let ids: HashMap<_, _> = recorded.map(|it| ((it.name, it.version), it.id)).collect();
    for version in &mut kept {
        let id = version.release().and_then(|it| ids.get(&it).copied());
        version.in_use = id.is_some_and(|id| used.contains(&(Some(version.project.as_str()), id)));
    }
    Ok(kept)
}
