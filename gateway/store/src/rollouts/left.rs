//! What is left of a rollout, by project and by team.

use std::collections::HashMap;

use gateway_model::{PackageName, Version};
use serde::Serialize;
use sqlx::{AssertSqlSafe, FromRow};
use utoipa::ToSchema;
use uuid::Uuid;

use super::KEPT;
use crate::{Page, PageRequest, Result, Store, StoreError, Transaction, page::Listing};

#[derive(Debug, Clone, Serialize, ToSchema, FromRow)]
#[serde(rename_all = "camelCase")]
pub struct KeptProject {
    pub project: String,
    /// The names of the accounts that may build it with the kept versions.
    pub service_accounts: Vec<String>,
    /// The teams whose people get those versions too.
    pub team_ids: Vec<Uuid>,
    /// How many versions it keeps.
    pub versions: i64,
    /// How many of them it has downloaded in the last 7 days.
    #[sqlx(skip)]
    pub in_use: usize,
}

#[derive(Debug, Clone, Serialize, ToSchema, FromRow)]
#[serde(rename_all = "camelCase")]
pub struct KeptTeam {
    /// Null for the projects whose accounts were in no team.
    #[schema(required)]
    pub team_id: Option<Uuid>,
    #[schema(required)]
    pub name: Option<String>,
    pub projects: i64,
    /// How many different versions they keep.
    pub versions: i64,
}

#[derive(Debug, Clone, Serialize, ToSchema, FromRow)]
#[serde(rename_all = "camelCase")]
pub struct KeptVersion {
    pub exception_id: Uuid,
    pub project: String,
    pub ecosystem: String,
    pub package_name: String,
    pub version: String,
    /// The project has downloaded it in the last 7 days.
    #[sqlx(skip)]
    pub in_use: bool,
}

impl KeptVersion {
    pub fn release(&self) -> Option<(PackageName, Version)> {
        parse_release(&self.ecosystem, &self.package_name, &self.version)
    }
}

pub(super) fn parse_release(
    ecosystem: &str,
    name: &str,
    version: &str,
) -> Option<(PackageName, Version)> {
    let ecosystem = ecosystem.parse().ok()?;
    let name = PackageName::parse(ecosystem, name).ok()?;
    Some((name, Version::parse(ecosystem, version).ok()?))
}

// A UUID prints as hexadecimal digits and hyphens, so the ids below need no quoting.
impl Store {
    /// Those that keep the most come first.
    pub async fn kept_projects(
        &self,
        id: Uuid,
        team: Option<Uuid>,
        request: &PageRequest,
    ) -> Result<Page<KeptProject>> {
        let of_team = team.map_or_else(String::new, |it| format!("AND '{it}' = ANY(team_ids)"));
        let rows = format!(
            "SELECT project, team_ids,
                 ARRAY(SELECT name FROM service_accounts
                       WHERE id = ANY(service_account_ids) ORDER BY name) AS service_accounts,
                 (SELECT count(*) FROM {KEPT}
                  WHERE rollout = '{id}' AND kept.project = rollout_projects.project) AS versions
             FROM rollout_projects WHERE rollout_id = '{id}' {of_team}"
        );
        let listing = Listing {
            rows: &rows,
            searched: "project",
            order: "versions DESC, project",
        };
        let mut transaction = self.read().await?;
        transaction.require_rollout(id).await?;
        transaction.page(&listing, request).await
    }

    /// Those with the most projects come first.
    pub async fn kept_teams(&self, id: Uuid, request: &PageRequest) -> Result<Page<KeptTeam>> {
        let rows = format!(
            "SELECT team_id, (SELECT label FROM teams WHERE id = team_id) AS name,
                 count(DISTINCT project) AS projects,
                 count(DISTINCT release COLLATE \"C\") AS versions
             FROM rollout_projects LEFT JOIN unnest(team_ids) AS team_id ON true, unnest(ARRAY(
                 SELECT ecosystem || ' ' || label FROM {KEPT}
                 WHERE rollout = '{id}' AND kept.project = rollout_projects.project
             )) AS release
             WHERE rollout_id = '{id}'
             GROUP BY team_id"
        );
        let listing = Listing {
            rows: &rows,
            searched: "coalesce(name, '')",
            order: "projects DESC, name",
        };
        let mut transaction = self.read().await?;
        transaction.require_rollout(id).await?;
        transaction.page(&listing, request).await
    }

    /// All that these projects keep, by name.
    pub async fn kept_versions(&self, id: Uuid, projects: &[String]) -> Result<Vec<KeptVersion>> {
        let query = sqlx::query_as(AssertSqlSafe(format!(
            "SELECT id AS exception_id, project, ecosystem, spec ->> 'packageName' AS package_name,
                 spec ->> 'version' AS version
             FROM {KEPT} WHERE rollout = '{id}' AND project = ANY($1)
             ORDER BY ecosystem, label"
        )));
        let mut transaction = self.read().await?;
        transaction.require_rollout(id).await?;
        Ok(query.bind(projects).fetch_all(transaction.sql()).await?)
    }

    /// `None` if the project is not in the rollout.
    pub async fn kept_accounts(&self, id: Uuid, project: &str) -> Result<Option<Vec<Uuid>>> {
        let query = sqlx::query_scalar(
            "SELECT service_account_ids FROM rollout_projects WHERE rollout_id = $1 AND project = $2",
        );
        let query = query.bind(id).bind(project);
        Ok(query.fetch_optional(self.read().await?.sql()).await?)
    }

    /// By name, as the ledger has them.
    pub async fn service_account_ids(&self) -> Result<HashMap<String, Uuid>> {
        let query = sqlx::query_as("SELECT name, id FROM service_accounts");
        let accounts: Vec<(String, Uuid)> = query.fetch_all(self.read().await?.sql()).await?;
        Ok(accounts.into_iter().collect())
    }
}

impl Transaction {
    async fn require_rollout(&mut self, id: Uuid) -> Result<()> {
        let query = sqlx::query("SELECT FROM rollouts WHERE id = $1").bind(id);
        let found = query.fetch_optional(self.sql()).await?;
        (found.map(drop)).ok_or_else(|| StoreError::not_found("rollout", id))
    }
}
