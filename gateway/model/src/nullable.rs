use serde::{Deserialize, Deserializer};

/// Reads `null` as the type's default, which is how a `PUT` clears an optional field.
pub(crate) fn or_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

pub(crate) const fn yes() -> bool {
    true
}
