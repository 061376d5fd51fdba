//! JSON objects that are edited without being parsed in depth.
//!
//! A registry's document can run to a hundred megabytes, of which we change a few fields. The rest
//! stays a slice of the original text, which also carries unknown fields through untouched.

use std::{
    borrow::Cow,
    fmt,
    io::{self, BufWriter, Write},
};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{MapAccess, Visitor},
};
use serde_json::{Value, value::RawValue};

/// An object's fields, in their order.
#[derive(Debug, Clone, Default)]
pub(crate) struct Object<'a>(Vec<(Cow<'a, str>, Field<'a>)>);

#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub(crate) enum Field<'a> {
    Raw(&'a RawValue),
    Object(Object<'a>),
    Value(Box<Value>),
}

impl<'a> Field<'a> {
    /// `None` when it is of another type, or was written by us.
    pub fn read<T: Deserialize<'a>>(&self) -> Option<T> {
        match self {
            Self::Raw(raw) => serde_json::from_str(raw.get()).ok(),
            Self::Object(_) | Self::Value(_) => None,
        }
    }
}

impl<'a> Object<'a> {
    /// Of a repeated key the last counts, as it does for clients.
    pub fn field(&self, key: &str) -> Option<&Field<'a>> {
        let found = self.0.iter().rfind(|(other, _)| other == key);
        found.map(|(_, field)| field)
    }

    /// Old documents hold all kinds of things, so a field of the wrong type counts as absent.
    pub fn get<T: Deserialize<'a>>(&self, key: &str) -> Option<T> {
        self.field(key)?.read()
    }

    /// Empty when there is no such object.
    pub fn object(&self, key: &str) -> Self {
        self.get(key).unwrap_or_default()
    }

    pub fn fields(&self) -> impl Iterator<Item = (&str, &Field<'a>)> {
        self.0.iter().map(|(key, field)| (&**key, field))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&str) -> bool) {
        self.0.retain(|(key, _)| keep(key));
    }

    /// Adds a field that is known not to be there yet.
    pub fn push(&mut self, key: impl Into<Cow<'a, str>>, field: impl Into<Field<'a>>) {
        self.0.push((key.into(), field.into()));
    }

    pub fn set(&mut self, key: &'a str, field: impl Into<Field<'a>>) {
        let position = self.0.iter().position(|(other, _)| other == key);
        self.retain(|other| other != key);
        let position = position.unwrap_or(self.0.len());
        self.0.insert(position, (key.into(), field.into()));
    }
}

impl<'a> From<Object<'a>> for Field<'a> {
    fn from(object: Object<'a>) -> Self {
        Self::Object(object)
    }
}

impl From<Value> for Field<'_> {
    fn from(value: Value) -> Self {
        Self::Value(Box::new(value))
    }
}

impl From<&str> for Field<'_> {
    fn from(text: &str) -> Self {
        Value::from(text).into()
    }
}

impl From<bool> for Field<'_> {
    fn from(flag: bool) -> Self {
        Value::from(flag).into()
    }
}

impl Serialize for Object<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.fields())
    }
}

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(ObjectVisitor)
    }
}

/// Writes an object field by field. After a failure it writes nothing, and `finish` reports it.
pub(crate) struct ObjectWriter<'w> {
    out: BufWriter<&'w mut dyn Write>,
    /// The innermost object has no field yet.
    is_empty: bool,
    outcome: io::Result<()>,
}

impl<'w> ObjectWriter<'w> {
    pub fn new(out: &'w mut dyn Write) -> Self {
        let mut out = BufWriter::new(out);
        Self {
            outcome: out.write_all(b"{"),
            out,
            is_empty: true,
        }
    }

    pub fn field(&mut self, key: &str, value: &impl Serialize) {
        self.key(key);
        self.json(value);
    }

    /// Starts a field that is an object. Until [`Self::close`], fields go into that.
    pub fn open(&mut self, key: &str) {
        self.key(key);
        self.text("{");
        self.is_empty = true;
    }

    pub fn close(&mut self) {
        self.text("}");
        self.is_empty = false;
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.close();
        self.outcome?;
        self.out.flush()
    }

    fn key(&mut self, key: &str) {
        if !std::mem::take(&mut self.is_empty) {
            self.text(",");
        }
        self.json(&key);
        self.text(":");
    }

    fn json(&mut self, value: &impl Serialize) {
        if self.outcome.is_ok() {
            self.outcome = serde_json::to_writer(&mut self.out, value).map_err(Into::into);
        }
    }

    fn text(&mut self, text: &str) {
        if self.outcome.is_ok() {
            self.outcome = self.out.write_all(text.as_bytes());
        }
    }
}

struct ObjectVisitor;

/// A bare `Cow` would always copy.
#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Visitor<'de> for ObjectVisitor {
    type Value = Object<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut object = Object::default();
        while let Some((Key(key), raw)) = map.next_entry()? {
            object.push(key, Field::Raw(raw));
        }
        Ok(object)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_leaves_the_rest_as_it_was_written() {
        let text = r#"{"b":1.50,"url":"x","a":{ "lone": "\ud800" },"\u0075rl":"y"}"#;
        let mut object: Object<'_> = serde_json::from_str(text).unwrap();
        assert_eq!(object.get::<String>("url").as_deref(), Some("y"));
        assert_eq!(object.get::<String>("b"), None);

        object.set("url", "z");

        assert_eq!(
            serde_json::to_string(&object).unwrap(),
            r#"{"b":1.50,"url":"z","a":{ "lone": "\ud800" }}"#
        );
    }
}
