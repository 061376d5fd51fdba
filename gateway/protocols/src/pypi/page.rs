//! A project's page, in the shape of its JSON form.

use std::collections::BTreeMap;

use chrono::{DateTime, NaiveDateTime, SecondsFormat, Utc};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use crate::Reply;

pub(super) const JSON: &str = "application/vnd.pypi.simple.v1+json";
const HTML: &str = "application/vnd.pypi.simple.v1+html";

/// Hexadecimal digests by algorithm.
pub(super) type Hashes = BTreeMap<String, String>;

#[derive(Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct Page {
    pub files: Vec<File>,
    #[serde(default, deserialize_with = "lenient")]
    pub project_status: Option<Status>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Status {
    pub status: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct File {
    pub filename: String,
    pub url: String,
    #[serde(default, deserialize_with = "lenient")]
    pub hashes: Hashes,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub requires_python: Option<String>,
    /// Whether there is a sidecar, and its hashes.
    #[serde(default, deserialize_with = "lenient")]
    pub core_metadata: Mark<Hashes>,
    /// The former name of `core_metadata`. Old releases of pip crash on it, so it is only read.
    #[serde(default, deserialize_with = "lenient", skip_serializing)]
    pub dist_info_metadata: Mark<Hashes>,
    /// Whether it is yanked, and why.
    #[serde(default, deserialize_with = "lenient")]
    pub yanked: Mark<String>,
    #[serde(default, deserialize_with = "lenient")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    #[serde(default, deserialize_with = "read_time", serialize_with = "write_time")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upload_time: Option<DateTime<Utc>>,
    #[serde(default, deserialize_with = "lenient")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provenance: Option<String>,
}

/// A flag that may come with details in place of `true`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Mark<T> {
    Plain(bool),
    Detailed(T),
}

impl<T> Mark<T> {
    pub fn is_set(&self) -> bool {
        !matches!(self, Self::Plain(false))
    }

    pub fn details(&self) -> Option<&T> {
        match self {
            Self::Plain(_) => None,
            Self::Detailed(details) => Some(details),
        }
    }
}

impl<T> Default for Mark<T> {
    fn default() -> Self {
        Self::Plain(false)
    }
}

impl Page {
    /// From 1.1 on, every file must have its size.
    pub fn api_version(&self) -> &'static str {
        let has_sizes = self.files.iter().all(|file| file.size.is_some());
        if has_sizes { "1.4" } else { "1.0" }
    }
}

/// A value of the wrong type counts as absent.
fn lenient<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Ok(T::deserialize(Value::deserialize(deserializer)?).unwrap_or_default())
}

fn read_time<'de, D: Deserializer<'de>>(from: D) -> Result<Option<DateTime<Utc>>, D::Error> {
    Ok(parse_time(&lenient::<_, String>(from)?))
}

#[expect(clippy::ref_option, reason = "serde passes the field by reference")]
fn write_time<S: Serializer>(time: &Option<DateTime<Utc>>, to: S) -> Result<S::Ok, S::Error> {
    time.map(format_time).serialize(to)
}

/// A time without a zone is in UTC.
pub(super) fn parse_time(text: &str) -> Option<DateTime<Utc>> {
    let unzoned = || Some(text.parse::<NaiveDateTime>().ok()?.and_utc());
    text.parse().ok().or_else(unzoned)
}

pub(super) fn format_time(time: DateTime<Utc>) -> String {
    time.to_rfc3339_opts(SecondsFormat::Micros, true)
}

/// The form of a page that a client asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Json,
    Html,
    PlainHtml,
}

impl Format {
    /// The one of highest quality in an `Accept` header, the earliest among equals.
    pub fn preferred(accept: &str) -> Self {
        let ranked = accept.rsplit(',').filter_map(|entry| {
            let mut parts = entry.split(';').map(str::trim);
            let format = match parts.next()?.to_ascii_lowercase().as_str() {
                JSON | "application/vnd.pypi.simple.latest+json" => Self::Json,
                HTML | "application/vnd.pypi.simple.latest+html" => Self::Html,
                "text/html" => Self::PlainHtml,
                _ => return None,
            };
            let quality = parts.find_map(|part| part.strip_prefix("q=")?.parse().ok());
            Some((quality.unwrap_or(1.0_f32), format))
        });
        let best = ranked
            .filter(|(quality, _)| *quality > 0.0)
            .max_by(|(a, _), (b, _)| a.total_cmp(b));
        best.map_or(Self::PlainHtml, |(_, format)| format)
    }

    pub fn reply(self, body: impl Into<bytes::Bytes>) -> Reply {
        let content_type = match self {
            Self::Json => JSON,
            Self::Html => HTML,
            Self::PlainHtml => "text/html; charset=utf-8",
        };
        Reply::new(content_type, body)
    }
}
