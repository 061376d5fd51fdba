//! Datadog's log intake, version 2.

use chrono::{TimeDelta, Utc};
use gateway_store::{Envelope, ReceiverAuth, StreamSpec};
use reqwest::RequestBuilder;
use serde_json::json;

use super::{Destination, MAX_EVENT_BYTES, SOURCE, batches::Intake, plain::with_array};
use crate::{
    event::{Severity, severity, summary, within},
    failure::Failure,
};

/// Datadog takes no log dated over 18 hours ago. One without a date gets that of its arrival.
const OLDEST_DATED: TimeDelta = TimeDelta::hours(17);

pub(super) struct Datadog;

impl Intake for Datadog {
    fn encode(&self, _: &StreamSpec, event: &Envelope) -> String {
        let status = match severity(event) {
            Severity::Warning => "warning",
            Severity::Notice => "notice",
            Severity::Info => "info",
        };
        let mut item = json!({
            "ddsource": SOURCE,
            "service": SOURCE,
            "status": status,
            "message": summary(event),
            "event": within(event, MAX_EVENT_BYTES),
        });
        if Utc::now() - event.timestamp < OLDEST_DATED {
            item["timestamp"] = event.timestamp.timestamp_millis().into();
        }
        item.to_string()
    }

    fn request(&self, to: &Destination<'_>, items: &[String]) -> Result<RequestBuilder, Failure> {
        let Some(ReceiverAuth::Token(key)) = &to.secrets.auth else {
            return Err(Failure::secrets_lost());
        };
        let request = to.network.post(to.url_or("/api/v2/logs")?, None, "");
        Ok(with_array(request.header("dd-api-key", key), items))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::event::sample;

    #[test]
    fn an_event_too_old_for_datadog_goes_undated() {
        let spec = serde_json::from_value(json!({"name": "a", "type": "datadog"})).unwrap();
        let is_dated = |hours| {
            let mut event = sample("download.blocked", json!({}));
            event.timestamp -= TimeDelta::hours(hours);
            let item: Value = serde_json::from_str(&Datadog.encode(&spec, &event)).unwrap();
            assert_eq!(item["event"]["timestamp"], json!(event.timestamp));
            item.get("timestamp").is_some()
        };
        assert_eq!([1, 18].map(is_dated), [true, false]);
    }
}
