//! Lets a record's schema have more fields than the request's schema that it extends.
//!
//! A record is described as `allOf` its request's schema and some more fields. A request's schema
//! forbids unknown fields, and JSON Schema checks each part of an `allOf` separately, so no record
//! would validate.

use serde_json::Value;

const OTHER_FIELDS: &str = "additionalProperties";

/// Replaces each part of an `allOf` that forbids other fields with a copy that does not.
pub fn open_extended_schemas(document: &mut Value) {
    let original = document.clone();
    open_within(document, &original);
}

fn open_within(value: &mut Value, document: &Value) {
    if let Some(parts) = value.get_mut("allOf").and_then(Value::as_array_mut) {
        for part in parts {
            open(part, document);
        }
    }
    match value {
        Value::Object(fields) => fields.values_mut().for_each(|it| open_within(it, document)),
        Value::Array(items) => items.iter_mut().for_each(|it| open_within(it, document)),
        _ => {}
    }
}

fn open(part: &mut Value, document: &Value) {
    let pointer = part["$ref"].as_str().and_then(|it| it.strip_prefix('#'));
    let schema = pointer.and_then(|it| document.pointer(it)).unwrap_or(part);
    if let Some(schema) = schema.as_object().filter(|_| schema[OTHER_FIELDS] == false) {
        let mut opened = schema.clone();
        opened.shift_remove(OTHER_FIELDS);
        *part = opened.into();
    }
}
