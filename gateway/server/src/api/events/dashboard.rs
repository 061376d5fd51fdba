//! The state of the gateway at a glance.

use std::sync::Arc;

use axum::extract::State;
use chrono::{DateTime, TimeDelta, Utc};
use gateway_model::{
    Configuration, Feed, Mode, PolicySpec, RepositoryKind, Span, ThreatData, baseline,
};
use gateway_store::{
    Activity, AlertStatus, ExposureAlert, Page, PageRequest, Stored, WaiverScope, WaiverStatus,
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::blind_spots::{BlindSpot, Survey};
use crate::{
    Gateway, Problem,
    api::{
        extract::{Json, Query},
        routes::Routes,
    },
    auth::Access,
    settings::DefaultRemoteSettings,
};

const DEFAULT_PERIOD: TimeDelta = TimeDelta::days(7);
/// A registry that has given a fact within this time counts as giving it.
const COVERAGE_PERIOD: TimeDelta = TimeDelta::days(30);
const ALERTS_SHOWN: u32 = 5;

pub fn routes() -> Routes {
    Routes::new().route(Access::Auditor, routes!(show_stats))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct StatsQuery {
    /// How far back to look, up to `366d`.
    #[param(value_type = Option<String>, default = "7d")]
    period: Option<Span>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Stats {
    #[serde(flatten)]
    activity: Activity,
    enforcing_policies: usize,
    monitoring_policies: usize,
    active_exceptions: usize,
    pending_waiver_requests: i64,
    /// The exposure alerts that nobody has acknowledged: the newest five, and how many there are.
    exposures: Page<ExposureAlert>,
    /// What needs an administrator's attention.
    warnings: Vec<DashboardWarning>,
    /// How many of the baseline's policies are not stored.
    missing_baseline_policies: usize,
    /// Where an enforcing `BLOCK` policy cannot match, by remote.
    blind_spots: Vec<BlindSpot>,
}

#[derive(Serialize, ToSchema)]
struct DashboardWarning {
    /// `malware_feed_missing`, `record_unreadable` or `remote_without_address`.
    code: &'static str,
    message: String,
}

/// Show the dashboard's figures
#[utoipa::path(get, path = "/api/admin/dashboard/stats", tag = "Dashboard", params(StatsQuery),
    responses((status = 200, body = Stats)))]
async fn show_stats(
    State(gateway): State<Arc<Gateway>>,
    Query(query): Query<StatsQuery>,
) -> Result<Json<Stats>, Problem> {
    gateway.ledger.flush().await;
    let (store, now) = (&gateway.store, Utc::now());
    let period = query.period.map_or(DEFAULT_PERIOD, Span::to_delta);
    let activity = store.activity(period, now).await?;
    let page = PageRequest::default();
    let pending = store
        .waiver_requests(&WaiverScope::All, Some(WaiverStatus::Pending), &page)
        .await?;
    let newest = PageRequest {
        limit: Some(ALERTS_SHOWN),
        ..PageRequest::default()
    };
    let exposures = (store.exposure_alerts(Some(AlertStatus::Open), None, &newest)).await?;

    let rulebook = gateway.snapshots.configuration();
    let configuration = rulebook.configuration();
    let policies_in = |mode| {
        let policies = configuration.policies.iter();
        policies
            .filter(|it| it.spec.enabled && it.spec.mode == mode)
            .count()
    };
    let exceptions = configuration.exceptions.iter();
    let threats = gateway.threats.current();
    let survey = Survey {
        rulebook: &rulebook,
        names: threats.names_in_use(),
        withheld: &store.facts_withheld_since(now - COVERAGE_PERIOD).await?,
        served: &store.packages_served_since(now - COVERAGE_PERIOD).await?,
    };
    let is_missing = |policy: &&PolicySpec| configuration.counterpart(policy).is_none();
    Ok(Json(Stats {
        missing_baseline_policies: baseline().iter().filter(is_missing).count(),
        blind_spots: survey.blind_spots(),
        activity,
        enforcing_policies: policies_in(Mode::Enforce),
        monitoring_policies: policies_in(Mode::Monitor),
        active_exceptions: exceptions
            .filter(|it| now < it.expires_at && it.scope.rollout_id.is_none())
            .count(),
        pending_waiver_requests: pending.total,
        exposures: Page {
            items: exposures
                .items
                .into_iter()
                .filter_map(Stored::readable)
                .collect(),
            total: exposures.total,
        },
        warnings: (missing_malware_feeds(&threats, now))
            .chain(remotes_without_address(configuration))
            .chain(unreadable_records(configuration))
            .collect(),
    }))
}

fn unreadable_records(configuration: &Configuration) -> impl Iterator<Item = DashboardWarning> {
    let kinds = configuration.unreadable.by_kind().into_iter();
    kinds.flat_map(|(kind, records)| {
        records.iter().map(move |record| DashboardWarning {
            code: "record_unreadable",
            message: format!(
                "The {kind} {:?} is unreadable. Finish the upgrade, or replace or delete it.",
                record.label
            ),
        })
    })
}

fn missing_malware_feeds(
    threats: &ThreatData,
    now: DateTime<Utc>,
) -> impl Iterator<Item = DashboardWarning> {
    let gaps = Feed::osv().filter_map(move |feed| threats.usable_until(feed, now).err());
    gaps.map(|gap| DashboardWarning {
        code: "malware_feed_missing",
        message: format!("Known malware may be served, because {gap}."),
    })
}

fn remotes_without_address(
    configuration: &Configuration,
) -> impl Iterator<Item = DashboardWarning> {
    let specs = configuration.repositories.iter().map(|it| &it.spec);
    specs
        .filter(|spec| spec.enabled && spec.kind == RepositoryKind::Remote && spec.url.is_none())
        .map(|spec| DashboardWarning {
            code: "remote_without_address",
            message: format!(
                "The remote {}/{} has no address. Set its url, or {}.",
                spec.ecosystem,
                spec.key,
                DefaultRemoteSettings::variable(spec.ecosystem)
            ),
        })
}
