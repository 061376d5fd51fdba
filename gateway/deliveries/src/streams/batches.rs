//! Posting events in requests of a size that every vendor takes.

use gateway_store::{Envelope, StreamSpec};
use reqwest::{RequestBuilder, StatusCode};

use super::Destination;
use crate::{failure::Failure, network::Answer};

/// Datadog's limit.
const MAX_EVENTS: usize = 1000;
/// Under the 1 MB of an older Splunk's `max_content_length`, and of many a reverse proxy.
const MAX_BYTES: usize = 900_000;

/// A vendor's HTTP intake.
pub(super) trait Intake: Sync {
    fn encode(&self, spec: &StreamSpec, event: &Envelope) -> String;

    fn request(&self, to: &Destination<'_>, items: &[String]) -> Result<RequestBuilder, Failure>;

    /// After an error the stream does not advance, and the same events are sent again.
    fn read(&self, answer: &Answer, sent: usize) -> Result<BatchResult, Failure> {
        answer.accepted().map(|()| BatchResult::all(sent))
    }
}

/// How far a destination got with one request.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct BatchResult {
    /// How many events, counted from the first, need not be sent again.
    pub settled: usize,
    /// One failure for each of those events that the destination rejected for good.
    pub rejected: Vec<Failure>,
}

impl BatchResult {
    pub fn all(sent: usize) -> Self {
        Self {
            settled: sent,
            rejected: Vec::new(),
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct SendResult {
    pub status: Option<u16>,
    pub rejected: Vec<Failure>,
}

pub(super) async fn post(
    intake: &dyn Intake,
    to: &Destination<'_>,
    events: &[Envelope],
) -> Result<SendResult, Failure> {
    let items: Vec<_> = events
        .iter()
        .map(|it| intake.encode(&to.spec, it))
        .collect();
    let mut rest = items.as_slice();
    let mut most = MAX_EVENTS;
    let mut result = SendResult::default();
    while !rest.is_empty() {
        let batch = first_batch(rest, most);
        let answer = Answer::to(intake.request(to, batch)?).await?;
        result.status = Some(answer.status.as_u16());
        if answer.status != StatusCode::PAYLOAD_TOO_LARGE {
            let outcome = intake.read(&answer, batch.len())?;
            result.rejected.extend(outcome.rejected);
            rest = &rest[outcome.settled..];
        } else if batch.len() > 1 {
            most = batch.len() / 2;
        } else {
            result.rejected.push(answer.failure(None));
            rest = &rest[1..];
        }
    }
    Ok(result)
}

fn first_batch(items: &[String], most: usize) -> &[String] {
    let mut bytes = 0;
    let fitting = items.iter().take(most).take_while(|item| {
        bytes += item.len() + 1;
        bytes < MAX_BYTES
    });
    &items[..fitting.count().max(1)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_is_bounded_in_events_and_bytes_and_is_never_empty() {
        let batch = |count, bytes| first_batch(&vec!["x".repeat(bytes); count], MAX_EVENTS).len();
        assert_eq!(batch(3, 10), 3);
        assert_eq!(batch(1500, 10), 1000);
        assert_eq!(batch(5, 400_000), 2);
        assert_eq!(batch(2, 2_000_000), 1);
    }
}
