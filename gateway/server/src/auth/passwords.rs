//! Argon2, kept off the async threads and rationed, as each hash takes a core and 19 MiB.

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
const LONGEST_WAIT: Duration = Duration::from_secs(10);

pub fn check_password_length(password: &str) -> Result<(), String> {
    if LENGTH.contains(&password.chars().count()) {
        return Ok(());
    }
    let (shortest, longest) = LENGTH.into_inner();
    Err(format!("must be {shortest} to {longest} characters long"))
}

pub struct Passwords {
    turns: Arc<Semaphore>,
}

impl Default for Passwords {
    fn default() -> Self {
        Self {
            turns: Arc::new(Semaphore::new(CONCURRENT_HASHES)),
        }
    }
}

impl Passwords {
    /// Gives a PHC string.
    pub async fn hash(&self, password: Secret) -> Result<String, Problem> {
        self.in_turn(move || Argon2::default().hash_password(password.expose().as_bytes()))
            .await?
            .map(|hash| hash.to_string())
            .map_err(Problem::internal)
    }

    /// Does the same work with no hash to compare with, so the time taken reveals no account.
    pub async fn verify(&self, password: Secret, hash: Option<&str>) -> Result<bool, Problem> {
        let Some(hash) = hash.and_then(|hash| PasswordHash::new(hash).ok()) else {
            return self.hash(password).await.map(|_| false);
        };
        self.in_turn(move || {
            let verdict = Argon2::default().verify_password(password.expose().as_bytes(), &hash);
            verdict.is_ok()
        })
        .await
    }

    async fn in_turn<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Problem> {
        let Ok(Ok(turn)) = timeout(LONGEST_WAIT, Arc::clone(&self.turns).acquire_owned()).await
        else {
            let message = "Too many people are signing in at once. Try again shortly.";
            let problem = Problem::new(StatusCode::SERVICE_UNAVAILABLE, "overloaded", message);
            return Err(problem.with_retry_after(LONGEST_WAIT));
        };
        // The thread holds the turn, since it works on after a client hangs up.
        let thread = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            work()
        });
        thread.await.map_err(Problem::internal)
    }
}
