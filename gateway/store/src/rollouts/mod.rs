//! Rollouts: groups of exceptions that keep what projects used when a policy was enforced.
//!
//! A project has an exception for each of its versions, limited to the accounts that built it. Each
//! version has one more, for the people in those accounts' teams. They are written in bulk, and the
//! Audit Log has an entry for each change of the group.

mod keep;
mod left;

use chrono::{DateTime, Utc};
use gateway_model::{Action, Invalid, Policy};
use serde::{Deserialize, Serialize};
use sqlx::{AssertSqlSafe, FromRow};
use utoipa::ToSchema;
use uuid::Uuid;

pub use self::{
    keep::ProjectVersions,
    left::{KeptProject, KeptTeam, KeptVersion},
};
use crate::{
    Change, Event, EventType, Page, PageRequest, Result, Store, StoreError, Topic, Transaction,
    page::Listing,
};

/// The exceptions of all rollouts. `project` is null in those for people.
const KEPT: &str =
    "(SELECT id, spec, spec ->> 'rolloutId' AS rollout, spec -> 'projects' ->> 0 AS project,
            spec ->> 'ecosystem' AS ecosystem, label
     FROM exceptions WHERE spec ? 'rolloutId') kept";

#[derive(Debug, Clone, Serialize, ToSchema, FromRow)]
#[serde(rename_all = "camelCase")]
pub struct Rollout {
    pub id: Uuid,
    pub policy_id: Uuid,
    pub policy_name: String,
    #[serde(flatten)]
    #[sqlx(flatten)]
    pub terms: RolloutTerms,
    /// How many projects keep versions.
    pub projects: i64,
    /// How many different versions they keep.
    pub versions: i64,
    pub created_by: String,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
}

/// What all the exceptions of a rollout share.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema, FromRow)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RolloutTerms {
    /// From then on the policy applies to the kept versions too.
    pub expires_at: DateTime<Utc>,
    pub reason: String,
}

impl RolloutTerms {
    pub fn validate(&self, may_be_past: bool) -> Result<()> {
        if self.reason.trim().is_empty() {
            return Err(StoreError::invalid("reason", "must not be empty"));
        }
        Invalid::check_prose("reason", &self.reason, 1000)?;
        crate::configuration::check_expiry(self.expires_at, may_be_past)
    }
}

impl Rollout {
    /// Refuses a policy that has nothing to keep versions from.
    pub fn check_policy(policy: &Policy) -> Result<()> {
        if policy.spec.decision == Action::Block {
            return Ok(());
        }
        let message = "must be a BLOCK policy, as no other stops a build";
        Err(StoreError::invalid("policyId", message))
    }

    fn event(&self, kind: EventType) -> Event {
        Event::new(kind, &self.policy_name).id(self.id)
    }
}

fn rows() -> String {
    format!(
        "SELECT rollouts.*, coalesce(policies.label, '(deleted)') AS policy_name,
             (SELECT count(*) FROM rollout_projects WHERE rollout_id = rollouts.id) AS projects,
             (SELECT count(*) FROM (
                 SELECT DISTINCT ecosystem, label FROM {KEPT} WHERE rollout = rollouts.id::text
              ) releases) AS versions
         FROM rollouts LEFT JOIN policies ON policies.id = policy_id"
    )
}

impl Transaction {
    async fn rollout(&mut self, id: Uuid) -> Result<Rollout> {
        let query = AssertSqlSafe(format!("{} WHERE rollouts.id = $1", rows()));
        let query = sqlx::query_as(query).bind(id);
        let rollout = query.fetch_optional(self.sql()).await?;
        rollout.ok_or_else(|| StoreError::not_found("rollout", id))
    }
}

impl Store {
    pub async fn rollout(&self, id: Uuid) -> Result<Rollout> {
        self.read().await?.rollout(id).await
    }

    /// The newest first.
    pub async fn rollouts(&self, request: &PageRequest) -> Result<Page<Rollout>> {
        let listing = Listing {
            rows: &rows(),
            searched: "policy_name",
            order: "id DESC",
        };
        self.read().await?.page(&listing, request).await
    }
}

