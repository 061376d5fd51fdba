//! A client that was written against a release's OpenAPI document still works today.

use std::collections::BTreeSet;

use gateway_e2e::Gateway;
use serde_json::{Map, Value, json};

use super::{every_release, read_json};

/// Who writes the value that a schema describes. The reader may come to accept more, and the
/// writer to promise more.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Writer {
    Client,
    Gateway,
}

#[derive(Clone, Copy)]
struct Documents<'a> {
    then: &'a Value,
    today: &'a Value,
}

/// Where the first difference is that would break a client.
type Check = Result<(), String>;

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flat_map(Map::iter)
}

fn list(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(values) => values,
        one => std::slice::from_ref(one),
    }
}

fn set(value: &Value) -> BTreeSet<String> {
    list(value).iter().map(Value::to_string).collect()
}

fn require(holds: bool, otherwise: &str) -> Check {
    holds.then_some(()).ok_or_else(|| otherwise.to_owned())
}

fn inside(place: &str, check: Check) -> Check {
    check.map_err(|fault| format!("{place}: {fault}"))
}

/// The forms that a schema allows, each without references and with its `allOf` merged.
fn forms(document: &Value, schema: &Value) -> Vec<Value> {
    if let Some(reference) = schema["$ref"].as_str() {
        return forms(document, document.pointer(&reference[1..]).unwrap());
    }
    let choices = [&schema["oneOf"], &schema["anyOf"]].map(list).concat();
    if !choices.is_empty() {
        return choices.iter().flat_map(|it| forms(document, it)).collect();
    }
    if let Some(types) = schema["type"].as_array() {
        let single = |name| merge(schema, &json!({"type": name}));
        return types.iter().map(single).collect();
    }
    list(&schema["allOf"])
        .iter()
        .fold(vec![schema.clone()], |merged, part| {
            let parts = forms(document, part);
            let with_each = |form| parts.iter().map(move |part| merge(form, part));
            merged.iter().flat_map(with_each).collect()
        })
}

fn merge(form: &Value, part: &Value) -> Value {
    let mut merged = form.clone();
    for (keyword, value) in entries(part) {
        merged[keyword] = match keyword.as_str() {
            "required" => [list(&form[keyword]), list(value)].concat().into(),
            "properties" => {
                let both = entries(&form[keyword]).chain(entries(value));
                both.map(|(name, it)| (name.clone(), it.clone())).collect()
            }
            _ => value.clone(),
        };
    }
    merged
}

