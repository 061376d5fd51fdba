//! The Redis client of the gateway and the operator.

use base64::{Engine, prelude::BASE64_STANDARD};
use redis::{Client, ConnectionAddr, IntoConnectionInfo, RedisError, TlsCertificates};
use rustls::pki_types::CertificateDer;

use crate::TrustRoots;

#[derive(Debug, thiserror::Error)]
pub enum RedisClientError {
    /// Has no cause: the library's own error may quote the address, and with it the password.
    #[error("must be like redis://user:password@host:6379/0, or rediss:// for TLS")]
    Malformed,
    #[error("#insecure is not supported; put the server's CA in EXTRA_CA_FILE")]
    Insecure,
    #[error(transparent)]
    Tls(RedisError),
}

/// Checks the address, and connects to nothing.
pub fn redis_client(url: &str, roots: &TrustRoots) -> Result<Client, RedisClientError> {
    let malformed = |_| RedisClientError::Malformed;
    let target = url.into_connection_info().map_err(malformed)?;
    match target.addr() {
        ConnectionAddr::TcpTls { insecure: true, .. } => Err(RedisClientError::Insecure),
        ConnectionAddr::TcpTls { .. } if !roots.extra().is_empty() => {
            // The library uses this bundle in place of the system's roots, so it must hold both.
            let certificates = TlsCertificates {
                client_tls: None,
                root_cert: Some(to_pem(&roots.load_all()).into_bytes()),
            };
            Client::build_with_tls(target, certificates).map_err(RedisClientError::Tls)
        }
        _ => Client::open(target).map_err(malformed),
    }
}

fn to_pem(certificates: &[CertificateDer<'_>]) -> String {
    let mut pem = String::new();
    for certificate in certificates {
        pem.push_str("-----BEGIN CERTIFICATE-----\n");
        BASE64_STANDARD.encode_string(certificate, &mut pem);
        pem.push_str("\n-----END CERTIFICATE-----\n");
    }
    pem
}
