//! Adding projects to a rollout, and dropping them.

use std::collections::{BTreeSet, HashMap, HashSet};

use chrono::Utc;
use gateway_model::{ExceptionSpec, PackageName, Version};
use serde_json::json;
use sqlx::{AssertSqlSafe, types::Json};
use uuid::Uuid;

use super::{KEPT, Rollout, left::parse_release};
use crate::{Change, EventType, Result, StoreError, Topic};

/// For all of a rollout's projects together.
const MOST_KEPT: usize = 200_000;
const ROWS_PER_STATEMENT: usize = 2000;

/// What one project is to keep.
#[derive(Debug, Clone, Default)]
pub struct ProjectVersions {
    pub project: String,
    /// Never empty, since the exceptions would then be for any account.
    pub service_account_ids: Vec<Uuid>,
    pub team_ids: Vec<Uuid>,
    pub releases: Vec<(PackageName, Version)>,
}

impl Rollout {
    fn exception(&self, (name, version): &(PackageName, Version)) -> ExceptionSpec {
        let (expires_at, reason) = (self.terms.expires_at, self.terms.reason.clone());
        let (package, version) = (name.to_string(), version.to_string());
        ExceptionSpec {
            policy_ids: vec![self.policy_id],
            rollout_id: Some(self.id),
            ..ExceptionSpec::new(name.ecosystem(), package, version, expires_at, reason)
        }
    }
}

impl Change {
    /// Adds to what the project keeps, and to its accounts. Gives the number of new versions.
    pub async fn keep_in_rollout(
        &mut self,
        rollout: &Rollout,
        project: &ProjectVersions,
    ) -> Result<usize> {
        if rollout.terms.expires_at <= Utc::now() {
            let message = "this rollout has ended; extend it first";
            return Err(StoreError::Conflict(message.to_owned()));
        }
        let kept = self.kept_releases(rollout.id, &project.project).await?;
        let mut project = project.clone();
        project.releases.retain(|it| !kept.contains(it));
        if kept.is_empty() && project.releases.is_empty() {
            return Ok(0);
        }
        self.add_projects(rollout, std::slice::from_ref(&project))
            .await?;
        self.follow_with_accounts(rollout.id, &project.project)
            .await?;
        let versions: Vec<_> = (project.releases.iter())
            .map(|(name, version)| format!("{name}@{version}"))
            .collect();
        let added = json!({
            "project": project.project,
            "serviceAccountIds": project.service_account_ids,
            "versions": versions,
        });
        let event = rollout.event(EventType::RolloutVersionsKept).after(&added);
        self.audit(event).await?;
        Ok(versions.len())
    }

    /// The people in its teams lose the versions that none of their other projects keeps.
    pub async fn drop_from_rollout(&mut self, id: Uuid, project: &str) -> Result<()> {
        let rollout = self.rollout(id).await?;
        let delete = "DELETE FROM rollout_projects WHERE rollout_id = $1 AND project = $2";
        let delete = sqlx::query(delete).bind(id).bind(project);
        if delete.execute(self.sql()).await?.rows_affected() == 0 {
            return Err(StoreError::not_found(
                "kept project",
                format!("{project:?}"),
            ));
        }
        let versions: Vec<String> = sqlx::query_scalar(AssertSqlSafe(format!(
            "DELETE FROM exceptions
             WHERE id IN (SELECT id FROM {KEPT} WHERE rollout = $1::text AND project = $2)
             RETURNING label"
        )))
        .bind(id)
        .bind(project)
        .fetch_all(self.sql())
        .await?;
        self.follow_with_people(&rollout).await?;
        let dropped = json!({"project": project, "versions": versions});
        let event = rollout.event(EventType::RolloutProjectDropped);
        self.audit(event.before(&dropped)).await
    }

