//! What a trust rule asks of a token.

use std::collections::BTreeMap;

use gateway_model::Invalid;
use serde_json::Value;
use wildmatch::WildMatchPattern;

use super::{
    Claims, breadth,
    keys::{KeySet, MAX_KEYS},
};
use crate::check_address;

const MAX_TEXT_CHARS: usize = 512;
const MAX_CLAIMS: usize = 16;
const MAX_CLAIM_NAME_CHARS: usize = 256;
const MAX_JWKS_BYTES: usize = 64 * 1024;
/// The members of a JWK that hold a private or shared key.
const SECRET_MEMBERS: [&str; 8] = ["d", "p", "q", "dp", "dq", "qi", "oth", "k"];

/// Only `*` is special: no pattern holds a NUL.
type Pattern = WildMatchPattern<'*', '\0'>;

#[derive(Debug, Clone, Copy)]
pub struct Trust<'a> {
    pub name: &'a str,
    pub issuer: &'a str,
    pub audience: &'a str,
    /// Patterns by claim name. All must match.
    pub claims: &'a BTreeMap<String, String>,
    /// The issuer's keys, in place of discovery.
    pub jwks: Option<&'a Value>,
}

impl<'a> Trust<'a> {
    /// Fetches nothing.
    pub fn validate(&self) -> Result<(), Invalid> {
        check_text("issuer", self.issuer)?;
        check_text("audience", self.audience)?;
        if self.audience.contains('*') {
            return Err(Invalid::new(
                "audience",
                "is compared exactly, and takes no wildcard",
            ));
        }
        Invalid::check_count("claims", self.claims.len(), MAX_CLAIMS)?;
        for (name, pattern) in self.claims {
            Invalid::check_label("claims", name, MAX_CLAIM_NAME_CHARS)?;
            check_text(&format!("claims.{name}"), pattern)?;
        }
        match self.jwks {
            Some(jwks) => check_pasted_keys(jwks)?,
            None => check_discoverable(self.issuer)?,
        }
        breadth::check(self.issuer, self.claims)
    }

    pub(super) fn unmet_claim(&self, claims: &Claims) -> Option<&'a str> {
        let is_met = |name: &str, pattern: &str| {
            let pattern = Pattern::new(pattern);
            claims.all(name).iter().any(|value| pattern.matches(value))
        };
        let unmet = self
            .claims
            .iter()
            .find(|(name, pattern)| !is_met(name, pattern));
        unmet.map(|(name, _)| name.as_str())
    }
}

pub(super) fn check_text(field: &str, text: &str) -> Result<(), Invalid> {
    Invalid::check_label(field, text, MAX_TEXT_CHARS)?;
    if text != text.trim() {
        return Err(Invalid::new(field, "must not start or end with a space"));
    }
    Ok(())
}

fn check_discoverable(issuer: &str) -> Result<(), Invalid> {
    let why = match check_address(issuer) {
        Ok(url) if url.query().is_none() => return Ok(()),
        Ok(_) => "must have no query",
        Err(why) => why,
    };
    Err(Invalid::new(
        "issuer",
        format!("{why}, unless its keys are given in jwks"),
    ))
}

fn check_pasted_keys(jwks: &Value) -> Result<(), Invalid> {
    let invalid = |message: &str| Err(Invalid::new("jwks", message));
    let Some(keys) = jwks["keys"].as_array() else {
        return invalid(r#"must be a key set, like {"keys": […]}"#);
    };
    Invalid::check_count("jwks.keys", keys.len(), MAX_KEYS)?;
    if jwks.to_string().len() > MAX_JWKS_BYTES {
        return invalid(&format!("must be at most {MAX_JWKS_BYTES} bytes"));
    }
    // Auditors can read a rule, and the Audit Log keeps it.
    if keys.iter().any(|key| {
        SECRET_MEMBERS
            .iter()
            .any(|member| key.get(member).is_some())
    }) {
        return invalid("holds a private or shared key; give only public keys");
    }
    if KeySet::published(jwks).is_empty() {
        return invalid("has no RSA, ECDSA or Ed25519 key for signatures");
    }
    Ok(())
}
