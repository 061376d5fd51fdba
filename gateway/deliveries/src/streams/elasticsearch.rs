//! Elasticsearch's bulk API, which answers 200 even when items fail.

use gateway_store::{Envelope, StreamSpec};
use reqwest::RequestBuilder;
use serde_json::json;

use super::{
    Destination, MAX_EVENT_BYTES, SOURCE,
    batches::{BatchResult, Intake},
};
use crate::{event::within, failure::Failure, network::Answer};

/// Objects of no fixed shape. Sent as JSON text, they can neither clash in the mapping nor fill it.
const FREE_FORM: [&str; 3] = ["before", "after", "metadata"];
/// The errors that blame one document. Any other, such as a closed index, can be put right.
const DOCUMENT_FAULTS: [&str; 2] = ["document_parsing_exception", "mapper_parsing_exception"];

pub(super) struct Elasticsearch;

impl Intake for Elasticsearch {
    /// `create` is the one action that data streams take. With the event's id, a repeat is a 409.
    fn encode(&self, spec: &StreamSpec, event: &Envelope) -> String {
        let index = spec.index.as_deref().unwrap_or(SOURCE);
        let action = json!({"create": {"_index": index, "_id": event.id}});
        let mut document = within(event, MAX_EVENT_BYTES);
        document["@timestamp"] = json!(event.timestamp);
        for field in FREE_FORM {
            if let Some(value) = document["data"].get_mut(field).filter(|it| !it.is_null()) {
                *value = value.to_string().into();
            }
        }
        format!("{action}\n{document}\n")
    }

    fn request(&self, to: &Destination<'_>, items: &[String]) -> Result<RequestBuilder, Failure> {
        let mut url = to.url()?;
        let base = url.path().trim_end_matches('/').trim_end_matches("/_bulk");
        let path = format!("{base}/_bulk");
        url.set_path(&path);
        Ok((to.network.post(url, to.secrets.auth.as_ref(), "ApiKey"))
            .header("content-type", "application/x-ndjson")
            .body(items.concat()))
    }

    fn read(&self, answer: &Answer, sent: usize) -> Result<BatchResult, Failure> {
        if let Some(kind) = answer.body["error"]["type"].as_str() {
            return Err(answer.failure(Some(kind)));
        }
        answer.accepted()?;
        let mut result = BatchResult::all(sent);
        if answer.body["errors"] == false {
            return Ok(result);
        }
        let items = answer.body["items"]
            .as_array()
            .filter(|it| it.len() == sent);
        let items = items.ok_or_else(|| answer.failure(Some("not an answer of the bulk API")))?;
        for item in items.iter().map(|item| &item["create"]) {
            if matches!(item["status"].as_u64(), Some(200..300 | 409)) {
                continue;
            }
            let kind = item["error"]["type"].as_str().unwrap_or("no reason");
            let failure = answer.failure(Some(&format!("an item got {}, {kind}", item["status"])));
            if !DOCUMENT_FAULTS.contains(&kind) {
                return Err(failure);
            }
            result.rejected.push(failure);
        }
        Ok(result)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_200_is_read_item_by_item() {
        let refused_beside = |status: u16, kind: &str| {
            let failed = json!({"create": {"status": status, "error": {"type": kind}}});
            let body = json!({"errors": true, "items": [{"create": {"status": 201}}, failed]});
            let result = Elasticsearch.read(&Answer::sample(200, body), 2);
            result.ok().map(|it| it.rejected.len())
        };
        assert_eq!(
            refused_beside(409, "version_conflict_engine_exception"),
            Some(0)
        );
        assert_eq!(refused_beside(400, "document_parsing_exception"), Some(1));
        assert_eq!(refused_beside(429, "es_rejected_execution_exception"), None);
        assert_eq!(refused_beside(400, "index_closed_exception"), None);
        let sign_in_page = Answer::sample(200, json!(null));
        assert!(Elasticsearch.read(&sign_in_page, 2).is_err());
    }
}
