//! What a policy would have done to past downloads.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::extract::State;
use chrono::{DateTime, TimeDelta, Utc};
use gateway_model::{Configuration, Invalid, Mode, PolicySpec, Span, TeamSet};
use gateway_pipeline::{
    ports::History,
    replay::{Draft, ReplayReport, Tally},
};
use gateway_store::{DownloadScope, first_moment};
use serde::{Deserialize, Serialize};
use tokio::sync::{Semaphore, SemaphorePermit};
use utoipa::ToSchema;
use utoipa_axum::routes;
use uuid::Uuid;

use super::{lead_limits::LeadCheck, warnings};
use crate::{
    Gateway, Problem,
    api::{
        extract::{Caller, Json},
        routes::Routes,
        visible_downloads::VisibleDownloads,
    },
    auth::Access,
    pipeline::LedgerHistory,
};

const DEFAULT_PERIOD: TimeDelta = TimeDelta::days(30);
const DEFAULT_LIMIT: usize = 100;
const MAX_LIMIT: usize = 10_000;
const MOST_ALONGSIDE: usize = 1000;
/// Ends before the minute after which proxies commonly give up.
const DEFAULT_FACTS_TIMEOUT: Duration = Duration::from_secs(45);
/// For a replay that follows others, so that it can use the facts that they have read.
const LEAST_FACTS_TIMEOUT: Duration = Duration::from_secs(2);
const LONGEST_FACTS_TIMEOUT: Duration = Duration::from_mins(8);
const MOST_AT_ONCE: usize = 4;
const RETRY_AFTER: Duration = Duration::from_secs(5);

static RUNNING: Semaphore = Semaphore::const_new(MOST_AT_ONCE);

pub fn routes() -> Routes {
    Routes::new().route(Access::AuditorOrLead, routes!(replay_policy))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ReplayRequest {
    /// The draft. It is tried as if it were enabled and enforcing.
    policy: PolicySpec,
    /// The stored policy whose place it takes. Default: the one of the same name, if there is one.
    policy_id: Option<Uuid>,
    /// Other drafts that come with it. Each is put in place as it is written.
    #[serde(default)]
    #[schema(max_items = 1000)]
    alongside: Vec<PolicySpec>,
    /// An RFC 3339 time or a UTC date. Default: 30 days ago.
    from: Option<String>,
    /// How many packages, and how many consumers, to list.
    #[schema(minimum = 1, maximum = 10_000, default = 100)]
    limit: Option<usize>,
    /// For how long registries are asked for facts: `45s` by default, `8m` at most. Downloads that
    /// still need one then count as `unknown`.
    facts_timeout: Option<Span>,
}

#[derive(Serialize, ToSchema)]
struct ReplayAnswer {
    from: DateTime<Utc>,
    to: DateTime<Utc>,
    /// The stored policy that the draft stood in for.
    replaces: Option<Uuid>,
    #[serde(flatten)]
    report: ReplayReport,
    /// Ways in which the policy does less than it seems to.
    warnings: Vec<String>,
}

impl ReplayRequest {
    fn validate(&self, configuration: &Configuration) -> Result<(), Invalid> {
        validate_policy("policy", &self.policy, configuration)?;
        Invalid::check_count("alongside", self.alongside.len(), MOST_ALONGSIDE)?;
        for (index, policy) in self.alongside.iter().enumerate() {
            validate_policy(&format!("alongside[{index}]"), policy, configuration)?;
        }
        if let Some(id) = self.policy_id
            && !configuration.policies.iter().any(|it| it.id == id)
        {
            return Err(no_such_policy(id));
        }
        Ok(())
    }

    /// A lead replays only what they could save, in place of only what they could change.
    fn admit(&self, check: &LeadCheck<'_>) -> Result<(), Problem> {
        Invalid::check_count("alongside", self.alongside.len(), MOST_ALONGSIDE)?;
        let own = (check.policies.iter()).filter(|it| check.authority.manages(&it.spec));
        let namesake =
            |spec: &PolicySpec| (own.clone()).find(|it| it.spec.name.trim() == spec.name.trim());
        let replaced = match self.policy_id {
            Some(id) => {
                Some((own.clone().find(|it| it.id == id)).ok_or_else(|| no_such_policy(id))?)
            }
            None => namesake(&self.policy),
        };
        check.admit(replaced, &self.policy)?;
        (self.alongside.iter()).try_for_each(|spec| check.admit(namesake(spec), spec))
    }
}

fn no_such_policy(id: Uuid) -> Invalid {
    Invalid::new("policyId", format!("there is no policy {id}"))
}

/// One request's replays, which share a period and a deadline for facts.
pub(super) struct Replay<'a> {
    gateway: &'a Gateway,
    pub from: DateTime<Utc>,
    pub to: DateTime<Utc>,
    limit: usize,
    deadline: Instant,
    least_facts_timeout: Duration,
    pub teams_by_actor: HashMap<String, TeamSet>,
    pub service_accounts: HashMap<String, Uuid>,
    scope: Option<DownloadScope>,
    _permit: SemaphorePermit<'static>,
}

