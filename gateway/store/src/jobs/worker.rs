//! What a replica does to find jobs, hold them and hand them back.

use std::time::Duration;

use serde_json::Value;
use sqlx::{FromRow, types::Json};
use uuid::Uuid;

use super::{JobProgress, JobRunState, JobState};
use crate::{Result, Store, Transaction};

const ABANDONED: &str = "the replica that ran it stopped answering";

/// A kind of job that a replica can run.
#[derive(Debug, Clone, Copy)]
pub struct JobDefinition {
    pub kind: &'static str,
    pub queue: &'static str,
    pub every: Duration,
}

/// The right to run a job, until it goes unrenewed for too long.
#[derive(Debug, FromRow)]
pub struct JobLease {
    pub job_id: Uuid,
    pub kind: String,
    pub arguments: Value,
    /// 1 for the first.
    pub attempt: i32,
    run_id: i64,
}

#[derive(Debug)]
pub enum JobOutcome {
    Succeeded(Value),
    /// With no `retry_in`, the job has failed for good.
    Failed {
        error: String,
        retry_in: Option<Duration>,
    },
    /// The replica is stopping. The attempt does not count, and another replica starts over.
    Interrupted,
}

impl Store {
    /// Sets each kind's schedule and makes it due now, as is one that waits for another attempt.
    pub async fn start_schedules(&self, definitions: &[JobDefinition]) -> Result<()> {
        let mut transaction = self.write().await?;
        for definition in definitions {
            sqlx::query(
                "INSERT INTO job_schedules (kind, queue, every_seconds, next_run_at)
                 VALUES ($1, $2, $3, now())
                 ON CONFLICT (kind) DO UPDATE SET queue = $2, every_seconds = $3, next_run_at = now()",
            )
            .bind(definition.kind)
            .bind(definition.queue)
            .bind(definition.every.as_secs().cast_signed())
            .execute(transaction.sql())
            .await?;
        }
        transaction.commit().await
    }

    /// Frees the jobs of replicas that died, and queues those of `kinds` that are due.
    pub async fn advance_jobs(&self, kinds: &[&str], max_attempts: i32) -> Result<()> {
        let mut transaction = self.write().await?;
        transaction.free_abandoned_jobs(max_attempts).await?;
        transaction.queue_due_jobs(kinds).await?;
        transaction.commit().await
    }

