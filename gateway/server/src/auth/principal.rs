//! Who a token stands for.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use chrono::{DateTime, SubsecRound, Utc};
use gateway_model::{Caller, TeamSet};
use gateway_store::{RegistryToken, RenewingToken, Revocations, Role, Scopes, User};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

pub const SESSION_LIFETIME: Duration = Duration::from_hours(1);

/// A verified caller. Serialised, this is the claims of a signed token.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Principal {
    /// The id of the person, the service account or the API token.
    #[serde(rename = "sub")]
    pub account_id: Uuid,
    /// The person's e-mail address, or the name of the service account or the API token.
    pub actor: Arc<str>,
    /// Only a service account's current key has none.
    #[serde(rename = "exp", with = "chrono::serde::ts_seconds_option")]
    pub expires_at: Option<DateTime<Utc>>,
    #[serde(flatten)]
    pub grant: Grant,
}

/// The kind of token, with the claims that only that kind has. A user's `epoch` is incremented to
/// revoke all their tokens at once.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Grant {
    Session {
        /// What signing out revokes.
        #[serde(rename = "jti")]
        id: Option<Uuid>,
        role: Role,
        epoch: i32,
    },
    Registry {
        /// A token without an id can be revoked only together with all its owner's tokens.
        #[serde(rename = "jti")]
        id: Option<Uuid>,
        epoch: i32,
    },
    Ci {
        #[serde(rename = "jti")]
        id: Uuid,
        name: Arc<str>,
        metadata: Arc<BTreeMap<String, String>>,
    },
    /// Never signed: a key is random, and known by its hash.
    #[serde(skip)]
    ServiceAccountKey,
    /// Never signed either.
    #[serde(skip)]
    Api { scopes: Scopes },
}

impl Principal {
    /// The claims of a session that starts now.
    pub fn session(user: &User) -> Self {
        let (id, role, epoch) = (Some(Uuid::new_v4()), user.role, user.token_epoch);
        Self {
            account_id: user.id,
            actor: user.email.as_str().into(),
            expires_at: Some(Utc::now().trunc_subsecs(0) + SESSION_LIFETIME),
            grant: Grant::Session { id, role, epoch },
        }
    }

    /// The claims of a registry token of the person with this address.
    pub fn registry(email: &str, token: &RegistryToken) -> Self {
        Self {
            account_id: token.user_id,
            actor: email.into(),
            expires_at: Some(token.expires_at),
            grant: Grant::Registry {
                id: Some(token.id),
                epoch: token.token_epoch,
            },
        }
    }

    /// The id and the current state of a token from `package-gateway login`.
    pub fn renewing_in(&self, revocations: &Revocations) -> Option<(Uuid, RenewingToken)> {
        let Grant::Registry { id: Some(id), .. } = self.grant else {
            return None;
        };
        Some((id, revocations.renewing_token(id)?))
    }

    /// Only a session has a role.
    pub fn role(&self) -> Option<Role> {
        match self.grant {
            Grant::Session { role, .. } => Some(role),
            _ => None,
        }
    }

    pub fn caller(&self, teams: TeamSet) -> Caller {
        let (token_name, metadata) = match &self.grant {
            Grant::Ci { name, metadata, .. } => Some((Arc::clone(name), Arc::clone(metadata))),
            _ => None,
        }
        .unzip();
        Caller {
            actor: Arc::clone(&self.actor),
            service_account_id: matches!(self.grant, Grant::Ci { .. } | Grant::ServiceAccountKey)
                .then_some(self.account_id),
            token_id: match self.grant {
                Grant::Ci { id, .. } => Some(id),
                Grant::Session { id, .. } | Grant::Registry { id, .. } => id,
                Grant::ServiceAccountKey | Grant::Api { .. } => None,
            },
            token_name,
            metadata,
            teams,
        }
    }

    /// Whose rate limit a call counts against: each CI token's own, otherwise the account's.
    pub fn quota_holder(&self) -> Uuid {
        match self.grant {
            Grant::Ci { id, .. } => id,
            _ => self.account_id,
        }
    }
}
