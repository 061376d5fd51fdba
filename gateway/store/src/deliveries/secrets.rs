//! The parts of a receiver that are write-only.

use chrono::{DateTime, TimeDelta, Utc};
use gateway_model::{Invalid, UpstreamAuth};
use serde::{Deserialize, Serialize, Serializer};
use url::{Position, Url};

use crate::{Result, StoreError};

const MAX_URL_CHARS: usize = 2000;
const MAX_CREDENTIAL_CHARS: usize = 8000;
/// Stands for the part of an address that is not shown.
const HIDDEN: &str = "…";
/// How long a replaced signing secret goes on signing beside the new one.
const OVERLAP: TimeDelta = TimeDelta::hours(24);

/// Stored encrypted. It has no `Debug`, so that it cannot reach a log.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReceiverSecrets {
    /// The whole address.
    pub url: Option<Url>,
    pub auth: Option<ReceiverAuth>,
    signing: Option<String>,
    retired: Option<(String, DateTime<Utc>)>,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum ReceiverAuth {
    Token(String),
    Basic { username: String, password: String },
}

/// The `auth` field of a request: left out, `null`, or given.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(from = "Option<UpstreamAuth>")]
pub enum AuthChange {
    #[default]
    Keep,
    Remove,
    Set(UpstreamAuth),
}

impl From<Option<UpstreamAuth>> for AuthChange {
    fn from(auth: Option<UpstreamAuth>) -> Self {
        auth.map_or(Self::Remove, Self::Set)
    }
}

// `skip_serializing` would also take the field out of the API reference.
pub(crate) fn is_withheld<T>(_: &T) -> bool {
    true
}

pub(crate) fn withhold<T, S: Serializer>(_: &T, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_none()
}

impl ReceiverSecrets {
    /// The current signing secret, then one that it has lately replaced.
    pub fn signing_secrets(&self, now: DateTime<Utc>) -> impl Iterator<Item = &str> {
        let retired = self.retired.iter().filter(move |(_, until)| now < *until);
        let retired = retired.map(|(secret, _)| secret);
        self.signing.iter().chain(retired).map(String::as_str)
    }

    pub(super) fn set_signing_secret(&mut self, secret: &str) {
        if let Some(old) = self.signing.replace(secret.to_owned())
            && old != secret
        {
            self.retired = Some((old, Utc::now() + OVERLAP));
        }
    }

    /// Takes the address and credentials of a request, and returns the address as it is shown.
    /// An address that comes back as it was `shown` stands for the stored one.
    pub(super) fn set_target(
        &mut self,
        given: &str,
        shown: Option<&str>,
        schemes: [&str; 2],
        auth: AuthChange,
    ) -> Result<String> {
        let is_unchanged = shown == Some(given);
        let url = match &self.url {
            Some(stored) if is_unchanged => stored.clone(),
            _ => parse_url(given)?,
        };
        if !schemes.contains(&url.scheme()) {
            let message = format!("must start with {}:// or {}://", schemes[0], schemes[1]);
            return Err(StoreError::invalid("url", message));
        }
        let has_moved = (self.url.as_ref()).is_some_and(|old| old.origin() != url.origin());
        match auth {
            AuthChange::Keep if has_moved && self.auth.is_some() => {
                let message = "must be given again, or null, when url moves to another host";
                return Err(StoreError::invalid("auth", message));
            }
            AuthChange::Keep => {}
            AuthChange::Remove => self.auth = None,
            AuthChange::Set(auth) => self.auth = Some(checked(auth)?),
        }
        // Chat services, log collectors and automation tools all put credentials in paths.
        let shown = match url.as_str().split_at(url[..Position::BeforePath].len()) {
            (_, "" | "/") => given.trim().to_owned(),
            (origin, _) => format!("{origin}/{HIDDEN}"),
        };
        self.url = Some(url);
        Ok(shown)
    }
}

fn parse_url(text: &str) -> Result<Url> {
    Invalid::check_label("url", text, MAX_URL_CHARS)?;
    let refuse = |message: &str| StoreError::invalid("url", message);
    if text.contains(HIDDEN) {
        return Err(refuse("is the shortened form; give the whole address"));
    }
    let url = Url::parse(text.trim()).ok().filter(Url::has_host);
    let url = url.ok_or_else(|| refuse("must be a whole address, with a scheme and a host"))?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(refuse("must not hold credentials; give them as auth"));
    }
    Ok(url)
}

fn checked(auth: UpstreamAuth) -> Result<ReceiverAuth> {
    let check = |field: &str, text: &str| Invalid::check_label(field, text, MAX_CREDENTIAL_CHARS);
    Ok(match auth {
        UpstreamAuth::Token { token } => {
            let token = token.expose().trim();
            check("auth.token", token)?;
            ReceiverAuth::Token(token.to_owned())
        }
        UpstreamAuth::Basic { username, password } => {
            check("auth.username", &username)?;
            check("auth.password", password.expose())?;
            let password = password.expose().to_owned();
            ReceiverAuth::Basic { username, password }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replaced_secret_signs_for_a_day_more() {
        let mut secrets = ReceiverSecrets::default();
        for secret in ["first", "second", "third", "third"] {
            secrets.set_signing_secret(secret);
        }
        let at = |time| secrets.signing_secrets(time).collect::<Vec<_>>();
        assert_eq!(at(Utc::now()), ["third", "second"]);
        assert_eq!(at(Utc::now() + OVERLAP), ["third"]);
    }
}
