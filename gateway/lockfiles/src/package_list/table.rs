//! Splits the rows of CSV, of Markdown and of aligned text into cells.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use super::{header::Header, markup::plain};

/// In the order in which they are tried on a header.
const DELIMITERS: [u8; 4] = [b'\t', b'|', b';', b','];

pub(super) struct Splitter {
    readers: [Reader; DELIMITERS.len()],
}

/// How a table's cells are parted.
#[derive(Debug, Clone, Copy)]
pub(super) enum Layout {
    /// By the delimiter at this position.
    Delimited(usize),
    /// By two or more spaces.
    Aligned,
}

impl Splitter {
    pub fn new() -> Self {
        Self {
            readers: DELIMITERS.map(|it| ReaderBuilder::new().delimiter(it).build()),
        }
    }

    pub fn header(&mut self, line: &str) -> Option<(Layout, Header)> {
        let layouts = (0..DELIMITERS.len()).map(Layout::Delimited);
        layouts.chain([Layout::Aligned]).find_map(|layout| {
            let cells = self.cells(layout, line);
            let header = Header::read(&cells).filter(|it| it.width > 1)?;
            Some((layout, header))
        })
    }

    /// Without their markup.
    pub fn cells(&mut self, layout: Layout, row: &str) -> Vec<String> {
        let Layout::Delimited(at) = layout else {
            let cells = row.split("  ").filter(|it| !it.trim().is_empty());
            return cells.map(plain).collect();
        };
        let row = match DELIMITERS[at] {
            // Markdown escapes a bar inside a cell, and its outer bars are optional.
            b'|' => {
                let row = row.replace("\\|", ",").replace(" || ", ", ");
                row.trim().strip_prefix('|').unwrap_or(&row).to_owned()
            }
            // People put a space after the delimiter, and CSV then takes the quote for text.
            delimiter => {
                let delimiter = char::from(delimiter);
                row.replace(&format!("{delimiter} \""), &format!("{delimiter}\""))
            }
        };
        split(&mut self.readers[at], row.as_bytes())
    }
}

fn split(reader: &mut Reader, mut input: &[u8]) -> Vec<String> {
    reader.reset();
    let (mut cells, mut buffer, mut filled) = (Vec::new(), vec![0; input.len() + 1], 0);
    loop {
        let (result, read, written) = reader.read_field(input, &mut buffer[filled..]);
        (input, filled) = (&input[read..], filled + written);
        match result {
            ReadFieldResult::InputEmpty => {}
            ReadFieldResult::Field { .. } => {
                cells.push(plain(&String::from_utf8_lossy(&buffer[..filled])));
                filled = 0;
            }
            ReadFieldResult::End | ReadFieldResult::OutputFull => return cells,
        }
    }
}
