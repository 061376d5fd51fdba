//! The error that stops start-up and names the variable to fix.

use std::fmt::Display;

#[derive(Debug, thiserror::Error)]
#[error("{variable}: {reason}")]
pub struct InvalidSetting {
    variable: String,
    reason: String,
}

impl InvalidSetting {
    pub fn new(variable: impl Into<String>, reason: impl Display) -> Self {
        Self {
            variable: variable.into(),
            reason: reason.to_string(),
        }
    }
}
