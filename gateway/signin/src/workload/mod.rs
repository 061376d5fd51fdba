//! Tokens that CI systems and Kubernetes give their workloads, and the rules that trust them.
//!
//! Only a token's `iss` is read before its signature has been checked, and only to find the rules
//! that name it. Keys come from those rules, never from the token.

mod breadth;
mod claims;
mod issuers;
mod keys;
mod trust;

use std::collections::{HashMap, hash_map::Entry};

use jsonwebtoken::dangerous::insecure_decode_claims;
use serde::Deserialize;

pub use self::{claims::Claims, trust::Trust};
use self::{issuers::Issuers, keys::KeySet};
use crate::Network;

const LOGGED_MISSES: usize = 10;

/// Why a token was not accepted. The text is for its sender, and gives away nothing of a rule.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    #[error("No trust rule names the issuer {0:?}.")]
    UnknownIssuer(String),
    #[error("The workload's token must be signed with an RSA, ECDSA or Ed25519 key.")]
    Algorithm,
    #[error("The workload's token is not signed with any of its issuer's keys.")]
    Signature,
    #[error("The workload's token is malformed, or has no expiry.")]
    Malformed,
    #[error("The workload's token has expired.")]
    Expired,
    #[error("The workload's token is not valid yet.")]
    Early,
    #[error(
        "The keys of the token's issuer could not be fetched. The gateway's log has the cause."
    )]
    KeysUnavailable,
    #[error("No trust rule of this issuer has the token's audience, {0:?}.")]
    Audience(String),
    #[error(
        "No trust rule accepts the claims of {0:?}. The gateway's log names those that differ."
    )]
    Claims(String),
}

/// A token that at least one rule accepts.
#[derive(Debug)]
pub struct Accepted {
    pub claims: Claims,
    /// The positions of those rules.
    pub rules: Vec<usize>,
}

/// The issuer that a token claims to have, or `None` if it is no JWT. Nothing has been verified.
pub fn claimed_issuer(token: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct Unverified {
        iss: String,
    }
    let Unverified { iss } = insecure_decode_claims(token).ok()?;
    trust::check_text("issuer", &iss).is_ok().then_some(iss)
}

pub struct Verifier {
    issuers: Issuers,
}

impl Verifier {
    pub fn new(network: Network) -> Self {
        Self {
            issuers: Issuers::new(network),
        }
    }

    /// Judges a token by the rules that name its [`claimed_issuer`].
    pub async fn verify(
        &self,
        token: &str,
        issuer: &str,
        rules: &[Trust<'_>],
    ) -> Result<Accepted, Rejection> {
        // Keys that were pasted into one rule must not verify a token for another rule.
        let mut by_keys = HashMap::new();
        for rule in rules {
            if let Entry::Vacant(entry) = by_keys.entry(rule.jwks) {
                entry.insert(match rule.jwks {
                    Some(pasted) => KeySet::published(pasted).verify(token, rule.issuer),
                    None => self.issuers.verify(token, rule.issuer).await,
                });
            }
        }
        let verdicts = rules.iter().map(|rule| &by_keys[&rule.jwks]);
        let Some(claims) = verdicts.clone().find_map(|verdict| verdict.as_ref().ok()) else {
            let failures = verdicts.filter_map(|verdict| verdict.clone().err());
            let most_specific = failures.min_by_key(|failure| *failure == Rejection::Signature);
            return Err(
                most_specific.unwrap_or_else(|| Rejection::UnknownIssuer(issuer.to_owned()))
            );
        };
        let signed = (rules.iter().enumerate()).filter(|(_, rule)| by_keys[&rule.jwks].is_ok());
        Ok(Accepted {
            rules: accepting(signed, claims)?,
            claims: claims.clone(),
        })
    }
}

fn accepting<'a>(
    rules: impl Iterator<Item = (usize, &'a Trust<'a>)>,
    claims: &Claims,
) -> Result<Vec<usize>, Rejection> {
    let audiences = claims.all("aud");
    let (mut accepting, mut near_misses) = (Vec::new(), Vec::new());
    for (position, rule) in rules.filter(|(_, rule)| audiences.iter().any(|it| it == rule.audience))
    {
        match rule.unmet_claim(claims) {
            None => accepting.push(position),
            Some(claim) => near_misses.push((rule.name, claim, claims.all(claim))),
        }
    }
    if !accepting.is_empty() {
        return Ok(accepting);
    }
    if near_misses.is_empty() {
        return Err(Rejection::Audience(audiences.join(" ")));
    }
    let subject = claims.all("sub").join(" ");
    near_misses.truncate(LOGGED_MISSES);
    tracing::warn!(subject, differences = ?near_misses, "a workload's claims match no trust rule");
    Err(Rejection::Claims(subject))
}
