//! Finding a person in an ID token and, for what that lacks, in the provider's `UserInfo`.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde_json::Value;

use super::Registration;
use crate::{Person, Reason, SignInError};

pub(super) struct Claims {
    token: Value,
    /// Null until it has been asked for.
    user_info: Value,
}

impl Claims {
    pub fn of_verified_token(token: &str) -> Result<Self, SignInError> {
        let payload = token.split('.').nth(1);
        let payload = payload.and_then(|it| BASE64_URL_SAFE_NO_PAD.decode(it).ok());
        let token = payload.and_then(|it| serde_json::from_slice(&it).ok());
        Ok(Self {
            token: token
                .ok_or_else(|| Reason::InvalidResponse.because("the ID token is no JWT"))?,
            user_info: Value::Null,
        })
    }

    pub fn are_incomplete(&self, registration: &Registration<'_>) -> bool {
        let wanted = ["email", registration.email_verified_claim].into_iter();
        let mut wanted = wanted.chain(registration.groups_claim);
        wanted.any(|name| find(&self.token, name).is_none())
    }

    pub fn add_user_info(&mut self, body: &[u8]) -> Result<(), SignInError> {
        let user_info: Value = serde_json::from_slice(body)
            .map_err(|_| Reason::InvalidResponse.because("UserInfo is not JSON"))?;
        if user_info["sub"] != self.token["sub"] {
            return Err(Reason::InvalidResponse.because("UserInfo is about another subject"));
        }
        self.user_info = user_info;
        Ok(())
    }

    pub fn person(&self, registration: &Registration<'_>) -> Result<Person, SignInError> {
        let email = self.verified_email(registration.email_verified_claim)?;
        let groups = (registration.groups_claim)
            .and_then(|name| find(&self.token, name).or_else(|| find(&self.user_info, name)));
        let groups = match groups {
            Some(Value::Array(groups)) => groups.iter().filter_map(Value::as_str).collect(),
            other => Vec::from_iter(other.and_then(Value::as_str)),
        };
        let subject = self.token["sub"].as_str().unwrap_or_default();
        Person::new(subject, email, groups.into_iter().map(Into::into).collect())
    }

    /// An address is accepted only if the same source says that it is verified, since the ID token
    /// and `UserInfo` may give different addresses.
    fn verified_email(&self, claim: &str) -> Result<&str, SignInError> {
        let mut error = Reason::EmailMissing.because("there is no email claim");
        for source in [&self.token, &self.user_info] {
            let Some(email) = source["email"].as_str() else {
                continue;
            };
            error = Reason::EmailUnverified.because(format!("{claim} is not true for {email}"));
            match find(source, claim) {
                Some(Value::Bool(true)) => return Ok(email),
                Some(Value::String(text)) if text == "true" => return Ok(email),
                Some(_) => break,
                None => {}
            }
        }
        Err(error)
    }
}

/// A name may be a URL, with dots of its own, or a path such as `realm_access.roles`.
fn find<'a>(claims: &'a Value, name: &str) -> Option<&'a Value> {
    let nested = || name.split('.').try_fold(claims, |it, step| it.get(step));
    claims.get(name).or_else(nested)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_verification_holds_only_for_the_address_beside_it() {
        let email = |token, user_info| {
            let claims = Claims { token, user_info };
            let found = claims.verified_email("email_verified");
            found.map(str::to_owned).map_err(|it| it.reason)
        };
        let own = || json!({"email": "own@example.com", "email_verified": "true"});
        let claimed = || json!({"email": "admin@example.com"});
        assert_eq!(email(claimed(), own()).unwrap(), "own@example.com");
        let bare = json!({"email_verified": true});
        assert_eq!(email(claimed(), bare), Err(Reason::EmailUnverified));
        let denied = json!({"email": "own@example.com", "email_verified": false});
        assert_eq!(email(denied, own()), Err(Reason::EmailUnverified));
        assert_eq!(email(json!({}), Value::Null), Err(Reason::EmailMissing));
    }

    #[test]
    fn a_claim_is_found_by_its_name_or_its_path() {
        let claims = json!({"https://app.example/groups": 1, "realm": {"roles": 2}});
        assert_eq!(find(&claims, "https://app.example/groups").unwrap(), 1);
        assert_eq!(find(&claims, "realm.roles").unwrap(), 2);
        assert_eq!(find(&claims, "realm.groups"), None);
    }
}
