//! Starting a rollout from the ledger.

use std::sync::Arc;

use axum::extract::State;
use chrono::{DateTime, Utc};
use gateway_model::{Policy, Span};
use gateway_pipeline::replay::Repeated;
use gateway_store::{Rollout, RolloutTerms, StoreError};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;
use uuid::Uuid;

use super::plan::{self, Directory, Plan, RolloutPlan};
use crate::{
    Gateway, Problem,
    api::{
        extract::{Caller, Created, Json},
        policies::{replay::Replay, warnings},
        routes::Routes,
    },
    auth::Access,
    pipeline::LedgerHistory,
};

pub fn routes() -> Routes {
    Routes::new()
        .route(Access::Auditor, routes!(preview_rollout))
        .route(Access::Security, routes!(start_rollout))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct RolloutPreviewRequest {
    policy_id: Uuid,
    /// Downloads count from this RFC 3339 time or UTC date. Default: 30 days ago.
    from: Option<String>,
    /// For how long registries are asked for facts, as in a replay.
    facts_timeout: Option<Span>,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct NewRollout {
    policy_id: Uuid,
    /// From then on the policy applies to the kept versions too.
    expires_at: DateTime<Utc>,
    reason: String,
    /// Enables and enforces the policy in the same step. Give `false` to upload lockfiles first, or
    /// for a policy that a manifest owns. Default: `true`.
    enforce: Option<bool>,
    /// `false` keeps only what uploaded lockfiles pin. Default: `true`.
    from_ledger: Option<bool>,
    /// Downloads count from this RFC 3339 time or UTC date. Default: 30 days ago.
    from: Option<String>,
    /// For how long registries are asked for facts, as in a replay.
    facts_timeout: Option<Span>,
}

#[derive(Serialize, ToSchema)]
struct StartedRollout {
    #[serde(flatten)]
    rollout: Rollout,
    plan: RolloutPlan,
    /// Ways in which the policy does less than it seems to.
    warnings: Vec<String>,
}

/// Preview a rollout
///
/// Says what the projects would keep, and who would be refused all the same. Nothing is saved.
#[utoipa::path(post, path = "/api/admin/rollouts/preview", tag = "Rollouts",
    request_body = RolloutPreviewRequest, responses((status = 200, body = RolloutPlan)))]
async fn preview_rollout(
    State(gateway): State<Arc<Gateway>>,
    Json(request): Json<RolloutPreviewRequest>,
) -> Result<Json<RolloutPlan>, Problem> {
    let policy = blocking_policy(&gateway, request.policy_id).await?;
    let from = request.from.as_deref();
    let plan = from_ledger(&gateway, &policy, from, request.facts_timeout).await?;
    Ok(Json(plan.summary))
}

/// Start a rollout
///
/// Enforces a policy, and lets each project keep the versions that it was served and that the policy
/// would now stop. It never keeps malware. An API token needs `policies:write` too, to enforce.
#[utoipa::path(post, path = "/api/admin/rollouts", tag = "Rollouts",
    request_body = NewRollout, responses((status = 201, body = StartedRollout)))]
async fn start_rollout(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Json(request): Json<NewRollout>,
) -> Result<Created<StartedRollout>, Problem> {
    let terms = RolloutTerms {
        expires_at: request.expires_at,
        reason: request.reason,
    };
    terms.validate(false)?;
    let policy = blocking_policy(&gateway, request.policy_id).await?;
    let enforced = plan::enforced(&policy);
    let changes_policy = request.enforce.unwrap_or(true) && enforced != policy.spec;
    if let Some(manifest) = policy.managed_by.as_deref().filter(|_| changes_policy) {
        let reason = format!(
            "the manifest {manifest} owns this policy; give false here, then enforce it there"
        );
        return Err(Problem::invalid("enforce", reason));
    }
    let plan = match (request.from_ledger.unwrap_or(true), request.from.as_deref()) {
        (true, from) => from_ledger(&gateway, &policy, from, request.facts_timeout).await?,
        (false, None) => Plan::default(),
        (false, Some(_)) => return Err(Problem::invalid("from", "needs fromLedger")),
    };

    let mut change = gateway.store.change(&caller.actor()).await?;
    if change.get::<Policy>(policy.id).await?.spec != policy.spec {
        let message = "the policy was changed while its downloads were judged; try again";
        return Err(StoreError::Conflict(message.to_owned()).into());
    }
    if changes_policy {
        change.require_scopes(["policies:write"], "enforce the policy")?;
        change.update::<Policy>(policy.id, enforced.clone()).await?;
    }
    let rollout = Box::pin(change.start_rollout(&policy, &terms, &plan.projects)).await?;
    gateway.commit(change).await?;
    let (rulebook, threats) = (gateway.snapshots.configuration(), gateway.threats.current());
    Ok(Created(StartedRollout {
        rollout,
        plan: plan.summary,
        warnings: warnings::about(&enforced, rulebook.configuration(), &threats),
    }))
}

async fn blocking_policy(gateway: &Gateway, id: Uuid) -> Result<Policy, Problem> {
    let policy = match gateway.store.get::<Policy>(id).await {
        Err(error @ StoreError::NotFound { .. }) => {
            return Err(Problem::invalid("policyId", error.to_string()));
        }
        found => found?,
    };
    Rollout::check_policy(&policy)?;
    Ok(policy)
}

async fn from_ledger(
    gateway: &Gateway,
    policy: &Policy,
    from: Option<&str>,
    facts_timeout: Option<Span>,
) -> Result<Plan, Problem> {
    let replay = Replay::begin(gateway, from, None, facts_timeout).await?;
    let draft = plan::draft(&replay, &gateway.snapshots.configuration(), policy);
    let history = Repeated {
        history: LedgerHistory {
            store: gateway.store.clone(),
            scope: None,
        },
        from: replay.from,
    };
    let tally = replay.tally(history, draft).await?;
    let directory = Directory {
        service_accounts: &replay.service_accounts,
        teams_by_actor: &replay.teams_by_actor,
    };
    Ok(Plan::new(&directory, tally.served(), tally.stopped()))
}
