//! Finds issuers' keys by OIDC discovery, and remembers them.

use std::{collections::HashMap, sync::Arc, time::Duration};

use anyhow::{Context, ensure};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::time::Instant;

use super::{
    Claims, Rejection,
    keys::{self, KeySet},
};
use crate::Network;

/// How long keys are used without a refresh, and so how long a withdrawn key may still be accepted.
const FRESH_FOR: Duration = Duration::from_mins(10);
/// How long cached keys stay in use while their issuer is down.
const USABLE_FOR: Duration = Duration::from_hours(1);
/// Anyone can send a token with an unknown key, so that causes a fetch only this often.
const FETCH_PAUSE: Duration = Duration::from_secs(5);

/// Only issuers that a rule names get an entry.
pub struct Issuers {
    network: Arc<Network>,
    known: Mutex<HashMap<String, Arc<Issuer>>>,
}

#[derive(Default)]
struct Issuer {
    keys: Mutex<Option<(Arc<KeySet>, Instant)>>,
    /// When the last fetch ended. Held during one, so that callers share it.
    last_fetch: tokio::sync::Mutex<Option<Instant>>,
}

impl Issuers {
    pub fn new(network: Network) -> Self {
        Self {
            network: Arc::new(network),
            known: Mutex::default(),
        }
    }

    pub async fn verify(&self, token: &str, name: &str) -> Result<Claims, Rejection> {
        keys::header_of(token)?;
        let issuer = Arc::clone(self.known.lock().entry(name.to_owned()).or_default());
        match issuer
            .keys_younger_than(FRESH_FOR)
            .map(|keys| keys.verify(token, name))
        {
            // The issuer may have a new key.
            None | Some(Err(Rejection::Signature)) => {}
            Some(verdict) => return verdict,
        }
        // The refresh is spawned, so that it goes on for the other callers if this one disconnects.
        let refresh = Arc::clone(&issuer).refresh(Arc::clone(&self.network), name.to_owned());
        tokio::spawn(refresh)
            .await
            .map_err(|_| Rejection::KeysUnavailable)?;
        let keys = issuer.keys_younger_than(USABLE_FOR);
        keys.ok_or(Rejection::KeysUnavailable)?.verify(token, name)
    }
}

impl Issuer {
    fn keys_younger_than(&self, age: Duration) -> Option<Arc<KeySet>> {
        let (keys, fetched) = self.keys.lock().clone()?;
        (fetched.elapsed() < age).then_some(keys)
    }

    async fn refresh(self: Arc<Self>, network: Arc<Network>, issuer: String) {
        let mut last_fetch = self.last_fetch.lock().await;
        if last_fetch.is_some_and(|at| at.elapsed() < FETCH_PAUSE) {
            return;
        }
        match discover(&network, &issuer).await {
            Ok(keys) => *self.keys.lock() = Some((Arc::new(keys), Instant::now())),
            Err(error) => {
                tracing::warn!(
                    issuer,
                    error = format!("{error:#}"),
                    "could not fetch an issuer's keys"
                );
            }
        }
        *last_fetch = Some(Instant::now());
    }
}

async fn discover(network: &Network, issuer: &str) -> anyhow::Result<KeySet> {
    let address = format!(
        "{}/.well-known/openid-configuration",
        issuer.trim_end_matches('/')
    );
    let document = fetch(network, &address).await?;
    ensure!(
        document["issuer"] == issuer,
        "its discovery document is that of {}",
        document["issuer"]
    );
    let address = document["jwks_uri"]
        .as_str()
        .context("its discovery document has no jwks_uri")?;
    let jwks = fetch(network, address).await?;
    // An empty set is an answer: the issuer has withdrawn every key.
    ensure!(jwks["keys"].is_array(), "{address} is no key set");
    Ok(KeySet::published(&jwks))
}

async fn fetch(network: &Network, address: &str) -> anyhow::Result<Value> {
    let body = network
        .get(address, None)
        .await
        .with_context(|| address.to_owned())?;
    serde_json::from_slice(&body).with_context(|| format!("{address} is not JSON"))
}
