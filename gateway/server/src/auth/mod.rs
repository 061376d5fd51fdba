//! Who is calling, and whether they may.
//!
//! Session, registry and CI tokens are signed, so a new one works on every replica at once.
//! A token that has verified is remembered, so a download does no cryptography; its expiry and the
//! revocations are still checked on every request.

mod access;
mod api_tokens;
mod credentials;
mod error;
mod keys;
mod links;
mod passwords;
mod principal;
mod random;
mod renewals;
mod scopes;
mod settings;
mod sharing;
mod throttle;
mod tokens;
mod user_code;
mod workload;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use chrono::Utc;
use gateway_model::Secret;
use gateway_store::{KeyHash, NewRegistryToken, RenewalRules, Revocations, Store, User};
use http::{HeaderMap, HeaderValue, header};
use quick_cache::{Weighter, sync::Cache};
use tokio::{sync::Mutex, time::sleep};

pub use self::{
    access::Access,
    keys::{KeyKind, Keys},
    links::{LOGIN_PAGE, LinkToken, PASSWORD_PAGE, SIGN_IN_PAGE},
    passwords::{Passwords, check_password_length},
    principal::{Grant, Principal, SESSION_LIFETIME},
    random::{generate_password, random_text},
    renewals::Renewals,
    scopes::{ScopeTopic, Topics, scope_for},
    settings::AccountSettings,
    sharing::{CLAIMS_FACTOR, Exceeded, source_of},
    tokens::Tokens,
    user_code::UserCode,
    workload::{Workload, admit_workload, trust_of},
};
use self::{
    error::TokenError,
    throttle::{Admission, Attempt, Throttle},
};
use crate::{Problem, client_address::ClientAddress, snapshots::Snapshots};

const TOKEN_CACHE_BYTES: u64 = 8 * 1024 * 1024;
/// About as many tokens as fit in those bytes.
const TOKEN_CACHE_ENTRIES: usize = 16_000;
/// Maven, Gradle and dotnet send credentials only after this challenge.
const BASIC_CHALLENGE: &str = r#"Basic realm="Package Gateway""#;
/// Unlike Basic, this opens no password box in a browser.
const BEARER_CHALLENGE: &str = r#"Bearer realm="Package Gateway""#;

pub struct Authenticator {
    pub tokens: Tokens,
    pub keys: Keys,
    pub passwords: Passwords,
    store: Store,
    snapshots: Arc<Snapshots>,
    /// `SNAPSHOT_MAX_AGE`.
    snapshot_max_age: Option<Duration>,
    renewals: Arc<Renewals>,
    throttle: Throttle,
    /// Held from the last check of a limit until the failure is counted.
    counting: Mutex<()>,
    /// Keyed by the whole `Authorization` value, so that a hit needs no decoding.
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
    /// The signing key is derived from the installation's id. Snapshots list only revoked accounts,
    /// so a token from any other gateway with the same `SECRET_KEY` would otherwise be valid here.
    pub async fn new(
        store: Store,
        snapshots: Arc<Snapshots>,
        snapshot_max_age: Option<Duration>,
        renewals: Arc<Renewals>,
    ) -> anyhow::Result<Self> {
        let (keys, installation) = (store.keys(), store.installation_id().await?);
        let verified = Cache::with_weighter(TOKEN_CACHE_ENTRIES, TOKEN_CACHE_BYTES, ByLength);
        Ok(Self {
            tokens: Tokens::new(&keys.derive(&format!("tokens of {installation}")))?,
            keys: Keys::new(&keys.derive(&format!("key seals of {installation}")))?,

            throttle: Throttle::default(),
            counting: Mutex::default(),
            passwords: Passwords::default(),
            verified,
            store,
            snapshots,
            snapshot_max_age,
            renewals,
        })
    }

    pub fn renewal_rules(&self) -> RenewalRules {
        self.renewals.rules
    }