impl<'a> Replay<'a> {
    pub async fn begin(
        gateway: &'a Gateway,
        from: Option<&str>,
        limit: Option<usize>,
        facts_timeout: Option<Span>,
    ) -> Result<Self, Problem> {
        let (to, limit) = (Utc::now(), limit.unwrap_or(DEFAULT_LIMIT));
        if !(1..=MAX_LIMIT).contains(&limit) {
            let reason = format!("must be between 1 and {MAX_LIMIT}");
            return Err(Invalid::new("limit", reason).into());
        }
        let facts_timeout = facts_timeout.map_or(DEFAULT_FACTS_TIMEOUT, Span::to_duration);
        if facts_timeout > LONGEST_FACTS_TIMEOUT {
            return Err(Problem::invalid("factsTimeout", "must be at most 8m"));
        }
        let from = from.map_or(Ok(to - DEFAULT_PERIOD), |text| first_moment("from", text))?;
        if from > to {
            return Err(Problem::invalid("from", "must not be in the future"));
        }
        let permit = RUNNING.try_acquire().map_err(|_| {
            let message = format!("This replica is running {MOST_AT_ONCE} replays already.");
            Problem::rate_limited(message, RETRY_AFTER)
        })?;
        gateway.ledger.flush().await;
        gateway.threats.reload_names().await?;
        let rulebook = gateway.snapshots.configuration();
        Ok(Self {
            teams_by_actor: gateway.store.teams_by_actor(&rulebook).await?,
            service_accounts: gateway.store.service_account_ids().await?,
            scope: None,
            gateway,
            from,
            to,
            limit,
            deadline: Instant::now() + facts_timeout,
            least_facts_timeout: facts_timeout.min(LEAST_FACTS_TIMEOUT),
            _permit: permit,
        })
    }

    /// Callers count only as members of the lead's own teams, so no other team's policy is named.
    fn limit_to(&mut self, scope: DownloadScope, teams_of_lead: &TeamSet) {
        for teams in self.teams_by_actor.values_mut() {
            *teams = teams.only(|team| teams_of_lead.contains(&team));
        }
        self.scope = Some(scope);
    }

    pub fn draft(
        &self,
        stored: &Configuration,
        spec: PolicySpec,
        id: Option<Uuid>,
        alongside: Vec<PolicySpec>,
    ) -> Draft {
        Draft::new(stored, spec, id, alongside, self.from)
            .with_callers(self.teams_by_actor.clone())
            .with_service_accounts(self.service_accounts.clone())
    }

    pub async fn run(&self, draft: Draft) -> Result<ReplayReport, Problem> {
        let history = LedgerHistory {
            store: self.gateway.store.clone(),
            scope: self.scope.clone(),
        };
        let tally = Box::pin(self.tally(history, draft));
        Ok(tally.await?.report(self.limit))
    }

    pub async fn tally<H: History>(&self, history: H, draft: Draft) -> Result<Tally, H::Error> {
        let period = self.from..=self.to;
        let left = self.deadline.saturating_duration_since(Instant::now());
        let facts_timeout = left.max(self.least_facts_timeout);
        let pipeline = &self.gateway.pipeline;
        Box::pin(pipeline.replay(history, draft, period, facts_timeout)).await
    }
}

fn validate_policy(
    field: &str,
    policy: &PolicySpec,
    configuration: &Configuration,
) -> Result<(), Invalid> {
    let nested = |it: Invalid| Invalid::new(format!("{field}.{}", it.field), it.message);
    policy.validate().map_err(nested)?;
    for (field, ids) in [
        ("teamIds", &policy.team_ids),
        ("alsoTeamIds", &policy.also_team_ids),
    ] {
        let exists = |id: &&Uuid| configuration.teams.iter().any(|it| it.id == **id);
        if let Some(id) = ids.iter().find(|id| !exists(id)) {
            return Err(nested(Invalid::new(
                field,
                format!("there is no team {id}"),
            )));
        }
    }
    let exists = |id: &&Uuid| configuration.repositories.iter().any(|it| it.id == **id);
    match policy.repository_ids.iter().find(|id| !exists(id)) {
        Some(id) => {
            let reason = format!("there is no repository {id}");
            Err(nested(Invalid::new("repositoryIds", reason)))
        }
        None => Ok(()),
    }
}

/// Replay past downloads under a draft policy
///
/// Judges each download of the period again, as of its own time, with the draft in its place among
/// the stored policies. Nothing is saved or recorded. A lead can replay their teams' policies, over
/// the downloads that were made as a member.
#[utoipa::path(post, path = "/api/admin/policies/replay", tag = "Policies",
    request_body = ReplayRequest, responses((status = 200, body = ReplayAnswer)))]
async fn replay_policy(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    visible: VisibleDownloads,
    Json(mut request): Json<ReplayRequest>,
) -> Result<Json<ReplayAnswer>, Problem> {
    let rulebook = gateway.snapshots.configuration();
    let configuration = rulebook.configuration();
    if visible.0.is_some() {
        request.admit(&LeadCheck {
            authority: &visible.authority(),
            caller: &caller,
            rulebook: &rulebook,
            policies: &configuration.policies,
        })?;
    }
    request.validate(configuration)?;
    let from = request.from.as_deref();
    let mut replay = Replay::begin(&gateway, from, request.limit, request.facts_timeout).await?;
    if let Some(scope) = visible.0 {
        replay.limit_to(scope, &rulebook.teams_of(caller.0.account_id));
    }

    (request.policy.mode, request.policy.enabled) = (Mode::Enforce, true);
    let threats = gateway.threats.current();
    let warnings = warnings::about(&request.policy, configuration, &threats);
    // The snapshot that was checked, since a namesake may have been stored meanwhile.
    let draft = replay.draft(
        configuration,
        request.policy,
        request.policy_id,
        request.alongside,
    );
    Ok(Json(ReplayAnswer {
        from: replay.from,
        to: replay.to,
        replaces: draft.replaces(),
        report: replay.run(draft).await?,
        warnings,
    }))
}
