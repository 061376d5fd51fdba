//! Why a request is not served.

use std::{sync::Arc, time::Duration};

use gateway_model::{Ecosystem, Finding, Guard, HeldFix};
use gateway_protocols::{RouteError, UpstreamError};
use http::{HeaderMap, StatusCode};
use url::Url;

use crate::acquire::TransferError;

const RETRY_MISSING_DATA: Duration = Duration::from_secs(30);

/// The texts are for clients.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Denial {
    #[error("There is no {0} repository with the key {1:?}.")]
    NoRepository(Ecosystem, Arc<str>),
    #[error("Repository {0} is disabled.")]
    Disabled(Arc<str>),
    #[error("You are in none of the teams that may read repository {0}.")]
    Forbidden(Arc<str>),
    #[error("Repository {0} has no enabled member.")]
    NoMember(Arc<str>),
    #[error("Repository {0} can be used only through a virtual repository.")]
    DirectAccessOff(Arc<str>),
    #[error(
        "The {ecosystem} remote {key} has no address. Start the gateway with DEFAULT_REMOTE_{}, or set the repository's url.",
        .ecosystem.as_str().to_uppercase()
    )]
    NoAddress { ecosystem: Ecosystem, key: Arc<str> },
    #[error("Repository {0} is unreadable; a newer release of the gateway may have written it.")]
    UnreadableRepository(Arc<str>),
    #[error(transparent)]
    Route(#[from] RouteError),
    #[error("Repository {repository} has no {what}.")]
    NotFound { repository: Arc<str>, what: String },
    #[error(transparent)]
    Upstream(#[from] UpstreamError),
    #[error("{} is blocked by {}: {}", .0.subject, .0.finding.source(), .0.summary())]
    Blocked(Box<Explanation>),
    /// With the time after which it is worth asking again.
    #[error(
        "{} is held back, as {} cannot judge it: {}",
        .0.subject, .0.finding.source(), .0.finding.summary()
    )]
    Undecided(Box<Explanation>, Duration),
    /// With the cached file's validators.
    #[error("The file is not the one that the request's condition names.")]
    PreconditionFailed(Box<HeaderMap>),
    /// With the cached file's validators and `Content-Range`.
    #[error("The range lies outside the file's {0} bytes.")]
    RangeNotSatisfiable(u64, Box<HeaderMap>),
    #[error(transparent)]
    Transfer(TransferError),
}

/// What a decision to refuse tells the client.
#[derive(Debug, Clone)]
pub struct Explanation {
    /// The package, with its version if one was asked for.
    pub subject: String,
    pub finding: Finding,
    /// The console's package check, filled in.
    pub check_url: Url,
    pub held_fix: Option<HeldFix>,
}

impl Explanation {
    /// Clients cut a long line short, so a held fix takes the place of the reasons.
    fn summary(&self) -> String {
        (self.held_fix.as_ref()).map_or_else(|| self.finding.summary(), HeldFix::to_string)
    }

    pub fn reasons(&self) -> Vec<String> {
        let held = self.held_fix.iter().map(HeldFix::to_string);
        self.finding.reasons.iter().cloned().chain(held).collect()
    }
}

impl Denial {
    /// For a version that a policy cannot judge. `objection` is its registry's block or request to
    /// wait, if there was one: the first is final, and the second says when to come back.
    pub(crate) fn undecided(
        explanation: Box<Explanation>,
        objection: Option<UpstreamError>,
    ) -> Self {
        match objection {
            Some(UpstreamError::Throttled { retry_after, .. }) => {
                Self::Undecided(explanation, retry_after)
            }
            Some(error) => Self::Upstream(error),
            None => Self::Undecided(explanation, RETRY_MISSING_DATA),
        }
    }

    pub fn status(&self) -> StatusCode {
        self.status_and_code().0
    }

    /// What went wrong, for a program to match on.
    pub fn code(&self) -> &'static str {
        self.status_and_code().1
    }

    pub fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::Upstream(
                UpstreamError::Paused { retry_after, .. }
                | UpstreamError::Throttled { retry_after, .. },
            )
            | Self::Undecided(_, retry_after) => Some(*retry_after),
            _ => None,
        }
    }

    pub fn explanation(&self) -> Option<&Explanation> {
        match self {
            Self::Blocked(explanation) | Self::Undecided(explanation, _) => Some(explanation),
            _ => None,
        }
    }

    fn status_and_code(&self) -> (StatusCode, &'static str) {
        use StatusCode as Status;
        match self {
            Self::NoRepository(..) => (Status::NOT_FOUND, "repository_not_found"),
            Self::Disabled(_) | Self::NoMember(_) => (Status::FORBIDDEN, "repository_disabled"),
            Self::Forbidden(_) => (Status::FORBIDDEN, "repository_forbidden"),
            Self::DirectAccessOff(_) => (Status::FORBIDDEN, "direct_access_off"),
            Self::NoAddress { .. } => (Status::SERVICE_UNAVAILABLE, "remote_unconfigured"),
            Self::UnreadableRepository(_) => (Status::SERVICE_UNAVAILABLE, "repository_unreadable"),
            Self::Route(RouteError::Unknown) | Self::NotFound { .. } => {
                (Status::NOT_FOUND, "not_found")
            }
            Self::Route(RouteError::Malformed(_))
            | Self::Upstream(UpstreamError::BadRequest(_)) => {
                (Status::BAD_REQUEST, "invalid_request")
            }
            Self::Route(RouteError::ReadOnly) => (Status::METHOD_NOT_ALLOWED, "read_only"),
            Self::Upstream(UpstreamError::Paused { .. } | UpstreamError::Throttled { .. }) => {
                (Status::SERVICE_UNAVAILABLE, "upstream_paused")
            }
            Self::Upstream(UpstreamError::Refused { .. }) => {
                (Status::FORBIDDEN, "upstream_refused")
            }
            Self::Upstream(_) => (Status::BAD_GATEWAY, "upstream_failed"),
            Self::Blocked(explanation) => match explanation.finding.guard {
                Guard::Repository => (Status::FORBIDDEN, "repository_forbidden"),
                Guard::Namespace => (Status::FORBIDDEN, "namespace_reserved"),
                Guard::Malware => (Status::FORBIDDEN, "malware_blocked"),
                Guard::Content => (Status::FORBIDDEN, "content_changed"),
                Guard::Policy => (Status::FORBIDDEN, "policy_blocked"),
            },
            Self::Undecided(..) => (Status::SERVICE_UNAVAILABLE, "data_missing"),
            Self::PreconditionFailed(_) => (Status::PRECONDITION_FAILED, "precondition_failed"),
            Self::RangeNotSatisfiable(..) => {
                (Status::RANGE_NOT_SATISFIABLE, "range_not_satisfiable")
            }
            Self::Transfer(_) => (Status::INTERNAL_SERVER_ERROR, "internal_error"),
        }
    }
}

impl From<TransferError> for Denial {
    fn from(error: TransferError) -> Self {
        match error {
            TransferError::Upstream(error) => Self::Upstream(error),
            error => Self::Transfer(error),
        }
    }
}