    /// None of the releases may be kept for its project already.
    pub(super) async fn add_projects(
        &mut self,
        rollout: &Rollout,
        projects: &[ProjectVersions],
    ) -> Result<()> {
        self.require_room(rollout.id, projects).await?;
        let mut rows = Vec::new();
        for project in projects {
            let service_account_ids = self.put_project(rollout.id, project).await?;
            for release in &project.releases {
                let spec = ExceptionSpec {
                    projects: vec![project.project.clone()],
                    service_account_ids: service_account_ids.clone(),
                    ..rollout.exception(release)
                };
                rows.push((Uuid::now_v7(), spec));
            }
            if rows.len() >= ROWS_PER_STATEMENT {
                self.put_exceptions(&std::mem::take(&mut rows)).await?;
            }
        }
        self.put_exceptions(&rows).await?;
        self.follow_with_people(rollout).await
    }

    async fn require_room(&mut self, id: Uuid, projects: &[ProjectVersions]) -> Result<()> {
        let count =
            format!("SELECT count(*) FROM {KEPT} WHERE rollout = $1::text AND project IS NOT NULL");
        let count = sqlx::query_scalar(AssertSqlSafe(count)).bind(id);
        let kept: i64 = count.fetch_one(self.sql()).await?;
        let added: usize = projects.iter().map(|it| it.releases.len()).sum();
        let total = added.saturating_add(usize::try_from(kept).unwrap_or(usize::MAX));
        if total > MOST_KEPT {
            return Err(StoreError::Conflict(format!(
                "the projects would keep {total} versions in all, and the most is {MOST_KEPT}; \
                 narrow the policy or the period, or approve common versions for everyone"
            )));
        }
        Ok(())
    }

    /// Gives all its accounts.
    async fn put_project(&mut self, id: Uuid, project: &ProjectVersions) -> Result<Vec<Uuid>> {
        if project.service_account_ids.is_empty() {
            return Err(StoreError::invalid("serviceAccount", "must not be empty"));
        }
        let query = sqlx::query_scalar(
            "INSERT INTO rollout_projects AS known VALUES ($1, $2, $3, $4)
             ON CONFLICT (rollout_id, project) DO UPDATE SET
                 service_account_ids =
                     ARRAY(SELECT DISTINCT unnest(known.service_account_ids || $3) ORDER BY 1),
                 team_ids = ARRAY(SELECT DISTINCT unnest(known.team_ids || $4) ORDER BY 1)
             RETURNING service_account_ids",
        )
        .bind(id)
        .bind(&project.project)
        .bind(&project.service_account_ids)
        .bind(&project.team_ids);
        Ok(query.fetch_one(self.sql()).await?)
    }

    /// Makes the project's earlier exceptions name all its accounts.
    async fn follow_with_accounts(&mut self, id: Uuid, project: &str) -> Result<()> {
        let update = format!(
            "UPDATE exceptions
             SET spec = jsonb_set(spec, '{{serviceAccountIds}}', to_jsonb(service_account_ids)),
                 updated_at = now()
             FROM rollout_projects
             WHERE rollout_id = $1 AND rollout_projects.project = $2
                 AND id IN (SELECT id FROM {KEPT} WHERE rollout = $1::text AND kept.project = $2)
                 AND spec -> 'serviceAccountIds' <> to_jsonb(service_account_ids)"
        );
        let update = sqlx::query(AssertSqlSafe(update)).bind(id).bind(project);
        update.execute(self.sql()).await?;
        Ok(())
    }

    async fn kept_releases(
        &mut self,
        id: Uuid,
        project: &str,
    ) -> Result<HashSet<(PackageName, Version)>> {
        let query = format!("SELECT spec FROM {KEPT} WHERE rollout = $1::text AND project = $2");
        let query = sqlx::query_scalar(AssertSqlSafe(query)).bind(id);
        let specs: Vec<Json<ExceptionSpec>> = query.bind(project).fetch_all(self.sql()).await?;
        Ok(specs.iter().filter_map(|it| release_of(it)).collect())
    }

