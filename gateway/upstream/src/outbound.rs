//! The one place where HTTP clients are made, so that all trust the same certificates.

use std::time::Duration;

use gateway_model::WithoutBom;
use reqwest::{Certificate, Client, ClientBuilder, redirect::Policy};

const USER_AGENT: &str = concat!("package-gateway/", env!("CARGO_PKG_VERSION"));
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// System roots, any extra certificates, and the usual proxy variables.
#[derive(Debug, Clone)]
pub struct Outbound {
    extra_ca_pem: Vec<u8>,
    extra_roots: Vec<Certificate>,
    client: Client,
}

#[derive(Debug, thiserror::Error)]
pub enum OutboundError {
    #[error("it holds no PEM certificate")]
    NoCertificate,
    #[error(transparent)]
    Client(#[from] reqwest::Error),
    #[error("cannot start threads: {0}")]
    Threads(#[from] std::io::Error),
}

impl Outbound {
    pub fn new(extra_ca_pem: Option<&[u8]>) -> Result<Self, OutboundError> {
        let extra_ca_pem = extra_ca_pem.map(WithoutBom::without_bom);
        let mut extra_roots = Vec::new();
        if let Some(pem) = extra_ca_pem {
            extra_roots = Certificate::from_pem_bundle(pem)?;
            if extra_roots.is_empty() {
                return Err(OutboundError::NoCertificate);
            }
        }
        let client = builder(&extra_roots).build()?;
        Ok(Self {
            extra_ca_pem: extra_ca_pem.unwrap_or_default().to_vec(),
            extra_roots,
            client,
        })
    }

    /// Follows no redirect and decompresses nothing: each needs limits that only the caller knows.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// The extra certificates, for TLS that is not HTTP.
    pub fn extra_ca_pem(&self) -> &[u8] {
        &self.extra_ca_pem
    }

    /// The settings of [`Self::client`], to be added to.
    pub fn builder(&self) -> ClientBuilder {
        builder(&self.extra_roots)
    }
}

fn builder(extra_roots: &[Certificate]) -> ClientBuilder {
    Client::builder()
        .user_agent(USER_AGENT)
        .tls_certs_merge(extra_roots.iter().cloned())
        .connect_timeout(CONNECT_TIMEOUT)
        .redirect(Policy::none())
        .no_gzip()
}
