use std::{error::Error, fmt::Display, iter};

const MAX_DETAIL_CHARS: usize = 400;

/// Why a provider's answer vouches for nobody.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    ProviderUnreachable,
    ProviderRefused,
    InvalidResponse,
    Unsigned,
    BadSignature,
    /// What was signed is not what would be read.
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
pub struct Refusal {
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

    pub fn because(self, detail: impl Display) -> Refusal {
        let detail = detail.to_string();
        let printable = detail.chars().filter(|it| !it.is_control());
        Refusal {
            reason: self,
            detail: printable.take(MAX_DETAIL_CHARS).collect(),
        }
    }

    /// The innermost cause is the telling one, such as "Connection refused".
    pub(crate) fn caused_by(self, doing: &str, error: &(dyn Error + 'static)) -> Refusal {
        let causes = iter::successors(Some(error), |&error| error.source());
        self.because(format!("{doing}: {}", causes.last().unwrap_or(error)))
    }
}