    /// Makes the exceptions for people cover the teams of the projects that keep each version.
    async fn follow_with_people(&mut self, rollout: &Rollout) -> Result<()> {
        // Joined here, as PostgreSQL has no statistics on rows that it has just been given.
        let projects = "SELECT project, team_ids FROM rollout_projects WHERE rollout_id = $1";
        let projects = sqlx::query_as(projects).bind(rollout.id);
        let projects: Vec<(String, Vec<Uuid>)> = projects.fetch_all(self.sql()).await?;
        let projects: HashMap<_, _> = projects.into_iter().collect();
        let wanted = format!(
            "SELECT ecosystem, spec ->> 'packageName', spec ->> 'version', array_agg(project)
             FROM {KEPT} WHERE rollout = $1::text AND project IS NOT NULL GROUP BY 1, 2, 3"
        );
        let wanted = sqlx::query_as(AssertSqlSafe(wanted)).bind(rollout.id);
        let wanted: Vec<(String, String, String, Vec<String>)> =
            wanted.fetch_all(self.sql()).await?;
        let mut teams = HashMap::<_, BTreeSet<Uuid>>::new();
        for (ecosystem, name, version, keepers) in wanted {
            if let Some(release) = parse_release(&ecosystem, &name, &version) {
                let team_ids = keepers.iter().filter_map(|it| projects.get(it)).flatten();
                teams.entry(release).or_default().extend(team_ids);
            }
        }
        // Without teams, an exception would be for all people.
        teams.retain(|_, teams| !teams.is_empty());
        let stored =
            format!("SELECT id, spec FROM {KEPT} WHERE rollout = $1::text AND project IS NULL");
        let stored = sqlx::query_as(AssertSqlSafe(stored)).bind(rollout.id);
        let stored: Vec<(Uuid, Json<ExceptionSpec>)> = stored.fetch_all(self.sql()).await?;
        let mut stored: HashMap<_, _> = (stored.into_iter())
            .filter_map(|(id, spec)| Some((release_of(&spec)?, (id, spec.0.team_ids))))
            .collect();

        let mut rows = Vec::new();
        for (release, team_ids) in teams {
            let team_ids: Vec<_> = team_ids.into_iter().collect();
            let (id, known) = (stored.remove(&release)).unwrap_or_else(|| (Uuid::now_v7(), vec![]));
            if known != team_ids {
                let spec = ExceptionSpec {
                    team_ids,
                    people_only: true,
                    ..rollout.exception(&release)
                };
                rows.push((id, spec));
            }
        }
        self.put_exceptions(&rows).await?;
        let unwanted: Vec<_> = stored.into_values().map(|(id, _)| id).collect();
        let delete = sqlx::query("DELETE FROM exceptions WHERE id = ANY($1)");
        delete.bind(unwanted).execute(self.sql()).await?;
        self.bump(Topic::CONFIGURATION);
        Ok(())
    }

    async fn put_exceptions(&mut self, rows: &[(Uuid, ExceptionSpec)]) -> Result<()> {
        for rows in rows.chunks(ROWS_PER_STATEMENT) {
            let (ids, specs): (Vec<_>, Vec<_>) = rows.iter().map(|it| (it.0, Json(&it.1))).unzip();
            sqlx::query(
                "INSERT INTO exceptions (id, label, spec)
                 SELECT id, concat(spec ->> 'packageName', '@', spec ->> 'version'), spec
                 FROM unnest($1::uuid[], $2::jsonb[]) AS given (id, spec)
                 ON CONFLICT (id) DO UPDATE SET spec = excluded.spec, updated_at = now()",
            )
            .bind(ids)
            .bind(specs)
            .execute(self.sql())
            .await?;
        }
        Ok(())
    }
}

fn release_of(spec: &ExceptionSpec) -> Option<(PackageName, Version)> {
    Some((spec.package().ok()?, spec.exact_version().ok()??))
}
