//! What policies in monitor mode would have done, and approving what should go on working.

use std::{collections::HashMap, sync::Arc};

use axum::extract::State;
use chrono::{DateTime, NaiveDate, Utc};
use gateway_model::{
    Action, Ecosystem, Exception, ExceptionSpec, Exceptions, Invalid, Mode, PackageName, Policy,
    Version,
};
use gateway_store::{
    Days, MonitorGroup, MonitorRow, MonitorTotals, Page, PageRequest, StoreError, Stored,
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;
use uuid::Uuid;

use super::{exceptions::refuse_malware, lead_limits::require_managed};
use crate::{
    Gateway, Problem,
    api::{
        extract::{Caller, Created, Json, Path, Query},
        routes::Routes,
        visible_downloads::VisibleDownloads,
    },
    auth::Access,
};

const MAX_APPROVALS: usize = 200;

pub fn routes() -> Routes {
    Routes::new()
        .route(Access::AuditorOrLead, routes!(list_monitored_policies))
        .route(Access::AuditorOrLead, routes!(report_matches))
        .route(Access::Security, routes!(approve_packages))
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct MonitoredPolicy {
    policy_id: Uuid,
    policy_name: String,
    mode: Mode,
    decision: Action,
    enabled: bool,
    /// When its rule or scope was last changed. See `currentRule`.
    #[serde(skip_serializing_if = "Option::is_none")]
    rule_changed_at: Option<DateTime<Utc>>,
    #[serde(flatten)]
    totals: MonitorTotals,
}

/// List what each monitoring policy has matched
///
/// Has every policy that is in monitor mode, or that matched something while it was. A lead gets
/// those of their teams.
#[utoipa::path(get, path = "/api/admin/monitor", tag = "Monitoring", params(Days),
    responses((status = 200, body = Page<MonitoredPolicy>)))]
async fn list_monitored_policies(
    State(gateway): State<Arc<Gateway>>,
    visible: VisibleDownloads,
    Query(days): Query<Days>,
) -> Result<Json<Page<MonitoredPolicy>>, Problem> {
    gateway.ledger.flush().await;
    let mut totals: HashMap<_, _> = gateway
        .store
        .monitor_totals(days, visible.0.as_ref())
        .await?
        .into_iter()
        .collect();
    let policies = gateway.store.list(&PageRequest::default()).await?.items;
    let rule_changes = gateway.store.rule_changes().await?;
    let authority = visible.authority();
    let policies = (policies.into_iter().filter_map(Stored::readable))
        .filter(|policy: &Policy| authority.manages(&policy.spec));
    let monitored = policies.filter_map(|Policy { id, spec, .. }| {
        let totals = totals.remove(&id);
        (totals.is_some() || spec.mode == Mode::Monitor).then(|| MonitoredPolicy {
            policy_id: id,
            policy_name: spec.name,
            mode: spec.mode,
            decision: spec.decision,
            enabled: spec.enabled,
            rule_changed_at: rule_changes.get(&id).copied(),
            totals: totals.unwrap_or_default(),
        })
    });
    Ok(Json(Page::whole(monitored.collect())))
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
struct ReportQuery {
    #[param(inline)]
    group_by: Option<MonitorGroup>,
    /// The first UTC day, such as 2026-01-31. By default the report covers 30 days.
    from: Option<NaiveDate>,
    /// The last day. Default: today.
    to: Option<NaiveDate>,
    /// Leaves out the matches from before the policy's rule or scope was last changed.
    current_rule: Option<bool>,
    #[param(minimum = 1, maximum = 200, default = 50)]
    limit: Option<u32>,
    offset: Option<u32>,
    /// Only groups whose name contains this text.
    search: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct ReportRow {
    #[serde(flatten)]
    row: MonitorRow,
    /// An exception that now lifts the policy from this version, in every repository.
    #[serde(skip_serializing_if = "Option::is_none")]
    exception_id: Option<Uuid>,
}

/// Report one policy's matches by package, repository or consumer
#[utoipa::path(get, path = "/api/admin/monitor/{policyId}", tag = "Monitoring",
    params(("policyId" = Uuid, Path), ReportQuery),
    responses((status = 200, body = Page<ReportRow>)))]
