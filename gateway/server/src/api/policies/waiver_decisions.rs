//! Approving and rejecting waiver requests: by Security, or by a lead for their teams' policies.

use std::sync::Arc;

use axum::extract::State;
use gateway_model::{Invalid, Policy, TeamSet};
use gateway_store::{Change, StoreError, Stored, WaiverApproval, WaiverRequest, WaiverScope};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;
use uuid::Uuid;

use super::{
    waiver_view::{ShownWaiver, Viewer},
    waivers::refuse_malware,
};
use crate::{
    Gateway, Problem,
    api::{
        authority::{Authority, forbidden},
        extract::{Caller, Json, Path},
        routes::Routes,
    },
    auth::Access,
    mail::Notice,
};

const MAX_POLICY_IDS: usize = 1000;
const NOT_YOURS: &str = "A lead decides only waivers whose policyIds are all policies of teams \
    that they lead. Security decides the others.";

pub fn routes() -> Routes {
    Routes::new()
        .route(Access::SecurityOrLead, routes!(approve_waiver))
        .route(Access::SecurityOrLead, routes!(reject_waiver))
}

/// The request, if the caller may at least reject it.
async fn request_to_decide(
    change: &mut Change,
    (caller, authority): (&Caller, &Authority),
    id: Uuid,
) -> Result<WaiverRequest, Problem> {
    let stored = change.stored_waiver_request(id, &WaiverScope::All).await?;
    if matches!(authority, Authority::Company) {
        return Ok(stored.require()?);
    }
    let request = stored.readable().ok_or_else(|| forbidden(NOT_YOURS))?;
    if request.requester_id == caller.0.account_id {
        return Err(forbidden(
            "Security or another lead has to decide your own request.",
        ));
    }
    teams_to_waive_for(change, authority, &request.spec.policy_ids).await?;
    Ok(request)
}

/// The teams to which the caller's waiver of these policies is limited. Security's is not limited.
async fn teams_to_waive_for(
    change: &mut Change,
    authority: &Authority,
    policy_ids: &[Uuid],
) -> Result<TeamSet, Problem> {
    if matches!(authority, Authority::Company) {
        return Ok(TeamSet::EMPTY);
    }
    // An empty list stands for all policies, the company's among them.
    if policy_ids.is_empty() {
        return Err(forbidden(NOT_YOURS));
    }
    Invalid::check_count("policyIds", policy_ids.len(), MAX_POLICY_IDS)?;
    let mut teams = Vec::new();
    for &id in policy_ids {
        match change.stored::<Policy>(id).await {
            Ok(Stored::Readable(policy)) if authority.manages(&policy.spec) => {
                teams.extend(policy.spec.team_ids);
            }
            Ok(_) | Err(StoreError::NotFound { .. }) => return Err(forbidden(NOT_YOURS)),
            Err(error) => return Err(error.into()),
        }
    }
    Ok(teams.into())
}

/// Approve a request
///
/// Makes an exception that expires for each of its packages, or none at all. Nobody can approve
/// their own request. A lead's exceptions lift only their teams' policies, for those teams.
#[utoipa::path(post, path = "/api/waiver-requests/{id}/approve", tag = "Waiver requests",
    params(("id" = Uuid, Path)), request_body = Option<WaiverApproval>,
    responses((status = 200, body = ShownWaiver)))]
async fn approve_waiver(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Path(id): Path<Uuid>,
    approval: Option<Json<WaiverApproval>>,
) -> Result<Json<ShownWaiver>, Problem> {
    let approval = approval.map(|Json(given)| given).unwrap_or_default();
    let viewer = Viewer::new(&gateway, &caller).await?;
    let mut change = gateway.store.change(&caller.actor()).await?;
    let authority = Authority::to_write(&caller, &mut change).await?;
    let request = request_to_decide(&mut change, (&caller, &authority), id).await?;
    if request.requester_id == caller.0.account_id {
        return Err(forbidden(
            "Another Security user has to approve your own request.",
        ));
    }
    let granted = (approval.policy_ids.as_ref()).unwrap_or(&request.spec.policy_ids);
    let teams = teams_to_waive_for(&mut change, &authority, granted).await?;
    refuse_malware(&gateway, &request.spec)?;
    let request = change.approve_waiver(request, approval, &teams).await?;
    commit_and_tell(&gateway, change, &request).await?;
    Ok(Json(viewer.show(request).await?))
}

async fn commit_and_tell(
    gateway: &Gateway,
    mut change: Change,
    decided: &WaiverRequest,
) -> Result<(), StoreError> {
    let Some(mailer) = &gateway.mailer else {
        return gateway.commit(change).await;
    };
    let requester = change.address_of(decided.requester_id).await?;
    let notice = Notice::WaiverDecided(decided);
    mailer
        .queue(&mut change, requester.as_slice(), notice)
        .await?;
    gateway.commit(change).await?;
    mailer.send_queued();
    Ok(())
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct WaiverRejection {
    /// Shown to the requester.
    reason: String,
}

/// Reject a request
#[utoipa::path(post, path = "/api/waiver-requests/{id}/reject", tag = "Waiver requests",
    params(("id" = Uuid, Path)), request_body = WaiverRejection,
    responses((status = 200, body = ShownWaiver)))]
async fn reject_waiver(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Path(id): Path<Uuid>,
    Json(rejection): Json<WaiverRejection>,
) -> Result<Json<ShownWaiver>, Problem> {
    let viewer = Viewer::new(&gateway, &caller).await?;
    let mut change = gateway.store.change(&caller.actor()).await?;
    let authority = Authority::to_write(&caller, &mut change).await?;
    let request = request_to_decide(&mut change, (&caller, &authority), id).await?;
    let request = change.reject_waiver(request, rejection.reason).await?;
    commit_and_tell(&gateway, change, &request).await?;
    Ok(Json(viewer.show(request).await?))
}
