//! Walks through a list's lines, and keeps track of the section and the table that each is in.

use gateway_model::Ecosystem;

use super::{
    ecosystems,
    header::Header,
    line::{self, Defaults},
    list::{Builder, Reading},
    markup::{has_dotted_number, plain, without_bullet, words},
    table::{Layout, Splitter},
};
use crate::{error::Result, text::Text};

/// The most lines that a quoted cell may span. With more, its quote is taken for a stray one.
const MAX_ROW_LINES: usize = 200;

struct Reader {
    defaults: Defaults,
    /// The ecosystem that was chosen for the list, and that of the last heading.
    chosen: Option<Ecosystem>,
    section: Option<Ecosystem>,
    splitter: Splitter,
    table: Option<(Layout, Header)>,
}

pub(super) fn read(text: &Text, defaults: Defaults, list: &mut Builder) -> Result {
    let mut reader = Reader {
        defaults,
        chosen: defaults.ecosystem,
        section: None,
        splitter: Splitter::new(),
        table: None,
    };
    let lines: Vec<_> = text.as_str().lines().collect();
    let mut at = 0;
    while at < lines.len() {
        let length = reader
            .table
            .as_ref()
            .map_or(1, |_| row_length(&lines[at..]));
        let (number, row) = (at + 1, lines[at..at + length].join("\n"));
        at += length;
        if row.trim().is_empty() {
            continue;
        }
        let reading = if let Some(reading) = reader.read_layout(&row) {
            reading
        } else if let Some(table) = reader.header(&row) {
            reader.table = Some(table);
            list.excuse_title(|it| {
                words(it).len() > 1 && it.contains(' ') && !has_dotted_number(it)
            });
            Reading::ignored("the table's header")
        } else {
            if lines
                .get(at)
                .is_some_and(|next| is_rule(next) && next.contains('|'))
            {
                // Another table starts here, and its columns are unknown.
                reader.table = None;
            }
            reader.read_row(&row)
        };
        list.add(number, &row, reading)?;
    }
    Ok(())
}

/// How many lines the first row takes: more than one if a quoted cell holds line breaks.
fn row_length(lines: &[&str]) -> usize {
    let is_odd = |line: &&str| line.matches('"').count() % 2 == 1;
    let opens_cell = |line: &str| {
        let before = line.rsplit_once('"').map_or("", |(before, _)| before);
        before.trim_end_matches(' ').ends_with([',', ';', '\t'])
    };
    match lines.split_first() {
        Some((first, rest)) if is_odd(first) && opens_cell(first) => {
            let closing = rest.iter().take(MAX_ROW_LINES).position(is_odd);
            closing.map_or(1, |it| it + 2)
        }
        _ => 1,
    }
}

fn is_rule(line: &str) -> bool {
    line.contains('-') && !line.contains(char::is_alphanumeric)
}

impl Reader {
    /// `None` unless the line only gives the text its shape.
    fn read_layout(&mut self, line: &str) -> Option<Reading> {
        let line = line.trim();
        if !line.contains(char::is_alphanumeric) || line.starts_with("```") {
            return Some(Reading::ignored("it has no words"));
        }
        if line.trim_matches('"').starts_with("sep=") {
            return Some(Reading::ignored("a spreadsheet's hint"));
        }
        if has_dotted_number(line) && !line.starts_with('#') {
            return line
                .starts_with("//")
                .then(|| Reading::ignored("a comment"));
        }
        // `#` also heads a table's column of row numbers.
        let is_heading = line.strip_prefix('#').is_some_and(|rest| {
            !rest
                .trim_start_matches(' ')
                .starts_with([',', ';', '\t', '|'])
        });
        // `npm-registry` is a package's name, and `npm packages` a heading.
        let is_words = !line.contains(['-', '_', '@', '/', ',', ';', '|', '\t']);
        let is_label =
            is_words && (line.contains([' ', ':', '*']) || line.contains(char::is_uppercase));
        if let Some(ecosystem) = ecosystems::sole_subject(line)
            && (is_heading || (is_label && !line.ends_with(" *") && !line.contains("  ")))
        {
            return Some(self.start_section(ecosystem));
        }
        if is_heading && (self.section).is_some_and(|it| ecosystems::turns_from(it, line)) {
            return Some(self.end_section(line));
        }
        if is_heading || line.starts_with("//") {
            return Some(Reading::ignored("a heading or a comment"));
        }
        let is_title = Header::read(&[line.to_owned()]).is_some();
        (is_title && is_label).then(|| Reading::ignored("a heading"))
    }

    fn start_section(&mut self, ecosystem: Ecosystem) -> Reading {
        self.section = Some(ecosystem);
        self.defaults = self.defaults.within(self.section);
        let label = ecosystem.capabilities().label;
        Reading::ignored(format!("a heading; the lines below it are read as {label}"))
    }

    fn end_section(&mut self, heading: &str) -> Reading {
        if let Some(chosen) = (self.chosen).filter(|&it| ecosystems::is_mentioned(it, heading)) {
            return self.start_section(chosen);
        }
        (self.section, self.defaults.ecosystem) = (None, None);
        Reading::ignored("a heading with no clear ecosystem; the lines below it must name theirs")
    }

    /// Within a table, a row such as `module,latest` is not taken for a new header.
    fn header(&mut self, line: &str) -> Option<(Layout, Header)> {
        if has_dotted_number(line) {
            return None;
        }
        let found = self.splitter.header(line);
        found.filter(|(_, header)| header.has_versions() || self.table.is_none())
    }

    fn read_row(&mut self, row: &str) -> Reading {
        if let Some((layout, header)) = &self.table {
            let cells = self.splitter.cells(*layout, row);
            if cells.len() > 1 {
                return header.read_row(cells, self.defaults);
            }
        }
        line::read(&plain(without_bullet(row)), self.defaults)
    }
}
