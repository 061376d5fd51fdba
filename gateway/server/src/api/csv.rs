//! CSV that a spreadsheet opens as text.

use std::fmt::Write;

/// Without this, Excel reads the file in the machine's legacy encoding.
pub const BYTE_ORDER_MARK: &str = "\u{feff}";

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