async fn report_matches(
    State(gateway): State<Arc<Gateway>>,
    visible: VisibleDownloads,
    Path(policy_id): Path<Uuid>,
    Query(query): Query<ReportQuery>,
) -> Result<Json<Page<ReportRow>>, Problem> {
    let ReportQuery {
        group_by,
        from,
        to,
        current_rule,
        limit,
        offset,
        search,
    } = query;
    let (days, page) = (
        Days {
            from,
            to,
            current_rule,
        },
        PageRequest {
            limit,
            offset,
            search,
        },
    );
    gateway.ledger.flush().await;
    let stored = gateway.store.stored(policy_id).await?;
    require_managed(&visible.authority(), &stored)?;
    let policy = stored.require()?;
    let group = group_by.unwrap_or_default();
    let report = gateway
        .store
        .monitor_report(policy_id, days, visible.0.as_ref(), group, &page)
        .await?;
    let rulebook = gateway.snapshots.configuration();
    Ok(Json(report.map(|row| ReportRow {
        exception_id: approval(rulebook.exceptions(), &policy, &row),
        row,
    })))
}

/// An exception that lifts the policy from the row's version, everywhere and for all whom it binds.
fn approval(exceptions: &Exceptions, policy: &Policy, row: &MonitorRow) -> Option<Uuid> {
    let ecosystem = row.ecosystem.as_deref()?.parse().ok()?;
    let name = PackageName::parse(ecosystem, row.package_name.as_deref()?).ok()?;
    let version = Version::parse(ecosystem, row.version.as_deref()?).ok();
    let (now, bound) = (Utc::now(), &policy.spec.team_ids);
    let lifting = exceptions.naming(&name).filter(|exception| {
        let scope = &exception.scope;
        let covers_bound = !bound.is_empty() && bound.iter().all(|it| scope.teams.contains(it));
        now < exception.expires_at
            && (exception.version.is_none() || exception.version == version)
            && scope.repositories.is_empty()
            && !scope.names_callers()
            && (scope.teams.is_empty() || covers_bound)
            && (scope.policies.is_empty() || scope.policies.contains(&policy.id))
    });
    lifting
        .max_by_key(|it| it.version.is_some())
        .map(|it| it.id)
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct MonitorApproval {
    /// Up to 200.
    packages: Vec<ApprovedPackage>,
    expires_at: DateTime<Utc>,
    reason: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ApprovedPackage {
    ecosystem: Ecosystem,
    package_name: String,
    /// An exact version, or `*` for all.
    version: String,
}

/// Approve packages that a policy has matched
///
/// Each becomes an exception to this one policy. All are made, or none.
#[utoipa::path(post, path = "/api/admin/monitor/{policyId}/approvals", tag = "Monitoring",
    params(("policyId" = Uuid, Path)), request_body = MonitorApproval,
    responses((status = 201, body = Page<Exception>)))]
async fn approve_packages(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Path(policy_id): Path<Uuid>,
    Json(approval): Json<MonitorApproval>,
) -> Result<Created<Page<Exception>>, Problem> {
    if approval.packages.is_empty() {
        return Err(Problem::invalid("packages", "must not be empty"));
    }
    Invalid::check_count("packages", approval.packages.len(), MAX_APPROVALS)?;
    let mut change = gateway.store.change(&caller.actor()).await?;
    if change.get::<Policy>(policy_id).await?.spec.decision == Action::Allow {
        return Err(Problem::bad_request(
            "An ALLOW policy stops nothing, so it has nothing to approve.",
        ));
    }
    let mut exceptions = Vec::new();
    for (position, package) in approval.packages.into_iter().enumerate() {
        let spec = ExceptionSpec {
            policy_ids: vec![policy_id],
            ..ExceptionSpec::new(
                package.ecosystem,
                package.package_name,
                package.version,
                approval.expires_at,
                approval.reason.clone(),
            )
        };
        refuse_malware(&gateway, &spec).map_err(|error| locate(error.into(), position))?;
        let created = change.create::<Exception>(spec).await;
        exceptions.push(created.map_err(|error| locate(error, position))?);
    }
    gateway.commit(change).await?;
    Ok(Created(Page::whole(exceptions)))
}

/// Says which of the packages is at fault.
fn locate(error: StoreError, position: usize) -> Problem {
    match error {
        StoreError::Invalid(Invalid { field, message })
            if field == "packageName" || field == "version" =>
        {
            Problem::invalid(format!("packages[{position}].{field}"), message)
        }
        other => other.into(),
    }
}
