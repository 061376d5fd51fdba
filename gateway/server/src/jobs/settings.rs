use std::str::FromStr;

use chrono::{DateTime, Utc};
use clap::{Args, value_parser};
use gateway_model::Span;

#[derive(Debug, Clone, Copy, Args)]
pub struct JobSettings {
    /// Attempts after which a job has failed for good.
    #[arg(long, env, default_value = "5", value_parser = value_parser!(i32).range(1..=100))]
    pub(super) job_max_attempts: i32,

    /// The wait after a job's first failure. Each later one is four times as long, up to an hour.
    #[arg(long, env, default_value = "5s")]
    pub(super) job_retry_delay: Span,

    /// How long a replica may be silent before another takes over its jobs.
    #[arg(long, env, default_value = "30s")]
    pub(super) job_lease: Span,

    /// How long one attempt at a job may take.
    #[arg(long, env, default_value = "2h")]
    pub(super) job_timeout: Span,

    #[command(flatten)]
    pub(super) retention: RetentionSettings,
}

#[derive(Debug, Clone, Copy, Args)]
pub(super) struct RetentionSettings {
    /// How long Decision Ledger entries are kept, or forever.
    #[arg(
        long = "ledger-retention",
        env = "LEDGER_RETENTION",
        default_value = "90d"
    )]
    pub ledger: Keep,

    /// How long Audit Log entries are kept, or forever.
    #[arg(
        long = "audit-retention",
        env = "AUDIT_RETENTION",
        default_value = "forever"
    )]
    pub audit: Keep,

    /// How long finished jobs and their runs are kept, or forever.
    #[arg(long = "job-retention", env = "JOB_RETENTION", default_value = "30d")]
    pub jobs: Keep,

    /// How long webhook deliveries and unsent events are kept, or forever.
    #[arg(
        long = "delivery-retention",
        env = "DELIVERY_RETENTION",
        default_value = "30d"
    )]
    pub deliveries: Keep,
}

/// How long something is kept. None is for ever.
#[derive(Debug, Clone, Copy)]
pub(super) struct Keep(Option<Span>);

impl Keep {
    /// What is older than this may go.
    pub(super) fn cutoff(self) -> Option<DateTime<Utc>> {
        self.0.map(|span| Utc::now() - span.to_delta())
    }
}

impl FromStr for Keep {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.trim().eq_ignore_ascii_case("forever") {
            return Ok(Self(None));
        }
        let span = text.parse().map(|span| Self(Some(span)));
        span.map_err(|_| "must be a duration such as 90d, or forever")
    }
}
