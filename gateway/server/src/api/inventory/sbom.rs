//! What the two formats of a bill of materials have in common.

use chrono::{SecondsFormat, Utc};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use uuid::Uuid;

use super::item::InventoryItem;

pub const TOOL: &str = "package-gateway";
pub const TOOL_VERSION: &str = env!("CARGO_PKG_VERSION");

/// What a document says of itself.
pub struct Header {
    pub id: Uuid,
    pub created: String,
    /// What it is the inventory of.
    pub subject: String,
    /// Its filters, and what it may lack.
    pub remarks: Vec<String>,
}

impl Header {
    pub fn new(subject: String, remarks: Vec<String>) -> Self {
        Self {
            id: Uuid::new_v4(),
            created: Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true),
            subject,
            remarks,
        }
    }
}

/// A JSON object that ends in two lists, which are written a batch at a time.
pub struct Layout {
    pub content_type: &'static str,
    pub file_name: &'static str,
    /// The members before the lists.
    pub head: fn(&Header) -> Value,
    pub lists: [List; 2],
}

pub struct List {
    pub name: &'static str,
    /// The entry before those of the releases.
    pub first: fn(&Header) -> Option<Value>,
    pub entries: Entries,
}

#[derive(Clone, Copy)]
pub enum Entries {
    /// From a release and its position.
    Each(fn(&InventoryItem, usize) -> Value),
    /// From a release that is malware or vulnerable.
    Affected(fn(&InventoryItem) -> Vec<Value>),
    Position(fn(usize) -> Value),
}

/// The declared licence as an expression of current SPDX identifiers, if it can be read as one.
pub fn license_expression(declared: &str) -> Option<String> {
    // The crate's lax reading would take "BSD" or "GPL" for one particular version.
    let exact = spdx::ParseMode {
        allow_imprecise_license_names: false,
        ..spdx::ParseMode::LAX
    };
    spdx::Expression::parse_mode(declared, exact).ok()?;
    let canonical = spdx::Expression::canonicalize(declared).ok()?;
    let text = canonical.unwrap_or_else(|| declared.to_owned());
    // A reference needs the licence's text in the same document.
    (spdx::Expression::parse(&text).is_ok() && !text.contains("Ref-") && text != "NOASSERTION")
        .then_some(text)
}

pub fn advisory_url(id: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-');
    format!(
        "https://osv.dev/vulnerability/{}",
        utf8_percent_encode(id, ESCAPED)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_names_listed_licences_is_an_expression() {
        for (declared, expression) in [
            ("MIT", Some("MIT")),
            ("MIT/Apache-2.0", Some("MIT OR Apache-2.0")),
            ("GPL-3.0", Some("GPL-3.0-only")),
            ("BSD", None),
            ("SEE LICENSE IN LICENSE.txt", None),
            ("LicenseRef-Acme", None),
            ("", None),
        ] {
            assert_eq!(
                license_expression(declared).as_deref(),
                expression,
                "{declared}"
            );
        }
    }
}
