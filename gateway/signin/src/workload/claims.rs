//! A verified token's claims, under the names that rules and metadata use.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

/// The claims of GitHub Actions, GitLab and Kubernetes that describe a build, most important first.
const DESCRIPTIVE: [&str; 18] = [
    "repository",
    "project_path",
    NAMESPACE,
    SERVICE_ACCOUNT,
    "kubernetes.io.pod.name",
    "ref",
    "sha",
    "run_id",
    "pipeline_id",
    "job_id",
    "actor",
    "user_login",
    "environment",
    "event_name",
    "pipeline_source",
    "workflow_ref",
    "run_attempt",
    "kubernetes.io.node.name",
];
const NAMESPACE: &str = "kubernetes.io.namespace";
const SERVICE_ACCOUNT: &str = "kubernetes.io.serviceaccount.name";

/// Nested names are joined with dots, and every value is text. An array gives several values.
#[derive(Debug, Clone, Default)]
pub struct Claims(BTreeMap<String, Vec<String>>);

impl Claims {
    pub fn new(payload: Map<String, Value>) -> Self {
        let mut claims = Self::default();
        claims.add("", payload);
        claims
    }

    fn add(&mut self, prefix: &str, fields: Map<String, Value>) {
        for (name, value) in fields {
            let name = format!("{prefix}{name}");
            let values = match value {
                Value::Object(nested) => {
                    self.add(&format!("{name}."), nested);
                    continue;
                }
                Value::Array(items) => items.into_iter().filter_map(text).collect(),
                single => Vec::from_iter(text(single)),
            };
            // `{"a.b": …}` must not be mistaken for `{"a": {"b": …}}`, so if a token has both,
            // neither counts.
            self.0.entry(name).and_modify(Vec::clear).or_insert(values);
        }
    }

    pub fn all(&self, name: &str) -> &[String] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    /// What is being built: a repository, a project, or `namespace/service-account`.
    pub fn project(&self) -> Option<String> {
        let first = |name: &str| self.all(name).first();
        let pod = || Some(format!("{}/{}", first(NAMESPACE)?, first(SERVICE_ACCOUNT)?));
        (first("repository")
            .or_else(|| first("project_path"))
            .cloned())
        .or_else(pod)
    }

    /// The claims worth recording, most important first: issuer and subject, those that a rule
    /// `required`, and those that describe the build. A name may come twice.
    pub fn notable<'a>(&self, required: impl Iterator<Item = &'a str>) -> Vec<(&'a str, String)> {
        let names = ["iss", "sub"]
            .into_iter()
            .chain(required)
            .chain(DESCRIPTIVE);
        let pairs = names.map(|name| (name, self.all(name).join(" ")));
        pairs.filter(|(_, value)| !value.is_empty()).collect()
    }
}

fn text(value: Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text),
        Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn claims(payload: Value) -> Claims {
        Claims::new(serde_json::from_value(payload).unwrap())
    }

    #[test]
    fn nested_claims_numbers_and_arrays_become_text() {
        let claims = claims(json!({
            "kubernetes.io": {"namespace": "ci", "serviceaccount": {"name": "builder"}},
            "runner_id": 7, "protected": true, "groups": ["a", 2, {}], "nothing": null,
        }));
        assert_eq!(claims.project().unwrap(), "ci/builder");
        assert_eq!(claims.all("runner_id"), ["7"]);
        assert_eq!(claims.all("protected"), ["true"]);
        assert_eq!(claims.all("groups"), ["a", "2"]);
        assert!(claims.all("nothing").is_empty());
    }

    #[test]
    fn a_name_that_occurs_twice_has_no_value() {
        let claims = claims(json!({"a.b": "flat", "a": {"b": "nested"}}));
        assert!(claims.all("a.b").is_empty());
    }
}
