use std::fmt;

use serde::{Deserialize, Serializer};
use utoipa::ToSchema;

/// Text that must not reach a log, an error or an answer. It cannot be printed or serialised.
#[derive(Clone, PartialEq, Eq, Hash, Deserialize, ToSchema)]
#[schema(value_type = String, format = Password)]
pub struct Secret(String);

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<secret>")
    }
}

pub(crate) fn is_withheld<T>(_: &T) -> bool {
    true
}

pub(crate) fn withhold<T, S: Serializer>(_: &T, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_none()
}
