//! A metadata reply, made ready to be sent any number of times. A large one is kept in temporary
//! files, and sent as a large cache hit is.

use std::{
    io::{self, Cursor, Read, Write},
    iter,
};

use bytes::Bytes;
use flate2::{Compression, bufread::GzDecoder, write::GzEncoder};
use futures::{StreamExt, stream};
use gateway_cache::{Spill, Spilled};
use gateway_protocols::{Reply, UpstreamError};
use headers::{ETag, HeaderMapExt, IfNoneMatch};
use http::{HeaderMap, HeaderValue, Response, StatusCode, header, request::Parts};
use md5::{Digest, Md5};

use crate::{message::Body, settings::Settings};

const WORTH_COMPRESSING: u64 = 1024;
const WORTH_COMPACTING: u64 = 64 << 10;
const UNPACKED_AT_ONCE: u64 = 64 << 10;
const PLAIN_IN_MEMORY: usize = 1 << 20;
/// Beyond this, `sendfile` costs less than copying from memory.
const GZIPPED_IN_MEMORY: usize = 256 << 10;
const HEADER_BYTES: usize = 512;

pub(super) struct Rendered {
    /// The MD5 of what we serve, which Bundler insists on. A registry's own tag would stay the same
    /// while policies change.
    tag: ETag,
    plain: Form,
    gzipped: Option<Form>,
    /// The length of the plain body, if only the gzipped one is kept.
    dropped_length: Option<u64>,
    /// This many bytes in a file weigh as much as one in memory, so that the memo bounds both.
    disk_ratio: u64,
}

struct Form {
    headers: HeaderMap,
    body: Spilled,
}

impl Rendered {
    /// Takes the start of a reply's body while it is being written.
    pub fn writer(settings: &Settings) -> Spill {
        Spill::new(&settings.temporary_dir, PLAIN_IN_MEMORY)
    }

    pub fn new(settings: &Settings, reply: Reply) -> Result<Self, UpstreamError> {
        Self::after(settings, Self::writer(settings), reply)
    }

    /// The body is what was `written`, followed by the reply's own.
    pub fn after(settings: &Settings, written: Spill, reply: Reply) -> Result<Self, UpstreamError> {
        Self::build(settings, written, reply).map_err(|error| {
            let cause = format!("the gateway could not read back its temporary file: {error}");
            UpstreamError::unreadable(&settings.public_url, cause)
        })
    }

    fn build(settings: &Settings, mut written: Spill, reply: Reply) -> io::Result<Self> {
        let Reply { mut headers, body } = reply;
        written.write_all(&body)?;
        drop(body);
        let (body, mut md5) = (written.finish()?, Md5::new());
        body.scan(|block| {
            md5.update(block);
            Ok(())
        })?;
        let tag = format!("\"{}\"", hex::encode(md5.finalize()));
        let etag = |text: &str| HeaderValue::from_str(text).expect("it is hexadecimal");
        headers.insert(header::ETAG, etag(&tag));
        let vary = "Accept, Accept-Encoding, User-Agent, Package-Gateway-View";
        for (name, value) in [
            (header::CACHE_CONTROL, "private, no-cache"),
            (header::VARY, vary),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        ] {
            headers.insert(name, HeaderValue::from_static(value));
        }
        let mut gzipped = None;
        if body.len() >= WORTH_COMPRESSING && !headers.contains_key(header::CONTENT_ENCODING) {
            let mut headers = headers.clone();
            headers.insert(header::CONTENT_ENCODING, HeaderValue::from_static("gzip"));
            headers.insert(header::ETAG, etag(&format!("W/{tag}")));
            let body = gzip(settings, &body)?;
            gzipped = Some(Form { headers, body });
        }
        Ok(Self {
            tag: tag.parse().expect("it is hexadecimal, in quotes"),
            plain: Form { headers, body },
            gzipped,
            dropped_length: None,
            disk_ratio: (settings.reply_disk_bytes / settings.reply_bytes.max(1)).max(1),
        })
    }

    /// Keeps a large body in memory only gzipped, which is how nearly all clients ask for it. For
    /// the others it is unpacked as it is sent.
    pub fn compact(mut self) -> Self {
        let gzipped = self.gzipped.as_ref().map(|form| &form.body);
        if matches!(gzipped, Some(Spilled::Memory(_))) && self.plain.body.len() >= WORTH_COMPACTING
        {
            self.dropped_length = Some(self.plain.body.len());
            self.plain.body = Spilled::Memory(Bytes::new());
        }
        self
    }

