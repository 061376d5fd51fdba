//! One request to a registry, through all its redirects.

use std::{
    error::Error,
    sync::Arc,
    time::{Duration, Instant},
};

use bytes::Bytes;
use gateway_outbound::{AddressGuard, ForbiddenAddress, Outbound, PrivateAddresses, retry_after};
use gateway_protocols::UpstreamError;
use http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use moka::sync::Cache;
use reqwest::{Client, Response};
use url::{Origin, Url};

use crate::{breaker::Breaker, public::PublicRegistries};

const MAX_REDIRECTS: usize = 10;
const MAX_ORIGINS: u64 = 256;

/// The HTTP clients of a remote. Clones share their connections.
#[derive(Clone)]
pub(crate) struct Clients {
    /// For the origin that an administrator configured, wherever it is.
    own: Client,
    /// For the origins that a registry names.
    foreign: Client,
    guard: AddressGuard,
    /// Empty for public remotes, which may lead to one another.
    pub off_limits: Arc<PublicRegistries>,
}

impl Clients {
    pub fn new(
        outbound: &Outbound,
        own: Client,
        private: PrivateAddresses,
    ) -> reqwest::Result<Self> {
        let guard = AddressGuard::new(private);
        Ok(Self {
            own,
            foreign: outbound.guarded_http(&guard).build()?,
            guard,
            off_limits: Arc::default(),
        })
    }
}

pub(crate) struct Transport {
    key: Arc<str>,
    origin: Origin,
    authorization: Option<HeaderValue>,
    clients: Clients,
    /// The longest wait for an answer to start, and for each further piece of it.
    timeout: Duration,
    /// One for each origin, so that a package hosted on a dead server pauses no other.
    breakers: Cache<Origin, Arc<Breaker>>,
    /// Counts the failures of [`Purpose::Monitoring`] instead.
    monitoring: Breaker,
}

/// Why a registry is asked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// A client's answer depends on it.
    Serving,
    /// Only a policy in monitor mode wants to know. Such a policy may change no outcome, so these
    /// failures pause only other requests of the kind.
    Monitoring,
}

pub(crate) struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Option<Bytes>,
    pub purpose: Purpose,
    pub forbidden_means_absent: bool,
}

#[derive(Debug)]
pub(crate) struct Failure {
    pub error: UpstreamError,
    /// The registry is away or overloaded, as opposed to refusing us.
    pub is_outage: bool,
}

impl From<Failure> for UpstreamError {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}

impl Request {
    pub fn get(url: Url, accept: &'static str, encoding: &'static str) -> Self {
        let headers = [
            (header::ACCEPT, accept),
            (header::ACCEPT_ENCODING, encoding),
        ];
        let headers = headers.map(|(name, value)| (name, HeaderValue::from_static(value)));
        Self {
            method: Method::GET,
            url,
            headers: headers.into_iter().collect(),
            body: None,
            purpose: Purpose::Serving,
            forbidden_means_absent: false,
        }
    }
}

impl Transport {
    pub fn new(
        key: Arc<str>,
        base: &Url,
        authorization: Option<HeaderValue>,
        clients: Clients,
        timeout: Duration,
    ) -> Self {
        let breakers = Cache::new(MAX_ORIGINS);
        Self {
            key,
            origin: base.origin(),
            authorization,
            clients,
            timeout,
            breakers,
            monitoring: Breaker::default(),
        }
    }

    pub fn admit_monitoring(&self) -> Result<(), Failure> {
        let admission = self.monitoring.admit(Instant::now());
        admission.map_err(|wait| self.paused(wait))
    }

    /// A 200 or a 304; `None` for a 404 or 410, and when an internal remote refers us to a public one.
    pub async fn send(&self, mut request: Request) -> Result<Option<Response>, Failure> {
        for _ in 0..=MAX_REDIRECTS {
            let response = self.hop(&request).await?;
            let status = response.status();
            match status.as_u16() {
                200 | 203 => return Ok(Some(response)),
                304 if request.headers.contains_key(header::IF_NONE_MATCH) => {
                    return Ok(Some(response));
                }
                404 | 410 => return Ok(None),
                403 if request.forbidden_means_absent => return Ok(None),
                301..=303 | 307 | 308 => {
                    request.url = self.redirect_target(&response)?;
                    if request.url.origin() != self.origin
                        && self.clients.off_limits.cover(&request.url)
                    {
                        return Ok(None);
                    }
                }
                401 | 403 => {
                    return Err(self.refusal(&format!("answered {status}; check its credentials")));
                }
                _ => return Err(self.refusal(&format!("answered {status}"))),
            }
        }
        Err(self.outage(&format!("redirected more than {MAX_REDIRECTS} times")))
    }

