//! One exchange with one server: sending it, reading its answer, and telling the breaker.

use std::time::{Instant, SystemTime};

use gateway_model::{Meaning, Profile, RegistryAnswer};
use gateway_outbound::ForbiddenAddress;
use http::{HeaderValue, Method, StatusCode, header};
use reqwest::{Client, Response};
use tokio::time::timeout;
use tracing::{Instrument, field::display};
use url::Url;

use super::{
    Transport,
    clients::Connection,
    lanes::Lane,
    rejection::{Rejection, body_start, head_text, quote, requested_wait},
    request::{Request, Resource},
};
use crate::{
    breaker::Breaker,
    fault::{Failure, Fault},
};

pub(super) enum Hop {
    Found(Box<Response>),
    Redirect(Url),
    Rejected(Rejection),
}

#[derive(Clone, Copy)]
pub(super) struct Attempt<'a> {
    pub lane: Lane,
    pub authorization: Option<&'a HeaderValue>,
    pub connection: Connection,
}

impl Hop {
    pub fn refuses_credentials(&self) -> bool {
        use Meaning::{Forbidden, NoRepository, SignIn};
        matches!(self, Self::Rejected(it) if matches!(it.meaning, Forbidden | SignIn | NoRepository))
    }
}

impl Transport {
    pub(super) async fn hop(
        &self,
        request: &Request,
        attempt: Attempt<'_>,
    ) -> Result<Hop, Failure> {
        let client = self.client(&request.url, attempt.connection);
        let client = client.map_err(|fault| self.failure(fault))?;
        let breaker = (self.lanes).admit(request.url.origin(), attempt.lane, request.purpose);
        let breaker = breaker.map_err(|pause| self.paused(pause))?;

        let (span, began) = (self.exchange_span(request), Instant::now());
        let exchange = self.exchange(client, request, attempt);
        let answer = exchange.instrument(span.clone()).await;
        let latency = began.elapsed();
        let outcome = match answer {
            Ok(response) => {
                let status = i64::from(response.status().as_u16());
                span.record("http.response.status_code", status);
                self.read(response, request).await
            }
            Err(fault) => Err(fault),
        };
        match &outcome {
            Ok(Hop::Rejected(it)) if it.meaning != Meaning::Absent => {
                span.record("otel.status_description", display(it.status));
            }
            Ok(_) => {}
            Err(fault) => {
                span.record("otel.status_description", display(fault));
            }
        }
        match outcome {
            // The try on a new connection counts instead.
            Err(fault) if fault.is_lost_connection() && attempt.may_repeat(request) => {
                Err(self.uncounted_failure(fault))
            }
            outcome => {
                self.counters.request(latency);
                self.report(&breaker, request, &outcome);
                outcome.map_err(|fault| self.failure(fault))
            }
        }
    }

    fn client(&self, url: &Url, connection: Connection) -> Result<&Client, Fault> {
        let client = if url.origin() == self.origin {
            self.clients.own(connection)
        } else if matches!(url.scheme(), "http" | "https") {
            self.clients
                .guard
                .check(url)
                .map_err(Fault::ForbiddenLink)?;
            self.clients.foreign(connection)
        } else {
            return Err(Fault::OtherScheme);
        };
        client.map_err(Fault::Unreachable)
    }

    async fn exchange(
        &self,
        client: &Client,
        request: &Request,
        attempt: Attempt<'_>,
    ) -> Result<Response, Fault> {
        let mut builder = client
            .request(request.method.clone(), request.url.clone())
            .headers(request.headers.clone());
        if let Some(value) = attempt.authorization {
            builder = builder.header(header::AUTHORIZATION, value);
        }
        if let Some(body) = &request.body {
            builder = builder.body(body.clone());
        }
        let limit = self.timeout * self.habits.timeout_factor;
        match timeout(limit, builder.send()).await {
            Ok(Ok(response)) => Ok(response),
            Ok(Err(error)) if ForbiddenAddress::caused(&error) => {
                Err(Fault::ForbiddenLink(ForbiddenAddress))
            }
            // The address is left out, as it may be signed.
            Ok(Err(error)) => Err(Fault::Unreachable(error.without_url())),
            Err(_) => Err(Fault::Silent(limit)),
        }
    }

