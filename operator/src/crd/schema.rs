//! Pieces of schema that the derive cannot write.

use std::{any::type_name, borrow::Cow, marker::PhantomData};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema, transform::transform_subschemas};
use serde_json::{Value, json};
use utoipa::PartialSchema;

/// A repository's key.
pub const KEY: &str = "^[a-z0-9][a-z0-9._-]{0,127}$";
/// A key, alone or after an ecosystem.
pub const REPOSITORY_REFERENCE: &str = "^([a-z]+/)?[a-z0-9][a-z0-9._-]{0,127}$";

/// One of the model's enums, with the values that the REST API documents for it.
pub struct Choice<T>(PhantomData<T>);

impl<T: PartialSchema> JsonSchema for Choice<T> {
    fn schema_name() -> Cow<'static, str> {
        type_name::<T>().into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "enum": json!(T::schema())["enum"]})
    }
}

/// A CEL rule, and what `kubectl apply` prints when it does not hold.
pub fn must(rule: &str, message: &str) -> Value {
    json!({"rule": rule, "message": message})
}

pub const fn yes() -> bool {
    true
}

/// Drops the descriptions inside one of Kubernetes' own types, which run to many pages.
pub fn terse(schema: &mut Schema) {
    fn undescribe(schema: &mut Schema) {
        schema.remove("description");
        terse(schema);
    }
    transform_subschemas(&mut undescribe, schema);
}

/// Removes what the API server would drop or warn about, so that a diff against a cluster is
/// empty, and joins the lines of a description.
pub fn tidy(node: &mut Value) {
    match node {
        Value::Object(fields) => {
            fields.retain(|name, value| match (name.as_str(), &*value) {
                ("format", Value::String(format)) => !format.starts_with("uint"),
                ("default", Value::Null) => false,
                (_, Value::Array(items)) => !items.is_empty(),
                _ => true,
            });
            if let Some(Value::String(text)) = fields.get_mut("description") {
                *text = text.split_whitespace().collect::<Vec<_>>().join(" ");
            }
            fields.values_mut().for_each(tidy);
        }
        Value::Array(items) => items.iter_mut().for_each(tidy),
        _ => {}
    }
}
