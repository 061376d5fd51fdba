//! Background jobs: a queue, schedules and a history, shared by all replicas.
//!
//! At most one job of a kind is queued or running. A replica holds a running job by a lease that
//! it renews; once that lapses, any replica may run the job again. All times are the database's,
//! so replicas' clocks need not agree.

mod admin;
mod history;
mod worker;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sqlx::FromRow;
use utoipa::ToSchema;
use uuid::Uuid;

pub(crate) use self::worker::storable;
pub use self::{
    admin::{JobFilter, JobQueue, JobSchedule},
    history::{JobRun, JobRunFilter, JobRunState},
    worker::{JobDefinition, JobLease, JobOutcome},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "camelCase")]
#[sqlx(type_name = "text", rename_all = "camelCase")]
pub enum JobState {
    /// Waiting for a replica, or for its next attempt.
    Queued,
    Running,
    Succeeded,
    /// Out of attempts.
    Failed,
}

/// How far a long job has come with its current step.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct JobProgress {
    pub step: String,
    pub done: u64,
    /// Null when it is not known.
    pub total: Option<u64>,
}

#[derive(Debug, Clone, Serialize, ToSchema, FromRow)]
#[serde(rename_all = "camelCase")]
pub struct Job {
    pub id: Uuid,
    /// Such as `osv-sync`.
    pub kind: String,
    pub queue: String,
    pub arguments: Value,
    pub state: JobState,
    /// A user, or `schedule`.
    pub requested_by: String,
    pub created_at: DateTime<Utc>,
    /// When its next or current attempt is due.
    pub run_at: DateTime<Utc>,
    pub finished_at: Option<DateTime<Utc>>,
    pub attempts: i32,
    #[sqlx(json(nullable))]
    pub progress: Option<JobProgress>,
    pub result: Option<Value>,
    /// Why its last attempt failed.
    pub error: Option<String>,
}
