//! Which part of a file a request asks for, by RFC 9110 sections 13 and 14.

use std::ops::Range;

use http::{HeaderMap, HeaderName, Method, header};
use httpdate::HttpDate;

pub struct Representation<'a> {
    pub length: u64,
    /// Strong, with its quotes.
    pub etag: &'a str,
    pub modified: HttpDate,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Selection {
    Whole,
    Part(Range<u64>),
    NotModified,
    PreconditionFailed,
    Unsatisfiable,
}

pub fn select(file: &Representation<'_>, method: &Method, headers: &HeaderMap) -> Selection {
    let text = |name| headers.get(name)?.to_str().ok();
    let date = |name| text(name)?.parse::<HttpDate>().ok();

    let changed = lists(headers, header::IF_MATCH, |tag| tag == file.etag)
        .map(|listed| !listed)
        .or_else(|| Some(file.modified > date(header::IF_UNMODIFIED_SINCE)?));
    if changed == Some(true) {
        return Selection::PreconditionFailed;
    }
    let weakly_equal = |tag: &str| tag.strip_prefix("W/").unwrap_or(tag) == file.etag;
    let held = lists(headers, header::IF_NONE_MATCH, weakly_equal)
        .or_else(|| Some(file.modified <= date(header::IF_MODIFIED_SINCE)?));
    if held == Some(true) {
        return Selection::NotModified;
    }
    let resumable = !headers.contains_key(header::IF_RANGE)
        || text(header::IF_RANGE) == Some(file.etag)
        || date(header::IF_RANGE) == Some(file.modified);
    match text(header::RANGE).and_then(|range| byte_range(range, file.length)) {
        Some(_) if !resumable || method != Method::GET => Selection::Whole,
        Some(range) if range.is_empty() => Selection::Unsatisfiable,
        Some(range) => Selection::Part(range),
        None => Selection::Whole,
    }
}

/// Whether a list of entity tags has a match. `None` without the header.
fn lists(headers: &HeaderMap, name: HeaderName, matches: impl Fn(&str) -> bool) -> Option<bool> {
    let mut lines = headers.get_all(name).into_iter().peekable();
    lines.peek()?;
    let tags = lines.flat_map(|line| line.to_str().unwrap_or_default().split(','));
    Some(tags.map(str::trim).any(|tag| tag == "*" || matches(tag)))
}

/// The part of one byte range that lies within the file. `None` for what a server may ignore:
/// another unit, several ranges, a malformed one, or any range of an empty file.
fn byte_range(header: &str, length: u64) -> Option<Range<u64>> {
    let (unit, range) = header.split_once('=')?;
    if !unit.eq_ignore_ascii_case("bytes") || length == 0 {
        return None;
    }
    let position = |digits: &str| {
        let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
        is_number.then(|| digits.parse().unwrap_or(u64::MAX))
    };
    match range.trim().split_once('-')? {
        ("", suffix) => Some(length.saturating_sub(position(suffix)?)..length),
        (first, "") => Some(position(first)?..length),
        (first, last) => {
            let (first, last) = (position(first)?, position(last)?);
            (first <= last).then(|| first..last.min(length - 1) + 1)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Selection::*, *};

    const BEFORE: &str = "Sun, 06 Nov 1994 08:49:36 GMT";
    const STORED: &str = "Sun, 06 Nov 1994 08:49:37 GMT";

    fn selection(method: &Method, headers: &[(&str, &str)]) -> Selection {
        let file = Representation {
            length: 100,
            etag: r#""abc""#,
            modified: STORED.parse().unwrap(),
        };
        let headers = headers
            .iter()
            .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        select(&file, method, &headers.collect())
    }

    #[test]
    fn one_byte_range_is_honoured_and_any_other_range_ignored() {
        for (range, expected) in [
            ("bytes=0-0", Part(0..1)),
            ("Bytes=10-19", Part(10..20)),
            ("bytes=90-", Part(90..100)),
            ("bytes=90-99999999999999999999999", Part(90..100)),
            ("bytes=-10", Part(90..100)),
            ("bytes=-200", Part(0..100)),
            ("bytes=100-", Unsatisfiable),
            ("bytes=150-160", Unsatisfiable),
            ("bytes=-0", Unsatisfiable),
            ("bytes=9-1", Whole),
            ("bytes=0-1,5-6", Whole),
            ("bytes=+1-2", Whole),
            ("bytes=-", Whole),
            ("items=0-1", Whole),
        ] {
            let selected = selection(&Method::GET, &[("range", range)]);
            assert_eq!(selected, expected, "{range}");
            assert_eq!(selection(&Method::HEAD, &[("range", range)]), Whole);
        }
    }

    #[test]
    fn conditions_are_weighed_before_the_range_and_tags_before_dates() {
        let part = || Part(0..10);
        for (conditions, expected) in [
            (vec![("if-none-match", r#""x", W/"abc""#)], NotModified),
            (vec![("if-none-match", "*")], NotModified),
            (vec![("if-modified-since", STORED)], NotModified),
            (vec![("if-modified-since", BEFORE)], part()),
            (vec![("if-modified-since", "yesterday")], part()),
            (
                vec![("if-none-match", r#""x""#), ("if-modified-since", STORED)],
                part(),
            ),
            (vec![("if-match", r#"W/"abc""#)], PreconditionFailed),
            (vec![("if-unmodified-since", BEFORE)], PreconditionFailed),
            (
                vec![("if-match", r#""abc""#), ("if-unmodified-since", BEFORE)],
                part(),
            ),
            (vec![("if-range", r#""abc""#)], part()),
            (vec![("if-range", STORED)], part()),
            (vec![("if-range", r#"W/"abc""#)], Whole),
            (vec![("if-range", BEFORE)], Whole),
        ] {
            let headers = [&conditions[..], &[("range", "bytes=0-9")]].concat();
            assert_eq!(selection(&Method::GET, &headers), expected, "{headers:?}");
        }
    }
}
