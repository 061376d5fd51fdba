//! Deserializes a request's body or query, with errors that name the field.
//!
//! The errors of `serde_json` are only text, and they quote a value of the wrong type, which may be
//! a password in the wrong field. So the input goes through a deserializer with its own error type.

use std::{any::type_name, fmt::Display};

use chrono::{DateTime, FixedOffset, NaiveDate};
use serde::{
    de::{
        self, DeserializeOwned, Deserializer, Expected, IntoDeserializer, Unexpected, Visitor,
        value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer},
    },
    forward_to_deserialize_any,
};
use serde_json::{Map, Value};
use uuid::Uuid;

use crate::Problem;

pub fn from_value<T: DeserializeOwned>(value: Value) -> Result<T, Problem> {
    deserialize(Input::Json(value))
}

/// From a query's names and values.
pub fn from_pairs<T: DeserializeOwned>(pairs: Vec<(String, String)>) -> Result<T, Problem> {
    let pairs = pairs
        .into_iter()
        .map(|(name, text)| (name, Input::Text(text)));
    deserialize(MapDeserializer::new(pairs))
}

fn deserialize<'de, T: DeserializeOwned>(
    input: impl Deserializer<'de, Error = FieldError>,
) -> Result<T, Problem> {
    serde_path_to_error::deserialize(input).map_err(|error| explain(&error))
}

fn explain(error: &serde_path_to_error::Error<FieldError>) -> Problem {
    let (path, reason) = (error.path(), error.inner());
    match (path.iter().next(), reason) {
        (None, FieldError::Missing(field)) => Problem::invalid(*field, reason),
        (None, _) => Problem::bad_request(reason.to_string()),
        (Some(_), FieldError::Missing(field)) => {
            Problem::invalid(format!("{path}.{field}"), reason)
        }
        (Some(_), _) => Problem::invalid(path.to_string(), reason),
    }
}

#[derive(Debug, thiserror::Error)]
enum FieldError {
    #[error("is required")]
    Missing(&'static str),
    #[error("must be {0}")]
    WrongType(String),
    #[error("{0}")]
    Other(String),
}

impl de::Error for FieldError {
    fn custom<T: Display>(message: T) -> Self {
        Self::Other(message.to_string())
    }

    fn missing_field(field: &'static str) -> Self {
        Self::Missing(field)
    }

    fn invalid_type(_: Unexpected, expected: &dyn Expected) -> Self {
        Self::WrongType(expected.to_string())
    }

    fn invalid_value(found: Unexpected, expected: &dyn Expected) -> Self {
        match found {
            Unexpected::Signed(_) => Self::custom("is too low"),
            Unexpected::Unsigned(_) => Self::custom("is too large"),
            _ => Self::WrongType(expected.to_string()),
        }
    }

    fn unknown_variant(name: &str, known: &'static [&'static str]) -> Self {
        Self::Other(format!("{name:?} is not one of {}", known.join(", ")))
    }

    fn unknown_field(name: &str, known: &'static [&'static str]) -> Self {
        let known = if known.is_empty() {
            "none".to_owned()
        } else {
            known.join(", ")
        };
        Self::Other(format!("{name:?} is an unknown field; this takes {known}"))
    }

    fn duplicate_field(name: &'static str) -> Self {
        Self::Other(format!("{name} is given twice"))
    }
}

/// What text of this type looks like, where the type's own errors speak only of its parser.
fn form_of(type_of_value: &str) -> Option<&'static str> {
    let forms = [
        (type_name::<Uuid>(), "a record's id"),
        (type_name::<NaiveDate>(), "a date like 2026-01-31"),
        (
            type_name::<DateTime<FixedOffset>>(),
            "a time like 2026-01-31T12:00:00Z",
        ),
    ];
    let (_, form) = forms.into_iter().find(|(name, _)| *name == type_of_value)?;
    Some(form)
}

enum Input {
    Json(Value),
    /// A query's value. It becomes a number or a boolean where the field wants one.
    Text(String),
}

impl Input {
    /// Checks the type here, so that the error has JSON's name for it rather than Rust's.
    fn require(self, is_wanted: fn(&Value) -> bool, wanted: &str) -> Result<Self, FieldError> {
        let value = match self {
            Self::Json(value) => value,
            Self::Text(text) => (text.parse::<i64>().map(Value::from))
                .or_else(|_| text.parse::<f64>().map(Value::from))
                .or_else(|_| text.parse::<bool>().map(Value::from))
                .unwrap_or_default(),
        };
        if is_wanted(&value) {
            Ok(Self::Json(value))
        } else {
            Err(FieldError::WrongType(wanted.to_owned()))
        }
    }
}

fn is_whole(value: &Value) -> bool {
    value.is_i64() || value.is_u64()
}

fn fields_of<'de>(
    object: Map<String, Value>,
) -> MapDeserializer<'de, impl Iterator<Item = (String, Input)>, FieldError> {
    MapDeserializer::new(
        object
            .into_iter()
            .map(|(name, value)| (name, Input::Json(value))),
    )
}

macro_rules! require_type {
    ($is_wanted:path, $wanted:literal: $($method:ident)+) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, FieldError> {
            self.require($is_wanted, $wanted)?.deserialize_any(visitor)
        }
    )+};
}

