use std::collections::HashMap;

use chrono::{DateTime, Utc};
use gateway_model::{Invalid, Policy, PolicySpec, Repository, Team};
use uuid::Uuid;

use super::record::{Header, Kind};
use crate::{Change, EventType, Result, Store, StoreError};

impl Kind<PolicySpec> for Policy {
    const NOUN: &'static str = "policy";
    const TABLE: &'static str = "policies";
    /// The order in which they are tried, whatever the database's locale. A cast would fail on
    /// a priority that is no integer.
    const ORDER: &'static str = r#"spec -> 'priority', label COLLATE "C""#;
    const CREATED: EventType = EventType::PolicyCreated;
    const UPDATED: EventType = EventType::PolicyUpdated;
    const DELETED: EventType = EventType::PolicyDeleted;

    fn assemble(header: Header, spec: PolicySpec) -> Self {
        Self {
            id: header.id,
            spec,
            managed_by: header.managed_by,
            created_at: header.created_at,
            updated_at: header.updated_at,
        }
    }

    fn parse(spec: &PolicySpec) -> Result<(), Invalid> {
        spec.conditions.validate(spec.scope())
    }

    fn label(spec: &PolicySpec) -> String {
        spec.name.clone()
    }

    /// Names are unique, because block messages and manifests' exceptions refer to policies by
    /// name.
    fn identity(spec: &PolicySpec) -> Result<Option<String>> {
        Ok(Some(spec.name.trim().to_owned()))
    }

    async fn check(change: &mut Change, before: Option<&Self>, spec: &PolicySpec) -> Result<()> {
        spec.validate()?;
        spec.require_effect(before.map(|before| &before.spec))?;
        let known = before.map(|before| &*before.spec.team_ids);
        change
            .newly_named::<Team>("teamIds", &spec.team_ids, known)
            .await?;
        let known = before.map(|before| &*before.spec.also_team_ids);
        change
            .newly_named::<Team>("alsoTeamIds", &spec.also_team_ids, known)
            .await?;
        let known = before.map(|before| &*before.spec.repository_ids);
        change
            .newly_named::<Repository>("repositoryIds", &spec.repository_ids, known)
            .await?;
        let is_placed_as_before = before.is_some_and(|Self { spec: before, .. }| {
            before.ecosystems == spec.ecosystems && before.repository_ids == spec.repository_ids
        });
        if is_placed_as_before {
            return Ok(());
        }
        change.require_repository_in_scope(spec).await
    }

    async fn on_deletion(&self, change: &mut Change) -> Result<Option<PolicySpec>> {
        change.delete_rollouts_of(self.id).await.map(|()| None)
    }

    async fn on_update(&self, before: &Self, change: &mut Change) -> Result<()> {
        if !self.spec.matches_as(&before.spec) {
            change.note_rule_change(self.id).await?;
        }
        change.end_outgrown_waivers(before, self).await
    }
}

impl Change {
    /// Refuses a policy whose repositories are all of ecosystems that it does not cover.
    async fn require_repository_in_scope(&mut self, spec: &PolicySpec) -> Result<()> {
        if spec.ecosystems.is_empty() || !spec.also_team_ids.is_empty() {
            return Ok(());
        }
        let ecosystems: Vec<_> = spec.ecosystems.iter().map(|it| it.as_str()).collect();
        let is_met: Option<bool> = sqlx::query_scalar(
            "SELECT bool_or(spec ->> 'ecosystem' = ANY($2)) FROM repositories WHERE id = ANY($1)",
        )
        .bind(&spec.repository_ids)
        .bind(ecosystems)
        .fetch_one(self.sql())
        .await?;
        if is_met == Some(false) {
            let message = "none is in one of the policy's ecosystems, so it would never match";
            return Err(StoreError::invalid("repositoryIds", message));
        }
        Ok(())
    }

    async fn note_rule_change(&mut self, policy: Uuid) -> Result<()> {
        sqlx::query(
            "INSERT INTO policy_rule_changes VALUES ($1, now())
             ON CONFLICT (policy_id) DO UPDATE SET changed_at = now()",
        )
        .bind(policy)
        .execute(self.sql())
        .await?;
        Ok(())
    }
}

impl Store {
    /// When each policy that has been edited last changed what it matches.
    pub async fn rule_changes(&self) -> Result<HashMap<Uuid, DateTime<Utc>>> {
        let query = sqlx::query_as("SELECT policy_id, changed_at FROM policy_rule_changes");
        let rows: Vec<(Uuid, DateTime<Utc>)> = query.fetch_all(self.read().await?.sql()).await?;
        Ok(rows.into_iter().collect())
    }
}
