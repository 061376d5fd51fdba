//! CSV that a spreadsheet opens as text.

use std::fmt::Write;

use axum::{
    body::Body,
    response::{IntoResponse, Response},
};
use futures::{Stream, StreamExt, TryStreamExt, stream};
use gateway_store::StoreError;
use http::header;

use crate::Problem;

/// Without this, Excel reads the file in the machine's legacy encoding.
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// A file to download, streamed a batch of lines at a time.
pub async fn attachment(
    file_name: &str,
    columns: &[&str],
    batches: impl Stream<Item = Result<String, StoreError>> + Send + 'static,
) -> Result<Response, Problem> {
    let mut batches = Box::pin(batches.fuse());
    let mut start = BYTE_ORDER_MARK.to_owned();
    push_line(&mut start, columns.iter().copied());
    // A failure here still gets an error body. A later one cuts the connection, so that no client
    // takes a part for the whole.
    start += &batches.try_next().await?.unwrap_or_default();
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8".to_owned()),
        (
            header::CONTENT_DISPOSITION,
            format!("attachment; filename=\"{file_name}\""),
        ),
    ];
    let body = stream::iter([Ok(start)]).chain(batches);
    Ok((headers, Body::from_stream(body)).into_response())
}

/// Appends one line of RFC 4180.
pub fn push_line<'a>(csv: &mut String, cells: impl IntoIterator<Item = &'a str>) {
    for (column, cell) in cells.into_iter().enumerate() {
        let separator = if column == 0 { "" } else { "," };
        let guard = if is_formula(cell) { "'" } else { "" };
        let _ = write!(csv, "{separator}\"{guard}{}\"", cell.replace('"', "\"\""));
    }
    csv.push_str("\r\n");
}

/// Quotes do not stop a spreadsheet from running these. An apostrophe in front does.
fn is_formula(cell: &str) -> bool {
    const STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
    cell.starts_with(char::is_control) || cell.trim_start().starts_with(STARTS)
}

/// A version such as `1.10` or a name such as `007`, which a spreadsheet would turn into a number
/// or a date.
pub fn verbatim(cell: &str) -> String {
    let guard = if cell.starts_with(|c: char| c.is_ascii_digit()) {
        "'"
    } else {
        ""
    };
    format!("{guard}{cell}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_stay_text() {
        let mut csv = String::new();
        push_line(
            &mut csv,
            [
                "a,\"b\"\nc",
                "=1+1",
                " @acme/a",
                "\tx",
                &verbatim("1.10"),
                "",
            ],
        );
        assert_eq!(
            csv,
            "\"a,\"\"b\"\"\nc\",\"'=1+1\",\"' @acme/a\",\"'\tx\",\"'1.10\",\"\"\r\n"
        );
    }
}
