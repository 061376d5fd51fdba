//! The traits through which a protocol reads a registry.

use std::{
    io::{Cursor, Read},
    sync::Arc,
};

use async_trait::async_trait;
use bytes::Bytes;
use chrono::{DateTime, Utc};
use gateway_model::{Fact, NamePattern, PackageName, Visibility, WithoutBom};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use url::Url;

use crate::{
    error::{Cause, UpstreamError},
    listing::{FileSource, Listing},
};

/// One remote. Credentials, redirects, limits and caching are its business. In every method
/// `None` means that the registry answered 404 or 410.
#[async_trait]
pub trait Upstream: Send + Sync {
    /// The remote's key, for messages.
    fn key(&self) -> &str;

    /// The address as configured, less any `sparse+`. It may or may not end in a slash.
    fn base(&self) -> &Url;

    fn visibility(&self) -> Visibility;

    /// The names that it may be asked for. Empty means all.
    fn names(&self) -> &[NamePattern];

    fn may_have(&self, name: &PackageName) -> bool {
        NamePattern::admit(self.names(), name)
    }

    /// Metadata, from a short-lived cache that also bridges outages.
    async fn document(
        &self,
        url: Url,
        accept: &'static str,
    ) -> Result<Option<Document>, UpstreamError>;

    /// As [`Self::document`], for a reader that needs only a part of it in memory at a time.
    async fn document_stream(
        &self,
        url: Url,
        accept: &'static str,
    ) -> Result<Option<DocumentStream>, UpstreamError> {
        Ok(self.document(url, accept).await?.map(Into::into))
    }

    /// A document that many registries lack. A refusal counts as its absence, but an outage does not.
    async fn optional_document(
        &self,
        url: Url,
        accept: &'static str,
    ) -> Result<Option<Document>, UpstreamError> {
        match self.document(url.clone(), accept).await {
            Err(UpstreamError::Failed { .. }) => {
                self.exchange(url, Exchange::Optional { accept }).await
            }
            found => found,
        }
    }

    /// When a file was stored, by its `Last-Modified`. A mirror's time can be later than the
    /// publication, but not earlier. It stays unread while the file is not there.
    async fn stored_at(&self, url: Url) -> Result<Fact<DateTime<Utc>>, UpstreamError> {
        let head = self.exchange(url, Exchange::Head).await?;
        Ok(head.map_or(Fact::Unread, |head| head.last_modified.into()))
    }

    /// The cached result of [`Protocol::read_listing`](crate::Protocol::read_listing).
    async fn listing(&self, name: &PackageName) -> Result<Option<Arc<Listing>>, UpstreamError>;

    /// A request whose answer is not kept.
    async fn exchange(
        &self,
        url: Url,
        exchange: Exchange,
    ) -> Result<Option<Document>, UpstreamError>;
}

/// The files of the release whose facts are being read.
#[async_trait]
pub trait Archives: Send + Sync {
    /// The verified bytes that a download of `file` gets. `None` when the registry lacks it.
    async fn read(&self, file: &FileSource) -> Result<Option<Bytes>, UpstreamError>;

    /// A descriptor that was fetched as a document, as a download of `file_name` would get it. That
    /// differs only where the gateway holds files to what it first served.
    async fn as_served(
        &self,
        _file_name: &str,
        fetched: Document,
    ) -> Result<Document, UpstreamError> {
        Ok(fetched)
    }

    /// Passes the same bytes to `visit`, however many they are, and says whether the file exists.
    /// They are verified only once it has returned.
    async fn scan(
        &self,
        file: &FileSource,
        visit: &mut (dyn for<'b> FnMut(&'b [u8]) + Send),
    ) -> Result<bool, UpstreamError> {
        Ok(self.read(file).await?.map(|it| visit(&it)).is_some())
    }
}

#[derive(Debug, Clone)]
pub enum Exchange {
    /// A search, say.
    Get {
        accept: &'static str,
    },
    /// A part of the protocol that many registries lack. Any refusal counts as its absence, but an
    /// outage does not.
    Optional {
        accept: &'static str,
    },
    /// A small file that need not be there, such as a checksum. A 403 counts as its absence, since
    /// that is how a bucket answers for what it lacks.
    Sidecar,
    /// For `Last-Modified`.
    Head,
    PostJson(Bytes),
    PostForm(Bytes),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Document {
    /// Where it was found after redirects: the base of its relative links.
    pub url: Url,
    pub content_type: String,
    pub last_modified: Option<DateTime<Utc>>,
    /// Without any `Content-Encoding`.
    pub body: Bytes,
}

impl Document {
    /// The body as text, less any byte order mark.
    pub fn text(&self) -> Result<&str, UpstreamError> {
        let text = str::from_utf8(&self.body).map_err(|error| self.unreadable(error))?;
        Ok(text.without_bom())
    }

    pub fn json<'a, T: Deserialize<'a>>(&'a self) -> Result<T, UpstreamError> {
        serde_json::from_str(self.text()?).map_err(|error| self.unreadable(error))
    }

    /// Resolves a link found in it.
    pub fn link(&self, reference: &str) -> Result<Url, UpstreamError> {
        let bad_link = |error| self.unreadable(format!("it has a bad link: {error}"));
        self.url.join(reference).map_err(bad_link)
    }

    pub fn unreadable(&self, cause: impl Into<Cause>) -> UpstreamError {
        UpstreamError::unreadable(&self.url, cause)
    }
}

/// A document whose body can be read from its start any number of times.
pub struct DocumentStream {
    /// The document with an empty body.
    pub head: Document,
    open: Box<dyn Fn() -> Box<dyn Read + Send> + Send + Sync>,
}

impl DocumentStream {
    pub fn new(
        head: Document,
        open: impl Fn() -> Box<dyn Read + Send> + Send + Sync + 'static,
    ) -> Self {
        let open = Box::new(open);
        Self { head, open }
    }

    pub fn open(&self) -> Box<dyn Read + Send> {
        (self.open)()
    }
}

impl From<Document> for DocumentStream {
    fn from(mut document: Document) -> Self {
        let body = std::mem::take(&mut document.body);
        Self::new(document, move || Box::new(Cursor::new(body.clone())))
    }
}

/// All that is not plain in a path segment. `@`, `+`, `!` and `:` stay: registries expect them so.
const SEGMENT: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~')
    .remove(b'@')
    .remove(b'+')
    .remove(b'!')
    .remove(b':');

/// `base` with `segments` appended, each encoded whole, slashes included. An empty last segment
/// gives a trailing slash.
pub fn under<S: AsRef<str>>(base: &Url, segments: impl IntoIterator<Item = S>) -> Url {
    let mut path = base.path().trim_end_matches('/').to_owned();
    for segment in segments {
        path.push('/');
        path.extend(utf8_percent_encode(segment.as_ref(), SEGMENT));
    }
    let mut url = base.clone();
    url.set_path(&path);
    url
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn segments_stay_under_the_base_with_or_without_its_slash() {
        for base in [
            "https://registry.example/npm",
            "https://registry.example/npm/",
        ] {
            let url = under(&base.parse().unwrap(), ["@acme/demo", "a b?#", ""]);
            assert_eq!(
                url.as_str(),
                "https://registry.example/npm/@acme%2Fdemo/a%20b%3F%23/"
            );
        }
    }
}
