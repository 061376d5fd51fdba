//! A workload's OIDC token in the place of a service account's key.

use std::time::Duration;

use gateway_signin::workload::{Accepted, Claims, Rejection, Trust, Verifier, claimed_issuer};
use gateway_store::{Store, TrustRule, TrustRuleSpec};
use http::{HeaderMap, HeaderValue, StatusCode, header};

use super::{BEARER_CHALLENGE, authorization_in, credentials};
use crate::Problem;

/// A verified token that at least one trust rule accepts.
#[derive(Debug)]
pub struct Workload {
    pub claims: Claims,
    /// Oldest first.
    pub rules: Vec<TrustRule>,
}

pub fn trust_of(rule: &TrustRuleSpec) -> Trust<'_> {
    Trust {
        name: &rule.name,
        issuer: &rule.issuer,
        audience: &rule.audience,
        claims: &rule.claims,
        jwks: rule.jwks.as_ref(),
    }
}

/// `None` if the request brings no token of another issuer.
pub async fn admit_workload(
    store: &Store,
    verifier: &Verifier,
    headers: &HeaderMap,
) -> Result<Option<Workload>, Problem> {
    let token = authorization_in(headers).and_then(credentials::token_in);
    let token = token.filter(|token| !token.starts_with(credentials::TOKEN_PREFIX));
    let Some((issuer, token)) = token.and_then(|token| Some((claimed_issuer(&token)?, token)))
    else {
        return Ok(None);
    };
    let candidates = store.rules_trusting(&issuer).await?;
    let trusts: Vec<_> = candidates.iter().map(|rule| trust_of(&rule.spec)).collect();
    let verdict = verifier.verify(&token, &issuer, &trusts).await;
    let Accepted { claims, rules } = verdict.map_err(|rejection| explain(&rejection))?;
    let rules = rules
        .into_iter()
        .map(|position| candidates[position].clone())
        .collect();
    Ok(Some(Workload { claims, rules }))
}

fn explain(rejection: &Rejection) -> Problem {
    let message = rejection.to_string();
    let code = match rejection {
        Rejection::KeysUnavailable => {
            return Problem::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "issuer_unavailable",
                message,
            )
            .with_retry_after(Duration::from_secs(5));
        }
        Rejection::Expired => "token_expired",
        Rejection::Algorithm | Rejection::Signature | Rejection::Malformed | Rejection::Early => {
            "token_invalid"
        }
        Rejection::UnknownIssuer(_) => "untrusted_issuer",
        Rejection::Audience(_) => "untrusted_audience",
        Rejection::Claims(_) => "untrusted_claims",
    };
    Problem::new(StatusCode::UNAUTHORIZED, code, message).with_header(
        header::WWW_AUTHENTICATE,
        HeaderValue::from_static(BEARER_CHALLENGE),
    )
}
