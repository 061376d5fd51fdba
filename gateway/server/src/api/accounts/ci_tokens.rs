//! Short-lived tokens for build jobs.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use axum::{extract::State, response::NoContent};
use gateway_model::Span;
use gateway_store::{CiToken, NewCiToken, Page, PageRequest};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;
use uuid::Uuid;

use super::minter::Minter;
use crate::{
    Gateway, Problem,
    api::{
        extract::{Caller, Created, Json, Path, Query},
        routes::Routes,
    },
    auth::{Access, Grant, Principal},
};

pub fn routes() -> Routes {
    Routes::new()
        .route(Access::Auditor, routes!(list_ci_tokens))
        .route(Access::ServiceAccount, routes!(mint_ci_token))
        .route(Access::Auditor, routes!(show_ci_token))
        .route(Access::Security, routes!(revoke_ci_token))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct CiTokenRequest {
    /// Shown in the Decision Ledger and the Audit Log.
    name: String,
    /// At most `1d`.
    #[schema(value_type = String, example = "30m")]
    expires_in: Span,
    /// Recorded with every download made with the token.
    #[schema(example = json!({"repository": "acme/shop", "build_number": "4711"}))]
    metadata: Option<BTreeMap<String, String>>,
    /// The name of the account to mint for, where rules of several trust the workload.
    service_account: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct MintedCiToken {
    #[serde(flatten)]
    record: CiToken,
    /// Downloads and checks packages. Shown only this once.
    token: String,
}

/// List active CI tokens
#[utoipa::path(get, path = "/api/admin/ci-tokens", tag = "CI tokens", params(PageRequest),
    responses((status = 200, body = Page<CiToken>)))]
async fn list_ci_tokens(
    State(gateway): State<Arc<Gateway>>,
    Query(page): Query<PageRequest>,
) -> Result<Json<Page<CiToken>>, Problem> {
    Ok(Json(gateway.store.active_ci_tokens(&page).await?))
}

/// Mint a CI token
///
/// A workload's verified claims are added to the metadata, under keys that start with `oidc.`.
#[utoipa::path(post, path = "/api/admin/ci-tokens", tag = "CI tokens",
    request_body = CiTokenRequest, responses((status = 201, body = MintedCiToken)))]
async fn mint_ci_token(
    State(gateway): State<Arc<Gateway>>,
    minter: Minter,
    Json(request): Json<CiTokenRequest>,
) -> Result<Created<MintedCiToken>, Problem> {
    let owner = minter.owner(request.service_account.as_deref())?;
    let limit = gateway.settings.accounts.ci_tokens_per_minute.get();
    let quota = format!("ci-tokens:{}", owner.account_id);
    let admitted = (gateway.peers).rate_limit(&quota, limit, Duration::from_mins(1));
    admitted.await.map_err(|wait| {
        let message = format!("That is over {limit} CI tokens in a minute (CI_TOKENS_PER_MINUTE).");
        Problem::rate_limited(message, wait)
    })?;
    let new = NewCiToken {
        service_account_id: owner.account_id,
        key: owner.key,
        name: request.name,
        metadata: owner.metadata(request.metadata.unwrap_or_default())?,
        lifetime: request.expires_in.to_delta(),
    };
    // A signed token is in no snapshot, so there is nothing to reload.
    let record = gateway.store.mint_ci_token(&owner.actor, new).await?;
    let token = gateway.auth.tokens.sign(&claims_of(&record))?;
    Ok(Created(MintedCiToken { record, token }))
}

fn claims_of(token: &CiToken) -> Principal {
    Principal {
        account_id: token.service_account_id,
        actor: token.service_account.as_str().into(),
        expires_at: Some(token.expires_at),
        grant: Grant::Ci {
            id: token.id,
            name: token.name.as_str().into(),
            metadata: Arc::new(token.metadata.clone()),
        },
    }
}

/// Show an active CI token
#[utoipa::path(get, path = "/api/admin/ci-tokens/{id}", tag = "CI tokens",
    params(("id" = Uuid, Path)), responses((status = 200, body = CiToken)))]
async fn show_ci_token(
    State(gateway): State<Arc<Gateway>>,
    Path(id): Path<Uuid>,
) -> Result<Json<CiToken>, Problem> {
    Ok(Json(gateway.store.active_ci_token(id).await?))
}

/// Revoke a CI token
#[utoipa::path(delete, path = "/api/admin/ci-tokens/{id}", tag = "CI tokens",
    params(("id" = Uuid, Path)), responses((status = 204)))]
async fn revoke_ci_token(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Path(id): Path<Uuid>,
) -> Result<NoContent, Problem> {
    let mut change = gateway.store.change(&caller.actor()).await?;
    change.revoke_ci_token(id).await?;
    gateway.commit(change).await?;
    Ok(NoContent)
}
