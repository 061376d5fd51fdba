//! Turns `REDIS_URL` into a client that trusts what other outbound calls trust.

use std::{fs, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use gateway_model::Secret;
use redis::{Client, ConnectionAddr, IntoConnectionInfo, TlsCertificates};
use rustls::RootCertStore;

use crate::settings::InvalidSetting;

pub fn client(url: &Secret, extra_ca_file: Option<&Path>) -> Result<Client, InvalidSetting> {
    // The library's own error may quote the address, and with it the password.
    let malformed = |_| {
        let form = "must be like redis://user:password@host:6379/0, or rediss:// for TLS";
        InvalidSetting::new("REDIS_URL", form)
    };
    let target = url.expose().into_connection_info().map_err(malformed)?;
    match (target.addr(), extra_ca_file) {
        (ConnectionAddr::TcpTls { insecure: true, .. }, _) => Err(InvalidSetting::new(
            "REDIS_URL",
            "#insecure is not supported; put the server's CA in EXTRA_CA_FILE",
        )),
        (ConnectionAddr::TcpTls { .. }, Some(file)) => {
            let extra =
                fs::read(file).map_err(|error| InvalidSetting::new("EXTRA_CA_FILE", error))?;
            let certificates = TlsCertificates {
                client_tls: None,
                root_cert: Some([system_roots_pem().into_bytes(), extra].concat()),
            };
            Client::build_with_tls(target, certificates)
                .map_err(|error| InvalidSetting::new("EXTRA_CA_FILE", error))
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