    /// Admits a registry token or a CI token, without waiting on anything.
    pub fn authenticate_download(&self, headers: &HeaderMap) -> Result<Arc<Principal>, Problem> {
        let principal = self
            .identify(headers, &self.snapshots.revocations())
            .map_err(|error| match api_token_in(headers) {
                Some(_) => Access::Download.refuse(None, "an API token"),
                None => error.into_problem(BASIC_CHALLENGE),
            })?;
        Access::Download.admit(&principal, None, || false)?;
        self.snapshots.require_current()?;
        if let Some(max_age) = self.snapshot_max_age {
            self.snapshots.require_within(max_age)?;
        }
        Ok(principal)
    }

    /// Admits a caller of the REST API. `scope` is what an API token needs, if one may call it.
    pub async fn authorize(
        &self,
        headers: &HeaderMap,
        access: Access,
        scope: Option<&str>,
    ) -> Result<Arc<Principal>, Problem> {
        let revocations = self.snapshots.revocations();
        if let Some(token) = api_token_in(headers) {
            let principal = api_tokens::identify(&self.store, &self.keys, &revocations, &token);
            return self.admit(principal.await?, access, scope);
        }
        let mut identified = self.identify(headers, &revocations);
        // Another replica may have made the key since this one's last snapshot.
        if matches!(identified, Err(TokenError::Invalid))
            && let Some(token) = authorization_in(headers).and_then(credentials::token_in)
            && let Some(hash) = self
                .keys
                .hash_if_new(KeyKind::ServiceAccount, &token, Utc::now())
            && let Some(key) = self.store.service_account_key(&hash).await?
        {
            identified = self.check_current(Arc::new(keys::principal_of(&key)), &revocations);
        }
        let principal = identified.map_err(|error| error.into_problem(BEARER_CHALLENGE))?;
        self.admit(principal, access, scope)
    }

    /// Admits the token in the console's cookie, which must be a session token.
    pub fn authorize_session(
        &self,
        token: &str,
        access: Access,
    ) -> Result<Arc<Principal>, Problem> {
        let principal = (self.tokens.verify(token))
            .filter(|principal| matches!(principal.grant, Grant::Session { .. }))
            .ok_or(TokenError::Invalid)
            .and_then(|principal| {
                self.check_current(Arc::new(principal), &self.snapshots.revocations())
            })
            .map_err(|error| error.into_problem(BEARER_CHALLENGE))?;
        self.admit(principal, access, None)
    }

    fn admit(
        &self,
        principal: Arc<Principal>,
        access: Access,
        scope: Option<&str>,
    ) -> Result<Arc<Principal>, Problem> {
        let led = || {
            self.snapshots
                .configuration()
                .teams_led_by(principal.account_id)
        };
        access.admit(&principal, scope, || !led().is_empty())?;
        self.snapshots.require_current()?;
        Ok(principal)
    }

    /// The active user with this address and password, if there is one.
    pub async fn check_password(
        &self,
        client: ClientAddress,
        email: &str,
        password: Secret,
    ) -> Result<Option<User>, Problem> {
        let (passwords, throttle) = (&self.passwords, &self.throttle);
        let attempt = Attempt::new(client, email);
        let history = || self.store.sign_in_history(source_of(client), Some(email));
        let admit = || throttle.admit(&attempt, history, Instant::now());
        let has_waited = admit().await? == Admission::InTurn;
        if has_waited {
            sleep(throttle.take_turn(&attempt, Instant::now())?).await;
        }
        let credentials = self.store.credentials(email).await?;
        let exists = credentials.is_some();
        let credentials = credentials.filter(|it| it.may_use_password);
        let hash = (credentials.as_ref()).and_then(|it| it.password_hash.as_deref());
        let matches = passwords.verify(password, hash).await?;
        // Checked again after hashing. Otherwise concurrent guesses would all pass the limit before
        // the first one had failed.
        let mut counting = self.counting.lock().await;
        if admit().await? == Admission::InTurn && !has_waited {
            drop(counting);
            sleep(throttle.take_turn(&attempt, Instant::now())?).await;
            counting = self.counting.lock().await;
            admit().await?;
        }
        let user = credentials.map(|it| it.user);
        let user = user.filter(|user| matches && !user.disabled);
        if let Some(user) = &user {
            drop(counting);
            self.remember_sign_in(client, user).await;
        } else {
            tracing::warn!(client = %client.address, "refused a password");
            throttle.count_failure(&attempt, exists, Instant::now());
        }
        Ok(user)
    }

