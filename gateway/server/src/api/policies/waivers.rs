//! A blocked developer's way to ask for an exception.

use std::{sync::Arc, time::Duration};

use axum::{extract::State, response::NoContent};
use gateway_model::{Action, Invalid, LedgerEntry, Visibility};
use gateway_store::{
    EventFilter, EventPage, Page, PageRequest, Role, Stored, WaiverRequest, WaiverScope,
    WaiverSpec, WaiverStatus,
};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;
use uuid::Uuid;

use super::waiver_view::{ShownWaiver, Viewer};
use crate::{
    Gateway, Problem,
    api::{
        authority::forbidden,
        extract::{Caller, Created, Json, Path, Query},
        routes::Routes,
        subset::{Subset, subset_schema},
    },
    auth::Access,
    mail::{Mailer, Notice},
};

const MAILED_PER_HOUR: u32 = 20;

pub fn routes() -> Routes {
    Routes::new()
        .route(Access::SignedIn, routes!(list_own_blocks))
        .route(Access::SignedIn, routes!(list_waiver_requests))
        .route(Access::Requester, routes!(request_waiver))
        .route(Access::SignedIn, routes!(show_waiver_request))
        .route(
            Access::Requester,
            routes!(edit_waiver_request, withdraw_waiver_request),
        )
}

subset_schema!(WaiverChanges of WaiverSpec);

fn require_requester(caller: &Caller, request: &WaiverRequest) -> Result<(), Problem> {
    if request.requester_id != caller.0.account_id {
        return Err(forbidden(
            "Only its requester can edit or withdraw a request.",
        ));
    }
    Ok(())
}

/// No exception lifts the malware list, so an approval would only mislead.
pub(super) fn refuse_malware(gateway: &Gateway, spec: &WaiverSpec) -> Result<(), Problem> {
    let threats = gateway.threats.current();
    let rulebook = gateway.snapshots.configuration();
    for (position, (name, version)) in spec.releases()?.iter().enumerate() {
        // A reserved name can come only from an internal remote, and for others it is all the same.
        if let Some(version) = version
            && let Some(entry) = rulebook.malware(&threats, (name, version), Visibility::Internal)
        {
            let reason = format!("is known malware ({}), which no waiver lifts", entry.id);
            return Err(WaiverSpec::blame(position, Invalid::new("version", reason)).into());
        }
    }
    Ok(())
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct BlocksQuery {
    #[param(minimum = 1, maximum = 1000, default = 50)]
    limit: Option<u32>,
    /// The `nextCursor` of the previous page.
    cursor: Option<String>,
}

/// List your own blocked downloads, newest first
#[utoipa::path(get, path = "/api/me/blocks", tag = "Waiver requests", params(BlocksQuery),
    responses((status = 200, body = EventPage<LedgerEntry>)))]
async fn list_own_blocks(
    State(gateway): State<Arc<Gateway>>,
    Caller(caller): Caller,
    Query(query): Query<BlocksQuery>,
) -> Result<Json<EventPage<LedgerEntry>>, Problem> {
    let filter = EventFilter {
        limit: query.limit,
        cursor: query.cursor,
        actor: Some(caller.actor.to_string()),
        decision: Some(Action::Block.as_str().to_owned()),
        ..EventFilter::default()
    };
    gateway.ledger.flush().await;
    let mut page = gateway.store.ledger_entries(&filter).await?;
    // A service account may have been named after someone's address.
    page.items.retain(|entry| entry.token_name.is_none());
    Ok(Json(page))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct WaiverQuery {
    #[param(inline)]
    status: Option<WaiverStatus>,
    /// Only your own, whatever your role.
    mine: Option<bool>,
    #[param(minimum = 1, maximum = 200, default = 50)]
    limit: Option<u32>,
    offset: Option<u32>,
    /// Only requests whose packages or requester contains this text.
    search: Option<String>,
}

/// List waiver requests, newest first
///
/// A developer sees only their own. A lead also sees those that name only their teams' policies.
#[utoipa::path(get, path = "/api/waiver-requests", tag = "Waiver requests", params(WaiverQuery),
    responses((status = 200, body = Page<Stored<ShownWaiver>>)))]
async fn list_waiver_requests(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Query(query): Query<WaiverQuery>,
) -> Result<Json<Page<Stored<ShownWaiver>>>, Problem> {
    let WaiverQuery {
        status,
        mine,
        limit,
        offset,
        search,
    } = query;
    let page = PageRequest {
        limit,
        offset,
        search,
    };
    let viewer = Viewer::new(&gateway, &caller).await?;
    let scope = match mine {
        Some(true) => WaiverScope::Own(caller.0.account_id),
        _ => viewer.scope(),
    };
    let requests = gateway.store.waiver_requests(&scope, status, &page).await?;
    Ok(Json(viewer.show_page(requests).await?))
}

