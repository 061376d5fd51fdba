//! The accounts that a team names: checking them, and following their creation and deletion.

use std::{collections::HashSet, hash::Hash};

use gateway_model::{Team, TeamSpec};
use serde::Serialize;
use sqlx::{AssertSqlSafe, FromRow};
use utoipa::ToSchema;
use uuid::Uuid;

use super::accounts::{ACCOUNTS, Account, AccountKind};
use crate::{Actor, Change, Result, Store, StoreError, Stored, User, accounts::email};

/// A user or a service account that is in a team: by name, as a lead, or through a group.
#[derive(Debug, Clone, Serialize, ToSchema, FromRow)]
#[serde(rename_all = "camelCase")]
pub struct TeamMember {
    #[serde(flatten)]
    #[sqlx(flatten)]
    pub account: Account,
    pub is_lead: bool,
    /// Those of the team's groups that they are in.
    pub groups: Vec<String>,
}

impl Store {
    /// Leads first, then by name.
    pub async fn team_members(&self, team: &TeamSpec) -> Result<Vec<TeamMember>> {
        let query = sqlx::query_as(AssertSqlSafe(format!(
            "SELECT accounts.*, id = ANY($2) AS is_lead, coalesce(names, '{{}}') AS groups
             FROM {ACCOUNTS} LEFT JOIN (
                 SELECT user_id, array_agg(DISTINCT name) AS names FROM user_groups
                 WHERE name = ANY($3) GROUP BY user_id
             ) by_group ON user_id = id
             WHERE id = ANY($1) OR id = ANY($2) OR names IS NOT NULL
             ORDER BY is_lead DESC, name"
        )));
        let query = query
            .bind(&team.member_ids)
            .bind(&team.lead_ids)
            .bind(&team.groups);
        Ok(query.fetch_all(self.read().await?.sql()).await?)
    }
}

impl Change {
    /// Checks the entries that `before` lacks. The others passed when they were added.
    pub(crate) async fn check_members(
        &mut self,
        before: Option<&TeamSpec>,
        spec: &TeamSpec,
    ) -> Result<()> {
        let none = TeamSpec::default();
        let before = before.unwrap_or(&none);
        let lead_ids = added("leadIds", &before.lead_ids, &spec.lead_ids);
        let leads = added("pendingLeads", &before.pending_leads, &spec.pending_leads);
        if !lead_ids.is_empty() || !leads.is_empty() {
            self.require_scopes_of_lead()?;
        }

        let ids = [&spec.member_ids[..], &spec.lead_ids].concat();
        let accounts = self.transaction.accounts(&ids).await?;
        for (field, id) in added("memberIds", &before.member_ids, &spec.member_ids) {
            if !accounts.contains_key(id) {
                let message = format!("no user or service account has the id {id}");
                return Err(StoreError::invalid(&field, message));
            }
        }
        for (field, id) in lead_ids {
            let message = match accounts.get(id) {
                Some(it) if it.kind == AccountKind::User => continue,
                Some(it) => format!("{:?} is a service account; a lead is a person", it.name),
                None => format!("no user has the id {id}"),
            };
            return Err(StoreError::invalid(&field, message));
        }

        let addresses = [&spec.pending_members[..], &spec.pending_leads].concat();
        let users = (self.transaction.account_ids(AccountKind::User, &addresses)).await?;
        let members = added(
            "pendingMembers",
            &before.pending_members,
            &spec.pending_members,
        );
        for (field, address) in members.into_iter().chain(leads) {
            let message = if let Some(id) = users.get(address) {
                format!("{address} has an account; name it by its id, {id}")
            } else if email::parse_entered(address).ok().as_ref() == Some(address) {
                continue;
            } else {
                "must be an address like name@example.com, in lower case".to_owned()
            };
            return Err(StoreError::invalid(&field, message));
        }
        Ok(())
    }

    /// Whether a team names this address, which has no account yet.
    pub(crate) async fn is_awaited_by_a_team(&mut self, email: &str) -> Result<bool> {
        let teams = self.teams_with(["pendingMembers", "pendingLeads"], email);
        Ok(!teams.await?.is_empty())
    }

    /// Puts a user into the teams that named their address before it had an account.
    pub(crate) async fn join_awaiting_teams(&mut self, user: &User) -> Result<()> {
        let teams = self.teams_with(["pendingMembers", "pendingLeads"], &user.email);
        let teams = teams.await?;
        // Whoever wrote the team chose its members, not whoever makes the account.
        let actor = self.actor().clone();
        self.act_as(Actor::system());
        for team in teams {
            let mut spec = team.spec.clone();
            for (pending, ids) in [
                (&mut spec.pending_members, &mut spec.member_ids),
                (&mut spec.pending_leads, &mut spec.lead_ids),
            ] {
                if remove(pending, &user.email) && !ids.contains(&user.id) {
                    ids.push(user.id);
                }
            }
            self.rewrite(&team, spec).await?;
        }
        self.act_as(actor);
        Ok(())
    }

    /// Takes an account that is about to be deleted out of its teams. A manifest goes on naming a
    /// person's address, so in its team that address becomes pending again.
    pub(crate) async fn leave_teams(&mut self, id: Uuid) -> Result<()> {
        let account = self.transaction.accounts(&[id]).await?.remove(&id);
        let user = account.filter(|it| it.kind == AccountKind::User);
        let text = id.to_string();
        for team in self.teams_with(["memberIds", "leadIds"], &text).await? {
            let still_named = user.as_ref().filter(|_| team.managed_by.is_some());
            let mut spec = team.spec.clone();
            for (pending, ids) in [
                (&mut spec.pending_members, &mut spec.member_ids),
                (&mut spec.pending_leads, &mut spec.lead_ids),
            ] {
                if remove(ids, &id) {
                    pending.extend(still_named.map(|user| user.name.clone()));
                    pending.sort_unstable();
                }
            }
            self.rewrite(&team, spec).await?;
        }
        Ok(())
    }

    /// The readable teams that have `entry` in one of these two lists.
    async fn teams_with(&mut self, lists: [&str; 2], entry: &str) -> Result<Vec<Team>> {
        let ids: Vec<Uuid> = sqlx::query_scalar(
            "SELECT id FROM teams WHERE spec -> $1 ? $3 OR spec -> $2 ? $3 ORDER BY identity",
        )
        .bind(lists[0])
        .bind(lists[1])
        .bind(entry)
        .fetch_all(self.sql())
        .await?;
        let mut teams = Vec::new();
        for id in ids {
            let stored: Stored<Team> = self.stored(id).await?;
            teams.extend(stored.readable());
        }
        Ok(teams)
    }
}

/// The entries of `now` that are not in `before`, each after its place in the request.
fn added<'a, T: Eq + Hash>(field: &str, before: &[T], now: &'a [T]) -> Vec<(String, &'a T)> {
    let known: HashSet<&T> = before.iter().collect();
    let entries = now.iter().enumerate();
    entries
        .filter(|(_, entry)| !known.contains(entry))
        .map(|(position, entry)| (format!("{field}[{position}]"), entry))
        .collect()
}

/// Whether it was there.
fn remove<T: PartialEq>(list: &mut Vec<T>, entry: &T) -> bool {
    let length = list.len();
    list.retain(|other| other != entry);
    list.len() < length
}