    /// Takes the job of one of `kinds` that has been due longest.
    pub async fn claim_job(
        &self,
        kinds: &[&str],
        replica: &str,
        lease: Duration,
    ) -> Result<Option<JobLease>> {
        let mut transaction = self.write().await?;
        let claimed = sqlx::query_as(
            "WITH next AS (
                 SELECT id, kind, attempts FROM jobs
                 WHERE state = 'queued' AND run_at <= now() AND kind = ANY($1)
                 ORDER BY run_at LIMIT 1 FOR UPDATE SKIP LOCKED
             ), run AS (
                 INSERT INTO job_runs (job_id, kind, attempt, replica)
                 SELECT id, kind, attempts + 1, $2 FROM next RETURNING id, job_id, attempt
             )
             UPDATE jobs SET state = 'running', attempts = attempt, run_id = run.id,
                             lease_until = now() + make_interval(secs => $3)
             FROM run WHERE jobs.id = job_id
             RETURNING job_id, kind, arguments, attempt, run_id",
        )
        .bind(kinds)
        .bind(replica)
        .bind(lease.as_secs_f64())
        .fetch_optional(transaction.sql())
        .await?;
        transaction.commit().await?;
        Ok(claimed)
    }

    /// False once the job has been taken away: stop working on it.
    pub async fn renew_job(
        &self,
        lease: &JobLease,
        duration: Duration,
        progress: Option<&JobProgress>,
    ) -> Result<bool> {
        let mut transaction = self.write().await?;
        let renewed = sqlx::query(
            "UPDATE jobs SET lease_until = now() + make_interval(secs => $3), progress = $4
             WHERE id = $1 AND run_id = $2",
        )
        .bind(lease.job_id)
        .bind(lease.run_id)
        .bind(duration.as_secs_f64())
        .bind(progress.map(Json))
        .execute(transaction.sql())
        .await?;
        transaction.commit().await?;
        Ok(renewed.rows_affected() > 0)
    }

    /// Does nothing if the job has been taken away.
    pub async fn finish_job(&self, lease: &JobLease, outcome: &JobOutcome) -> Result<()> {
        let (state, run_state) = match outcome {
            JobOutcome::Succeeded(_) => (JobState::Succeeded, JobRunState::Succeeded),
            JobOutcome::Failed { retry_in: None, .. } => (JobState::Failed, JobRunState::Failed),
            JobOutcome::Failed { .. } => (JobState::Queued, JobRunState::Failed),
            JobOutcome::Interrupted => (JobState::Queued, JobRunState::Interrupted),
        };
        let (result, error, retry_in) = match outcome {
            JobOutcome::Succeeded(result) => (Some(result), None, None),
            JobOutcome::Failed { error, retry_in } => (None, Some(storable(error)), *retry_in),
            JobOutcome::Interrupted => (None, None, None),
        };
        let mut transaction = self.write().await?;
        sqlx::query(
            "WITH job AS (
                 UPDATE jobs SET state = $3, result = $5, error = $6,
                     run_at = coalesce(now() + make_interval(secs => $7), run_at),
                     finished_at = CASE WHEN $3 <> 'queued' THEN now() END,
                     attempts = attempts - ($4 = 'interrupted')::int,
                     run_id = NULL, lease_until = NULL, progress = NULL
                 WHERE id = $1 AND run_id = $2 RETURNING id
             )
             UPDATE job_runs SET state = $4, result = $5, error = $6, finished_at = now()
             FROM job WHERE job_runs.id = $2",
        )
        .bind(lease.job_id)
        .bind(lease.run_id)
        .bind(state)
        .bind(run_state)
        .bind(result)
        .bind(error)
        .bind(retry_in.map(|wait| wait.as_secs_f64()))
        .execute(transaction.sql())
        .await?;
        transaction.commit().await
    }
}

impl Transaction {
    /// The lost attempt counts, so a job that kills its replica can't go on doing so.
    async fn free_abandoned_jobs(&mut self, max_attempts: i32) -> Result<()> {
        sqlx::query(
            "WITH lapsed AS (
                 SELECT id, run_id, attempts >= $1 AS spent FROM jobs
                 WHERE state = 'running' AND lease_until < now() FOR UPDATE SKIP LOCKED
             ), runs AS (
                 UPDATE job_runs SET state = 'abandoned', error = $2, finished_at = now()
                 FROM lapsed WHERE job_runs.id = run_id
             )
             UPDATE jobs SET state = CASE WHEN spent THEN 'failed' ELSE 'queued' END,
                 finished_at = CASE WHEN spent THEN now() END,
                 error = $2, run_id = NULL, lease_until = NULL, progress = NULL
             FROM lapsed WHERE jobs.id = lapsed.id",
        )
        .bind(max_attempts)
        .bind(ABANDONED)
        .execute(self.sql())
        .await?;
        Ok(())
    }

    /// A scheduled run that was missed, or that finds the job still running, is skipped.
    async fn queue_due_jobs(&mut self, kinds: &[&str]) -> Result<()> {
        sqlx::query(
            "WITH due AS (
                 UPDATE job_schedules SET next_run_at = now() + make_interval(secs => every_seconds)
                 WHERE kind IN (
                     SELECT kind FROM job_schedules
                     WHERE kind = ANY($1) AND NOT paused AND next_run_at <= now()
                     FOR UPDATE SKIP LOCKED
                 )
                 RETURNING kind, queue
             )
             INSERT INTO jobs (kind, queue, requested_by) SELECT kind, queue, 'schedule' FROM due
             ON CONFLICT (kind) WHERE state IN ('queued', 'running')
             DO UPDATE SET run_at = least(jobs.run_at, now())",
        )
        .bind(kinds)
        .execute(self.sql())
        .await?;
        Ok(())
    }
}

/// An error's text may quote a download, and PostgreSQL stores no NUL.
pub(crate) fn storable(error: &str) -> String {
    const MAX_CHARS: usize = 4000;
    let kept = error.chars().filter(|&c| c != '\0');
    kept.take(MAX_CHARS).collect()
}
