//! Which policies apply to a person, and whom to ask about each.

use std::sync::Arc;

use axum::extract::State;
use gateway_model::{Action, Ecosystem, Mode, Policy, Rule, Team, TeamSet};
use gateway_store::Contact;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;
use uuid::Uuid;

use super::view::View;
use crate::{
    Gateway, Problem,
    api::{
        answer_for::answer_for,
        authority::leads_of_all,
        extract::{Caller, Json, Query},
        routes::Routes,
    },
    auth::Access,
};

pub fn routes() -> Routes {
    Routes::new().route(Access::SignedIn, routes!(show_own_rules))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct RulesQuery {
    /// For Security and auditors: answer for this user's address, service account's name, or id.
    #[serde(rename = "as")]
    other: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct OwnRules {
    teams: Vec<TeamAndLeads>,
    /// In the order in which they are tried: the company's, then the teams'.
    policies: Vec<ApplicablePolicy>,
    /// Those that you may read, and to which a lead can therefore limit a policy.
    repositories: Vec<ReadableRepository>,
}

#[derive(Serialize, ToSchema)]
struct ReadableRepository {
    id: Uuid,
    ecosystem: Ecosystem,
    key: String,
}

#[derive(Serialize, ToSchema)]
struct TeamAndLeads {
    id: Uuid,
    name: String,
    /// E-mail addresses.
    leads: Vec<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct ApplicablePolicy {
    id: Uuid,
    name: String,
    description: String,
    decision: Action,
    mode: Mode,
    conditions: Rule,
    /// How many package names are left out of `conditions`, as they may be in a repository that you
    /// cannot read.
    withheld_names: usize,
    /// Empty means all.
    ecosystems: Vec<Ecosystem>,
    /// The names of those of your teams that it follows. Empty for a company policy.
    teams: Vec<String>,
    /// The e-mail addresses of the people to ask for a waiver.
    ask: Vec<String>,
}

impl ApplicablePolicy {
    /// `teams` are the caller's.
    fn new(policy: &Policy, view: &View<'_>, teams: &[&Team], ask: Vec<String>) -> Self {
        let spec = &policy.spec;
        let (conditions, withheld_names) = view.conditions_of(spec);
        let followed = (teams.iter()).filter(|team| spec.followed_teams().any(|id| *id == team.id));
        Self {
            id: policy.id,
            name: spec.name.clone(),
            description: spec.description.clone(),
            decision: spec.decision,
            mode: spec.mode,
            conditions,
            withheld_names,
            ecosystems: spec.ecosystems.clone(),
            teams: followed.map(|team| team.spec.name.clone()).collect(),
            ask,
        }
    }
}

fn addresses(contacts: &[Contact], keep: impl Fn(&Contact) -> bool) -> Vec<String> {
    let kept = contacts.iter().filter(|contact| keep(contact));
    kept.map(|contact| contact.email.clone()).collect()
}

/// Show the rules that apply to you
///
/// Your teams, and each enabled policy that one of your downloads could meet. `ask` has the leads
/// who can decide a waiver of it, or else the Security users.
#[utoipa::path(get, path = "/api/me/rules", tag = "Teams", params(RulesQuery),
    responses((status = 200, body = OwnRules)))]
async fn show_own_rules(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Query(query): Query<RulesQuery>,
) -> Result<Json<OwnRules>, Problem> {
    let asker = answer_for(&gateway, &caller.0, query.other.as_deref()).await?;
    let rulebook = gateway.snapshots.configuration();
    let configuration = rulebook.configuration();
    let teams: Vec<_> = (configuration.teams.iter())
        .filter(|team| asker.teams.contains(&team.id))
        .collect();
    let lead_ids: Vec<_> = teams
        .iter()
        .flat_map(|it| it.spec.lead_ids.clone())
        .collect();
    let contacts = gateway.store.contacts(&lead_ids).await?;

    let whom_to_ask = |policy: &Policy| {
        let followed = TeamSet::from(policy.spec.team_ids.clone());
        let deciders = leads_of_all(&rulebook, &followed);
        // Nobody decides their own request.
        let leads = addresses(&contacts, |it| {
            deciders.contains(&it.id) && *it.email != *asker.actor
        });
        if leads.is_empty() {
            return addresses(&contacts, |it| it.is_security);
        }
        leads
    };
    let view = View::new(configuration, &asker.teams);
    let mut policies: Vec<_> = (configuration.policies.iter())
        .filter(|policy| view.is_bound_by(&policy.spec))
        .collect();
    // They are stored by priority, and the sort is stable.
    policies.sort_by_key(|policy| !policy.spec.team_ids.is_empty());
    let policies = (policies.into_iter())
        .map(|policy| ApplicablePolicy::new(policy, &view, &teams, whom_to_ask(policy)))
        .collect();
    let teams = teams.iter().map(|team| TeamAndLeads {
        id: team.id,
        name: team.spec.name.clone(),
        leads: addresses(&contacts, |it| team.spec.lead_ids.contains(&it.id)),
    });
    let teams = teams.collect();
    let repositories = (configuration.repositories.iter())
        .filter(|it| rulebook.may_read(&asker.teams, it.id))
        .map(|it| ReadableRepository {
            id: it.id,
            ecosystem: it.spec.ecosystem,
            key: it.spec.key.clone(),
        })
        .collect();
    Ok(Json(OwnRules {
        teams,
        policies,
        repositories,
    }))
}
