//! Keeping what a project's lockfile pins.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use axum::{body::Body, extract::State};
use gateway_lockfiles::{Format, Lockfile, MAX_BYTES};
use gateway_model::{self as model, DEFAULT_REPOSITORY, ExceptionSpec, Policy};
use gateway_store::ProjectVersions;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;
use uuid::Uuid;

use super::plan::{self, MAX_PROJECT_BYTES};
use crate::{
    Gateway, Problem,
    api::{
        extract::{Caller, Json, Path, Query},
        policies::replay::Replay,
        routes::Routes,
    },
    auth::Access,
    uploads,
};

pub fn routes() -> Routes {
    Routes::new().route(Access::Security, routes!(keep_lockfile))
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
struct KeepQuery {
    /// `repository` in the metadata of the project's CI tokens.
    #[param(example = "acme/shop")]
    project: String,
    /// The file's name or path, which tells its format.
    #[param(example = "package-lock.json")]
    filename: String,
    /// The name or id of the account that builds it. Default: those that the rollout has for it,
    /// or else the ledger.
    service_account: Option<String>,
    /// The key of the repository that the project installs from.
    #[param(default = "default")]
    repository: Option<String>,
}

/// The file's bytes, as for a lockfile check.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
struct KeptLockfileBytes(Body);

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct KeptLockfile {
    /// How many versions the project keeps now that it did not before.
    added: usize,
    /// How many of the file's versions lacked a fact or a feed, and are kept in case the policy
    /// matches them.
    unjudged: usize,
    /// How many entries name no exact version of a registry's package. They cannot be kept.
    unpinned: usize,
    service_accounts: Vec<String>,
}

/// Keep what a lockfile pins
///
/// The project keeps those of the file's versions that the rollout's policy would stop. It never
/// keeps malware. Upload each of a project's lockfiles in turn.
#[utoipa::path(post, path = "/api/admin/rollouts/{id}/lockfiles", tag = "Rollouts",
    params(("id" = Uuid, Path), KeepQuery),
    request_body(content = inline(KeptLockfileBytes), content_type = "application/octet-stream"),
    responses((status = 200, body = KeptLockfile)))]
async fn keep_lockfile(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Path(id): Path<Uuid>,
    Query(query): Query<KeepQuery>,
    body: Body,
) -> Result<Json<KeptLockfile>, Problem> {
    ExceptionSpec::check_project("project", &query.project)?;
    if query.project.len() > MAX_PROJECT_BYTES {
        return Err(Problem::invalid("project", "is too long"));
    }
    let policy_id = gateway.store.rollout(id).await?.policy_id;
    let policy: Policy = gateway.store.get(policy_id).await?;
    let lockfile = read(&gateway, &query.filename, KeptLockfileBytes(body)).await?;
    let replay = Replay::begin(&gateway, None, None, None).await?;
    let accounts = builders(&gateway, &replay, id, &query).await?;

    let rulebook = gateway.snapshots.configuration();
    let repository = query.repository.as_deref().unwrap_or(DEFAULT_REPOSITORY);
    let metadata = (model::Caller::PROJECT_KEY.to_owned(), query.project.clone());
    let metadata = Arc::new(BTreeMap::from([metadata]));
    let (mut stopped, mut teams) = (BTreeMap::new(), BTreeSet::<Uuid>::new());
    // Each by itself, since their teams may have other policies and exceptions.
    for (name, &account) in &accounts {
        let build = model::Caller {
            actor: name.as_str().into(),
            service_account_id: Some(account),
            metadata: Some(Arc::clone(&metadata)),
            teams: rulebook.teams_of(account),
            ..model::Caller::default()
        };
        let pins = lockfile.pins.clone();
        let planned = Box::pin(gateway.pipeline.plan_downloads(&build, repository, pins)).await?;
        let tally = Box::pin(replay.tally(planned, plan::draft(&replay, &rulebook, &policy)));
        let Ok(tally) = tally.await;
        for version in tally.stopped() {
            let release = (
                version.release.name.clone(),
                version.release.version.clone(),
            );
            stopped.insert(release, version.is_unjudged);
        }
        teams.extend(build.teams.iter());
    }
    let project = ProjectVersions {
        project: query.project,
        service_account_ids: accounts.values().copied().sorted().collect(),
        team_ids: teams.into_iter().collect(),
        releases: stopped.keys().cloned().collect(),
    };

    let mut change = gateway.store.change(&caller.actor()).await?;
    let rollout = change.rollout(id).await?;
    let added = Box::pin(change.keep_in_rollout(&rollout, &project)).await?;
    gateway.commit(change).await?;
    Ok(Json(KeptLockfile {
        added,
        unjudged: stopped.values().filter(|&&it| it).count(),
        unpinned: lockfile.unjudged.len(),
        service_accounts: accounts.into_keys().collect(),
    }))
}

async fn read(
    gateway: &Gateway,
    filename: &str,
    body: KeptLockfileBytes,
) -> Result<Lockfile, Problem> {
    let format = Format::of(filename).map_err(|error| Problem::invalid("filename", error))?;
    let (bytes, _reservation) = uploads::read(&gateway.pipeline, body.0, MAX_BYTES).await?;
    let parsing = tokio::task::spawn_blocking(move || format.with_content(&bytes).read(&bytes));
    parsing.await.map_err(Problem::internal)?.map_err(|broken| {
        Problem::bad_request(format!("{filename}, {broken}")).with_member("line", broken.line)
    })
}

/// The project's service accounts, by name. There is at least one.
async fn builders(
    gateway: &Gateway,
    replay: &Replay<'_>,
    rollout_id: Uuid,
    query: &KeepQuery,
) -> Result<BTreeMap<String, Uuid>, Problem> {
    let accounts = (replay.service_accounts.iter()).map(|(name, &id)| (name.clone(), id));
    let (found, reason): (BTreeMap<_, _>, _) = if let Some(given) = &query.service_account {
        let is_given = |(name, id): &(String, Uuid)| name == given || given.parse() == Ok(*id);
        let reason = format!("there is no service account {given:?}");
        (accounts.filter(is_given).collect(), reason)
    } else if let Some(known) = (gateway.store.kept_accounts(rollout_id, &query.project)).await? {
        // The ledger may by now have others, who have only claimed the project's name.
        let reason = "is needed, as the accounts that built this project are deleted".to_owned();
        (
            accounts.filter(|it| known.contains(&it.1)).collect(),
            reason,
        )
    } else {
        let facets = gateway.store.ledger_facets(None).await?.into_values();
        let builds = facets.filter(|it| it.served && it.project.as_ref() == Some(&query.project));
        let actors: Vec<_> = builds.map(|it| it.actor).unique().collect();
        let reason = "is needed, as the ledger has no build of this project".to_owned();
        (
            accounts.filter(|it| actors.contains(&it.0)).collect(),
            reason,
        )
    };
    if found.is_empty() {
        return Err(Problem::invalid("serviceAccount", reason));
    }
    Ok(found)
}
