use std::{error::Error, fmt::Display};

use gateway_store::{Refusal, RefusalKind, StoreError};

/// The `reason` of a condition or Event. The set is closed, so it can label a metric.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    Applied,
    Available,
    Active,
    Expired,
    Suspended,
    Progressing,
    RolloutStalled,
    ApplyFailed,
    NoOperator,
    GatewayNotFound,
    GatewayAmbiguous,
    NamespaceNotAdmitted,
    NotAllowed,
    Invalid,
    Conflict,
    MissingReference,
    MissingSecret,
    DatabaseUnavailable,
    DatabaseNotSetUp,
    DatabaseError,
}

impl Reason {
    /// Whether it is an ordinary step on the way, which deserves no warning.
    pub fn is_expected(self) -> bool {
        use Reason::{Active, Applied, Available, DatabaseNotSetUp, Progressing, Suspended};
        matches!(
            self,
            Applied | Available | Active | Suspended | Progressing | DatabaseNotSetUp
        )
    }

    pub fn name(self) -> String {
        format!("{self:?}")
    }

    pub fn because(self, message: impl Display) -> Trouble {
        Trouble {
            reason: self,
            message: message.to_string(),
        }
    }
}

/// Why an object is not ready, in words for its author.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Trouble {
    pub reason: Reason,
    pub message: String,
}

impl Trouble {
    pub fn from_api(action: impl Display, error: &kube::Error) -> Self {
        let cause = match error {
            kube::Error::Api(status) => status.message.clone(),
            other => other.to_string(),
        };
        Reason::ApplyFailed.because(format!("could not {action}: {cause}"))
    }
}

impl From<Refusal> for Trouble {
    fn from(refusal: Refusal) -> Self {
        let reason = match refusal.kind {
            RefusalKind::Invalid => Reason::Invalid,
            RefusalKind::Conflict => Reason::Conflict,
            RefusalKind::MissingReference => Reason::MissingReference,
            RefusalKind::NotAllowed => Reason::NotAllowed,
        };
        reason.because(refusal.message)
    }
}

impl From<StoreError> for Trouble {
    fn from(error: StoreError) -> Self {
        let reason = match error {
            StoreError::Unavailable(_) => Reason::DatabaseUnavailable,
            StoreError::Invalid(_) => Reason::Invalid,
            StoreError::Conflict(_) => Reason::Conflict,
            _ => Reason::DatabaseError,
        };
        match error.source() {
            Some(cause) => reason.because(format!("{error}: {cause}")),
            None => reason.because(error),
        }
    }
}
