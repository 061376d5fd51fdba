//! Turns a Redis address into a client that trusts what other outbound calls trust.

use base64::{Engine, prelude::BASE64_STANDARD};
use redis::{Client, ConnectionAddr, IntoConnectionInfo, RedisError, TlsCertificates};
use rustls::RootCertStore;

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    /// Has no cause: the library's own error may quote the address, and with it the password.
    #[error("must be like redis://user:password@host:6379/0, or rediss:// for TLS")]
    Malformed,
    #[error("#insecure is not supported; put the server's CA in EXTRA_CA_FILE")]
    Insecure,
    #[error(transparent)]
    Certificates(RedisError),
}

/// Checks the address, and connects to nothing.
pub fn client(url: &str, extra_ca_pem: Option<&[u8]>) -> Result<Client, ClientError> {
    let malformed = |_| ClientError::Malformed;
    let target = url.into_connection_info().map_err(malformed)?;
    match (target.addr(), extra_ca_pem) {
        (ConnectionAddr::TcpTls { insecure: true, .. }, _) => Err(ClientError::Insecure),
        (ConnectionAddr::TcpTls { .. }, Some(extra)) => {
            let certificates = TlsCertificates {
                client_tls: None,
                root_cert: Some([system_roots_pem().as_bytes(), extra].concat()),
            };
            Client::build_with_tls(target, certificates).map_err(ClientError::Certificates)
        }
        _ => Client::open(target).map_err(malformed),
    }
}

/// The library takes a bundle in place of the system's roots, and refuses all of it for one
/// certificate that it cannot parse.
fn system_roots_pem() -> String {
    let mut pem = String::new();
    for root in rustls_native_certs::load_native_certs().certs {
        if RootCertStore::empty().add(root.clone()).is_ok() {
            pem.push_str("-----BEGIN CERTIFICATE-----\n");
            BASE64_STANDARD.encode_string(root, &mut pem);
            pem.push_str("\n-----END CERTIFICATE-----\n");
        }
    }
    pem
}
