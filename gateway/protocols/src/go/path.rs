//! Names and versions in paths, and the case encoding that writes `A` as `!a`.

use gateway_model::{Ecosystem, PackageName, Version};

use crate::RouteError;

pub(super) fn module_name(escaped: &str) -> Result<PackageName, RouteError> {
    Ok(PackageName::parse(Ecosystem::Go, &unescape(escaped)?)?)
}

/// A version in the one spelling that names files. All else is a query, whose answer may change.
pub(super) fn canonical_version(text: &str) -> Option<Version> {
    let version = Version::parse(Ecosystem::Go, text).ok()?;
    let plain = text.strip_suffix("+incompatible").unwrap_or(text);
    (version.canonical() == plain).then_some(version)
}

pub(super) fn is_incompatible(version: &Version) -> bool {
    version.as_str().ends_with("+incompatible")
}

pub(super) fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_ascii_uppercase() {
            escaped.push('!');
        }
        escaped.push(character.to_ascii_lowercase());
    }
    escaped
}

pub(super) fn unescape(escaped: &str) -> Result<String, RouteError> {
    let mut characters = escaped.chars();
    let mut text = String::with_capacity(escaped.len());
    while let Some(character) = characters.next() {
        let decoded = match character {
            '!' => characters
                .next()
                .filter(char::is_ascii_lowercase)
                .map(|letter| letter.to_ascii_uppercase()),
            'A'..='Z' => None,
            _ => Some(character),
        };
        text.push(decoded.ok_or_else(|| {
            RouteError::Malformed("write each capital as ! and the lower-case letter".to_owned())
        })?);
    }
    Ok(text)
}
