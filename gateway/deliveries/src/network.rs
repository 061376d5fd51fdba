//! The way out: to any address but a link-local one, and never on to a redirect.

use std::{
    net::SocketAddr,
    sync::{Arc, OnceLock},
    time::Duration,
};

use gateway_model::{Invalid, Visibility};
use gateway_store::{ReceiverAuth, ReceiverSecrets};
use gateway_upstream::{Guard, Outbound};
use reqwest::{
    Client, RequestBuilder, StatusCode,
    dns::{Name, Resolve},
};
use rustls::{
    ClientConfig, RootCertStore,
    crypto::aws_lc_rs::default_provider,
    pki_types::{CertificateDer, ServerName, pem::PemObject},
};
use serde_json::Value;
use tokio::net::TcpStream;
use tokio_rustls::{TlsConnector, client::TlsStream};
use url::Url;

use crate::{
    SetupError,
    failure::{Failure, LINK_LOCAL},
};

pub(crate) const TIMEOUT: Duration = Duration::from_secs(15);
const MAX_ANSWER_BYTES: usize = 2 * 1024 * 1024;

pub struct Network {
    client: Client,
    guard: Guard,
    extra_ca_pem: Vec<u8>,
    tls: OnceLock<TlsConnector>,
}

pub(crate) struct Answer {
    pub status: StatusCode,
    pub retry_after: Option<Duration>,
    /// Null unless it was JSON.
    pub body: Value,
}

impl Network {
    pub fn new(outbound: &Outbound) -> Result<Self, SetupError> {
        let guard = Guard::new(Visibility::Internal);
        let client = outbound.builder().dns_resolver(guard.clone());
        Ok(Self {
            client: client.timeout(TIMEOUT).build()?,
            guard,
            extra_ca_pem: outbound.extra_ca_pem().to_vec(),
            tls: OnceLock::new(),
        })
    }

    /// Refuses a link-local address. A name is judged when it is resolved, at each connection.
    pub fn admit(&self, address: &str) -> Result<(), Invalid> {
        // Only under a web scheme is every spelling of an IPv4 address read as one.
        let as_web = |url: Url| Url::parse(&format!("http://{}", url.host_str()?)).ok();
        match Url::parse(address).ok().and_then(as_web) {
            Some(url) if self.guard.check(&url).is_err() => Err(Invalid::new("url", LINK_LOCAL)),
            _ => Ok(()),
        }
    }

    pub(crate) fn address(&self, secrets: &ReceiverSecrets) -> Result<Url, Failure> {
        let url = secrets.url.clone().ok_or_else(Failure::secrets_lost)?;
        let admitted = self.admit(url.as_str());
        admitted.map_err(|invalid| Failure::new(invalid.to_string()))?;
        Ok(url)
    }

    /// A token is sent under the authorization `scheme`, such as `Bearer`.
    pub(crate) fn post(
        &self,
        url: Url,
        auth: Option<&ReceiverAuth>,
        scheme: &str,
    ) -> RequestBuilder {
        let request = self.client.post(url);
        match auth {
            None => request,
            Some(ReceiverAuth::Token(token)) => {
                request.header("authorization", format!("{scheme} {token}"))
            }
            Some(ReceiverAuth::Basic { username, password }) => {
                request.basic_auth(username, Some(password))
            }
        }
    }

    pub(crate) async fn connect(&self, host: &str, port: u16) -> Result<TcpStream, Failure> {
        let name: Name = host.parse().map_err(|_| not_a_host())?;
        let found = self.guard.resolve(name).await;
        let found = found.map_err(|error| Failure::caused_by(&*error))?;
        let addresses: Vec<_> = found.map(|it| SocketAddr::new(it.ip(), port)).collect();
        Ok(TcpStream::connect(addresses.as_slice()).await?)
    }

    pub(crate) async fn secure(
        &self,
        host: &str,
        stream: TcpStream,
    ) -> Result<TlsStream<TcpStream>, Failure> {
        let name = ServerName::try_from(host.to_owned()).map_err(|_| not_a_host())?;
        let connector = self.tls.get_or_init(|| connector(&self.extra_ca_pem));
        Ok(connector.connect(name, stream).await?)
    }
}

fn not_a_host() -> Failure {
    Failure::new("the address has no valid host name")
}

fn connector(extra_ca_pem: &[u8]) -> TlsConnector {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    roots.add_parsable_certificates(CertificateDer::pem_slice_iter(extra_ca_pem).flatten());
    let config = ClientConfig::builder_with_provider(default_provider().into())
        .with_safe_default_protocol_versions()
        .expect("the provider supports the default versions")
        .with_root_certificates(roots)
        .with_no_client_auth();
    Arc::new(config).into()
}

impl Answer {
    pub async fn to(request: RequestBuilder) -> Result<Self, Failure> {
        let mut response = request.send().await?;
        let retry_after = gateway_upstream::retry_after(response.headers());
        let mut body = Vec::new();
        while body.len() < MAX_ANSWER_BYTES
            && let Ok(Some(chunk)) = response.chunk().await
        {
            body.extend_from_slice(&chunk);
        }
        Ok(Self {
            status: response.status(),
            retry_after,
            body: serde_json::from_slice(&body).unwrap_or_default(),
        })
    }

    /// Any 2xx is a success.
    pub fn accepted(&self) -> Result<(), Failure> {
        match self.status {
            status if status.is_success() => Ok(()),
            status if status.is_redirection() => {
                Err(self.failure(Some("redirects are not followed")))
            }
            _ => Err(self.failure(None)),
        }
    }

    pub fn failure(&self, detail: Option<&str>) -> Failure {
        let detail = detail.map(|it| format!(": {it}")).unwrap_or_default();
        Failure {
            status: Some(self.status.as_u16()),
            retry_after: self.retry_after,
            ..Failure::new(format!("answered {}{detail}", self.status))
        }
    }

    #[cfg(test)]
    pub fn sample(status: u16, body: Value) -> Self {
        Self {
            status: StatusCode::from_u16(status).unwrap(),
            retry_after: None,
            body,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn private_addresses_are_admitted_and_link_local_ones_are_not() {
        let network = Network::new(&Outbound::new(None).unwrap()).unwrap();
        let admitted = ["10.0.0.1", "127.0.0.1", "[fd12::1]", "logs.example"];
        let refused = [
            "169.254.1.1",
            "0xa9fe0101",
            "[fe80::1]",
            "[::ffff:169.254.1.1]",
        ];
        for scheme in ["http", "https", "tcp", "tls"] {
            let admits = |host: &str| network.admit(&format!("{scheme}://{host}:514/")).is_ok();
            assert_eq!(admitted.map(admits), [true; 4], "{scheme}");
            assert_eq!(refused.map(admits), [false; 4], "{scheme}");
        }
    }
}
