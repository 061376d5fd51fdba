//! A sign-in that has begun, and the cookie in which the browser keeps it.

use anyhow::Context;
use chrono::Utc;
use gateway_signin::oidc::Challenge;
use http::HeaderMap;
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use serde::{Deserialize, Serialize};
use url::Url;
use uuid::Uuid;

use super::ReturnPath;
use crate::{Problem, cookies::cookies_in};

const LIFETIME_SECONDS: i64 = 15 * 60;
/// One for each tab that is signing in. More could take a request's headers over a proxy's limit.
const MAX_PER_BROWSER: usize = 3;

#[derive(Serialize, Deserialize)]
pub struct Flow {
    /// Grows with time, and is no secret.
    pub id: Uuid,
    pub provider_id: Uuid,
    pub return_to: ReturnPath,
    /// OIDC only.
    pub challenge: Option<Challenge>,
    exp: i64,
}

impl Flow {
    pub(super) fn new(provider_id: Uuid, return_to: ReturnPath) -> Self {
        Self {
            id: Uuid::now_v7(),
            provider_id,
            return_to,
            challenge: None,
            exp: Utc::now().timestamp() + LIFETIME_SECONDS,
        }
    }

    pub(super) fn state(&self) -> String {
        Self::state_of(self.id)
    }

    /// What a provider is given, and hands back.
    pub fn state_of(id: Uuid) -> String {
        id.simple().to_string()
    }
}

pub struct FlowCookies {
    signing: EncodingKey,
    verifying: Vec<DecodingKey>,
    prefix: &'static str,
    attributes: String,
}

impl FlowCookies {
    pub(super) fn new(keys: &[[u8; 32]], public_url: &Url) -> anyhow::Result<Self> {
        // `__Host-` keeps a neighbouring subdomain from planting a flow of its own.
        let (prefix, scope) = match public_url.scheme() {
            "https" => ("__Host-pgw_flow_", "Secure; Path=/".to_owned()),
            _ => ("pgw_flow_", format!("Path={}api/auth/", public_url.path())),
        };
        Ok(Self {
            signing: EncodingKey::from_secret(keys.first().context("there is no key")?)?,
            verifying: (keys.iter())
                .map(|key| DecodingKey::from_secret(key))
                .collect::<Result<_, _>>()?,
            prefix,
            attributes: format!("{scope}; HttpOnly; SameSite=Lax"),
        })
    }

    /// The `Set-Cookie` values that keep this flow, and drop the browser's oldest if it has many.
    pub fn keep(&self, flow: &Flow, request: &HeaderMap) -> Result<Vec<String>, Problem> {
        let token = jsonwebtoken::encode(&Header::new(Algorithm::HS256), flow, &self.signing);
        let token = token.map_err(Problem::internal)?;
        let mut held: Vec<_> = self.held(request).map(|(id, _)| id).collect();
        held.sort_unstable();
        let surplus = held.into_iter().rev().skip(MAX_PER_BROWSER - 1);
        let mut cookies: Vec<_> = surplus.map(|id| self.forget(id)).collect();
        cookies.push(self.cookie(flow.id, &token, LIFETIME_SECONDS));
        Ok(cookies)
    }

    /// The flow that `state` names, if this browser has begun it lately.
    pub fn find(&self, request: &HeaderMap, state: &str) -> Option<Flow> {
        let wanted = Uuid::try_parse(state).ok()?;
        let (_, token) = self.held(request).find(|(id, _)| *id == wanted)?;
        let validation = Validation::new(Algorithm::HS256);
        (self.verifying.iter())
            .find_map(|key| jsonwebtoken::decode::<Flow>(token, key, &validation).ok())
            .map(|verified| verified.claims)
            .filter(|flow| flow.id == wanted)
    }

    pub fn forget(&self, id: Uuid) -> String {
        self.cookie(id, "", 0)
    }

    fn cookie(&self, id: Uuid, value: &str, seconds: i64) -> String {
        let (prefix, state, attributes) = (self.prefix, Flow::state_of(id), &self.attributes);
        format!("{prefix}{state}={value}; Max-Age={seconds}; {attributes}")
    }

    fn held<'a>(&'a self, request: &'a HeaderMap) -> impl Iterator<Item = (Uuid, &'a str)> {
        cookies_in(request).filter_map(|(name, token)| {
            let state = name.strip_prefix(self.prefix)?;
            Some((Uuid::try_parse(state).ok()?, token))
        })
    }
}

#[cfg(test)]
mod tests {
    use http::header;

    use super::*;

    fn cookies(keys: &[[u8; 32]]) -> FlowCookies {
        FlowCookies::new(keys, &"https://gw.example/tools/".parse().unwrap()).unwrap()
    }

    fn browser_with(flow: &Flow) -> HeaderMap {
        let set = cookies(&[[1; 32]]).keep(flow, &HeaderMap::new()).unwrap();
        assert!(set[0].starts_with("__Host-") && set[0].contains("; Secure; Path=/;"));
        let pair = set[0].split(';').next().unwrap();
        HeaderMap::from_iter([(header::COOKIE, format!("a=b; {pair}").parse().unwrap())])
    }

    #[test]
    fn a_flow_needs_our_key_and_ends_in_time() {
        let mut flow = Flow::new(Uuid::nil(), ReturnPath::default());
        let is_found = |keys: &[[u8; 32]], flow: &Flow| {
            let found = cookies(keys).find(&browser_with(flow), &flow.state());
            found.is_some()
        };
        assert!(is_found(&[[2; 32], [1; 32]], &flow));
        assert!(!is_found(&[[2; 32]], &flow));
        flow.exp -= 2 * LIFETIME_SECONDS;
        assert!(!is_found(&[[1; 32]], &flow));
    }
}