    pub fn weight(&self) -> usize {
        let of_body = |form: &Form| match &form.body {
            Spilled::Memory(bytes) => bytes.len(),
            Spilled::File(extent) => usize::try_from(extent.len() / self.disk_ratio).unwrap_or(0),
        };
        let forms = self.gzipped.iter().chain([&self.plain]);
        forms.map(|form| of_body(form) + HEADER_BYTES).sum()
    }

    /// A range is answered with the whole: part of a filtered document fits no earlier copy.
    pub fn answer(&self, request: &Parts) -> Response<Body> {
        let gzipped = self
            .gzipped
            .as_ref()
            .filter(|_| accepts_gzip(&request.headers));
        let form = gzipped.unwrap_or(&self.plain);
        let known = request.headers.typed_get::<IfNoneMatch>();
        let is_unchanged = request.method.is_safe()
            && known.is_some_and(|known| !known.precondition_passes(&self.tag));
        let mut response = Response::new(Body::default());
        *response.headers_mut() = form.headers.clone();
        if is_unchanged {
            *response.status_mut() = StatusCode::NOT_MODIFIED;
            response.headers_mut().remove(header::CONTENT_ENCODING);
            return response;
        }
        let packed = self.gzipped.as_ref().map(|form| &form.body);
        let dropped_length = self.dropped_length.filter(|_| gzipped.is_none());
        let (length, body) = match (dropped_length, packed, &form.body) {
            (Some(length), Some(Spilled::Memory(packed)), _) => (length, gunzip(packed.clone())),
            (.., Spilled::File(file)) => (file.len(), Body::File(Box::new(file.clone().into()))),
            (.., Spilled::Memory(bytes)) => return response.map(|_| Body::Bytes(bytes.clone())),
        };
        (response.headers_mut()).insert(header::CONTENT_LENGTH, length.into());
        response.map(|_| body)
    }
}

fn gzip(settings: &Settings, plain: &Spilled) -> io::Result<Spilled> {
    let compressed = Spill::new(&settings.temporary_dir, GZIPPED_IN_MEMORY);
    let mut encoder = GzEncoder::new(compressed, Compression::new(3));
    plain.scan(|block| encoder.write_all(block))?;
    encoder.finish()?.finish()
}

fn gunzip(packed: Bytes) -> Body {
    let mut decoder = GzDecoder::new(Cursor::new(packed));
    let pieces = iter::from_fn(move || {
        let mut piece = Vec::new();
        let read = (&mut decoder)
            .take(UNPACKED_AT_ONCE)
            .read_to_end(&mut piece);
        (read.expect("we packed it ourselves") > 0).then(|| Ok(Bytes::from(piece)))
    });
    Body::Stream(stream::iter(pieces).boxed())
}

fn accepts_gzip(headers: &HeaderMap) -> bool {
    let lines = headers.get_all(header::ACCEPT_ENCODING).into_iter();
    let mut items = lines.flat_map(|line| line.to_str().unwrap_or_default().split(','));
    items.any(|item| {
        let (coding, weight) = item.split_once(';').unwrap_or((item, ""));
        let weight = weight
            .trim()
            .strip_prefix("q=")
            .and_then(|it| it.parse::<f32>().ok());
        coding.trim().eq_ignore_ascii_case("gzip") && weight.is_none_or(|weight| weight > 0.0)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ask(rendered: &Rendered, name: http::HeaderName, value: &str) -> Response<Body> {
        rendered.answer(
            &http::Request::get("/")
                .header(name, value)
                .body(())
                .unwrap()
                .into_parts()
                .0,
        )
    }

    #[test]
    fn compresses_only_for_those_who_ask_and_knows_both_its_tags() {
        let settings = Settings {
            public_url: "https://gateway.example/".parse().unwrap(),
            reply_bytes: 0,
            reply_disk_bytes: 0,
            fact_bytes: 0,
            ruling_bytes: 0,
            pin_bytes: 0,
            temporary_dir: "unused".into(),
            temporary_bytes: 0,
            listing_max_age: std::time::Duration::ZERO,
        };
        let rendered = Rendered::new(&settings, Reply::text("a".repeat(2000))).unwrap();
        for (accepted, is_gzipped) in [
            ("br, GZIP;q=0.5", true),
            ("gzip; q=0", false),
            ("br", false),
        ] {
            let response = ask(&rendered, header::ACCEPT_ENCODING, accepted);
            assert_eq!(
                response.headers().contains_key(header::CONTENT_ENCODING),
                is_gzipped
            );
            let known = format!(
                "\"old\", {}",
                response.headers()[header::ETAG].to_str().unwrap()
            );
            assert_eq!(ask(&rendered, header::IF_NONE_MATCH, &known).status(), 304);
        }
        assert_eq!(
            ask(&rendered, header::IF_NONE_MATCH, "\"old\"").status(),
            200
        );
    }
}
