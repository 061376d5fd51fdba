//! The accounts that build pipelines mint their tokens with.

use std::{collections::HashSet, sync::Arc, time::Duration};

use axum::{extract::State, response::NoContent};
use gateway_store::{Page, PageRequest, ServiceAccount};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;
use uuid::Uuid;

use crate::{
    Gateway, Problem,
    api::{
        extract::{Caller, Created, Json, Path, Query},
        routes::Routes,
    },
    auth::{Access, KeyKind},
    settings::parse_duration,
};

const DEFAULT_OVERLAP: Duration = Duration::from_hours(24);

pub fn routes() -> Routes {
    Routes::new()
        .route(Access::Auditor, routes!(list_service_accounts))
        .route(Access::Security, routes!(create_service_account))
        .route(Access::Auditor, routes!(show_service_account))
        .route(Access::Security, routes!(rotate_key))
        .route(
            Access::Security,
            routes!(update_service_account, delete_service_account),
        )
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ServiceAccountRequest {
    name: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ServiceAccountChanges {
    name: Option<String>,
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct KeyRotation {
    /// How long earlier keys go on working: from `0s` to `30d`, by default `1d`.
    #[schema(example = "1d")]
    overlap: Option<String>,
    /// Also revokes every CI token that the account has minted. It needs an `overlap` of `0s`.
    revoke_ci_tokens: Option<bool>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct ServiceAccountWithKey {
    #[serde(flatten)]
    account: ServiceAccount,
    /// Mints CI tokens and checks packages. Shown only this once.
    key: String,
    /// How many CI tokens a rotation with `revokeCiTokens` ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    revoked_ci_tokens: Option<i64>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct ShownServiceAccount {
    #[serde(flatten)]
    account: ServiceAccount,
    /// Its key comes from its manifest's Secret, and is rotated only there.
    has_manifest_key: bool,
}

impl ShownServiceAccount {
    fn new(account: ServiceAccount, declared: &HashSet<Uuid>) -> Self {
        Self {
            has_manifest_key: declared.contains(&account.id),
            account,
        }
    }
}

/// List service accounts
#[utoipa::path(get, path = "/api/admin/service-accounts", tag = "Service accounts",
    params(PageRequest), responses((status = 200, body = Page<ShownServiceAccount>)))]
async fn list_service_accounts(
    State(gateway): State<Arc<Gateway>>,
    Query(page): Query<PageRequest>,
) -> Result<Json<Page<ShownServiceAccount>>, Problem> {
    let accounts = gateway.store.service_accounts(&page).await?;
    let declared = gateway.store.accounts_with_declared_keys().await?;
    let shown = accounts.map(|it| ShownServiceAccount::new(it, &declared));
    Ok(Json(shown))
}

/// Add a service account
#[utoipa::path(post, path = "/api/admin/service-accounts", tag = "Service accounts",
    request_body = ServiceAccountRequest, responses((status = 201, body = ServiceAccountWithKey)))]
async fn create_service_account(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Json(request): Json<ServiceAccountRequest>,
) -> Result<Created<ServiceAccountWithKey>, Problem> {
    let (key, hash) = gateway.auth.keys.generate(KeyKind::ServiceAccount);
    let mut change = gateway.store.change(&caller.actor()).await?;
    let account = change.create_service_account(&request.name, hash).await?;
    gateway.commit(change).await?;
    Ok(Created(ServiceAccountWithKey {
        account,
        key,
        revoked_ci_tokens: None,
    }))
}

/// Show a service account
#[utoipa::path(get, path = "/api/admin/service-accounts/{id}", tag = "Service accounts",
    params(("id" = Uuid, Path)), responses((status = 200, body = ShownServiceAccount)))]
async fn show_service_account(
    State(gateway): State<Arc<Gateway>>,
    Path(id): Path<Uuid>,
) -> Result<Json<ShownServiceAccount>, Problem> {
    let account = gateway.store.service_account(id).await?;
    let declared = gateway.store.accounts_with_declared_keys().await?;
    Ok(Json(ShownServiceAccount::new(account, &declared)))
}

/// Rename a service account
///
/// Its key goes on working. CI tokens that it has minted keep the old name until they expire.
#[utoipa::path(put, path = "/api/admin/service-accounts/{id}", tag = "Service accounts",
    params(("id" = Uuid, Path)), request_body = ServiceAccountChanges,
    responses((status = 200, body = ServiceAccount)))]
async fn update_service_account(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Path(id): Path<Uuid>,
    Json(changes): Json<ServiceAccountChanges>,
) -> Result<Json<ServiceAccount>, Problem> {
    let Some(name) = changes.name else {
        return Ok(Json(gateway.store.service_account(id).await?));
    };
    let mut change = gateway.store.change(&caller.actor()).await?;
    let account = change.rename_service_account(id, &name).await?;
    gateway.commit(change).await?;
    Ok(Json(account))
}

/// Rotate a service account's key
///
/// The new key works at once, and earlier ones until the overlap ends. CI tokens go on working,
/// unless `revokeCiTokens` is true.
#[utoipa::path(post, path = "/api/admin/service-accounts/{id}/rotate-key", tag = "Service accounts",
    params(("id" = Uuid, Path)), request_body = Option<KeyRotation>,
    responses((status = 200, body = ServiceAccountWithKey)))]
async fn rotate_key(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Path(id): Path<Uuid>,
    rotation: Option<Json<KeyRotation>>,
) -> Result<Json<ServiceAccountWithKey>, Problem> {
    let rotation = rotation.map(|Json(rotation)| rotation).unwrap_or_default();
    let overlap = match rotation.overlap {
        Some(text) => parse_duration(&text).map_err(|why| Problem::invalid("overlap", why))?,
        None => DEFAULT_OVERLAP,
    };
    let revokes = rotation.revoke_ci_tokens == Some(true);
    if revokes && !overlap.is_zero() {
        let why = "needs an overlap of 0s, or the old key could mint new tokens";
        return Err(Problem::invalid("revokeCiTokens", why));
    }
    let (key, hash) = gateway.auth.keys.generate(KeyKind::ServiceAccount);
    let mut change = gateway.store.change(&caller.actor()).await?;
    let account = change.rotate_service_account_key(id, hash, overlap).await?;
    let revoked_ci_tokens = if revokes {
        Some(change.revoke_minted_tokens(&account).await?)
    } else {
        None
    };
    gateway.commit(change).await?;
    Ok(Json(ServiceAccountWithKey {
        account,
        key,
        revoked_ci_tokens,
    }))
}

/// Delete a service account
///
/// Revokes its keys and every CI token that it minted.
#[utoipa::path(delete, path = "/api/admin/service-accounts/{id}", tag = "Service accounts",
    params(("id" = Uuid, Path)), responses((status = 204)))]
async fn delete_service_account(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Path(id): Path<Uuid>,
) -> Result<NoContent, Problem> {
    let mut change = gateway.store.change(&caller.actor()).await?;
    change.delete_service_account(id).await?;
    gateway.commit(change).await?;
    Ok(NoContent)
}
