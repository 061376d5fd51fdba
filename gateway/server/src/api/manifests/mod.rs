//! The whole configuration, out as manifests and back in.

use std::sync::Arc;

use axum::{
    body::Body,
    extract::State,
    response::{IntoResponse, Response},
};
use gateway_manifests::{Applied, ApplyRequest, Export, ManifestKind, Refusal};
use gateway_model::WithoutBom;
use gateway_store::{Actor, StoreError};
use http::{StatusCode, header};
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use crate::{
    Gateway, Problem,
    api::{
        deserialize::from_value,
        extract::{Caller, Json, Query, parse_object},
        routes::Routes,
    },
    auth::Access,
    uploads,
};

const MAX_BODY_BYTES: usize = 16 << 20;

pub fn routes() -> Routes {
    Routes::new()
        .route(Access::Auditor, routes!(export_manifests))
        .route(Access::Security, routes!(apply_manifests))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ExportQuery {
    /// Only these kinds, with commas between them, such as `Policy,Exception`.
    kind: Option<String>,
    #[param(inline)]
    format: Option<ManifestFormat>,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum ManifestFormat {
    Json,
    Yaml,
}

/// Export the configuration as manifests
///
/// They refer to Secrets and hold none. An API token also needs the read scope of each kind.
#[utoipa::path(get, path = "/api/admin/manifests", tag = "Manifests", params(ExportQuery),
    responses((status = 200, content((Export = "application/json"), (String = "application/yaml")))))]
async fn export_manifests(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Query(query): Query<ExportQuery>,
) -> Result<Response, Problem> {
    let kinds = match &query.kind {
        Some(names) => names.split(',').map(find_kind).collect::<Result<_, _>>()?,
        None => ManifestKind::ALL.to_vec(),
    };
    let actor = caller.actor();
    for kind in &kinds {
        require_scopes(&actor, *kind, "read")?;
    }
    let export = gateway_manifests::export(&gateway.store, &kinds).await?;
    let reserves = |item: &Value| item["spec"]["reservedNamespaces"][0].is_string();
    if export.items.iter().any(reserves) {
        require_scopes(&actor, ManifestKind::ReservedNamespace, "read")?;
    }
    let Some(ManifestFormat::Yaml) = query.format else {
        return Ok(Json(export).into_response());
    };
    let yaml = gateway_client::manifests_as_yaml(&export.items, &export.warnings);
    let headers = [
        (header::CONTENT_TYPE, "application/yaml"),
        (
            header::CONTENT_DISPOSITION,
            r#"attachment; filename="manifests.yaml""#,
        ),
    ];
    Ok((headers, yaml.map_err(Problem::internal)?).into_response())
}

/// Apply manifests
///
/// Writes all of them or none, and deletes the records of those that were applied before and are
/// now missing. An API token also needs the write scope of each kind that it sends or changes, even
/// for a dry run. The codes of a refusal are `manifests_rejected`, with `rejections`, and
/// `too_many_deletions` and `managed_by_operator`, with `changes`.
#[utoipa::path(post, path = "/api/admin/manifests", tag = "Manifests",
    request_body = ApplyRequest, responses((status = 200, body = Applied)))]
async fn apply_manifests(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    body: Body,
) -> Result<Json<Applied>, Problem> {
    let request: ApplyRequest = {
        let (body, _reservation) = uploads::read(&gateway.pipeline, body, MAX_BODY_BYTES).await?;
        from_value(parse_object(body.without_bom())?)?
    };
    let actor = caller.actor();
    let mut writable = ManifestKind::ALL.to_vec();
    writable.retain(|kind| require_scopes(&actor, *kind, "write").is_ok());
    let applied = gateway_manifests::apply(&gateway.store, &actor, &writable, &request).await;
    let (applied, mut change) = applied.map_err(|refusal| explain(refusal, &actor))?;

    let artifacts = &gateway.artifacts;
    let is_cache = |kind: &str| ManifestKind::find(kind) == Some(ManifestKind::CacheSettings);
    let changes_cache = applied.changes.iter().any(|it| is_cache(&it.kind));
    if changes_cache {
        let stored = change.cache_settings().await?;
        if stored.settings.or(artifacts.defaults()).lacks_size() {
            let reason = "is required in CacheSettings while the cache is on, as \
                          ARTIFACT_CACHE_MAX_SIZE_GB is not set";
            return Err(Problem::invalid("maxSizeGb", reason));
        }
    }
    if applied.written {
        gateway.commit(change).await?;
        if changes_cache && let Err(error) = artifacts.catch_up(&gateway.store).await {
            tracing::warn!(%error, "the new cache settings will apply here at the next poll");
        }
    }
    Ok(Json(applied))
}

fn find_kind(name: &str) -> Result<ManifestKind, Problem> {
    let mut kinds = ManifestKind::ALL.into_iter();
    let found = kinds.find(|kind| kind.name().eq_ignore_ascii_case(name.trim()));
    found.ok_or_else(|| {
        let kinds = ManifestKind::ALL.map(ManifestKind::name).join(", ");
        Problem::invalid("kind", format!("{name:?} is none of {kinds}"))
    })
}

/// `level` is `read` or `write`.
fn require_scopes(actor: &Actor, kind: ManifestKind, level: &str) -> Result<(), StoreError> {
    let purpose = format!("{level} manifests of the kind {kind:?}");
    let mut scopes = kind.topics().iter().map(|topic| format!("{topic}:{level}"));
    scopes.try_for_each(|scope| actor.require_scopes([scope.as_str()], &purpose))
}

fn explain(refusal: Refusal, actor: &Actor) -> Problem {
    let message = refusal.to_string();
    let conflict = |code, hint: &str, changes| {
        Problem::new(StatusCode::CONFLICT, code, format!("{message}; {hint}"))
            .with_member("changes", json!(changes))
    };
    match refusal {
        Refusal::Empty => Problem::invalid("manifests", &message),
        Refusal::Rejected(rejections) => {
            Problem::new(StatusCode::BAD_REQUEST, "manifests_rejected", &message)
                .with_member("rejections", json!(rejections))
        }
        Refusal::Forbidden(kind) => require_scopes(actor, kind, "write")
            .map_or_else(Problem::from, |()| Problem::internal(&message)),
        Refusal::OperatorOwns { changes, .. } => conflict(
            "managed_by_operator",
            "apply them with kubectl, or if that operator is gone, use --take-over",
            changes,
        ),
        Refusal::TooManyDeletions {
            missing, changes, ..
        } => conflict(
            "too_many_deletions",
            &format!("check the paths, or use --no-prune, or --max-deletions {missing}"),
            changes,
        ),
        Refusal::Store(error) => error.into(),
    }
}
