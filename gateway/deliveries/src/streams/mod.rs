//! Log streaming: a destination's backlog, in batches, in the form that its vendor takes.

mod batches;
mod datadog;
mod elasticsearch;
mod plain;
mod splunk;
mod syslog;

use std::sync::Arc;

use gateway_store::{
    Actor, Attempt, Envelope, Lease, Progress, ReceiverSecrets, Result, Store, StreamSpec,
    StreamType,
};
use url::Url;
use uuid::Uuid;

use self::{
    batches::{SendResult, post},
    datadog::Datadog,
    elasticsearch::Elasticsearch,
    plain::JsonArray,
    splunk::Splunk,
};
use crate::{
    Network, backoff, event,
    failure::{Failure, attempt},
};

/// What logs call the gateway.
const SOURCE: &str = "package-gateway";
/// Far under Datadog's 1 MB a log, and small enough for one request however it is escaped.
const MAX_EVENT_BYTES: usize = 256 * 1024;

struct Destination<'a> {
    id: Uuid,
    spec: StreamSpec,
    secrets: ReceiverSecrets,
    network: &'a Network,
}

impl Destination<'_> {
    async fn send(&self, events: &[Envelope]) -> Result<SendResult, Failure> {
        match self.spec.kind {
            StreamType::Http => post(&JsonArray, self, events).await,
            StreamType::Splunk => post(&Splunk, self, events).await,
            StreamType::Datadog => post(&Datadog, self, events).await,
            StreamType::Elasticsearch => post(&Elasticsearch, self, events).await,
            StreamType::Syslog => syslog::send(self, events)
                .await
                .map(|()| SendResult::default()),
            StreamType::Stdout => plain::print(events).await.map(|()| SendResult::default()),
        }
    }

    fn url(&self) -> Result<Url, Failure> {
        self.network.address(&self.secrets)
    }

    /// The address, with the vendor's usual path if it has none.
    fn url_or(&self, usual_path: &str) -> Result<Url, Failure> {
        let mut url = self.url()?;
        if url.path() == "/" {
            url.set_path(usual_path);
        }
        Ok(url)
    }
}

pub struct StreamSender {
    store: Store,
    network: Arc<Network>,
}

impl StreamSender {
    pub(crate) fn new(store: Store, network: Arc<Network>) -> Self {
        Self { store, network }
    }

    /// Sends a test event now, ahead of the backlog, whether or not the destination is enabled.
    pub async fn send_test(&self, id: Uuid, actor: &Actor) -> Result<Attempt> {
        let destination = self.destination(id).await?;
        let events = [event::test_event(&actor.name)];
        let sent = destination.send(&events).await;
        let result = sent.and_then(|mut it| it.rejected.pop().map_or(Ok(it.status), Err));
        let attempt = attempt(events[0].timestamp, &result);
        self.store.record_stream_test(id, &attempt).await?;
        Ok(attempt)
    }

    /// Sends the head of the backlog. None if there was nothing to send.
    pub(crate) async fn send_round(&self, lease: Lease) -> Result<Option<Progress>> {
        let id = lease.receiver;
        let destination = self.destination(id).await?;
        let backlog = self.store.stream_backlog(id).await?;
        if backlog.events.is_empty() || !destination.spec.enabled {
            return Ok(None);
        }
        let count = |events: usize| u32::try_from(events).expect("a round is small");
        let progress = match destination.send(&backlog.events).await {
            Ok(SendResult { rejected, .. }) => Progress {
                delivered: count(backlog.events.len() - rejected.len()),
                dropped: count(rejected.len()),
                error: rejected.last().map(|failure| failure.message.clone()),
                pause: None,
            },
            Err(failure) => Progress {
                pause: Some(backoff::pause(lease.failures, &failure)),
                error: Some(failure.message),
                ..Progress::default()
            },
        };
        self.store.settle_backlog(id, &backlog, &progress).await?;
        Ok(Some(progress))
    }

    async fn destination(&self, id: Uuid) -> Result<Destination<'_>> {
        let (spec, secrets) = self.store.receiver_with_secrets(id).await?;
        Ok(Destination {
            id,
            spec,
            secrets,
            network: &self.network,
        })
    }
}
