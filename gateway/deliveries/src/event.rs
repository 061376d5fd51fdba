//! What the formats have in common.

use chrono::Utc;
use gateway_store::Envelope;
use serde_json::{Value, json};
use uuid::Uuid;

const MAX_SUMMARY_CHARS: usize = 500;

pub(crate) fn test_event(actor: &str) -> Envelope {
    Envelope {
        id: Uuid::now_v7(),
        kind: "gateway.test".to_owned(),
        timestamp: Utc::now(),
        data: json!({"title": "Test event", "target": "Package Gateway", "actor": actor}),
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Severity {
    Warning,
    Notice,
    Info,
}

pub(crate) fn severity(event: &Envelope) -> Severity {
    match event.kind.as_str() {
        "download.blocked" | "exposure.detected" | "content.changed" => Severity::Warning,
        "download.allowed" => Severity::Info,
        _ => Severity::Notice,
    }
}

/// The event in one line, for people.
pub(crate) fn summary(event: &Envelope) -> String {
    let field = |name: &str| event.data[name].as_str();
    let text = |name: &str| field(name).unwrap_or_default();
    let mut parts = Vec::new();
    if let Some(verb) = event.kind.strip_prefix("download.") {
        parts.push(format!(
            "Download {verb}: {} {}",
            text("ecosystem"),
            text("packageName")
        ));
        parts.extend(field("version").map(|version| format!(" {version}")));
        parts.push(format!(", for {}", text("actor")));
        parts.extend(field("tokenName").map(|name| format!(" ({name})")));
        parts.extend(field("policyName").map(|name| format!(". Policy: {name}")));
        let reasons = event.data["reasons"].as_array().into_iter().flatten();
        parts.extend(
            reasons
                .filter_map(Value::as_str)
                .map(|it| format!("; {it}")),
        );
    } else if event.kind == "exposure.detected" {
        parts.push(exposure_summary(&event.data["after"]));
    } else if event.kind == "exception.expiring" {
        let end = event.data["after"]["expiresAt"]
            .as_str()
            .unwrap_or_default();
        parts.push(format!("{}: {}, at {end}", text("title"), text("target")));
    } else if event.kind.starts_with("waiver.") {
        parts.push(waiver_summary(&event.data));
    } else if event.kind == "content.changed" {
        parts.push(change_summary(&event.data["after"]));
    } else {
        parts.push(format!(
            "{}: {}, by {}",
            text("title"),
            text("target"),
            text("actor")
        ));
    }
    let line = parts.concat().replace(char::is_control, " ");
    line.chars().take(MAX_SUMMARY_CHARS).collect()
}

/// Names whom it concerns: those who may decide a request, or its requester.
fn waiver_summary(event: &Value) -> String {
    let text = |name: &str| event[name].as_str().unwrap_or_default();
    let request = &event["after"];
    let mut parts = vec![format!(
        "{}: {}, by {}",
        text("title"),
        text("target"),
        text("actor")
    )];
    if request["decidedBy"].is_string() {
        parts.extend(
            request["requester"]
                .as_str()
                .map(|it| format!(", for {it}")),
        );
        parts.extend(
            request["decisionReason"]
                .as_str()
                .map(|it| format!(": {it}")),
        );
    } else {
        let deciders = request["deciders"].as_array().into_iter().flatten();
        let deciders: Vec<_> = deciders.filter_map(Value::as_str).collect();
        if !deciders.is_empty() {
            parts.push(format!(", waits for {}", deciders.join(" or ")));
        }
        parts.extend(request["reason"].as_str().map(|it| format!(": {it}")));
    }
    parts.concat()
}

fn change_summary(change: &Value) -> String {
    let text = |name: &str| change[name].as_str().unwrap_or_default();
    let expected = match change["offered"].get("wrongDigest") {
        Some(_) => "describes",
        None => "first supplied",
    };
    format!(
        "Changed content detected: {} of {} {} {} is not what remote {} {expected}",
        text("file"),
        text("ecosystem"),
        text("packageName"),
        text("version"),
        text("remote")
    )
}

fn exposure_summary(alert: &Value) -> String {
    let text = |name: &str| alert[name].as_str().unwrap_or_default();
    let list = |name: &str| {
        let items = alert[name].as_array().into_iter().flatten();
        items
            .filter_map(Value::as_str)
            .collect::<Vec<_>>()
            .join(", ")
    };
    if let Some(others) = alert["otherPackages"].as_u64().filter(|it| *it > 0) {
        return format!(
            "Exposure detected: {} packages of the incident \"{}\" were served to {}",
            others + 1,
            text("incidentName"),
            list("actors")
        );
    }
    let threat = match text("cause") {
        "malware" => "is malware",
        _ => "has a known exploited vulnerability",
    };
    format!(
        "Exposure detected: {} {} {} {threat} ({}), and was served to {}",
        text("ecosystem"),
        text("packageName"),
        list("versions"),
        alert["incidentName"].as_str().unwrap_or(text("advisory")),
        list("actors")
    )
}

/// The event as JSON of at most `limit` bytes. The largest fields of `data` go first, and
/// `truncated` names them.
pub(crate) fn within(event: &Envelope, limit: usize) -> Value {
    let mut whole = json!(event);
    let mut removed = Vec::new();
    while whole.to_string().len() > limit
        && let Some(data) = whole["data"].as_object_mut()
        && let Some((largest, _)) = data.iter().max_by_key(|(_, value)| value.to_string().len())
    {
        let largest = largest.clone();
        data.shift_remove(&largest);
        removed.push(largest);
        whole["truncated"] = json!(removed);
    }
    whole
}

#[cfg(test)]
pub(crate) fn sample(kind: &str, data: Value) -> Envelope {
    Envelope {
        kind: kind.to_owned(),
        data,
        ..test_event("")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_oversized_event_loses_its_largest_fields_and_says_so() {
        let data = json!({"target": "a", "before": "b".repeat(900), "after": "é".repeat(900)});
        let event = sample("policy.updated", data);
        assert_eq!(within(&event, 4000), json!(event));
        assert_eq!(within(&event, 2000)["truncated"], json!(["after"]));
        let smallest = within(&event, 500);
        assert_eq!(smallest["truncated"], json!(["after", "before"]));
        assert_eq!(smallest["data"], json!({"target": "a"}));
    }
}