/// Request a waiver
///
/// Those who may decide it are told by mail.
#[utoipa::path(post, path = "/api/waiver-requests", tag = "Waiver requests",
    request_body = WaiverSpec, responses((status = 201, body = ShownWaiver)))]
async fn request_waiver(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Json(spec): Json<WaiverSpec>,
) -> Result<Created<ShownWaiver>, Problem> {
    refuse_malware(&gateway, &spec)?;
    let viewer = Viewer::new(&gateway, &caller).await?;
    let requester_id = caller.0.account_id;
    let deciders = viewer.deciders(requester_id, &spec.policy_ids);
    let mailer = mailer_for(&gateway, requester_id).await;
    let mut change = gateway.store.change(&caller.actor()).await?;
    let request = change.request_waiver(requester_id, spec, &deciders).await?;
    if let Some(mailer) = mailer {
        let policies = viewer.policy_names(&request.spec.policy_ids);
        let notice = Notice::WaiverRequested(&request, &policies);
        mailer.queue(&mut change, &deciders, notice).await?;
    }
    change.commit().await?;
    if let Some(mailer) = mailer {
        mailer.send_queued();
    }
    Ok(Created(viewer.show(request).await?))
}

/// `None` once someone has made so many requests that mail about them would be a flood.
async fn mailer_for(gateway: &Gateway, requester_id: Uuid) -> Option<&Mailer> {
    let (mailer, quota) = (
        gateway.mailer.as_ref()?,
        format!("waiver-mail:{requester_id}"),
    );
    let admitted = (gateway.peers).rate_limit(&quota, MAILED_PER_HOUR, Duration::from_hours(1));
    admitted.await.ok().map(|()| mailer)
}

/// Show a waiver request
#[utoipa::path(get, path = "/api/waiver-requests/{id}", tag = "Waiver requests",
    params(("id" = Uuid, Path)), responses((status = 200, body = Stored<ShownWaiver>)))]
async fn show_waiver_request(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Path(id): Path<Uuid>,
) -> Result<Json<Stored<ShownWaiver>>, Problem> {
    let viewer = Viewer::new(&gateway, &caller).await?;
    let stored = gateway.store.waiver_request(id, &viewer.scope()).await?;
    Ok(Json(match stored {
        Stored::Readable(request) => Stored::Readable(viewer.show(request).await?),
        Stored::Unreadable(row) => Stored::Unreadable(row),
    }))
}

/// Edit your pending request
#[utoipa::path(put, path = "/api/waiver-requests/{id}", tag = "Waiver requests",
    params(("id" = Uuid, Path)), request_body = WaiverChanges,
    responses((status = 200, body = ShownWaiver)))]
async fn edit_waiver_request(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Path(id): Path<Uuid>,
    Json(changes): Json<Subset<WaiverSpec>>,
) -> Result<Json<ShownWaiver>, Problem> {
    let viewer = Viewer::new(&gateway, &caller).await?;
    let mut change = gateway.store.change(&caller.actor()).await?;
    let request = change.waiver_request(id, &viewer.scope()).await?;
    require_requester(&caller, &request)?;
    let spec = changes.apply_to(&request.spec)?;
    refuse_malware(&gateway, &spec)?;
    let request = change.edit_waiver_request(request, spec).await?;
    change.commit().await?;
    Ok(Json(viewer.show(request).await?))
}

/// Withdraw your pending request
///
/// Security can also remove anybody's unreadable request.
#[utoipa::path(delete, path = "/api/waiver-requests/{id}", tag = "Waiver requests",
    params(("id" = Uuid, Path)), responses((status = 204)))]
async fn withdraw_waiver_request(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Path(id): Path<Uuid>,
) -> Result<NoContent, Problem> {
    // Nobody can tell whom an unreadable request concerns, so leading a team gives no right here.
    let scope = match caller.0.role() {
        Some(Role::Security) => WaiverScope::All,
        _ => WaiverScope::Own(caller.0.account_id),
    };
    let mut change = gateway.store.change(&caller.actor()).await?;
    match change.stored_waiver_request(id, &scope).await? {
        Stored::Readable(request) => {
            require_requester(&caller, &request)?;
            change.withdraw_waiver_request(request).await?;
        }
        Stored::Unreadable(row) => change.delete_unreadable_waiver_request(&row).await?,
    }
    change.commit().await?;
    Ok(NoContent)
}
