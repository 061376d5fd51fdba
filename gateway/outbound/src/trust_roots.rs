//! The certificate authorities that outgoing connections trust.

use rustls::{
    RootCertStore,
    pki_types::{
        CertificateDer,
        pem::{self, PemObject},
    },
};

/// The system's roots, and any that the administrator added.
#[derive(Debug, Clone)]
pub struct TrustRoots {
    extra: Vec<CertificateDer<'static>>,
}

#[derive(Debug, thiserror::Error)]
pub enum InvalidCertificates {
    #[error("it holds no PEM certificate")]
    Empty,
    #[error(transparent)]
    Pem(#[from] pem::Error),
    #[error(transparent)]
    Certificate(#[from] rustls::Error),
}

impl TrustRoots {
    /// Refuses a bundle with no certificate, or with one that cannot serve as a root.
    pub fn new(extra_pem: Option<&[u8]>) -> Result<Self, InvalidCertificates> {
        let Some(pem) = extra_pem else {
            return Ok(Self { extra: Vec::new() });
        };
        let extra: Vec<_> = CertificateDer::pem_slice_iter(pem).collect::<Result<_, _>>()?;
        if extra.is_empty() {
            return Err(InvalidCertificates::Empty);
        }
        extra.iter().try_for_each(check_root)?;
        Ok(Self { extra })
    }

    /// For libraries that load the system's roots themselves.
    pub(crate) fn extra(&self) -> &[CertificateDer<'static>] {
        &self.extra
    }

    /// Reads the system's roots from disk, skipping unusable ones, and appends the extra ones.
    pub(crate) fn load_all(&self) -> Vec<CertificateDer<'static>> {
        let mut roots = rustls_native_certs::load_native_certs().certs;
        roots.retain(|root| check_root(root).is_ok());
        roots.extend_from_slice(&self.extra);
        roots
    }
}

fn check_root(certificate: &CertificateDer<'_>) -> Result<(), rustls::Error> {
    RootCertStore::empty().add(certificate.clone())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bundle_without_a_usable_certificate_is_refused() {
        let refusal = |pem: &str| TrustRoots::new(Some(pem.as_bytes())).unwrap_err();
        let begun = "-----BEGIN CERTIFICATE-----\nAAAA\n";
        assert!(matches!(refusal("text"), InvalidCertificates::Empty));
        assert!(matches!(refusal(begun), InvalidCertificates::Pem(_)));
        assert!(matches!(
            refusal(&format!("{begun}-----END CERTIFICATE-----\n")),
            InvalidCertificates::Certificate(_)
        ));
    }
}