impl<'de> Deserializer<'de> for Input {
    type Error = FieldError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, FieldError> {
        match self {
            Self::Text(text) | Self::Json(Value::String(text)) => visitor.visit_string(text),
            Self::Json(Value::Null) => visitor.visit_unit(),
            Self::Json(Value::Bool(flag)) => visitor.visit_bool(flag),
            Self::Json(Value::Number(number)) => match (number.as_u64(), number.as_i64()) {
                (Some(whole), _) => visitor.visit_u64(whole),
                (_, Some(negative)) => visitor.visit_i64(negative),
                _ => visitor.visit_f64(number.as_f64().unwrap_or(f64::NAN)),
            },
            Self::Json(Value::Array(items)) => {
                SeqDeserializer::new(items.into_iter().map(Self::Json)).deserialize_any(visitor)
            }
            Self::Json(Value::Object(object)) => fields_of(object).deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, FieldError> {
        match self {
            Self::Json(Value::Null) => visitor.visit_none(),
            given => visitor.visit_some(given),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, FieldError> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, FieldError> {
        self.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, FieldError> {
        match self {
            Self::Text(name) | Self::Json(Value::String(name)) => {
                visitor.visit_enum(name.into_deserializer())
            }
            Self::Json(Value::Object(object)) if object.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(fields_of(object)))
            }
            Self::Json(_) => Err(FieldError::WrongType(format!(
                "exactly one of {}",
                variants.join(", ")
            ))),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, FieldError> {
        self.deserialize_any(visitor)
            .map_err(|error| match form_of(type_name::<V::Value>()) {
                Some(form) => FieldError::WrongType(form.to_owned()),
                None => error,
            })
    }

    require_type!(Value::is_boolean, "a boolean": deserialize_bool);
    require_type!(Value::is_number, "a number": deserialize_f32 deserialize_f64);
    require_type!(is_whole, "a whole number": deserialize_i8 deserialize_i16 deserialize_i32
        deserialize_i64);
    require_type!(Value::is_u64, "a whole number, 0 or more": deserialize_u8 deserialize_u16
        deserialize_u32 deserialize_u64);
    require_type!(Value::is_array, "an array": deserialize_seq);
    require_type!(Value::is_object, "an object": deserialize_map);

    forward_to_deserialize_any! {
        char string bytes byte_buf unit unit_struct tuple tuple_struct identifier ignored_any
    }
}

impl IntoDeserializer<'_, FieldError> for Input {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;
    use serde_json::json;

    use super::*;

    #[derive(Debug, Default, PartialEq, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    struct Request {
        name: String,
        limit: Option<u32>,
        full: bool,
        rules: Vec<Rule>,
        id: Option<Uuid>,
        day: Option<NaiveDate>,
        at: Option<DateTime<chrono::Utc>>,
        conditions: Option<gateway_model::Rule>,
    }

    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum Rule {
        Any,
        Score(f64),
        Package { name: String },
    }

    #[test]
    fn reads_what_serde_json_reads() {
        let rules = json!(["any", {"score": 7}, {"score": -0.5}, {"package": {"name": "a"}}]);
        let body = json!({"name": "n", "limit": null, "full": true, "rules": rules});
        let expected: Request = serde_json::from_value(body.clone()).unwrap();
        assert_eq!(from_value::<Request>(body).unwrap(), expected);
    }

    #[test]
    fn an_error_names_the_field_and_quotes_no_value_of_the_wrong_type() {
        #[rustfmt::skip]
        let cases = [
            (json!({"name": 12_345}), "name: must be a string"),
            (json!({"limit": "secret"}), "limit: must be a whole number, 0 or more"),
            (json!({"limit": 1.5}), "limit: must be a whole number, 0 or more"),
            (json!({"limit": -1}), "limit: must be a whole number, 0 or more"),
            (json!({"limit": 5_000_000_000_u64}), "limit: is too large"),
            (json!({"id": "secret"}), "id: must be a record's id"),
            (json!({"day": "31.1.2026"}), "day: must be a date like 2026-01-31"),
            (json!({"at": "2026-01-31"}), "at: must be a time like 2026-01-31T12:00:00Z"),
            (json!({"rules": ["all"]}), "rules[0]: \"all\" is not one of any, score, package"),
            (json!({"conditions": {"cvssMin": "secret"}}), "conditions.cvssMin: must be a number"),
            (json!({"conditions": {"allOf": [{"packages": [{}]}]}}), "conditions.allOf[0].packages[0].name: is required"),
            (json!({"rules": "secret"}), "rules: must be an array"),
            (json!({"rules": [{"score": "secret"}]}), "rules[0].score: must be a number"),
            (json!({"rules": [{"package": {}}]}), "rules[0].package.name: is required"),
            (json!({"rules": [{}]}), "rules[0]: must be exactly one of any, score, package"),
        ];
        for (body, message) in cases {
            assert_eq!(from_value::<Request>(body).unwrap_err().message(), message);
        }
    }

    #[test]
    fn a_query_s_text_takes_the_type_of_its_field() {
        let query = |pairs: &[(&str, &str)]| {
            let pairs = pairs.iter().map(|&(name, text)| (name.into(), text.into()));
            from_pairs::<Request>(pairs.collect())
        };
        let read = query(&[("name", "007"), ("limit", "007"), ("full", "true")]).unwrap();
        assert_eq!((&*read.name, read.limit, read.full), ("007", Some(7), true));
        let problem = query(&[("full", "yes")]).unwrap_err();
        assert_eq!(problem.message(), "full: must be a boolean");
        assert!(query(&[("limit", "-1")]).is_err());
        assert!(query(&[("limit", "1"), ("limit", "2")]).is_err());
    }
}
