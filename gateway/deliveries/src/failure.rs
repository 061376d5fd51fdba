use std::{error::Error, iter, time::Duration};

use chrono::{DateTime, Utc};
use gateway_outbound::ForbiddenAddress;
use gateway_store::Attempt;

const MAX_MESSAGE_CHARS: usize = 300;
pub(crate) const LINK_LOCAL: &str = "leads to a link-local address, to which nothing is sent";

/// Why a receiver did not take something. Auditors read it, so it quotes neither the address nor
/// an answer's body, which may repeat the address or the credentials.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Failure {
    pub message: String,
    pub status: Option<u16>,
    pub retry_after: Option<Duration>,
}

impl Failure {
    pub fn new(message: impl AsRef<str>) -> Self {
        let printable = message.as_ref().chars().filter(|it| !it.is_control());
        Self {
            message: printable.take(MAX_MESSAGE_CHARS).collect(),
            status: None,
            retry_after: None,
        }
    }

    pub fn secrets_lost() -> Self {
        Self::new("its stored secrets were deleted; give its url and secrets again")
    }

    /// Uses the innermost cause, such as "Connection refused", which says the most.
    pub fn caused_by(error: &(dyn Error + 'static)) -> Self {
        if ForbiddenAddress::caused(error) {
            return Self::new(format!("the host {LINK_LOCAL}"));
        }
        let causes = iter::successors(Some(error), |&error| error.source());
        Self::new(causes.last().unwrap_or(error).to_string())
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::caused_by(&error)
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        Self::caused_by(&error.without_url())
    }
}

/// The record of an attempt that began `at` and has just ended.
pub(crate) fn attempt(at: DateTime<Utc>, result: &Result<Option<u16>, Failure>) -> Attempt {
    Attempt {
        at,
        delivered: result.is_ok(),
        status: result.as_ref().map_or_else(|it| it.status, |it| *it),
        error: result.as_ref().err().map(|it| it.message.clone()),
        duration_ms: (Utc::now() - at).num_milliseconds(),
    }
}
