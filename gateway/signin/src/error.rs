use std::{error::Error, fmt::Display, iter};

const MAX_DETAIL_CHARS: usize = 400;

/// Why a provider's answer was not accepted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    ProviderUnreachable,
    ProviderRefused,
    InvalidResponse,
    Unsigned,
    BadSignature,
    /// XML signature wrapping: the element that was signed is not the one that would be read.
    Wrapped,
    Expired,
    Replayed,
    WrongAudience,
    WrongIssuer,
    WrongRecipient,
    /// It answers another sign-in than this one.
    WrongRequest,
    EmailMissing,
    EmailUnverified,
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("{detail}")]
pub struct SignInError {
    pub reason: Reason,
    /// For the log. It may quote the provider, and holds no token.
    pub detail: String,
}

impl Reason {
    pub const fn code(self) -> &'static str {
        match self {
            Self::ProviderUnreachable => "provider_unreachable",
            Self::ProviderRefused => "provider_refused",
            Self::InvalidResponse => "invalid_response",
            Self::Unsigned => "unsigned",
            Self::BadSignature => "bad_signature",
            Self::Wrapped => "wrapped",
            Self::Expired => "expired",
            Self::Replayed => "replayed",
            Self::WrongAudience => "wrong_audience",
            Self::WrongIssuer => "wrong_issuer",
            Self::WrongRecipient => "wrong_recipient",
            Self::WrongRequest => "wrong_request",
            Self::EmailMissing => "email_missing",
            Self::EmailUnverified => "email_unverified",
        }
    }

    pub fn because(self, detail: impl Display) -> SignInError {
        let detail = detail.to_string();
        let printable = detail.chars().filter(|it| !it.is_control());
        SignInError {
            reason: self,
            detail: printable.take(MAX_DETAIL_CHARS).collect(),
        }
    }

    /// Uses the innermost cause, such as "Connection refused", which says the most.
    pub(crate) fn caused_by(self, doing: &str, error: &(dyn Error + 'static)) -> SignInError {
        let causes = iter::successors(Some(error), |&error| error.source());
        self.because(format!("{doing}: {}", causes.last().unwrap_or(error)))
    }
}
