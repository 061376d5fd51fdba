//! HTTPS from a certificate and key on disk, followed through renewals.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use arc_swap::ArcSwap;
use gateway_model::WithoutBom;
use rustls::{
    ServerConfig,
    crypto::aws_lc_rs,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    server::{ClientHello, ResolvesServerCert},
    sign::CertifiedKey,
};
use tokio_rustls::TlsAcceptor;

use crate::InvalidSetting;

const RELOAD_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Debug)]
pub struct Certificate {
    cert_file: PathBuf,
    key_file: PathBuf,
    current: ArcSwap<CertifiedKey>,
}

impl Certificate {
    pub fn load(cert_file: &Path, key_file: &Path) -> Result<Arc<Self>, InvalidSetting> {
        Ok(Arc::new(Self {
            current: ArcSwap::from_pointee(read(cert_file, key_file)?),
            cert_file: cert_file.to_owned(),
            key_file: key_file.to_owned(),
        }))
    }

    pub fn acceptor(self: Arc<Self>) -> Result<TlsAcceptor, rustls::Error> {
        let mut config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_cert_resolver(self);
        config.alpn_protocols = vec![b"http/1.1".to_vec()];
        Ok(TlsAcceptor::from(Arc::new(config)))
    }

    /// Reloads the certificate when its files change. If they are broken or half-written, the old
    /// one stays in use.
    pub async fn follow_renewals(self: Arc<Self>) {
        let mut failing = false;
        loop {
            tokio::time::sleep(RELOAD_INTERVAL).await;
            let files = Arc::clone(&self);
            let Ok(outcome) = tokio::task::spawn_blocking(move || files.reload()).await else {
                return;
            };
            if let (Err(error), false) = (&outcome, failing) {
                tracing::warn!(%error, "keeping the previous TLS certificate");
            }
            failing = outcome.is_err();
        }
    }

    fn reload(&self) -> Result<(), InvalidSetting> {
        let on_disk = read(&self.cert_file, &self.key_file)?;
        if on_disk.cert != self.current.load().cert {
            self.current.store(Arc::new(on_disk));
            tracing::info!("took up a new TLS certificate");
        }
        Ok(())
    }
}

impl ResolvesServerCert for Certificate {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(self.current.load_full())
    }
}

fn read(cert_file: &Path, key_file: &Path) -> Result<CertifiedKey, InvalidSetting> {
    let chain = CertificateDer::pem_slice_iter(&read_pem("TLS_CERT_FILE", cert_file)?)
        .collect::<Result<Vec<_>, _>>()
        .ok()
        .filter(|chain| !chain.is_empty())
        .ok_or_else(|| InvalidSetting::new("TLS_CERT_FILE", "holds no PEM certificate"))?;
    let key = PrivateKeyDer::from_pem_slice(&read_pem("TLS_KEY_FILE", key_file)?)
        .map_err(|_| InvalidSetting::new("TLS_KEY_FILE", "holds no unencrypted PEM private key"))?;
    CertifiedKey::from_der(chain, key, &aws_lc_rs::default_provider()).map_err(|error| {
        let reason = format!("does not go with the certificate in TLS_CERT_FILE: {error}");
        InvalidSetting::new("TLS_KEY_FILE", reason)
    })
}

/// The path is left out of the error: people do paste the key itself into the variable.
fn read_pem(variable: &str, file: &Path) -> Result<Vec<u8>, InvalidSetting> {
    let bytes = std::fs::read(file)
        .map_err(|error| InvalidSetting::new(variable, format!("cannot be read: {error}")))?;
    Ok(bytes.without_bom().into())
}
