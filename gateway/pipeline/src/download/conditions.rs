//! Which part of a file a request asks for, by RFC 9110 sections 13 and 14.

use std::{
    ops::{Bound, Range},
    time::SystemTime,
};

use headers::{
    ETag, HeaderMapExt, IfMatch, IfModifiedSince, IfNoneMatch, IfRange, IfUnmodifiedSince,
};
use http::{HeaderMap, HeaderName, Method, header};

static SELECTING: [HeaderName; 5] = [
    header::RANGE,
    header::IF_MATCH,
    header::IF_NONE_MATCH,
    header::IF_MODIFIED_SINCE,
    header::IF_UNMODIFIED_SINCE,
];

pub struct Representation {
    pub length: u64,
    pub etag: ETag,
    pub modified: SystemTime,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Selection {
    Whole,
    Part(Range<u64>),
    NotModified,
    PreconditionFailed,
    Unsatisfiable,
}

/// Whether a request has a range or a condition. Most have neither.
pub fn selects(headers: &HeaderMap) -> bool {
    headers.keys().any(|name| SELECTING.contains(name))
}

pub fn select(file: &Representation, method: &Method, headers: &HeaderMap) -> Selection {
    if !precondition_passes(file, headers) {
        return Selection::PreconditionFailed;
    }
    if !is_modified(file, headers) {
        return Selection::NotModified;
    }
    let range = headers
        .typed_get()
        .and_then(|it| byte_range(&it, file.length));
    match range.filter(|_| method == Method::GET && if_range_passes(file, headers)) {
        Some(range) if range.is_empty() => Selection::Unsatisfiable,
        Some(range) => Selection::Part(range),
        None => Selection::Whole,
    }
}

fn precondition_passes(file: &Representation, headers: &HeaderMap) -> bool {
    if let Some(tags) = headers.typed_get::<IfMatch>() {
        return tags.precondition_passes(&file.etag);
    }
    let since = headers.typed_get::<IfUnmodifiedSince>();
    since.is_none_or(|since| since.precondition_passes(file.modified))
}

fn is_modified(file: &Representation, headers: &HeaderMap) -> bool {
    if let Some(tags) = headers.typed_get::<IfNoneMatch>() {
        return tags.precondition_passes(&file.etag);
    }
    let since = headers.typed_get::<IfModifiedSince>();
    since.is_none_or(|since| since.is_modified(file.modified))
}

fn if_range_passes(file: &Representation, headers: &HeaderMap) -> bool {
    match headers.typed_try_get::<IfRange>() {
        Ok(None) => true,
        // The RFC wants a date to match exactly, but `is_modified` would accept any later one.
        Ok(Some(condition)) => {
            condition == IfRange::date(file.modified)
                || !condition.is_modified(Some(&file.etag), None)
        }
        Err(_) => false,
    }
}

/// The part of one byte range that lies within the file. `None` for what a server may ignore:
/// several ranges, a malformed one, or any range of an empty file.
fn byte_range(header: &headers::Range, length: u64) -> Option<Range<u64>> {
    if length == 0 || header.satisfiable_ranges(u64::MAX).count() != 1 {
        return None;
    }
    match header.satisfiable_ranges(length).next() {
        // `headers` leaves out a suffix that is longer than the file, which means the whole file.
        None => Some(0..length),
        Some((Bound::Included(first), Bound::Unbounded)) => Some(first..length),
        Some((Bound::Included(first), Bound::Included(last))) if first <= last => {
            Some(first..last.min(length - 1) + 1)
        }
        Some(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::{Selection::*, *};

    const BEFORE: &str = "Sun, 06 Nov 1994 08:49:36 GMT";
    const STORED: &str = "Sun, 06 Nov 1994 08:49:37 GMT";
    const AFTER: &str = "Sun, 06 Nov 1994 08:49:38 GMT";

    fn selection(method: &Method, headers: &[(&str, &str)]) -> Selection {
        let file = Representation {
            length: 100,
            etag: r#""abc""#.parse().unwrap(),
            // Within the second that `STORED` names.
            modified: SystemTime::UNIX_EPOCH + Duration::from_millis(784_111_777_500),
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
            ("bytes=10-19", Part(10..20)),
            ("bytes=90-", Part(90..100)),
            ("bytes=90-18446744073709551615", Part(90..100)),
            ("bytes=-10", Part(90..100)),
            ("bytes=-200", Part(0..100)),
            ("bytes=100-", Unsatisfiable),
            ("bytes=150-160", Unsatisfiable),
            ("bytes=-0", Unsatisfiable),
            ("bytes=9-1", Whole),
            ("bytes=0-1,5-6", Whole),
            ("bytes=one-two", Whole),
            ("bytes=-", Whole),
            ("items=0-1", Whole),
        ] {
            let selected = selection(&Method::GET, &[("range", range)]);
            assert_eq!(selected, expected, "{range}");
            assert_eq!(selection(&Method::HEAD, &[("range", range)]), Whole);
        }
    }

    #[test]
    fn conditions_are_evaluated_before_the_range_and_tags_before_dates() {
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
            (vec![("if-range", AFTER)], Whole),
            (vec![("if-range", "abc")], Whole),
            (vec![("if-none-match", r#""a b""#)], part()),
        ] {
            let headers = [&conditions[..], &[("range", "bytes=0-9")]].concat();
            assert_eq!(selection(&Method::GET, &headers), expected, "{headers:?}");
        }
    }
}
