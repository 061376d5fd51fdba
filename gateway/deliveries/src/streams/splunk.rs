//! Splunk's HTTP Event Collector.

use std::time::Duration;

use gateway_store::{Envelope, StreamSpec};
use reqwest::RequestBuilder;
use serde_json::json;

use super::{
    Destination, MAX_EVENT_BYTES, SOURCE,
    batches::{BatchResult, Intake},
};
use crate::{event::within, failure::Failure, network::Answer};

/// The codes that blame one event: its format, a missing or blank `event`, its indexed fields.
/// A wrong index (7) also names an event, but is the fault of the settings.
const EVENT_FAULTS: [u64; 4] = [6, 12, 13, 15];

pub(super) struct Splunk;

impl Intake for Splunk {
    fn encode(&self, spec: &StreamSpec, event: &Envelope) -> String {
        let at = Duration::from_millis(event.timestamp.timestamp_millis().unsigned_abs());
        let mut item = json!({
            "time": at.as_secs_f64(),
            "source": SOURCE,
            "sourcetype": "_json",
            "event": within(event, MAX_EVENT_BYTES),
        });
        if let Some(index) = &spec.index {
            item["index"] = json!(index);
        }
        item.to_string()
    }

    fn request(&self, to: &Destination<'_>, items: &[String]) -> Result<RequestBuilder, Failure> {
        let url = to.url_or("/services/collector/event")?;
        Ok((to.network.post(url, to.secrets.auth.as_ref(), "Splunk"))
            // A token with indexer acknowledgement refuses requests without a channel.
            .header("x-splunk-request-channel", to.id.to_string())
            .header("content-type", "application/json")
            .body(items.join("\n")))
    }

    /// The collector keeps the events before an invalid one, and drops those after it.
    fn read(&self, answer: &Answer, sent: usize) -> Result<BatchResult, Failure> {
        let code = answer.body["code"].as_u64();
        let Some(code) = code.filter(|_| !answer.status.is_success()) else {
            return answer.accepted().map(|()| BatchResult::all(sent));
        };
        let failure = answer.failure(answer.body["text"].as_str());
        let invalid = answer.body["invalid-event-number"].as_u64();
        match invalid.and_then(|number| usize::try_from(number).ok()) {
            Some(invalid) if invalid < sent && EVENT_FAULTS.contains(&code) => Ok(BatchResult {
                settled: invalid + 1,
                rejected: vec![failure],
            }),
            _ => Err(failure),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_event_at_fault_is_passed_over() {
        let read = |status, code: u8, number: u8| {
            let body = json!({"text": "Why", "code": code, "invalid-event-number": number});
            let taken = Splunk.read(&Answer::sample(status, body), 5);
            taken.ok().map(|it| (it.settled, it.rejected.len()))
        };
        assert_eq!(read(200, 0, 0), Some((5, 0)));
        assert_eq!(read(400, 6, 2), Some((3, 1)));
        assert_eq!(read(400, 6, 5), None, "no such event");
        assert_eq!(read(400, 7, 1), None, "incorrect index");
        assert_eq!(read(503, 9, 0), None, "busy");
    }
}
