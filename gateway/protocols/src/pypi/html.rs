//! The HTML form of a project's page.

use std::{borrow::Cow, collections::HashMap, fmt};

use percent_encoding::percent_decode_str;
use quick_xml::escape::{escape, unescape};
use url::Url;

use super::{
    file_name::is_distribution,
    page::{File, Hashes, Mark, Page, Status, format_time, parse_time},
};
use crate::{Document, UpstreamError};

const STRONGEST_FIRST: [&str; 5] = ["sha256", "sha512", "sha384", "sha1", "md5"];

pub(super) fn read(document: &Document) -> Result<Page, UpstreamError> {
    let dom = tl::parse(document.text()?, tl::ParserOptions::default())
        .map_err(|error| document.unreadable(error))?;
    let mut base = document.url.clone();
    let (mut files, mut meta) = (Vec::new(), HashMap::new());
    for tag in dom.nodes().iter().filter_map(tl::Node::as_tag) {
        let mut attributes = Attributes::of(tag);
        match &*tag.name().as_bytes().to_ascii_lowercase() {
            b"a" => files.extend(read_file(&base, attributes)),
            b"base" => base = document.link(&attributes.take("href").unwrap_or_default())?,
            b"meta" => meta.extend(attributes.take("name").zip(attributes.take("content"))),
            _ => {}
        }
    }
    // Such as a sign-in page, which must not pass for a project whose files were all removed.
    let is_archive = |file: &File| is_distribution(&file.filename);
    if !files.iter().any(is_archive) && !is_index(document.text()?) {
        return Err(document.unreadable("it is not a project's page"));
    }
    let project_status = meta.remove("pypi:project-status").map(|status| Status {
        status,
        reason: meta.remove("pypi:project-status-reason"),
    });
    Ok(Page {
        files,
        project_status,
    })
}

/// By the marks that registries leave on a project's page even when it has no files.
fn is_index(page: &str) -> bool {
    let page = page.to_ascii_lowercase();
    page.contains("pypi:repository-version") || page.contains("links for")
}

struct Attributes(HashMap<String, String>);

impl Attributes {
    fn of(tag: &tl::HTMLTag<'_>) -> Self {
        let decoded = tag.attributes().iter().map(|(name, value)| {
            let value = value.unwrap_or_default();
            // A bare `&` is an error in XML, but common in HTML.
            let value =
                unescape(&value).map_or_else(|_| value.replace("&amp;", "&"), Cow::into_owned);
            (name.to_ascii_lowercase(), value)
        });
        Self(decoded.collect())
    }

    fn take(&mut self, name: &str) -> Option<String> {
        self.0.remove(name)
    }
}

/// Clients take the file's name from the link, not from the anchor's text.
fn read_file(base: &Url, mut attributes: Attributes) -> Option<File> {
    let mut url = base.join(&attributes.take("href")?).ok()?;
    let hashes = url.fragment().and_then(read_hash).unwrap_or_default();
    url.set_fragment(None);
    let filename = percent_decode_str(url.path_segments()?.next_back()?).decode_utf8();
    let sidecar = attributes
        .take("data-core-metadata")
        .or_else(|| attributes.take("data-dist-info-metadata"));
    let core_metadata = sidecar.map_or_else(Mark::default, |value| {
        read_hash(&value).map_or(Mark::Plain(value != "false"), Mark::Detailed)
    });
    Some(File {
        filename: filename.ok()?.into_owned(),
        url: url.into(),
        hashes,
        requires_python: attributes.take("data-requires-python"),
        core_metadata,
        yanked: (attributes.take("data-yanked")).map_or_else(Mark::default, Mark::Detailed),
        size: (attributes.take("data-size")).and_then(|size| size.parse().ok()),
        upload_time: (attributes.take("data-upload-time")).and_then(|time| parse_time(&time)),
        provenance: attributes.take("data-provenance"),
        ..File::default()
    })
}

fn read_hash(text: &str) -> Option<Hashes> {
    let (algorithm, digest) = text.split_once('=')?;
    let is_hash = !digest.is_empty() && digest.bytes().all(|byte| byte.is_ascii_hexdigit());
    (is_hash && algorithm != "egg").then(|| [(algorithm.to_owned(), digest.to_owned())].into())
}

/// HTML has room for one hash, so it is the one that lockfiles use where possible.
fn write_hash(hashes: &Hashes) -> Option<String> {
    let mut known = STRONGEST_FIRST.iter();
    let preferred = known.find_map(|algorithm| hashes.get_key_value(*algorithm));
    let (algorithm, digest) = preferred.or(hashes.first_key_value())?;
    Some(format!("{algorithm}={digest}"))
}

/// Displays as a whole page.
pub(super) struct Html<'a> {
    pub title: &'a str,
    pub page: &'a Page,
}

impl fmt::Display for Html<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let status = self.page.project_status.as_ref();
        writeln!(f, "<!DOCTYPE html>\n<html>\n<head>")?;
        for (name, content) in [
            ("repository-version", Some(self.page.api_version())),
            ("project-status", status.map(|status| &*status.status)),
            (
                "project-status-reason",
                status.and_then(|status| status.reason.as_deref()),
            ),
        ] {
            if let Some(content) = content.map(escape) {
                writeln!(f, r#"<meta name="pypi:{name}" content="{content}">"#)?;
            }
        }
        writeln!(f, "<title>{}</title>\n</head>\n<body>", escape(self.title))?;
        for file in &self.page.files {
            write_anchor(f, file)?;
        }
        writeln!(f, "</body>\n</html>")
    }
}

fn write_anchor(f: &mut fmt::Formatter<'_>, file: &File) -> fmt::Result {
    let fragment = write_hash(&file.hashes).map(|hash| format!("#{hash}"));
    let href = format!("{}{}", file.url, fragment.unwrap_or_default());
    let sidecar = file.core_metadata.is_set().then(|| {
        let hash = file.core_metadata.details().and_then(write_hash);
        hash.unwrap_or_else(|| "true".to_owned())
    });
    let yanked = (file.yanked.is_set()).then(|| file.yanked.details().cloned().unwrap_or_default());
    f.write_str("<a")?;
    for (name, value) in [
        ("href", Some(href)),
        ("data-requires-python", file.requires_python.clone()),
        ("data-core-metadata", sidecar.clone()),
        ("data-dist-info-metadata", sidecar),
        ("data-yanked", yanked),
        ("data-size", file.size.map(|size| size.to_string())),
        ("data-upload-time", file.upload_time.map(format_time)),
        ("data-provenance", file.provenance.clone()),
    ] {
        if let Some(value) = value {
            write!(f, r#" {name}="{}""#, escape(value))?;
        }
    }
    writeln!(f, ">{}</a><br>", escape(&file.filename))
}
