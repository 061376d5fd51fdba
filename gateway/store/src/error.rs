use std::fmt::Display;

use gateway_model::{Invalid, Unreadable};
use sqlx::migrate::MigrateError;

pub type Result<T, E = StoreError> = std::result::Result<T, E>;

/// Why a read or a write failed.
///
/// The first seven variants are the caller's fault. Their text is meant for the user, and the
/// [`Change`](crate::Change) that returned one can continue.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error("{kind} {id} does not exist")]
    NotFound { kind: &'static str, id: String },
    #[error("{0}")]
    Conflict(String),
    /// The [`Precondition`](crate::Precondition) does not hold.
    #[error("The record has changed since it was read. Read it again, then repeat the change.")]
    Outdated,
    /// The API token that asked may not do this.
    #[error("{0}")]
    Forbidden(String),
    #[error("{kind} {name:?} is managed by the manifest {manifest}; change it there")]
    Managed {
        kind: &'static str,
        name: String,
        manifest: String,
    },
    #[error("{:?} is unreadable; a newer release may have written it: {}", .0.label, .0.cause)]
    Unreadable(Box<Unreadable>),
    /// PostgreSQL can't be reached or can't serve now. Trying again later may work.
    #[error("the database is unavailable")]
    Unavailable(#[source] sqlx::Error),
    #[error(
        "neither SECRET_KEY nor SECRET_KEY_PREVIOUS is the key that encrypted the stored secrets"
    )]
    WrongKey,
    #[error("a secret could not be encrypted")]
    Encryption,
    #[error("the database schema could not be brought up to date")]
    Migration(#[source] MigrateError),
    #[error("a record could not be converted to or from JSON")]
    Json(#[from] serde_json::Error),
    #[error("a database query failed")]
    Query(#[source] sqlx::Error),
}

impl StoreError {
    pub(crate) fn invalid(field: &str, message: impl Into<String>) -> Self {
        Self::Invalid(Invalid::new(field, message.into()))
    }

    pub(crate) fn not_found(kind: &'static str, id: impl Display) -> Self {
        let id = id.to_string();
        Self::NotFound { kind, id }
    }

    pub(crate) fn timed_out() -> Self {
        Self::Unavailable(sqlx::Error::Io(std::io::ErrorKind::TimedOut.into()))
    }

    /// Whether the request was at fault, rather than the database.
    pub fn is_client_error(&self) -> bool {
        matches!(
            self,
            Self::Invalid(_)
                | Self::NotFound { .. }
                | Self::Conflict(_)
                | Self::Outdated
                | Self::Forbidden(_)
                | Self::Managed { .. }
                | Self::Unreadable(_)
        )
    }
}

/// SQLSTATE classes and codes of transient errors: a connection failure, a standby after a
/// failover, an idle transaction ended, a deadlock, no resources, a lock timeout, shutdown or a
/// statement timeout, and I/O errors.
const TRANSIENT_STATES: [&str; 8] = ["08", "25006", "25P03", "40", "53", "55P03", "57", "58"];

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        use sqlx::Error::{Database, Io, PoolClosed, PoolTimedOut, Protocol, Tls};
        let is_transient = match &error {
            Io(_) | Tls(_) | Protocol(_) | PoolTimedOut | PoolClosed => true,
            Database(error) => error
                .code()
                .is_some_and(|code| TRANSIENT_STATES.iter().any(|state| code.starts_with(state))),
            _ => false,
        };
        if is_transient {
            Self::Unavailable(error)
        } else {
            Self::Query(error)
        }
    }
}

/// Like a label, except that it may be blank.
pub(crate) fn check_line(field: &str, text: &str, max_chars: usize) -> Result<()> {
    if text.contains(char::is_control) {
        let message = "must not contain control characters";
        return Err(StoreError::invalid(field, message));
    }
    Ok(Invalid::check_prose(field, text, max_chars)?)
}
