/// Why something that a user wrote was refused, and which field to look at.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{field}: {message}")]
pub struct Invalid {
    pub field: String,
    pub message: String,
}

impl Invalid {
    pub fn new(field: impl Into<String>, message: impl std::fmt::Display) -> Self {
        Self {
            field: field.into(),
            message: message.to_string(),
        }
    }

    /// Checks a one-line label, which may end up in a terminal or a header.
    pub fn check_label(field: &str, text: &str, max_chars: usize) -> Result<(), Self> {
        if text.trim().is_empty() {
            return Err(Self::new(field, "must not be empty"));
        }
        if text.contains(char::is_control) {
            return Err(Self::new(field, "must not contain control characters"));
        }
        Self::check_prose(field, text, max_chars)
    }

    /// Checks free text, which may be empty or span lines.
    pub fn check_prose(field: &str, text: &str, max_chars: usize) -> Result<(), Self> {
        if text.contains('\0') {
            return Err(Self::new(field, "must not contain a NUL character"));
        }
        if text.chars().count() > max_chars {
            return Err(Self::new(
                field,
                format!("must be at most {max_chars} characters long"),
            ));
        }
        Ok(())
    }

    pub fn check_count(field: &str, count: usize, max: usize) -> Result<(), Self> {
        if count > max {
            return Err(Self::new(
                field,
                format!("has {count} entries; the most is {max}"),
            ));
        }
        Ok(())
    }
}
