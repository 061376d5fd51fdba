//! A package declares its licence as an SPDX expression, as a file inside it, or by address.

use std::sync::Arc;

use percent_encoding::percent_decode_str;
use serde::Deserialize;

use crate::{Document, UpstreamError};

/// Sites whose path is an SPDX expression or identifier.
const SPDX_SITES: [&str; 4] = [
    "licenses.nuget.org/",
    "opensource.org/licenses/",
    "opensource.org/license/",
    "spdx.org/licenses/",
];

/// Where packages from before expressions point, by the start of the address.
const KNOWN_TEXTS: [(&str, &str); 8] = [
    ("apache.org/licenses/license-2.0", "Apache-2.0"),
    ("opensource.org/licenses/apache2.0", "Apache-2.0"),
    ("opensource.org/licenses/mit-license", "MIT"),
    ("gnu.org/licenses/agpl-3.0", "AGPL-3.0-only"),
    ("gnu.org/licenses/gpl-2.0", "GPL-2.0-only"),
    ("gnu.org/licenses/gpl-3.0", "GPL-3.0-only"),
    ("gnu.org/licenses/lgpl-2.1", "LGPL-2.1-only"),
    ("gnu.org/licenses/lgpl-3.0", "LGPL-3.0-only"),
];

/// An address that names no known licence stands for itself: it is a declaration, if not in SPDX.
pub fn declared(expression: Option<&str>, url: Option<&str>) -> Option<Arc<str>> {
    let [expression, url] =
        [expression, url].map(|text| text.map(str::trim).filter(|text| !text.is_empty()));
    expression.map(Arc::from).or_else(|| url.map(at_address))
}

fn at_address(url: &str) -> Arc<str> {
    let address = url.split_once("://").map_or(url, |(_, rest)| rest);
    let address = address.trim_start_matches("www.").trim_end_matches('/');
    let lower_case = address.to_ascii_lowercase();
    if let Some((_, id)) = KNOWN_TEXTS
        .iter()
        .find(|(start, _)| lower_case.starts_with(start))
    {
        return (*id).into();
    }
    match SPDX_SITES
        .iter()
        .find_map(|site| address.strip_prefix(site))
    {
        Some(id) => {
            let id = id.trim_end_matches(".html").trim_end_matches(".php");
            percent_decode_str(id).decode_utf8_lossy().into()
        }
        None => url.into(),
    }
}

#[derive(Deserialize)]
struct Nuspec {
    metadata: Metadata,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    license: Option<License>,
    license_url: Option<String>,
}

#[derive(Deserialize)]
struct License {
    #[serde(rename = "@type", default)]
    kind: String,
    #[serde(rename = "$text", default)]
    text: String,
}

pub fn in_nuspec(document: &Document) -> Result<Option<Arc<str>>, UpstreamError> {
    let nuspec = quick_xml::de::from_str(document.text()?);
    let Nuspec { metadata } = nuspec.map_err(|error| document.unreadable(error))?;
    let stated = metadata.license.map(|License { kind, text }| {
        if kind.eq_ignore_ascii_case("file") {
            format!("SEE LICENSE IN {}", text.trim())
        } else {
            text
        }
    });
    Ok(declared(stated.as_deref(), metadata.license_url.as_deref()))
}