impl Change {
    pub async fn rollout(&mut self, id: Uuid) -> Result<Rollout> {
        self.transaction.rollout(id).await
    }

    pub async fn start_rollout(
        &mut self,
        policy: &Policy,
        terms: &RolloutTerms,
        projects: &[ProjectVersions],
    ) -> Result<Rollout> {
        Rollout::check_policy(policy)?;
        terms.validate(false)?;
        self.refuse_second_rollout(policy.id, None).await?;
        let id = Uuid::now_v7();
        sqlx::query(
            "INSERT INTO rollouts (id, policy_id, reason, expires_at, created_by)
             VALUES ($1, $2, $3, $4, $5)",
        )
        .bind(id)
        .bind(policy.id)
        .bind(&terms.reason)
        .bind(terms.expires_at)
        .bind(self.actor().name.clone())
        .execute(self.sql())
        .await?;
        let empty = self.rollout(id).await?;
        self.add_projects(&empty, projects).await?;
        let rollout = self.rollout(id).await?;
        let event = rollout.event(EventType::RolloutStarted).after(&rollout);
        self.audit(event).await?;
        Ok(rollout)
    }

    /// An end in the past ends it, and keeps its records.
    pub async fn update_rollout(
        &mut self,
        before: Rollout,
        terms: RolloutTerms,
    ) -> Result<Rollout> {
        if terms == before.terms {
            return Ok(before);
        }
        terms.validate(true)?;
        if terms.expires_at > Utc::now() {
            let (policy_id, own) = (before.policy_id, Some(before.id));
            self.refuse_second_rollout(policy_id, own).await?;
        }
        let update =
            "UPDATE rollouts SET reason = $2, expires_at = $3, updated_at = now() WHERE id = $1";
        let update = sqlx::query(update).bind(before.id).bind(&terms.reason);
        update.bind(terms.expires_at).execute(self.sql()).await?;
        let rollout = self.rollout(before.id).await?;
        sqlx::query(
            "UPDATE exceptions SET spec = spec || $2, updated_at = now()
             WHERE spec ? 'rolloutId' AND spec ->> 'rolloutId' = $1::text",
        )
        .bind(rollout.id)
        .bind(sqlx::types::Json(&rollout.terms))
        .execute(self.sql())
        .await?;
        self.bump(Topic::CONFIGURATION);
        let event = rollout.event(EventType::RolloutUpdated);
        self.audit(event.before(&before).after(&rollout)).await?;
        Ok(rollout)
    }

    pub async fn delete_rollout(&mut self, id: Uuid) -> Result<()> {
        let rollout = self.rollout(id).await?;
        sqlx::query(
            "WITH gone AS (DELETE FROM rollouts WHERE id = $1)
             DELETE FROM exceptions WHERE spec ? 'rolloutId' AND spec ->> 'rolloutId' = $1::text",
        )
        .bind(id)
        .execute(self.sql())
        .await?;
        self.bump(Topic::CONFIGURATION);
        let event = rollout.event(EventType::RolloutDeleted).before(&rollout);
        self.audit(event).await
    }

    pub(crate) async fn delete_rollouts_of(&mut self, policy_id: Uuid) -> Result<()> {
        let query = sqlx::query_scalar("SELECT id FROM rollouts WHERE policy_id = $1");
        let ids: Vec<Uuid> = query.bind(policy_id).fetch_all(self.sql()).await?;
        for id in ids {
            self.delete_rollout(id).await?;
        }
        Ok(())
    }

    /// With two, dropping a project from one would not stop it.
    async fn refuse_second_rollout(&mut self, policy_id: Uuid, own: Option<Uuid>) -> Result<()> {
        let other: Option<Uuid> = sqlx::query_scalar(
            "SELECT id FROM rollouts
             WHERE policy_id = $1 AND expires_at > $2 AND id IS DISTINCT FROM $3",
        )
        .bind(policy_id)
        .bind(Utc::now())
        .bind(own)
        .fetch_optional(self.sql())
        .await?;
        other.map_or(Ok(()), |id| {
            Err(StoreError::Conflict(format!(
                "this policy already has the rollout {id}; add to that one, or end it first"
            )))
        })
    }
}
