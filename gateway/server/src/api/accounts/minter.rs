//! Who mints a CI token: for which service account, and with what verified metadata.

use std::{collections::BTreeMap, sync::Arc};

use axum::extract::FromRequestParts;
use gateway_signin::workload::Claims;
use gateway_store::{Actor, KeyHash, TrustRule};
use http::request::Parts;
use itertools::Itertools;
use uuid::Uuid;

use crate::{
    Problem,
    api::extract::Caller,
    auth::{Workload, service_account_key_in},
};

/// Only the gateway writes metadata keys that start with this.
const VERIFIED: &str = "oidc.";
/// Reports group a service account's downloads by this key.
const PROJECT: &str = "repository";
/// The part of a token's metadata that verified claims may take. The rest is the caller's.
const MAX_VERIFIED_PAIRS: usize = 20;
const MAX_VERIFIED_BYTES: usize = 1280;
const MAX_KEY_BYTES: usize = 64;

type Metadata = BTreeMap<String, String>;

pub enum Minter {
    Key(Caller, Option<KeyHash>),
    Workload(Arc<Workload>),
}

/// The service account that a token is minted for, and how the caller proved its right to it.
pub struct TokenOwner {
    pub account_id: Uuid,
    pub actor: Actor,
    pub key: Option<KeyHash>,
    verified: Metadata,
}

impl<S: Sync> FromRequestParts<S> for Minter {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        if let Some(workload) = parts.extensions.remove() {
            return Ok(Self::Workload(workload));
        }
        let caller = Caller::from_request_parts(parts, state).await?;
        Ok(Self::Key(caller, service_account_key_in(&parts.headers)))
    }
}

impl Minter {
    /// `wanted` is the name of a service account.
    pub fn owner(&self, wanted: Option<&str>) -> Result<TokenOwner, Problem> {
        let is_wanted = |name: &str| wanted.is_none_or(|wanted| wanted == name);
        let refuse = |reason: String| Err(Problem::invalid("serviceAccount", reason));
        let workload = match self {
            Self::Workload(workload) => workload,
            Self::Key(caller, key) if is_wanted(&caller.0.actor) => {
                return Ok(TokenOwner {
                    account_id: caller.0.account_id,
                    actor: caller.actor(),
                    key: *key,
                    verified: Metadata::new(),
                });
            }
            Self::Key(caller, _) => {
                return refuse(format!("the key is that of {:?}", caller.0.actor));
            }
        };
        let accounts = || {
            workload
                .rules
                .iter()
                .unique_by(|rule| &rule.service_account)
        };
        let Ok(rule) = accounts()
            .filter(|rule| is_wanted(&rule.service_account))
            .exactly_one()
        else {
            let names = accounts().map(|rule| &rule.service_account).join(", ");
            return refuse(format!(
                "must name one of the accounts that trust this workload: {names}"
            ));
        };
        Ok(TokenOwner {
            account_id: rule.spec.service_account_id,
            actor: Actor::service_account(&rule.service_account),
            key: None,
            verified: verified_metadata(rule, &workload.claims),
        })
    }
}

impl TokenOwner {
    /// Adds what was verified to the caller's own metadata, which must not contradict it.
    pub fn metadata(&self, mut own: Metadata) -> Result<Metadata, Problem> {
        for (key, value) in &own {
            let refuse = |reason: String| Err(Problem::invalid(format!("metadata.{key}"), reason));
            let folded = key.trim().to_lowercase();
            if folded.starts_with(VERIFIED) {
                return refuse(format!(
                    "keys that start with {VERIFIED} are for verified claims"
                ));
            }
            let claimed = || self.verified.get(&format!("{VERIFIED}{folded}"));
            if let Some(verified) = self.verified.get(&folded).or_else(claimed)
                && verified != value
            {
                return refuse(format!(
                    "the workload's token says {verified:?}, which cannot be overridden"
                ));
            }
        }
        own.extend(self.verified.clone());
        Ok(own)
    }
}

/// Leaves out a claim that does not fit, rather than record a part of it.
fn verified_metadata(rule: &TrustRule, claims: &Claims) -> Metadata {
    let required = rule.spec.claims.keys().map(String::as_str);
    let named = [("rule", rule.spec.name.clone())]
        .into_iter()
        .chain(claims.notable(required));
    let project = claims
        .project()
        .map(|project| (PROJECT.to_owned(), project));
    let pairs = project
        .into_iter()
        .chain(named.map(|(name, value)| (format!("{VERIFIED}{name}"), value)));

    let (mut metadata, mut bytes) = (Metadata::new(), 0);
    for (key, value) in pairs.unique_by(|(key, _)| key.clone()) {
        let value = value.replace(char::is_control, "\u{fffd}");
        let size = serde_json::json!([key, value]).to_string().len();
        if metadata.len() < MAX_VERIFIED_PAIRS
            && key.len() <= MAX_KEY_BYTES
            && bytes + size <= MAX_VERIFIED_BYTES
        {
            bytes += size;
            metadata.insert(key, value);
        }
    }
    metadata
}
