//! Who is calling, and whether they may.
//!
//! Session, registry and CI tokens are signed, so a new one works on every replica at once.
//! A token that has verified is remembered, so a download does no cryptography; its expiry and the
//! revocations are still checked on every request.

mod access;
mod credentials;
mod passwords;
mod principal;
mod refusal;
mod tokens;

use std::sync::Arc;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use chrono::Utc;
use http::{HeaderMap, HeaderValue, header};
use moka::sync::Cache;

use self::refusal::Refusal;
pub use self::{
    access::Access,
    passwords::{Passwords, check_password_length},
    principal::{Grant, Principal, Role},
    tokens::Tokens,
};
use crate::{Gateway, Problem};

const REMEMBERED_BYTES: u64 = 8 * 1024 * 1024;
/// Maven, Gradle and dotnet send credentials only after this challenge.
const BASIC_CHALLENGE: &str = r#"Basic realm="Package Gateway""#;
/// Unlike Basic, this opens no password box in a browser.
const BEARER_CHALLENGE: &str = r#"Bearer realm="Package Gateway""#;

pub struct Authenticator {
    pub tokens: Tokens,
    pub passwords: Passwords,
    /// By the whole `Authorization` value, so that a hit decodes nothing.
    verified: Cache<Box<[u8]>, Arc<Principal>>,
}

impl Authenticator {
    /// The first key signs; all of them verify.
    pub fn new(keys: &[impl AsRef<[u8]>]) -> anyhow::Result<Self> {
        let verified = Cache::<Box<[u8]>, _>::builder()
            .max_capacity(REMEMBERED_BYTES)
            .weigher(|key, _| u32::try_from(key.len()).unwrap_or(u32::MAX))
            .build();
        Ok(Self {
            tokens: Tokens::new(keys)?,
            passwords: Passwords::default(),
            verified,
        })
    }

    fn verify(&self, authorization: &[u8]) -> Result<Arc<Principal>, Refusal> {
        if let Some(principal) = self.verified.get(authorization) {
            return Ok(principal);
        }
        let token = credentials::token_in(authorization).ok_or(Refusal::Invalid)?;
        let principal = Arc::new(self.tokens.verify(&token).ok_or(Refusal::Invalid)?);
        self.verified
            .insert(authorization.into(), Arc::clone(&principal));
        Ok(principal)
    }
}

/// Admits a registry token or a CI token, without waiting on anything.
pub fn authenticate_download(
    gateway: &Gateway,
    headers: &HeaderMap,
) -> Result<Arc<Principal>, Problem> {
    let principal =
        identify(gateway, headers).map_err(|refusal| refusal.into_problem(BASIC_CHALLENGE))?;
    Access::Download.admit(&principal)?;
    Ok(principal)
}

#[expect(clippy::unused_async, reason = "no key is looked up yet")]
pub async fn authorize(
    gateway: &Gateway,
    headers: &HeaderMap,
    access: Access,
) -> Result<Arc<Principal>, Problem> {
    let principal =
        identify(gateway, headers).map_err(|refusal| refusal.into_problem(BEARER_CHALLENGE))?;
    access.admit(&principal)?;
    Ok(principal)
}

fn identify(gateway: &Gateway, headers: &HeaderMap) -> Result<Arc<Principal>, Refusal> {
    let authorization = (headers.get(header::AUTHORIZATION))
        .map(HeaderValue::as_bytes)
        .ok_or(Refusal::Missing)?;
    let principal = gateway.auth.verify(authorization)?;
    if let Some(at) = principal.expires_at.filter(|at| *at <= Utc::now()) {
        return Err(Refusal::Expired(at));
    }
    Ok(principal)
}

/// `BYTES` random bytes, as text that is safe in a URL or a shell.
pub fn random_text<const BYTES: usize>() -> String {
    let mut bytes = [0; BYTES];
    aws_lc_rs::rand::fill(&mut bytes).expect("the operating system gives random bytes");
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}
