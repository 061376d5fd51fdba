use gateway_signin::{Person, SignInError};
use gateway_store::{Denial, StoreError};

use crate::Problem;

/// Why a sign-in has failed. The browser is told the code, and the log the rest.
#[derive(Debug)]
pub struct Failure {
    pub code: &'static str,
    pub detail: String,
}

impl Failure {
    pub fn unknown_provider() -> Self {
        Self {
            code: Denial::UnknownProvider.code(),
            detail: "no enabled provider of that type has this key".to_owned(),
        }
    }

    pub fn flow_expired() -> Self {
        Self {
            code: "flow_expired",
            detail: "this browser has not begun this sign-in, or too long ago".to_owned(),
        }
    }

    pub(super) fn overloaded() -> Self {
        Self {
            code: "unavailable",
            detail: "too many SAML responses are waiting to be checked".to_owned(),
        }
    }

    pub(super) fn denied(denial: Denial, person: &Person) -> Self {
        let (email, subject, groups) = (&person.email, &person.subject, person.groups.len());
        Self {
            code: denial.code(),
            detail: format!("{email:.254}, subject {subject}, in {groups} groups"),
        }
    }
}

impl From<SignInError> for Failure {
    fn from(SignInError { reason, detail }: SignInError) -> Self {
        let code = reason.code();
        Self { code, detail }
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        let code = match problem.status().as_u16() {
            429 => "rate_limited",
            400..500 => "invalid_response",
            _ => "unavailable",
        };
        let detail = problem.to_string();
        Self { code, detail }
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Problem::from(error).into()
    }
}