impl Documents<'_> {
    /// Deep enough for every schema; a rule's `allOf` refers to itself.
    const DEPTH: usize = 6;

    fn faults(self) -> Vec<String> {
        let operations = entries(&self.then["paths"]).flat_map(|(path, item)| {
            entries(item).map(move |(method, then)| {
                let today = &self.today["paths"][path][method];
                inside(&format!("{method} {path}"), self.operation(then, today))
            })
        });
        operations.filter_map(Result::err).collect()
    }

    fn operation(self, then: &Value, today: &Value) -> Check {
        require(today.is_object(), "it is gone")?;
        let as_object = |operation: &Value| {
            let all = list(&operation["parameters"]).iter();
            let name = |it: &Value| it["name"].as_str().unwrap().to_owned();
            let required = all.clone().filter(|it| it["required"] == true).map(name);
            let properties = all.map(|it| (name(it), it["schema"].clone()));
            json!({"required": required.collect::<Value>(), "properties": properties.collect::<Value>()})
        };
        self.schema(
            &as_object(then),
            &as_object(today),
            Writer::Client,
            Self::DEPTH,
        )?;

        let is_required = |operation: &Value| operation["requestBody"]["required"] == true;
        require(is_required(then) || !is_required(today), "it needs a body")?;
        self.content(&then["requestBody"], &today["requestBody"], Writer::Client)?;
        entries(&then["responses"]).try_for_each(|(status, then)| {
            let today = &today["responses"][status];
            inside(status, require(today.is_object(), "it is gone"))?;
            inside(status, self.content(then, today, Writer::Gateway))
        })
    }

    fn content(self, then: &Value, today: &Value, writer: Writer) -> Check {
        entries(&then["content"]).try_for_each(|(media_type, then)| {
            let today = &today["content"][media_type];
            inside(media_type, require(today.is_object(), "it is gone"))?;
            self.schema(&then["schema"], &today["schema"], writer, Self::DEPTH)
        })
    }

    fn schema(self, then: &Value, today: &Value, writer: Writer, depth: usize) -> Check {
        if depth == 0 || then.is_null() {
            return Ok(());
        }
        let (then, today) = (forms(self.then, then), forms(self.today, today));
        let may_be_null = |forms: &[Value]| forms.iter().any(|it| it["type"] == "null");
        let is_null_allowed = match writer {
            Writer::Client => may_be_null(&today) || !may_be_null(&then),
            Writer::Gateway => may_be_null(&then) || !may_be_null(&today),
        };
        require(is_null_allowed, "whether it may be null has changed")?;
        then.iter()
            .filter(|it| it["type"] != "null")
            .try_for_each(|then| {
                let checks = today
                    .iter()
                    .map(|today| self.form(then, today, writer, depth - 1));
                checks.reduce(Result::or).unwrap()
            })
    }

    fn form(self, then: &Value, today: &Value, writer: Writer, depth: usize) -> Check {
        let is_same_type = then["type"].is_null() || then["type"] == today["type"];
        require(is_same_type, "its type has changed")?;
        let (required_then, required_today) = (set(&then["required"]), set(&today["required"]));
        let is_required_alike = match writer {
            Writer::Client => required_today.is_subset(&required_then),
            Writer::Gateway => required_then.is_subset(&required_today),
        };
        require(is_required_alike, "what is required has changed")?;
        let keeps_values =
            today["enum"].is_null() || set(&then["enum"]).is_subset(&set(&today["enum"]));
        require(keeps_values, "a value is gone")?;

        self.schema(&then["items"], &today["items"], writer, depth)?;
        entries(&then["properties"]).try_for_each(|(name, then)| {
            let today = &today["properties"][name];
            inside(name, require(!today.is_null(), "it is gone"))?;
            inside(name, self.schema(then, today, writer, depth))
        })
    }
}

#[tokio::test]
async fn today_s_document_offers_all_that_each_release_s_did() {
    let gateway = Gateway::start().await;
    let today = &gateway.anonymous.get("/api/openapi.json").await.json();
    for release in every_release() {
        let then = &read_json(&release.join("openapi.json"));
        assert_eq!(
            Documents { then, today }.faults(),
            [""; 0],
            "{}",
            release.display()
        );
    }
}

#[test]
fn the_comparison_notices_what_would_break_a_client() {
    let body = |schema| json!({"content": {"application/json": {"schema": schema}}});
    let named = |name| json!({"$ref": format!("#/schemas/{name}")});
    let record = json!({
        "type": "object", "required": ["id"],
        "properties": {"id": {"type": "string"}, "mode": {"type": "string", "enum": ["a", "b"]}},
    });
    let then = &json!({
        "paths": {"it": {"post": {
            "parameters": [{"name": "limit", "schema": {"type": "integer"}}],
            "requestBody": body(named("Asked")),
            "responses": {"200": body(json!({"allOf": [named("Answered")]}))},
        }}},
        "schemas": {"Asked": record, "Answered": record},
    });
    for (pointer, value, breaks) in [
        ("/paths/it", json!({}), true),
        ("/paths/it/post/parameters", json!([]), true),
        ("/paths/it/post/responses", json!({"201": {}}), true),
        ("/schemas/Asked/required", json!(["id", "mode"]), true),
        ("/schemas/Asked/required", json!([]), false),
        ("/schemas/Asked/properties/mode/enum", json!(["a"]), true),
        (
            "/schemas/Asked/properties/mode/enum",
            json!(["a", "b", "c"]),
            false,
        ),
        ("/schemas/Answered/required", json!([]), true),
        ("/schemas/Answered/required", json!(["id", "mode"]), false),
        (
            "/schemas/Answered/properties",
            json!({"id": {"type": "string"}}),
            true,
        ),
        (
            "/schemas/Answered/properties/id/type",
            json!("integer"),
            true,
        ),
        (
            "/schemas/Answered/properties/id/type",
            json!(["string", "null"]),
            true,
        ),
    ] {
        let mut today = then.clone();
        *today.pointer_mut(pointer).unwrap() = value;
        let faults = Documents {
            then,
            today: &today,
        }
        .faults();
        assert_eq!(!faults.is_empty(), breaks, "{pointer}: {faults:?}");
    }
}
