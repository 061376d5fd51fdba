//! Sends the exporter's requests through our own HTTP client, with its trust roots and proxy.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use async_trait::async_trait;
use bytes::Bytes;
use gateway_outbound::Outbound;
use http::{Request, Response};
use opentelemetry_http::{HttpClient, HttpError};
use tokio::runtime::Handle;

#[derive(Debug)]
pub(super) struct CollectorClient {
    client: reqwest::Client,
    /// The exporter has a thread of its own, outside any runtime.
    runtime: Handle,
    is_failing: AtomicBool,
}

impl CollectorClient {
    pub fn new(outbound: &Outbound, timeout: Duration) -> reqwest::Result<Self> {
        Ok(Self {
            client: outbound.http().timeout(timeout).build()?,
            runtime: Handle::current(),
            is_failing: AtomicBool::new(false),
        })
    }

    /// Logs the beginning and the end of an outage, not each batch that it costs.
    fn report(&self, failure: Option<String>) {
        let was_failing = self.is_failing.swap(failure.is_some(), Ordering::Relaxed);
        match failure {
            Some(error) if !was_failing => tracing::warn!(error, "cannot export traces"),
            None if was_failing => tracing::info!("exporting traces again"),
            _ => {}
        }
    }
}

#[async_trait]
impl HttpClient for CollectorClient {
    /// The answer's body is not read: it could only say which spans were refused.
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let (head, body) = request.into_parts();
        let request = self.client.post(head.uri.to_string());
        let request = request.headers(head.headers).body(body);
        let sending = self.runtime.spawn(async move { request.send().await });
        let answer = match sending.await? {
            Ok(answer) => answer,
            Err(error) => {
                // The address may hold a password.
                let error = anyhow::Error::from(error.without_url());
                self.report(Some(format!("{error:#}")));
                return Err(error.into());
            }
        };
        let status = answer.status();
        self.report((!status.is_success()).then(|| format!("the collector answered {status}")));
        let mut response = Response::new(Bytes::new());
        *response.status_mut() = status;
        response.headers_mut().clone_from(answer.headers());
        Ok(response)
    }
}
