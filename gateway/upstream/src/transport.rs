//! One request to a registry, through all its redirects and retries.
//!
//! What an answer means is not decided here, but by the profiles in `gateway_model`.

mod clients;
mod hop;
mod lanes;
mod rejection;
mod request;
mod span;

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use bytes::Bytes;
use gateway_model::{Ecosystem, Habits, Meaning, Profile, RepositorySpec, TokenScheme, Visibility};
use gateway_protocols::UpstreamError;
use http::{HeaderValue, Method, StatusCode};
use parking_lot::Mutex;
use reqwest::{Response, ResponseBuilderExt};
use url::{Origin, Url};

pub use self::request::Purpose;
pub(crate) use self::{
    clients::Clients,
    request::{Request, Resource},
};
use self::{
    clients::Connection,
    hop::{Attempt, Hop},
    lanes::{Lane, Lanes},
    rejection::Rejection,
};
use crate::{
    breaker::Pause,
    credentials::Credentials,
    fault::{Failure, Fault},
    stats::{Counters, ErrorCause, RemoteStats},
};

const MAX_REDIRECTS: usize = 10;

/// What a client is told when a registry limits our rate and does not say for how long.
const DEFAULT_WAIT: Duration = Duration::from_secs(5);

pub(crate) struct Transport {
    key: Arc<str>,
    base: Url,
    origin: Origin,
    last_url: Mutex<Url>,
    ecosystem: Ecosystem,
    is_internal: bool,
    habits: Habits,
    /// Set by the address, or else by the first answer that shows the product.
    profile: OnceLock<&'static Profile>,
    credentials: Credentials,
    /// The scheme in which a token is sent to `origin`.
    scheme: Mutex<TokenScheme>,
    clients: Clients,
    /// The longest wait for an answer to start, and for each further piece of it.
    timeout: Duration,
    lanes: Lanes,
    pub counters: Counters,
}

impl Transport {
    pub fn new(
        key: Arc<str>,
        base: &Url,
        spec: &RepositorySpec,
        credentials: Credentials,
        clients: Clients,
        timeout: Duration,
    ) -> Self {
        let habits = Habits::of(spec.ecosystem);
        let is_internal = spec.visibility == Visibility::Internal;
        let interval = habits.api_interval.filter(|_| !is_internal);
        Self {
            key,
            base: base.clone(),
            origin: base.origin(),
            last_url: Mutex::new(base.clone()),
            ecosystem: spec.ecosystem,
            is_internal,
            habits,
            profile: Profile::at(base).map_or_else(OnceLock::new, OnceLock::from),
            credentials,
            // A path is only a hint, so its product's scheme is tried after a refusal.
            scheme: Mutex::new(TokenScheme::of(Profile::hosting(base), spec.ecosystem)),
            clients,
            timeout,
            lanes: Lanes::new(interval),
            counters: Counters::default(),
        }
    }

