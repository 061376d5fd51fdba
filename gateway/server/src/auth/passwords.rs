//! Argon2, on blocking threads and only a few at a time, since each hash takes a core and 19 MiB.

use std::{ops::RangeInclusive, sync::Arc, time::Duration};

use argon2::{
    Argon2,
    password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash},
};
use gateway_model::Secret;
use http::StatusCode;
use tokio::{sync::Semaphore, time::timeout};

use crate::Problem;

const LENGTH: RangeInclusive<usize> = 8..=256;
const CONCURRENT_HASHES: usize = 2;
const MAX_WAIT: Duration = Duration::from_secs(10);

pub fn check_password_length(password: &str) -> Result<(), String> {
    if LENGTH.contains(&password.chars().count()) {
        return Ok(());
    }
    let (shortest, longest) = LENGTH.into_inner();
    Err(format!("must be {shortest} to {longest} characters long"))
}

pub struct Passwords {
    permits: Arc<Semaphore>,
}

impl Default for Passwords {
    fn default() -> Self {
        Self {
            permits: Arc::new(Semaphore::new(CONCURRENT_HASHES)),
        }
    }
}

impl Passwords {
    /// Gives a PHC string.
    pub async fn hash(&self, password: Secret) -> Result<String, Problem> {
        self.run_limited(move || Argon2::default().hash_password(password.expose().as_bytes()))
            .await?
            .map(|hash| hash.to_string())
            .map_err(Problem::internal)
    }

    /// Does the same work with no hash to compare with, so the time taken reveals no account.
    pub async fn verify(&self, password: Secret, hash: Option<&str>) -> Result<bool, Problem> {
        let Some(hash) = hash.and_then(|hash| PasswordHash::new(hash).ok()) else {
            return self.hash(password).await.map(|_| false);
        };
        self.run_limited(move || {
            let verdict = Argon2::default().verify_password(password.expose().as_bytes(), &hash);
            verdict.is_ok()
        })
        .await
    }

    async fn run_limited<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Problem> {
        let Ok(Ok(permit)) = timeout(MAX_WAIT, Arc::clone(&self.permits).acquire_owned()).await
        else {
            let message = "Too many people are signing in at once. Try again shortly.";
            let problem = Problem::new(StatusCode::SERVICE_UNAVAILABLE, "overloaded", message);
            return Err(problem.with_retry_after(MAX_WAIT));
        };
        // The thread owns the permit, because it keeps running after the client disconnects.
        let thread = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            work()
        });
        thread.await.map_err(Problem::internal)
    }
}
