//! Who is calling, and whether they may.
//!
//! Session, registry and CI tokens are signed, so a new one works on every replica at once.
//! A token that has verified is remembered, so a download does no cryptography; its expiry and the
//! revocations are still checked on every request.

mod access;
mod cookie;
mod credentials;
mod keys;
mod links;
mod passwords;
mod principal;
mod random;
mod refusal;
mod resets;
mod settings;
mod throttle;
mod tokens;
mod workload;

use std::{net::IpAddr, sync::Arc, time::Instant};

use chrono::Utc;
use gateway_model::Secret;
use gateway_store::{KeyRing, NewRegistryToken, Revocations, User};
use http::{HeaderMap, HeaderValue, header};
use quick_cache::{Weighter, sync::Cache};
use uuid::Uuid;

pub use self::{
    access::Access,
    cookie::{SentCookie, cookies_in, refuse_other_origins, session_cookie, spent_cookie},
    keys::Keys,
    links::{LinkToken, PASSWORD_PAGE},
    passwords::{Passwords, check_password_length},
    principal::{Grant, Principal},
    random::{generate_password, random_text},
    resets::request_reset,
    settings::AccountSettings,
    throttle::machine_of,
    tokens::Tokens,
    workload::{Workload, admit_workload, trust_of},
};
use self::{
    refusal::Refusal,
    resets::ResetQueue,
    throttle::{Attempt, Throttle},
};
use crate::{Gateway, Problem};

const REMEMBERED_BYTES: u64 = 8 * 1024 * 1024;
/// About as many as fit.
const REMEMBERED_TOKENS: usize = 16_000;
/// Maven, Gradle and dotnet send credentials only after this challenge.
const BASIC_CHALLENGE: &str = r#"Basic realm="Package Gateway""#;
/// Unlike Basic, this opens no password box in a browser.
const BEARER_CHALLENGE: &str = r#"Bearer realm="Package Gateway""#;

pub struct Authenticator {
    pub tokens: Tokens,
    pub keys: Keys,
    pub passwords: Passwords,
    resets: ResetQueue,
    throttle: Throttle,
    /// By the whole `Authorization` value, so that a hit decodes nothing.
    verified: Cache<Box<[u8]>, Arc<Principal>, ByLength>,
}

#[derive(Clone)]
struct ByLength;

impl Weighter<Box<[u8]>, Arc<Principal>> for ByLength {
    fn weight(&self, authorization: &Box<[u8]>, _: &Arc<Principal>) -> u64 {
        authorization.len() as u64
    }
}

impl Authenticator {
    /// Snapshots list the accounts to refuse, not those to accept. So the signing key is the
    /// installation's own, or a Security user of any gateway with the same `SECRET_KEY` would be
    /// one here.
    pub fn new(keys: &KeyRing, installation: Uuid) -> anyhow::Result<Self> {
        let verified = Cache::with_weighter(REMEMBERED_TOKENS, REMEMBERED_BYTES, ByLength);
        Ok(Self {
            tokens: Tokens::new(&keys.derive(&format!("tokens of {installation}")))?,
            keys: Keys::new(&keys.derive(&format!("key seals of {installation}")))?,
            resets: ResetQueue::default(),
            throttle: Throttle::default(),
            passwords: Passwords::default(),
            verified,
        })
    }

    fn identify(
        &self,
        headers: &HeaderMap,
        revocations: &Revocations,
    ) -> Result<Arc<Principal>, Refusal> {
        let authorization = authorization_in(headers).ok_or(Refusal::Missing)?;
        if let Some(principal) = self.verified.get(authorization) {
            return as_of_now(principal, revocations);
        }
        let token = credentials::token_in(authorization).ok_or(Refusal::Invalid)?;
        if let Some(hash) = keys::hash_of(&token) {
            let key = revocations.key(&hash).ok_or(Refusal::Invalid)?;
            return as_of_now(Arc::new(keys::principal_of(key)), revocations);
        }
        let principal = Arc::new(self.tokens.verify(&token).ok_or(Refusal::Invalid)?);
        self.verified
            .insert(authorization.into(), Arc::clone(&principal));
        as_of_now(principal, revocations)
    }
}