    /// Notes that people use this address. The sign-in does not depend on it.
    pub async fn remember_sign_in(&self, client: ClientAddress, user: &User) {
        if let Err(error) = self.store.record_sign_in(user.id, source_of(client)).await {
            let error = format!("{:#}", anyhow::Error::new(error));
            tracing::warn!(error, "could not record where a sign-in came from");
        }
    }

    /// Records a registry token that comes with a sign-in, and returns its claims. The user can
    /// list and revoke it.
    pub async fn automatic_registry_token(
        &self,
        user: &User,
        name: &str,
        lifetime: Duration,
    ) -> Result<Principal, Problem> {
        let new = NewRegistryToken {
            user_id: user.id,
            token_epoch: user.token_epoch,
            name,
            lifetime,
        };
        let token = self.store.record_automatic_token(new).await?;
        Ok(Principal::registry(&user.email, &token))
    }

    fn identify(
        &self,
        headers: &HeaderMap,
        revocations: &Revocations,
    ) -> Result<Arc<Principal>, TokenError> {
        let authorization = authorization_in(headers).ok_or(TokenError::Missing)?;
        if let Some(principal) = self.verified.get(authorization) {
            return self.check_current(principal, revocations);
        }
        let token = credentials::token_in(authorization).ok_or(TokenError::Invalid)?;
        if let Some(hash) = keys::hash_of(KeyKind::ServiceAccount, &token) {
            let key = revocations.key(&hash).ok_or(TokenError::Invalid)?;
            return self.check_current(Arc::new(keys::principal_of(key)), revocations);
        }
        let principal = Arc::new(self.tokens.verify(&token).ok_or(TokenError::Invalid)?);
        self.verified
            .insert(authorization.into(), Arc::clone(&principal));
        self.check_current(principal, revocations)
    }

    /// Applies expiry, revocations and any change of role since the token was signed, and notes the use
    /// of a token that renews.
    fn check_current(
        &self,
        mut principal: Arc<Principal>,
        revocations: &Revocations,
    ) -> Result<Arc<Principal>, TokenError> {
        let now = Utc::now();
        let renewing = principal.renewing_in(revocations);
        match (renewing, principal.expires_at) {
            (Some((_, token)), _) if token.expires_at <= now => {
                return Err(TokenError::LoginExpired(token.expires_at));
            }
            (None, Some(at)) if at <= now => return Err(TokenError::Expired(at)),
            _ => {}
        }
        let user = revocations.user(principal.account_id);
        let is_old_epoch = |epoch| user.is_some_and(|user| epoch < user.token_epoch);
        let ended = match principal.grant {
            Grant::Session { id, epoch, .. } | Grant::Registry { id, epoch } => {
                is_old_epoch(epoch) || id.is_some_and(|id| revocations.revokes(id))
            }
            Grant::Ci { id, .. } => revocations.revokes(id),
            Grant::ServiceAccountKey | Grant::Api { .. } => false,
        };
        if ended || revocations.revokes(principal.account_id) {
            return Err(TokenError::Revoked);
        }
        if let Some((id, token)) = renewing {
            self.renewals.note_use(id, token, now);
        }
        if let (Grant::Session { id, role, epoch }, Some(user)) = (&principal.grant, user)
            && *role != user.role
        {
            let (id, role, epoch) = (*id, user.role, *epoch);
            Arc::make_mut(&mut principal).grant = Grant::Session { id, role, epoch };
        }
        Ok(principal)
    }
}

fn api_token_in(headers: &HeaderMap) -> Option<String> {
    let token = authorization_in(headers).and_then(credentials::token_in);
    token.filter(|token| token.starts_with(KeyKind::ApiToken.prefix()))
}

/// The hash of the service account key that a request shows, which need not be a valid one.
pub fn service_account_key_in(headers: &HeaderMap) -> Option<KeyHash> {
    let token = authorization_in(headers).and_then(credentials::token_in)?;
    keys::hash_of(KeyKind::ServiceAccount, &token)
}

fn authorization_in(headers: &HeaderMap) -> Option<&[u8]> {
    headers
        .get(header::AUTHORIZATION)
        .map(HeaderValue::as_bytes)
}
