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

    /// An error holds the stream until the same events are taken.
    fn read(&self, answer: &Answer, sent: usize) -> Result<Taken, Failure> {
        answer.accepted().map(|()| Taken::all(sent))
    }
}

/// How far a destination got with one request.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Taken {
    /// So many events, counted from the first, need not be sent again.
    pub settled: usize,
    /// One for each of them that it will never take.
    pub refusals: Vec<Failure>,
}

impl Taken {
    pub fn all(sent: usize) -> Self {
        Self {
            settled: sent,
            refusals: Vec::new(),
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Receipt {
    pub status: Option<u16>,
    pub refusals: Vec<Failure>,
}

pub(super) async fn post(
    intake: &dyn Intake,
    to: &Destination<'_>,
    events: &[Envelope],
) -> Result<Receipt, Failure> {
    let items: Vec<_> = events
        .iter()
        .map(|it| intake.encode(&to.spec, it))
        .collect();
    let mut rest = items.as_slice();
    let mut most = MAX_EVENTS;
    let mut receipt = Receipt::default();
    while !rest.is_empty() {
        let batch = first_batch(rest, most);
        let answer = Answer::to(intake.request(to, batch)?).await?;
        receipt.status = Some(answer.status.as_u16());
        if answer.status != StatusCode::PAYLOAD_TOO_LARGE {
            let taken = intake.read(&answer, batch.len())?;
            receipt.refusals.extend(taken.refusals);
            rest = &rest[taken.settled..];
        } else if batch.len() > 1 {
            most = batch.len() / 2;
        } else {
            receipt.refusals.push(answer.failure(None));
            rest = &rest[1..];
        }
    }
    Ok(receipt)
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
