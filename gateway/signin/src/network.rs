//! Requests to identity providers: encrypted, limited in time and size, and following no redirect.

use std::{pin::Pin, time::Duration};

use gateway_outbound::{AddressGuard, Outbound, PrivateAddresses};
use openidconnect::{AsyncHttpClient, HttpRequest, HttpResponse};
use reqwest::{Client, Request};
use url::{Host, Url};

use crate::{Reason, SignInError};

const TIMEOUT: Duration = Duration::from_secs(15);
const MAX_ANSWER_BYTES: usize = 1024 * 1024;

pub struct Network {
    client: Client,
}

/// Reads an address of a provider. Only on this machine may it be unencrypted.
pub fn check_address(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text).map_err(|_| "must be a whole address, such as https://host/path")?;
    let is_loopback = match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    if url.scheme() != "https" && !(url.scheme() == "http" && is_loopback) {
        return Err("must start with https://");
    }
    if !url.username().is_empty() || url.password().is_some() || url.fragment().is_some() {
        return Err("must hold neither credentials nor a fragment");
    }
    let reachable = AddressGuard::new(PrivateAddresses::Allow).check(&url);
    reachable.map_err(|_| "must not be a link-local address")?;
    Ok(url)
}

impl Network {
    pub fn new(outbound: &Outbound) -> reqwest::Result<Self> {
        let guard = AddressGuard::new(PrivateAddresses::Allow);
        let client = outbound.guarded_http(&guard).timeout(TIMEOUT);
        Ok(Self {
            client: client.build()?,
        })
    }

    /// The body of a 200.
    pub async fn get(&self, url: &str, bearer: Option<&str>) -> Result<Vec<u8>, SignInError> {
        let mut request = self.client.get(url);
        if let Some(token) = bearer {
            request = request.bearer_auth(token);
        }
        let response = self.send(request.build().map_err(no_answer)?).await?;
        match response.status() {
            http::StatusCode::OK => Ok(response.into_body()),
            status => Err(Reason::ProviderUnreachable.because(format!("it answered {status}"))),
        }
    }

    async fn send(&self, request: Request) -> Result<HttpResponse, SignInError> {
        check_address(request.url().as_str())
            .map_err(|why| Reason::ProviderUnreachable.because(format!("its address {why}")))?;
        let mut response = self.client.execute(request).await.map_err(no_answer)?;
        let mut whole = HttpResponse::default();
        *whole.status_mut() = response.status();
        *whole.headers_mut() = response.headers().clone();
        while let Some(chunk) = response.chunk().await.map_err(no_answer)? {
            if whole.body().len() + chunk.len() > MAX_ANSWER_BYTES {
                let detail = format!("its answer is over {MAX_ANSWER_BYTES} bytes");
                return Err(Reason::InvalidResponse.because(detail));
            }
            whole.body_mut().extend_from_slice(&chunk);
        }
        Ok(whole)
    }
}

impl<'a> AsyncHttpClient<'a> for Network {
    type Error = SignInError;
    type Future = Pin<Box<dyn Future<Output = Result<HttpResponse, SignInError>> + Send + 'a>>;

    fn call(&'a self, request: HttpRequest) -> Self::Future {
        Box::pin(async move { self.send(request.try_into().map_err(no_answer)?).await })
    }
}

fn no_answer(error: reqwest::Error) -> SignInError {
    Reason::ProviderUnreachable.caused_by("no answer", &error.without_url())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_may_be_unencrypted() {
        let accepted = [
            "https://login.example/tenant?app=1",
            "https://10.0.0.1",
            "http://127.0.0.1:8000",
            "http://localhost/",
        ];
        let refused = [
            "http://login.example",
            "http://localhost.example",
            "https://user:secret@login.example",
            "https://169.254.1.1",
            "javascript:alert(1)",
            "login.example",
        ];
        assert_eq!(accepted.map(|it| check_address(it).is_ok()), [true; 4]);
        assert_eq!(refused.map(|it| check_address(it).is_ok()), [false; 6]);
    }
}
