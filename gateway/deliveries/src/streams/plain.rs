//! The destinations that take events as they are: generic HTTP, and standard output.

use std::io::{self, Write};

use gateway_store::{Envelope, StreamSpec};
use reqwest::RequestBuilder;

use super::{Destination, MAX_EVENT_BYTES, batches::Intake};
use crate::{event::within, failure::Failure};

pub(super) struct JsonArray;

impl Intake for JsonArray {
    fn encode(&self, _: &StreamSpec, event: &Envelope) -> String {
        within(event, MAX_EVENT_BYTES).to_string()
    }

    fn request(&self, to: &Destination<'_>, items: &[String]) -> Result<RequestBuilder, Failure> {
        let request = to
            .network
            .post(to.url()?, to.secrets.auth.as_ref(), "Bearer");
        Ok(with_array(request, items))
    }
}

pub(super) fn with_array(request: RequestBuilder, items: &[String]) -> RequestBuilder {
    let request = request.header("content-type", "application/json");
    request.body(format!("[{}]", items.join(",")))
}

pub(super) async fn print(events: &[Envelope]) -> Result<(), Failure> {
    let line = |event| within(event, MAX_EVENT_BYTES).to_string() + "\n";
    let lines: Vec<_> = events.iter().map(line).collect();
    // A write for each line, so that the log cannot cut into one where both share a pipe.
    let write = move || {
        lines
            .iter()
            .try_for_each(|it| io::stdout().write_all(it.as_bytes()))
    };
    let written = tokio::task::spawn_blocking(write).await;
    Ok(written.map_err(io::Error::from)??)
}