    /// The product behind the remote, as far as its address and its errors have shown it.
    pub fn profile(&self) -> Option<&'static Profile> {
        self.profile.get().copied()
    }

    /// The address of the latest hop. It may be signed, so only its origin may be shown.
    pub fn last_url(&self) -> Url {
        self.last_url.lock().clone()
    }

    pub fn habits(&self) -> &Habits {
        &self.habits
    }

    pub fn stats(&self) -> RemoteStats {
        self.counters.read(self.lanes.longest_pause())
    }

    pub fn admit_monitoring(&self) -> Result<(), Failure> {
        (self.lanes.admit_monitoring()).map_err(|pause| self.paused(pause))
    }

    /// Waits until the registry's rate limit allows `request`. To be called before a permit is
    /// taken, so that a queue for the API holds up no other metadata.
    pub async fn pace(&self, request: &Request) {
        if self.lane(request) == Lane::Api {
            self.lanes.pace(request.url.origin()).await;
        }
    }

    /// A 200, or the 304 or 206 that the request allows; `None` if the registry has no such thing.
    pub async fn send(&self, mut request: Request) -> Result<Option<Response>, Failure> {
        let (wants_only_headers, lane) = (request.method == Method::HEAD, self.lane(&request));
        for _ in 0..=MAX_REDIRECTS {
            self.last_url.lock().clone_from(&request.url);
            match Box::pin(self.authenticated(&mut request, lane)).await? {
                Hop::Found(it) if wants_only_headers => return Ok(Some(without_body(&it))),
                Hop::Found(response) => return Ok(Some(*response)),
                Hop::Redirect(target) => request.url = target,
                Hop::Rejected(it) => return self.failure_of(it, &request).map_or(Ok(None), Err),
            }
        }
        Err(self.failure(Fault::TooManyRedirects(MAX_REDIRECTS)))
    }

    /// The next piece of a body.
    pub async fn chunk(&self, response: &mut Response) -> Result<Option<Bytes>, Failure> {
        match tokio::time::timeout(self.timeout, response.chunk()).await {
            Ok(Ok(chunk)) => Ok(chunk.inspect(|it| self.counters.received(it.len()))),
            Ok(Err(error)) => Err(self.failure(Fault::BrokeOff(error.without_url()))),
            Err(_) => Err(self.failure(Fault::Stalled)),
        }
    }

    /// Asks one address. After a refusal it tries a token that has been renewed since, and then the
    /// scheme that the product takes.
    async fn authenticated(&self, request: &mut Request, lane: Lane) -> Result<Hop, Failure> {
        let is_own = request.url.origin() == self.origin;
        let first = if is_own {
            *self.scheme.lock()
        } else {
            TokenScheme::Bearer
        };
        let mut sent = self.authorization(&request.url, first).await?;
        let mut hop = self.retrying(request, lane, sent.as_ref()).await?;
        if sent.is_none() || !hop.refuses_credentials() {
            return Ok(hop);
        }
        self.credentials.refused(&request.url);
        let of_product = TokenScheme::of(self.profile(), self.ecosystem);
        for scheme in [first].into_iter().chain(is_own.then_some(of_product)) {
            let other = self.authorization(&request.url, scheme).await?;
            if other == sent {
                continue;
            }
            sent = other;
            hop = self.retrying(request, lane, sent.as_ref()).await?;
            if !hop.refuses_credentials() {
                if scheme != first {
                    *self.scheme.lock() = scheme;
                }
                break;
            }
        }
        Ok(hop)
    }

    /// Asks again where the fault may lie with the method or with the connection.
    async fn retrying(
        &self,
        request: &mut Request,
        lane: Lane,
        authorization: Option<&HeaderValue>,
    ) -> Result<Hop, Failure> {
        let mut attempt = Attempt {
            lane,
            authorization,
            connection: Connection::Pooled,
        };
        loop {
            let outcome = self.hop(request, attempt).await;
            let is_repeatable = attempt.may_repeat(request);
            match &outcome {
                Ok(Hop::Rejected(it)) if request.method == Method::HEAD && self.needs_get(it) => {
                    request.method = Method::GET;
                }
                Ok(Hop::Rejected(it)) if is_repeatable && it.may_be_the_connection() => {
                    attempt.connection = Connection::New;
                }
                Err(it) if is_repeatable && it.fault().is_some_and(Fault::is_lost_connection) => {
                    attempt.connection = Connection::New;
                }
                _ => return outcome,
            }
        }
    }

    /// Some servers have no `HEAD`, a redirect may be signed for `GET` alone, and only a body says
    /// what some statuses mean.
    fn needs_get(&self, to_head: &Rejection) -> bool {
        match (to_head.meaning, to_head.status) {
            (Meaning::SlowDown, _) | (_, StatusCode::UNAUTHORIZED) => false,
            (_, StatusCode::NOT_FOUND | StatusCode::GONE) => !self.habits.clients_use_head,
            (_, status) => status.is_client_error() || status == StatusCode::NOT_IMPLEMENTED,
        }
    }

    async fn authorization(
        &self,
        url: &Url,
        scheme: TokenScheme,
    ) -> Result<Option<HeaderValue>, Failure> {
        let value = self.credentials.authorization(url, scheme).await;
        value.map_err(|error| self.failure(Fault::Credentials(error)))
    }

    fn lane(&self, request: &Request) -> Lane {
        let is_api = request.resource == Resource::Metadata && self.habits.is_api(&request.url);
        if is_api || request.method == Method::POST {
            Lane::Api
        } else {
            Lane::Packages
        }
    }

    /// `None` for an absence.
    fn failure_of(&self, rejection: Rejection, request: &Request) -> Option<Failure> {
        let status = rejection.status;
        let is_optional = request.resource == Resource::Sidecar && status == StatusCode::FORBIDDEN;
        Some(match rejection.meaning {
            Meaning::Absent => return None,
            Meaning::Forbidden if is_optional => return None,
            Meaning::Forbidden if request.url.origin() != self.origin => {
                let host = request.url.host_str().unwrap_or_default().to_owned();
                self.failure(Fault::UnauthorizedElsewhere { host, status })
            }
            Meaning::Forbidden => self.failure(Fault::Unauthorized(status)),
            Meaning::SignIn => self.failure(Fault::SignIn),
            Meaning::NoRepository => self.failure(Fault::NoRepository),
            Meaning::SourceDown => self.failure(Fault::SourceDown),
            Meaning::Other => self.failure(Fault::Status(status)),
            Meaning::SlowDown => {
                let text = format!("answered {status}, and limits our rate");
                self.counters.error(ErrorCause::RateLimited, text);
                self.paused(Pause::Asked(rejection.wait.unwrap_or(DEFAULT_WAIT)))
            }
            Meaning::Blocked(reason) => Failure {
                error: UpstreamError::Refused {
                    remote: Arc::clone(&self.key),
                    reason: rejection.quote.unwrap_or_else(|| reason.to_owned()),
                },
                is_outage: false,
            },
        })
    }

    fn paused(&self, pause: Pause) -> Failure {
        let remote = Arc::clone(&self.key);
        let error = match pause {
            Pause::Failing(retry_after) => UpstreamError::Paused {
                remote,
                retry_after,
            },
            Pause::Asked(retry_after) => UpstreamError::Throttled {
                remote,
                retry_after,
            },
        };
        Failure {
            error,
            is_outage: true,
        }
    }

    /// Also counts `fault` among the remote's errors.
    pub fn failure(&self, fault: Fault) -> Failure {
        if let Some(cause) = fault.cause() {
            self.counters.error(cause, fault.to_string());
        }
        self.uncounted_failure(fault)
    }

    fn uncounted_failure(&self, fault: Fault) -> Failure {
        Failure {
            is_outage: fault.is_outage(),
            error: UpstreamError::Failed {
                remote: Arc::clone(&self.key),
                fault: fault.into(),
            },
        }
    }
}

fn without_body(response: &Response) -> Response {
    let head = http::Response::builder().url(response.url().clone());
    let mut head = head
        .body(Bytes::new())
        .expect("it has no part that can be invalid");
    head.headers_mut().clone_from(response.headers());
    head.into()
}
