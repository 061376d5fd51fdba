//! Service-account keys: random, shown once, and known afterwards only by their hash.

use gateway_store::{KeyHash, ServiceAccount};
use sha2::{Digest, Sha256};

use super::{Grant, Principal, random_text};
use crate::{Gateway, Problem};

const KEY_PREFIX: &str = "pgw_key_";

/// A new key, and the hash to store.
pub fn generate_key() -> (String, KeyHash) {
    let key = format!("{KEY_PREFIX}{}", random_text::<32>());
    let hash = Sha256::digest(&key).into();
    (key, hash)
}

/// `None` for a token of another kind.
pub(super) fn hash_of(token: &str) -> Option<KeyHash> {
    token
        .starts_with(KEY_PREFIX)
        .then(|| Sha256::digest(token).into())
}

pub(super) fn principal_of(account: &ServiceAccount) -> Principal {
    Principal {
        account_id: account.id,
        actor: account.name.as_str().into(),
        expires_at: None,
        grant: Grant::ServiceAccountKey,
    }
}

/// Finds a key that another replica made since this one's last snapshot.
pub(super) async fn look_up(
    gateway: &Gateway,
    key: &KeyHash,
) -> Result<Option<Principal>, Problem> {
    let account = gateway.store.service_account_by_key(key).await?;
    Ok(account.as_ref().map(principal_of))
}
