//! Reading a package document, which can run to a hundred megabytes, one version at a time.

use std::fmt::Write;

use serde_json::Value;

use crate::{
    Document, DocumentStream, UpstreamError,
    json_stream::{JsonStream, StreamError},
    raw_json::Object,
};

/// Bookkeeping of registries and publishers that can hold links to tarballs.
pub(super) const PRIVATE_FIELDS: &[&str] = &[
    "_attachments",
    "_distfiles",
    "_uplinks",
    "_resolved",
    "_from",
    "stagedVersions",
    "policyRestrictions",
];

/// Gives each version's number and manifest to `visit`. Returns the rest of the document, in which
/// `versions` is empty and the private fields are left out.
pub(super) fn scan(
    document: &DocumentStream,
    mut visit: impl FnMut(&str, &str),
) -> Result<Document, UpstreamError> {
    let outline = read(document, &mut visit).map_err(|error| document.head.unreadable(error))?;
    Ok(Document {
        body: outline.into(),
        ..document.head.clone()
    })
}

/// `None` unless it is an object.
pub(super) fn parse_manifest(text: &str) -> Option<Object<'_>> {
    serde_json::from_str(text).ok()
}

fn read(
    document: &DocumentStream,
    visit: &mut dyn FnMut(&str, &str),
) -> Result<String, StreamError> {
    let mut stream = JsonStream::new(document.open())?;
    let (mut outline, mut has_versions) = ("{".to_owned(), false);
    stream.enter_object()?;
    while let Some(key) = stream.next_key()? {
        let mut keep = |value: &str| {
            if !PRIVATE_FIELDS.contains(&key.as_str()) {
                let comma = if outline.len() > 1 { "," } else { "" };
                let _ = write!(outline, "{comma}{}:{value}", Value::from(key.as_str()));
            }
        };
        // Clients would take the last, and the first has been visited already.
        if key == "versions" && std::mem::replace(&mut has_versions, true) {
            return Err(StreamError::Repeated("versions"));
        }
        if key == "versions" && stream.is_at_object()? {
            stream.enter_object()?;
            while let Some(number) = stream.next_key()? {
                stream.value(|manifest| visit(&number, manifest.get()))?;
            }
            keep("{}");
        } else {
            stream.value(|value| keep(value.get()))?;
        }
    }
    stream.finish()?;
    Ok(outline + "}")
}
