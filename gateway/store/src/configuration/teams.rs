use gateway_model::{Invalid, Team, TeamSpec, Unreadable};

use super::record::{Header, Kind};
use crate::{Change, EventType, Result, StoreError, Stored};

/// How many of the records that keep a team from being deleted are named in the error.
const MAX_NAMED: usize = 10;

impl Kind<TeamSpec> for Team {
    const NOUN: &'static str = "team";
    const TABLE: &'static str = "teams";
    const ORDER: &'static str = "identity";
    const CREATED: EventType = EventType::TeamCreated;
    const UPDATED: EventType = EventType::TeamUpdated;
    const DELETED: EventType = EventType::TeamDeleted;

    fn assemble(header: Header, spec: TeamSpec) -> Self {
        Self {
            id: header.id,
            spec,
            managed_by: header.managed_by,
            created_at: header.created_at,
            updated_at: header.updated_at,
        }
    }

    fn parse(_: &TeamSpec) -> Result<(), Invalid> {
        Ok(())
    }

    /// Only its id and name, which are enough to find what refers to it.
    fn salvage(row: &Unreadable) -> Option<Self> {
        Some(Self {
            id: row.id,
            spec: TeamSpec::new(&row.label),
            managed_by: row.managed_by.clone(),
            created_at: row.created_at.unwrap_or_default(),
            updated_at: row.updated_at.unwrap_or_default(),
        })
    }

    fn label(spec: &TeamSpec) -> String {
        spec.name.clone()
    }

    fn identity(spec: &TeamSpec) -> Result<Option<String>> {
        Ok(Some(identity(&spec.name)))
    }

    async fn check(change: &mut Change, before: Option<&Self>, spec: &TeamSpec) -> Result<()> {
        spec.validate()?;
        change.check_members(before.map(|it| &it.spec), spec).await
    }

    /// A record that lost its last team would cover everyone, so none may name this one.
    async fn on_deletion(&self, change: &mut Change) -> Result<Option<TeamSpec>> {
        let records: Vec<(String, String)> = sqlx::query_as(
            "SELECT noun, label FROM (
                 SELECT 1 AS rank, 'policy' AS noun, label, spec FROM policies
                 UNION ALL SELECT 2, 'repository', label, spec FROM repositories
                 UNION ALL SELECT 3, 'exception', label, spec FROM exceptions
                     WHERE NOT spec ? 'rolloutId'
                 UNION ALL SELECT DISTINCT 4, 'the rollout of', label, jsonb_build_object('teamIds', $1)
                     FROM rollout_projects JOIN rollouts ON rollouts.id = rollout_id
                         JOIN policies ON policies.id = policy_id
                     WHERE $1::uuid = ANY(team_ids)
             ) records
             WHERE spec -> 'teamIds' ? $1 OR spec -> 'alsoTeamIds' ? $1
             ORDER BY rank, label",
        )
        .bind(self.id.to_string())
        .fetch_all(change.sql())
        .await?;
        if records.is_empty() {
            return Ok(None);
        }
        let mut named: Vec<_> = (records.iter().take(MAX_NAMED))
            .map(|(noun, label)| format!("{noun} {label:?}"))
            .collect();
        if records.len() > MAX_NAMED {
            named.push(format!("and {} more", records.len() - MAX_NAMED));
        }
        Err(StoreError::Conflict(format!(
            "team {:?} cannot be deleted while other records name it: {}",
            self.spec.name,
            named.join(", ")
        )))
    }
}

/// Names that differ only in letter case would be taken for one team.
fn identity(name: &str) -> String {
    name.trim().to_lowercase()
}

impl Change {
    /// The readable team with this name, in any letter case.
    pub async fn team_named(&mut self, name: &str) -> Result<Option<Team>> {
        let found = self.find::<Team>(&identity(name)).await?;
        Ok(found.and_then(Stored::readable))
    }
}
