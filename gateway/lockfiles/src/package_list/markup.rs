//! Takes off what Markdown, a browser or a spreadsheet has put around the words.

const BULLETS: [char; 9] = ['-', '*', '+', '>', '•', '◦', '▪', '–', '·'];

/// Without emphasis, quotes, escapes, invisible characters and the targets of links.
pub(super) fn plain(text: &str) -> String {
    let mut text = without_link_targets(text).replace("**", "");
    for line_break in ["<br>", "<br/>", "<br />", "\n"] {
        text = text.replace(line_break, ", ");
    }
    let kept = text.chars().filter_map(|character| match character {
        '`' | '"' | '“' | '”' | '\\' | '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{feff}' => None,
        '‘' | '’' => Some('\''),
        '\u{2010}' | '\u{2011}' => Some('-'),
        '\t' => Some('\t'),
        _ if character.is_whitespace() => Some(' '),
        _ => Some(character),
    });
    let text: String = kept.collect();
    let text = text.trim().trim_matches('\'');
    text.replace('≥', ">=").replace('≤', "<=")
}

/// `[name](address)` as `name`.
fn without_link_targets(mut text: &str) -> String {
    let mut kept = String::new();
    while let Some((before, rest)) = text.split_once("](")
        && let Some((before, label)) = before.rsplit_once('[')
        && let Some((_, after)) = rest.split_once(')')
    {
        kept.extend([before, label]);
        text = after;
    }
    kept + text
}

/// Without the marks of a list item, such as `- ` or `12. `.
pub(super) fn without_bullet(mut line: &str) -> &str {
    loop {
        line = line.trim_start();
        let after_number = line.trim_start_matches(|it: char| it.is_ascii_digit());
        let marked = if after_number.len() < line.len() {
            after_number.strip_prefix(['.', ')'])
        } else {
            (line.strip_prefix(BULLETS))
                .or_else(|| line.strip_prefix("[ ]"))
                .or_else(|| line.strip_prefix("[x]"))
        };
        match marked.filter(|rest| rest.starts_with(char::is_whitespace)) {
            Some(rest) => line = rest,
            None => return line,
        }
    }
}

/// The runs of letters and digits, in lower case.
pub(super) fn words(text: &str) -> Vec<String> {
    let words = text.split(|it: char| !it.is_alphanumeric());
    let words = words.filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

/// Whether a dot stands between two digits somewhere.
pub(super) fn has_dotted_number(text: &str) -> bool {
    let mut triples = text.as_bytes().windows(3);
    triples.any(|it| it[0].is_ascii_digit() && it[1] == b'.' && it[2].is_ascii_digit())
}
