//! An issuer's public keys, and checking a token against them.

use jsonwebtoken::{
    AlgorithmFamily, DecodingKey, Header, Validation,
    errors::ErrorKind,
    jwk::{Jwk, PublicKeyUse},
};
use serde::Deserialize;
use serde_json::Value;

use super::{Claims, Rejection};

/// A token that names no key is tried against each.
pub const MAX_KEYS: usize = 100;
/// How far our clock and the issuer's may differ.
const LEEWAY_SECONDS: u64 = 60;

#[derive(Debug)]
pub struct KeySet(Vec<Key>);

#[derive(Debug)]
struct Key {
    jwk: Jwk,
    public: DecodingKey,
}

impl Key {
    /// `None` for anything but a public key for signatures.
    fn read(json: &Value) -> Option<Self> {
        let jwk = Jwk::deserialize(json).ok()?;
        let public = DecodingKey::from_jwk(&jwk).ok()?;
        let signs = matches!(
            jwk.common.public_key_use,
            None | Some(PublicKeyUse::Signature)
        );
        (signs && public.family() != AlgorithmFamily::Hmac).then_some(Self { jwk, public })
    }
}

impl KeySet {
    /// Passes over the keys that we cannot use, as RFC 7517 asks.
    pub fn published(jwks: &Value) -> Self {
        let keys = jwks["keys"].as_array().into_iter().flatten();
        Self(keys.filter_map(Key::read).take(MAX_KEYS).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Checks the signature, the issuer and the times. The audience is each rule's to check.
    pub fn verify(&self, token: &str, issuer: &str) -> Result<Claims, Rejection> {
        let header = header_of(token)?;
        let mut validation = Validation::new(header.alg);
        validation.set_required_spec_claims(&["exp", "iss"]);
        validation.set_issuer(&[issuer]);
        validation.leeway = LEEWAY_SECONDS;
        validation.validate_nbf = true;
        validation.validate_aud = false;
        let candidates = self.0.iter().filter(|Key { jwk, public }| {
            let (id, algorithm) = (&jwk.common.key_id, jwk.common.key_algorithm);
            public.family() == header.alg.family()
                && algorithm.is_none_or(|it| it == header.alg.into())
                && (header.kid.is_none() || id.is_none() || *id == header.kid)
        });
        for key in candidates {
            return match jsonwebtoken::decode(token, &key.public, &validation) {
                Ok(verified) => Ok(Claims::new(verified.claims)),
                Err(error) => Err(match error.kind() {
                    ErrorKind::InvalidSignature => continue,
                    ErrorKind::ExpiredSignature => Rejection::Expired,
                    ErrorKind::ImmatureSignature => Rejection::Early,
                    _ => Rejection::Malformed,
                }),
            };
        }
        Err(Rejection::Signature)
    }
}

/// Refuses a token that cannot be verified with a public key.
pub fn header_of(token: &str) -> Result<Header, Rejection> {
    // The header does not parse if its algorithm is `none`.
    let header = jsonwebtoken::decode_header(token).map_err(|_| Rejection::Algorithm)?;
    if header.alg.family() == AlgorithmFamily::Hmac {
        return Err(Rejection::Algorithm);
    }
    // We know no extension, and RFC 7515 forbids ignoring a critical one.
    if header.crit.is_some() {
        return Err(Rejection::Malformed);
    }
    Ok(header)
}
