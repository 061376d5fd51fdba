//! Finds the token in an `Authorization` value, however a package manager chose to send it.

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};

/// Every token and key that the gateway makes starts with this.
pub const TOKEN_PREFIX: &str = "pgw_";

/// Takes `Bearer T`, Basic with `T` as the password or the user name, and Cargo's bare `T`.
pub fn token_in(authorization: &[u8]) -> Option<String> {
    let value = str::from_utf8(authorization).ok()?.trim();
    let Some((scheme, rest)) = value.split_once(' ') else {
        return Some(value.to_owned());
    };
    if scheme.eq_ignore_ascii_case("bearer") {
        Some(rest.trim().to_owned())
    } else if scheme.eq_ignore_ascii_case("basic") {
        token_in_basic(rest.trim())
    } else {
        None
    }
}

fn token_in_basic(encoded: &str) -> Option<String> {
    let pair = BASE64_STANDARD_NO_PAD.decode(encoded.trim_end_matches('='));
    // The other half can be anything, in any encoding: Maven sends Latin-1.
    String::from_utf8_lossy(&pair.ok()?)
        .rsplit(':')
        .map(str::trim)
        .find(|half| half.starts_with(TOKEN_PREFIX))
        .map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use base64::prelude::BASE64_STANDARD;

    use super::*;

    fn basic(pair: impl AsRef<[u8]>) -> String {
        format!("Basic {}", BASE64_STANDARD.encode(pair))
    }

    #[test]
    fn finds_the_token_in_every_form_that_clients_send() {
        for value in [
            "Bearer pgw_t".to_owned(),
            "bearer   pgw_t ".to_owned(),
            "pgw_t".to_owned(),
            basic("anyone:pgw_t"),
            basic("pgw_user:pgw_t"),
            basic(":pgw_t\n"),
            basic("pgw_t:"),
            basic("pgw_t:x-oauth-basic"),
            basic("pgw_t"),
            basic(b"ren\xe9:pgw_t"),
        ] {
            let token = token_in(value.as_bytes());
            assert_eq!(token.as_deref(), Some("pgw_t"), "{value}");
        }
    }

    #[test]
    fn finds_none_elsewhere() {
        for value in ["Digest pgw_t", "Basic !!!", &basic("user:password")] {
            assert_eq!(token_in(value.as_bytes()), None, "{value}");
        }
    }
}
