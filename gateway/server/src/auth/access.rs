//! Who may call what.

use gateway_store::Role;
use http::StatusCode;

use super::{Grant, Principal};
use crate::Problem;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// No token is asked for.
    Anyone,
    /// A valid token of any kind.
    AnyToken,
    /// A registry token or a CI token.
    Download,
    /// A service account's key, or a workload's token that one of its trust rules accepts.
    ServiceAccount,
    /// A session, whatever the role.
    SignedIn,
    /// The session of anyone but an auditor, who only reads.
    Requester,
    /// An auditor's or a Security user's session: for reading what is not secret.
    Auditor,
    /// A Security user's session.
    Security,
}

impl Access {
    /// Completes the sentence "This needs …".
    pub const fn requirement(self) -> &'static str {
        match self {
            Self::Anyone => "no token",
            Self::AnyToken => "a token of any kind",
            Self::Download => "a registry token or a CI token",
            Self::ServiceAccount => {
                "a service-account key, or the OIDC token of a trusted workload"
            }
            Self::SignedIn => "a session token",
            Self::Requester => "a session token with the security or developer role",
            Self::Auditor => "a session token with the security or auditor role",
            Self::Security => "a session token with the security role",
        }
    }

    pub(super) fn admit(self, principal: &Principal) -> Result<(), Problem> {
        if self.allows(principal) {
            return Ok(());
        }
        let (needed, given) = (self.requirement(), describe(&principal.grant));
        let message = format!("This needs {needed}; the request came with {given}.");
        Err(Problem::new(StatusCode::FORBIDDEN, "forbidden", message))
    }

    fn allows(self, principal: &Principal) -> bool {
        let (grant, role) = (&principal.grant, principal.role());
        match self {
            Self::Anyone | Self::AnyToken => true,
            Self::Download => matches!(grant, Grant::Registry { .. } | Grant::Ci { .. }),
            Self::ServiceAccount => matches!(grant, Grant::ServiceAccountKey),
            Self::SignedIn => role.is_some(),
            Self::Requester => matches!(role, Some(Role::Developer | Role::Security)),
            Self::Auditor => matches!(role, Some(Role::Auditor | Role::Security)),
            Self::Security => role == Some(Role::Security),
        }
    }
}

fn describe(grant: &Grant) -> &'static str {
    match grant {
        Grant::Session { role, .. } => match role {
            Role::Security => "a Security user's session token",
            Role::Auditor => "an auditor's session token",
            Role::Developer => "a developer's session token",
        },
        Grant::Registry { .. } => "a registry token",
        Grant::Ci { .. } => "a CI token",
        Grant::ServiceAccountKey => "a service-account key",
    }
}