/// Applies what has happened since the token was signed.
fn as_of_now(
    mut principal: Arc<Principal>,
    revocations: &Revocations,
) -> Result<Arc<Principal>, Refusal> {
    if let Some(at) = principal.expires_at.filter(|at| *at <= Utc::now()) {
        return Err(Refusal::Expired(at));
    }
    let standing = revocations.user(principal.account_id);
    let is_past = |epoch| standing.is_some_and(|standing| epoch < standing.token_epoch);
    let ended = match principal.grant {
        Grant::Session { id, epoch, .. } | Grant::Registry { id, epoch } => {
            is_past(epoch) || id.is_some_and(|id| revocations.revokes(id))
        }
        Grant::Ci { id, .. } => revocations.revokes(id),
        Grant::ServiceAccountKey => false,
    };
    if ended || revocations.revokes(principal.account_id) {
        return Err(Refusal::Revoked);
    }
    if let (Grant::Session { id, role, epoch }, Some(standing)) = (&principal.grant, standing)
        && *role != standing.role
    {
        let (id, role, epoch) = (*id, standing.role, *epoch);
        Arc::make_mut(&mut principal).grant = Grant::Session { id, role, epoch };
    }
    Ok(principal)
}

fn authorization_in(headers: &HeaderMap) -> Option<&[u8]> {
    headers
        .get(header::AUTHORIZATION)
        .map(HeaderValue::as_bytes)
}

/// Admits a registry token or a CI token, without waiting on anything.
pub fn authenticate_download(
    gateway: &Gateway,
    headers: &HeaderMap,
) -> Result<Arc<Principal>, Problem> {
    let principal = (gateway.auth)
        .identify(headers, &gateway.snapshots.revocations())
        .map_err(|refusal| refusal.into_problem(BASIC_CHALLENGE))?;
    Access::Download.admit(&principal)?;
    if let Some(max_age) = gateway.settings.snapshot_max_age {
        gateway.snapshots.require_within(max_age)?;
    }
    Ok(principal)
}

/// Admits a caller of the REST API.
pub async fn authorize(
    gateway: &Gateway,
    headers: &HeaderMap,
    access: Access,
) -> Result<Arc<Principal>, Problem> {
    let revocations = gateway.snapshots.revocations();
    let mut identified = gateway.auth.identify(headers, &revocations);
    // Another replica may have made the key since this one's last snapshot.
    if matches!(identified, Err(Refusal::Invalid))
        && let Some(token) = authorization_in(headers).and_then(credentials::token_in)
        && let Some(hash) = gateway.auth.keys.hash_if_new(&token, Utc::now())
        && let Some(key) = gateway.store.service_account_key(&hash).await?
    {
        identified = as_of_now(Arc::new(keys::principal_of(&key)), &revocations);
    }
    let principal = identified.map_err(|refusal| refusal.into_problem(BEARER_CHALLENGE))?;
    access.admit(&principal)?;
    Ok(principal)
}

/// The active user with this address and password, if there is one.
pub async fn check_password(
    gateway: &Gateway,
    client: IpAddr,
    email: &str,
    password: Secret,
) -> Result<Option<User>, Problem> {
    let Authenticator {
        passwords,
        throttle,
        ..
    } = &gateway.auth;
    let attempt = Attempt::new(client, email);
    throttle.admit(&attempt, Instant::now())?;
    let credentials = gateway.store.credentials(email).await?;
    let credentials = credentials.filter(|it| it.may_use_password);
    let hash = (credentials.as_ref()).and_then(|it| it.password_hash.as_deref());
    let matches = passwords.verify(password, hash).await?;
    // Asked again, or guesses sent all at once would pass before any had failed.
    throttle.admit(&attempt, Instant::now())?;
    let user = credentials.map(|it| it.user);
    let user = user.filter(|user| matches && !user.disabled);
    if user.is_none() {
        throttle.count_failure(&attempt, Instant::now());
        tracing::warn!(%client, "refused a password");
    }
    Ok(user)
}

/// The claims of a registry token that `user` is given unasked. They can list and revoke it.
pub async fn automatic_registry_token(
    gateway: &Gateway,
    user: &User,
    name: &str,
) -> Result<Principal, Problem> {
    let new = NewRegistryToken {
        user_id: user.id,
        token_epoch: user.token_epoch,
        name,
        lifetime: gateway.settings.registry_token_lifetime,
    };
    let token = gateway.store.record_automatic_token(new).await?;
    Ok(Principal::registry(&user.email, &token))
}
