//! Reads an object that holds one rule. The rule's value goes through the caller's own
//! deserializer, so an error keeps that one's wording and its path to the field.

use std::fmt;

use serde::de::{
    DeserializeSeed, Error, IntoDeserializer, MapAccess, Visitor, value::MapAccessDeserializer,
};

use super::Rule;

pub(super) struct OneRule;

impl<'de> Visitor<'de> for OneRule {
    type Value = Rule;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object that holds one rule")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Rule, A::Error> {
        let first: String = map.next_key()?.ok_or_else(|| {
            Error::custom("must hold exactly one rule, such as cvssMin or packages")
        })?;
        let entry = Entry {
            name: Some(&first),
            map: &mut map,
        };
        let rule = Rule::deserialize(MapAccessDeserializer::new(entry))?;
        match map.next_key::<String>()? {
            None => Ok(rule),
            Some(second) => Err(Error::custom(format!(
                "must hold exactly one rule, but has {first} and {second}; combine rules with allOf"
            ))),
        }
    }
}

/// The entry of `map` whose name has been read already.
struct Entry<'a, A> {
    name: Option<&'a str>,
    map: &'a mut A,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Entry<'_, A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, A::Error> {
        let name = self.name.take();
        name.map(|name| seed.deserialize(name.into_deserializer()))
            .transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.map.next_value_seed(seed)
    }
}
