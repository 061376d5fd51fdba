//! Which waiver requests a caller sees, and who may decide each.

use std::{collections::HashMap, sync::Arc};

use chrono::{DateTime, Utc};
use gateway_model::{Rulebook, TeamSet};
use gateway_store::{Contact, Page, Role, Store, Stored, WaiverRequest, WaiverScope, WaiverStatus};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    Gateway, Problem,
    api::{
        authority::{Authority, leads_of_all},
        extract::Caller,
    },
};

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = WaiverRequest)]
pub struct ShownWaiver {
    #[serde(flatten)]
    request: WaiverRequest,
    /// Whether you may approve it.
    can_decide: bool,
    /// The addresses of those who may approve it: leads first, then Security. Empty once it is decided.
    deciders: Vec<String>,
    /// Once it is approved: what has become of its exceptions.
    #[serde(skip_serializing_if = "Option::is_none")]
    effect: Option<WaiverEffect>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct WaiverEffect {
    /// How many of `exceptionIds` are neither deleted nor past their end.
    in_force: usize,
    /// The next end among those, else the last that has passed. Null if all are deleted.
    #[schema(required)]
    ends_at: Option<DateTime<Utc>>,
}

impl WaiverEffect {
    fn of(request: &WaiverRequest, ends: &HashMap<Uuid, DateTime<Utc>>) -> Self {
        let (own, now) = (request.exception_ids.iter(), Utc::now());
        let (coming, past): (Vec<_>, Vec<_>) = own
            .filter_map(|id| ends.get(id).copied())
            .partition(|&end| now < end);
        Self {
            in_force: coming.len(),
            ends_at: coming.into_iter().min().or(past.into_iter().max()),
        }
    }
}

/// It decides nothing, so the policies of this replica's snapshot are recent enough.
pub struct Viewer {
    user_id: Uuid,
    role: Option<Role>,
    led: TeamSet,
    rulebook: Arc<Rulebook>,
    /// The teams of each policy that has some.
    teams_by_policy: HashMap<Uuid, TeamSet>,
    /// Security, and all leads.
    contacts: Vec<Contact>,
    store: Store,
}

impl Viewer {
    pub async fn new(gateway: &Gateway, Caller(caller): &Caller) -> Result<Self, Problem> {
        let rulebook = gateway.snapshots.configuration();
        let configuration = rulebook.configuration();
        let teams = configuration.teams.iter();
        let leads: Vec<_> = teams.flat_map(|it| &it.spec.lead_ids).copied().collect();
        let teams_by_policy = (configuration.policies.iter())
            .map(|it| (it.id, TeamSet::from(it.spec.team_ids.clone())))
            .filter(|(_, teams)| !teams.is_empty())
            .collect();
        Ok(Self {
            user_id: caller.account_id,
            role: caller.role(),
            led: gateway.store.teams_led_by(caller.account_id).await?,
            contacts: gateway.store.contacts(&leads).await?,
            store: gateway.store.clone(),
            teams_by_policy,
            rulebook,
        })
    }

    pub fn scope(&self) -> WaiverScope {
        if matches!(self.role, Some(Role::Security | Role::Auditor)) {
            return WaiverScope::All;
        }
        if self.led.is_empty() {
            return WaiverScope::Own(self.user_id);
        }
        let authority = Authority::Teams(self.led.clone());
        let policies = self.rulebook.configuration().policies.iter();
        let own = policies.filter(|it| authority.manages(&it.spec));
        WaiverScope::Lead {
            user_id: self.user_id,
            policy_ids: own.map(|it| it.id).collect(),
            teams: self.led.clone(),
        }
    }

    /// The addresses of those who may approve a request, leads first.
    pub fn deciders(&self, requester_id: Uuid, policy_ids: &[Uuid]) -> Vec<String> {
        let leads = leads_of_all(&self.rulebook, &self.teams_of(policy_ids));
        let mut deciders: Vec<_> = (self.contacts.iter())
            .filter(|it| it.id != requester_id && (it.is_security || leads.contains(&it.id)))
            .collect();
        deciders.sort_by_key(|it| !leads.contains(&it.id));
        deciders.iter().map(|it| it.email.clone()).collect()
    }

    pub fn policy_names(&self, ids: &[Uuid]) -> Vec<String> {
        let policies = &self.rulebook.configuration().policies;
        let name = |id: &Uuid| {
            let policy = policies.iter().find(|it| it.id == *id);
            policy.map_or_else(|| id.to_string(), |it| it.spec.name.clone())
        };
        ids.iter().map(name).collect()
    }

    pub async fn show(&self, request: WaiverRequest) -> Result<ShownWaiver, Problem> {
        let ends = self.store.exception_ends(&request.exception_ids).await?;
        Ok(self.show_with(request, &ends))
    }

    pub async fn show_page(
        &self,
        page: Page<Stored<WaiverRequest>>,
    ) -> Result<Page<Stored<ShownWaiver>>, Problem> {
        let readable = page.items.iter().filter_map(Stored::as_readable);
        let ids: Vec<_> = readable.flat_map(|it| &it.exception_ids).copied().collect();
        let ends = self.store.exception_ends(&ids).await?;
        Ok(page.map(|stored| stored.map(|it| self.show_with(it, &ends))))
    }

    fn show_with(
        &self,
        request: WaiverRequest,
        ends: &HashMap<Uuid, DateTime<Utc>>,
    ) -> ShownWaiver {
        let teams = self.teams_of(&request.spec.policy_ids);
        let leads_them = !teams.is_empty() && teams.iter().all(|it| self.led.contains(it));
        let is_pending = request.status == WaiverStatus::Pending;
        let deciders =
            is_pending.then(|| self.deciders(request.requester_id, &request.spec.policy_ids));
        ShownWaiver {
            can_decide: is_pending
                && self.user_id != request.requester_id
                && (leads_them || self.role == Some(Role::Security)),
            deciders: deciders.unwrap_or_default(),
            effect: (request.status == WaiverStatus::Approved)
                .then(|| WaiverEffect::of(&request, ends)),
            request,
        }
    }

    /// The teams whose policies these are. Empty if one of them is no team's.
    fn teams_of(&self, policy_ids: &[Uuid]) -> TeamSet {
        let each = policy_ids.iter().map(|id| self.teams_by_policy.get(id));
        let each: Vec<_> = each.collect::<Option<_>>().unwrap_or_default();
        each.into_iter()
            .flat_map(TeamSet::as_slice)
            .copied()
            .collect()
    }
}
