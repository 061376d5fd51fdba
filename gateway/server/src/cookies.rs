//! Reads the `Cookie` header.

use http::{HeaderMap, header};

/// Each cookie's name and value. The header is split as bytes, because another program on this host
/// may have set a cookie that is not ASCII.
pub fn cookies_in(headers: &HeaderMap) -> impl Iterator<Item = (&str, &str)> {
    (headers.get_all(header::COOKIE).iter())
        .flat_map(|cookies| cookies.as_bytes().split(|byte| *byte == b';'))
        .filter_map(|pair| str::from_utf8(pair.trim_ascii()).ok()?.split_once('='))
}
