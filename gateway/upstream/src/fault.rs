//! The ways in which a request to a registry fails.

use std::{error::Error, io, time::Duration};

use gateway_outbound::ForbiddenAddress;
use gateway_protocols::UpstreamError;
use http::StatusCode;

use crate::{credentials::CredentialError, stats::ErrorCause};

/// Each text completes the sentence "The registry …".
#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("cannot be reached: {}", root_cause(.0))]
    Unreachable(#[source] reqwest::Error),
    #[error("did not answer within {0:?}")]
    Silent(Duration),
    #[error("answered {0}")]
    Status(StatusCode),
    #[error("answered {0}; check its credentials")]
    Unauthorized(StatusCode),
    #[error("led to {host}, which answered {status}; check the remote's hostCredentials for it")]
    UnauthorizedElsewhere { host: String, status: StatusCode },
    #[error("asked for a sign-in; check its credentials")]
    SignIn,
    #[error("has no such repository, or hides it; check its address and its credentials")]
    NoRepository,
    #[error("answered that it cannot reach its own source")]
    SourceDown,
    #[error(transparent)]
    Credentials(CredentialError),
    #[error("redirected more than {0} times")]
    TooManyRedirects(usize),
    #[error("redirected to no readable address")]
    BadRedirect,
    #[error("gave a link that is not followed: {0}")]
    ForbiddenLink(#[source] ForbiddenAddress),
    #[error("gave a link that is not followed: it is neither HTTP nor HTTPS")]
    OtherScheme,
    #[error("gave a link that is not followed: it leads from HTTPS to plain HTTP")]
    Downgrade,
    #[error("broke off: {}", root_cause(.0))]
    BrokeOff(#[source] reqwest::Error),
    #[error("stopped sending")]
    Stalled,
    #[error("took over {0:?} to send a document")]
    SlowDocument(Duration),
    #[error("sent a file at less than {0} bytes a second")]
    SlowFile(u32),
    #[error("sent a document over {} MB, which is METADATA_MAX_MB", .0 >> 20)]
    TooLarge(u64),
    #[error("sent a broken document: it is not valid gzip: {0}")]
    BadGzip(#[source] io::Error),
    #[error("sent a web page in place of a {0}")]
    WebPage(&'static str),
    #[error("confirmed a copy that can no longer be read")]
    LostCopy,
    #[error("sent a document that the gateway could not read back from its own disk: {0}")]
    Disk(#[source] io::Error),
    #[error("compressed a file that was asked for as it is")]
    Compressed,
    #[error("sent a file whose {0} is not the one that it published")]
    Mismatch(&'static str),
    #[error("is away, and its last answer did not have what was asked for")]
    Unconfirmed,
}

impl Fault {
    /// Whether the registry is away or overloaded, as opposed to refusing us or being wrong.
    pub fn is_outage(&self) -> bool {
        match self {
            Self::Status(status) => is_outage(*status),
            Self::Unreachable(_)
            | Self::Silent(_)
            | Self::SourceDown
            | Self::TooManyRedirects(_)
            | Self::BrokeOff(_)
            | Self::Stalled
            | Self::SlowDocument(_)
            | Self::SlowFile(_)
            | Self::BadGzip(_)
            | Self::WebPage(_)
            | Self::LostCopy
            | Self::Disk(_)
            | Self::Unconfirmed => true,
            Self::Unauthorized(_)
            | Self::UnauthorizedElsewhere { .. }
            | Self::SignIn
            | Self::NoRepository
            | Self::Credentials(_)
            | Self::BadRedirect
            | Self::ForbiddenLink(_)
            | Self::OtherScheme
            | Self::Downgrade
            | Self::TooLarge(_)
            | Self::Compressed
            | Self::Mismatch(_) => false,
        }
    }

    /// `None` for a fault that is not the registry's, or that has been counted under another name.
    pub fn cause(&self) -> Option<ErrorCause> {
        Some(match self {
            Self::Unreachable(_) => ErrorCause::Unreachable,
            Self::Silent(_) | Self::Stalled | Self::SlowDocument(_) | Self::SlowFile(_) => {
                ErrorCause::Timeout
            }
            Self::Status(_) | Self::SourceDown => ErrorCause::Status,
            Self::Unauthorized(_)
            | Self::UnauthorizedElsewhere { .. }
            | Self::SignIn
            | Self::NoRepository
            | Self::Credentials(_) => ErrorCause::Credentials,
            Self::BrokeOff(_) => ErrorCause::BrokeOff,
            Self::TooManyRedirects(_)
            | Self::BadRedirect
            | Self::ForbiddenLink(_)
            | Self::OtherScheme
            | Self::Downgrade
            | Self::TooLarge(_)
            | Self::BadGzip(_)
            | Self::WebPage(_)
            | Self::Compressed
            | Self::Mismatch(_) => ErrorCause::Invalid,
            Self::LostCopy | Self::Disk(_) | Self::Unconfirmed => return None,
        })
    }

    /// Whether a connection was closed before an answer began, as an idle one can be at any time.
    pub fn is_lost_connection(&self) -> bool {
        matches!(self, Self::Unreachable(error) if error.is_request() && !error.is_connect())
    }
}

pub(crate) fn is_outage(status: StatusCode) -> bool {
    status.is_server_error() || matches!(status.as_u16(), 408 | 429)
}

/// An error, and whether a last good copy may be used in its place.
#[derive(Debug)]
pub(crate) struct Failure {
    pub error: UpstreamError,
    pub is_outage: bool,
}

impl Failure {
    /// `None` for a pause or a block.
    pub fn fault(&self) -> Option<&Fault> {
        match &self.error {
            UpstreamError::Failed { fault, .. } => fault.downcast_ref(),
            _ => None,
        }
    }
}

impl From<Failure> for UpstreamError {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}

fn root_cause<'e>(error: &'e (dyn Error + 'static)) -> &'e (dyn Error + 'static) {
    error.source().map_or(error, root_cause)
}
