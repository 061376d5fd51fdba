//! One attempt at a job, from its claim to its outcome.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use anyhow::{Context, anyhow};
use futures::FutureExt;
use gateway_store::{JobLease, JobOutcome};
use serde_json::Value;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::{Jobs, Progress};

const RENEWAL_INTERVAL: Duration = Duration::from_secs(1);
/// Ends a renewal whose connection was cut off without a reset.
const RENEWAL_TIMEOUT: Duration = Duration::from_secs(10);
const BACKOFF_FACTOR: u32 = 4;
const LONGEST_BACKOFF: Duration = Duration::from_hours(1);

impl Jobs {
    pub(super) async fn attempt(self: Arc<Self>, lease: JobLease, shutdown: CancellationToken) {
        let (kind, job) = (lease.kind.as_str(), lease.job_id);
        let (progress, started) = (Progress::default(), Instant::now());
        let outcome = tokio::select! {
            result = self.run(&lease, &progress) => match result {
                Ok(result) => JobOutcome::Succeeded(result),
                Err(error) => JobOutcome::Failed {
                    error: format!("{error:#}"),
                    retry_in: (lease.attempt < self.settings.job_max_attempts)
                        .then(|| backoff(self.settings.job_retry_delay.to_duration(), lease.attempt)),
                },
            },
            () = shutdown.cancelled() => JobOutcome::Interrupted,
            () = self.keep_lease(&lease, &progress) => {
                tracing::warn!(kind, %job, "dropped a job whose lease had lapsed");
                return;
            }
        };

        let seconds = started.elapsed().as_secs_f64();
        let result = match &outcome {
            JobOutcome::Succeeded(result) => {
                tracing::info!(kind, %job, seconds, %result, "job succeeded");
                "succeeded"
            }
            JobOutcome::Failed { error, retry_in } => {
                let (attempt, retry) = (lease.attempt, retry_in.map(|wait| wait.as_secs()));
                tracing::warn!(kind, %job, attempt, retryInSeconds = retry, error, "job failed");
                "failed"
            }
            JobOutcome::Interrupted => "interrupted",
        };
        self.runs.with_label_values(&[kind, result]).inc();
        if let Err(error) = self.store.finish_job(&lease, &outcome).await {
            tracing::warn!(kind, %job, %error, "could not record a job's end; it will run again");
        }
    }

    async fn run(&self, lease: &JobLease, progress: &Progress) -> anyhow::Result<Value> {
        let worker = self
            .worker(&lease.kind)
            .context("no worker runs its kind")?;
        let run = AssertUnwindSafe(worker.run(&lease.arguments, progress));
        let crashed = |_| Err(anyhow!("it crashed; the replica's log has the cause"));
        // Otherwise a run that waits on a dead connection would renew its lease for ever.
        let limit = self.settings.job_timeout;
        timeout(limit.to_duration(), run.catch_unwind())
            .await
            .map_err(|_| anyhow!("it did not end within {limit} (JOB_TIMEOUT)"))?
            .unwrap_or_else(crashed)
    }

    /// Renews the lease, and returns only once it is lost. A database outage does not count as a
    /// loss, because no other replica can claim the job during one.
    async fn keep_lease(&self, lease: &JobLease, progress: &Progress) {
        let duration = self.settings.job_lease.to_duration();
        loop {
            sleep(RENEWAL_INTERVAL.min(duration / 3)).await;
            let progress = progress.latest();
            let renewed = self.store.renew_job(lease, duration, progress.as_ref());
            if matches!(timeout(RENEWAL_TIMEOUT, renewed).await, Ok(Ok(false))) {
                return;
            }
        }
    }
}

fn backoff(first: Duration, failed_attempts: i32) -> Duration {
    let factor = BACKOFF_FACTOR.saturating_pow(failed_attempts.abs_diff(1));
    first.saturating_mul(factor).min(LONGEST_BACKOFF.max(first))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backoff_grows_up_to_an_hour() {
        let waits = [1, 2, 3, 6, 100].map(|failed| backoff(Duration::from_secs(5), failed));
        assert_eq!(waits.map(|wait| wait.as_secs()), [5, 20, 80, 3600, 3600]);
    }
}