    /// The next piece of a body.
    pub async fn chunk(&self, response: &mut Response) -> Result<Option<Bytes>, Failure> {
        match tokio::time::timeout(self.timeout, response.chunk()).await {
            Ok(Ok(chunk)) => Ok(chunk),
            Ok(Err(error)) => Err(self.outage(&format!("broke off: {}", root_cause(error)))),
            Err(_) => Err(self.outage("stopped sending")),
        }
    }

    async fn hop(&self, request: &Request) -> Result<Response, Failure> {
        let origin = request.url.origin();
        let mut headers = request.headers.clone();
        let client = if origin == self.origin {
            headers.extend(
                self.authorization
                    .clone()
                    .map(|value| (header::AUTHORIZATION, value)),
            );
            &self.clients.own
        } else {
            self.check_foreign(&request.url)?;
            &self.clients.foreign
        };
        let origins = self.breakers.get_with(origin, Arc::default);
        let (admission, breaker) = match request.purpose {
            Purpose::Serving => (origins.admit(Instant::now()), &*origins),
            Purpose::Monitoring => (origins.check(Instant::now()), &self.monitoring),
        };
        admission.map_err(|wait| self.paused(wait))?;

        let mut builder = client
            .request(request.method.clone(), request.url.clone())
            .headers(headers);
        if let Some(body) = &request.body {
            builder = builder.body(body.clone());
        }
        let mut rest = None;
        let fault = match tokio::time::timeout(self.timeout, builder.send()).await {
            Ok(Ok(response)) if is_outage(response.status()) => {
                rest = asked_rest(response.status(), response.headers());
                format!("answered {}", response.status())
            }
            Ok(Ok(response)) => {
                breaker.succeeded();
                return Ok(response);
            }
            Ok(Err(error)) if ForbiddenAddress::caused(&error) => {
                return Err(self.bad_link(&ForbiddenAddress));
            }
            Ok(Err(error)) => format!("cannot be reached: {}", root_cause(error)),
            Err(_) => format!("did not answer within {:?}", self.timeout),
        };
        // One 429 pauses nothing: it may be a search's own limit, which downloads do not share.
        if breaker.failed(Instant::now()) {
            if let Some(rest) = rest {
                breaker.rest(Instant::now(), rest);
            }
            let (remote, purpose) = (&*self.key, request.purpose);
            tracing::warn!(remote, fault, ?purpose, "pausing requests to a registry");
        }
        Err(self.outage(&fault))
    }

    fn check_foreign(&self, url: &Url) -> Result<(), Failure> {
        if !matches!(url.scheme(), "http" | "https") {
            return Err(self.bad_link(&"it is neither HTTP nor HTTPS"));
        }
        self.clients
            .guard
            .check(url)
            .map_err(|forbidden| self.bad_link(&forbidden))
    }

    fn redirect_target(&self, response: &Response) -> Result<Url, Failure> {
        let location = response
            .headers()
            .get(header::LOCATION)
            .and_then(|it| it.to_str().ok());
        let target = location.and_then(|location| response.url().join(location).ok());
        let target = target.ok_or_else(|| self.refusal("redirected to no readable address"))?;
        if response.url().scheme() == "https" && target.scheme() != "https" {
            return Err(self.bad_link(&"it leads from HTTPS to plain HTTP"));
        }
        Ok(target)
    }

    fn paused(&self, retry_after: Duration) -> Failure {
        Failure {
            error: UpstreamError::Paused {
                remote: self.key.to_string(),
                retry_after,
            },
            is_outage: true,
        }
    }

    fn bad_link(&self, why: &dyn std::fmt::Display) -> Failure {
        self.refusal(&format!("gave a link that is not followed: {why}"))
    }

    /// `what` completes the sentence "The registry …".
    pub fn refusal(&self, what: &str) -> Failure {
        let message = format!("the registry behind remote {} {what}", self.key);
        Failure {
            error: UpstreamError::Failed(message),
            is_outage: false,
        }
    }

    pub fn outage(&self, what: &str) -> Failure {
        Failure {
            is_outage: true,
            ..self.refusal(what)
        }
    }
}

fn is_outage(status: StatusCode) -> bool {
    status.is_server_error() || matches!(status.as_u16(), 408 | 429)
}

/// How long a registry that limits our rate wants to be left alone.
fn asked_rest(status: StatusCode, headers: &HeaderMap) -> Option<Duration> {
    if status != StatusCode::TOO_MANY_REQUESTS {
        return None;
    }
    retry_after(headers).filter(|rest| !rest.is_zero())
}

fn causes(error: &reqwest::Error) -> impl Iterator<Item = &(dyn Error + 'static)> {
    std::iter::successors(Some(error as &(dyn Error + 'static)), |&error| {
        error.source()
    })
}

/// Without the address, which may be signed.
fn root_cause(error: reqwest::Error) -> String {
    causes(&error.without_url())
        .last()
        .map(ToString::to_string)
        .unwrap_or_default()
}