    async fn read(&self, mut response: Response, request: &Request) -> Result<Hop, Fault> {
        let status = response.status();
        let is_content = match status {
            StatusCode::NOT_MODIFIED => request.headers.contains_key(header::IF_NONE_MATCH),
            StatusCode::PARTIAL_CONTENT => request.headers.contains_key(header::RANGE),
            status => status == StatusCode::OK,
        };
        if is_content {
            return Ok(Hop::Found(Box::new(response)));
        }

        let mut text = head_text(&response);
        if self.profile().is_none()
            && request.url.origin() == self.origin
            && let Some(profile) = Profile::sending(&text)
        {
            self.profile.get_or_init(|| profile);
        }
        let mut body = String::new();
        if status.is_client_error() || status.is_server_error() {
            match body_start(&mut response, self.timeout).await {
                Ok(start) => body = start,
                // Without its body, a 404 is not known to be an absence.
                Err(fault) if matches!(status.as_u16(), 404 | 410) => return Err(fault),
                Err(_) => {}
            }
        }
        text.push_str(&body.to_ascii_lowercase());
        let answer = RegistryAnswer {
            ecosystem: self.ecosystem,
            is_internal: self.is_internal,
            has_credentials: [&self.base, &request.url]
                .iter()
                .any(|it| self.credentials.exist_for(it)),
            is_for_file: request.resource == Resource::File,
            url: &request.url,
            status: status.as_u16(),
            text: &text,
        };
        if matches!(answer.status, 301..=303 | 307 | 308) {
            return self.redirect(&response, &answer);
        }

        let mut rejection = Rejection::new(status, answer.meaning());
        match rejection.meaning {
            Meaning::Other if status == StatusCode::NON_AUTHORITATIVE_INFORMATION => {
                return Ok(Hop::Found(Box::new(response)));
            }
            Meaning::SlowDown => {
                rejection.wait = requested_wait(response.headers(), SystemTime::now());
            }
            Meaning::Blocked(_) if answer.is_anonymous() => rejection.quote = quote(&body),
            _ => {}
        }
        Ok(Hop::Rejected(rejection))
    }

    fn redirect(&self, response: &Response, answer: &RegistryAnswer<'_>) -> Result<Hop, Fault> {
        let location = response.headers().get(header::LOCATION);
        let target = location.and_then(|it| answer.url.join(it.to_str().ok()?).ok());
        let target = target.ok_or(Fault::BadRedirect)?;
        if answer.url.scheme() == "https" && target.scheme() != "https" {
            return Err(Fault::Downgrade);
        }
        let is_public = target.origin() != self.origin && self.clients.off_limits.cover(&target);
        let meaning = answer.meaning_of_redirect(&target);
        Ok(match meaning.or(is_public.then_some(Meaning::Absent)) {
            Some(meaning) => Hop::Rejected(Rejection::new(response.status(), meaning)),
            None => Hop::Redirect(target),
        })
    }

    fn report(&self, breaker: &Breaker, request: &Request, outcome: &Result<Hop, Fault>) {
        let (remote, purpose, now) = (&*self.key, request.purpose, Instant::now());
        let log = |fault: &Fault| {
            self.counters.pause();
            tracing::warn!(remote, %fault, ?purpose, "pausing requests to a registry");
        };
        let lacks_head = |it: &Rejection| {
            request.method == Method::HEAD && it.status == StatusCode::NOT_IMPLEMENTED
        };
        match outcome {
            Ok(Hop::Rejected(it)) if it.is_outage() && !lacks_head(it) => {
                let begins = match it.wait {
                    Some(wait) => breaker.hold(now, wait),
                    None => breaker.failed(now),
                };
                if begins {
                    log(&Fault::Status(it.status));
                }
            }
            Ok(_) => breaker.succeeded(),
            Err(fault @ (Fault::Unreachable(_) | Fault::Silent(_))) if breaker.failed(now) => {
                log(fault);
            }
            Err(_) => {}
        }
    }
}

impl Attempt<'_> {
    /// Whether `request` may be sent once more, on a new connection.
    pub fn may_repeat(self, request: &Request) -> bool {
        self.connection == Connection::Pooled && request.method != Method::POST
    }
}
