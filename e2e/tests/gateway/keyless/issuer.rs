//! An OIDC issuer of workload tokens, on loopback.

use aws_lc_rs::{
    encoding::AsDer,
    rsa::{KeyPair, KeySize},
};
use chrono::Utc;
use gateway_e2e::Upstream;
use jsonwebtoken::{Algorithm, EncodingKey, Header, jwk::Jwk};
use serde_json::{Value, json};

pub const AUDIENCE: &str = "https://packages.example";
pub const DISCOVERY: &str = "/.well-known/openid-configuration";
pub const JWKS: &str = "/keys";

pub struct SigningKey {
    id: &'static str,
    algorithm: Algorithm,
    secret: EncodingKey,
}

impl SigningKey {
    pub fn ecdsa(id: &'static str) -> Self {
        let pair = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
        let secret = EncodingKey::from_ec_der(&pair.serialize_der());
        Self {
            id,
            algorithm: Algorithm::ES256,
            secret,
        }
    }

    /// What GitHub and GitLab sign with.
    pub fn rsa(id: &'static str) -> Self {
        let pkcs8 = KeyPair::generate(KeySize::Rsa2048)
            .unwrap()
            .as_der()
            .unwrap();
        let pem = rcgen::KeyPair::try_from(pkcs8.as_ref())
            .unwrap()
            .serialize_pem();
        let secret = EncodingKey::from_rsa_pem(pem.as_bytes()).unwrap();
        Self {
            id,
            algorithm: Algorithm::RS256,
            secret,
        }
    }

    pub fn shared(id: &'static str, secret: &[u8]) -> Self {
        let secret = EncodingKey::from_secret(secret).unwrap();
        Self {
            id,
            algorithm: Algorithm::HS256,
            secret,
        }
    }

    pub fn jwk(&self) -> Value {
        let mut jwk = Jwk::from_encoding_key(&self.secret, self.algorithm).unwrap();
        jwk.common.key_id = Some(self.id.into());
        json!(jwk)
    }

    pub fn sign(&self, claims: &Value) -> String {
        let mut header = Header::new(self.algorithm);
        header.kid = Some(self.id.into());
        jsonwebtoken::encode(&header, claims, &self.secret).unwrap()
    }
}

pub struct Issuer {
    pub server: Upstream,
    pub key: SigningKey,
}

impl Issuer {
    pub fn start(key: SigningKey) -> Self {
        let issuer = Self {
            server: Upstream::start_https(),
            key,
        };
        let document = json!({"issuer": issuer.name(), "jwks_uri": issuer.server.url(JWKS)});
        issuer.server.put(DISCOVERY, document);
        issuer.publish(&[&issuer.key]);
        issuer
    }

    pub fn name(&self) -> String {
        self.server.url("/").trim_end_matches('/').to_owned()
    }

    pub fn publish(&self, keys: &[&SigningKey]) {
        // A kind of key that the gateway does not know must not spoil the others.
        let mut keys: Vec<_> = keys.iter().map(|key| key.jwk()).collect();
        keys.insert(0, json!({"kty": "future", "kid": 1}));
        self.server.put(JWKS, json!({"keys": keys}));
    }

    /// The claims of a GitHub Actions job, with `changes`. A null leaves a claim out.
    pub fn claims(&self, changes: &Value) -> Value {
        let now = Utc::now().timestamp();
        let mut claims = json!({
            "iss": self.name(), "aud": AUDIENCE, "nbf": now, "exp": now + 3600,
            "sub": "repo:acme/shop:ref:refs/heads/main", "repository": "acme/shop",
            "ref": "refs/heads/main", "run_id": "4711", "runner_environment": "self-hosted",
        });
        let fields = claims.as_object_mut().unwrap();
        fields.extend(changes.as_object().unwrap().clone());
        fields.retain(|_, value| !value.is_null());
        claims
    }

    pub fn token(&self, changes: &Value) -> String {
        self.key.sign(&self.claims(changes))
    }

    /// A rule that its unchanged tokens meet.
    pub fn rule(&self, service_account: &str) -> Value {
        json!({
            "name": "shop", "serviceAccountId": service_account, "issuer": self.name(), "audience": AUDIENCE,
            "claims": {"repository": "acme/shop", "ref": "refs/heads/*"},
        })
    }
}
