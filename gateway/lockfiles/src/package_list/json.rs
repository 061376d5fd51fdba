//! Lists in JSON: OSV records, arrays of lines or of rows, and objects from names to versions.

use std::collections::BTreeMap;

use serde_json::{Deserializer, Value, value::RawValue};

use super::{
    ecosystems,
    header::Header,
    line::{self, Defaults},
    list::{Builder, Reading},
    markup::plain,
    osv,
    versions::looks_like_version,
};
use crate::{
    error::{Broken, Result},
    text::Text,
};

const MAX_DEPTH: usize = 8;
/// An object with more keys and no `version` is a list of names, even if one of them is `name`.
const MAX_ROW_KEYS: usize = 20;
/// These keys tell of the file, and are no package's name.
const METADATA: [&str; 6] = ["version", "versions", "date", "updated", "count", "total"];

type Fields<'a> = BTreeMap<String, &'a RawValue>;

struct Reader<'a> {
    text: &'a Text,
    list: &'a mut Builder,
}

/// Where a value stands.
#[derive(Clone, Copy)]
struct Place<'a> {
    key: Option<&'a str>,
    depth: usize,
    defaults: Defaults,
}

/// A blank line, a comment or Markdown's fence, as they come with JSON that is copied from a page.
fn is_wrapping(line: &str) -> bool {
    let line = line.trim();
    line.is_empty() || ["```", "//", "#"].iter().any(|it| line.starts_with(it))
}

pub(super) fn is_json(text: &str) -> bool {
    let lines = text.lines().skip_while(|it| is_wrapping(it));
    let mut marks = lines.flat_map(str::chars).filter(|it| !it.is_whitespace());
    matches!(
        (marks.next(), marks.next()),
        (Some('{'), _) | (Some('['), Some('{' | '[' | '"' | ']'))
    )
}

/// Takes one document, or several in a row.
pub(super) fn read(text: &Text, defaults: Defaults, list: &mut Builder) -> Result {
    let mut bare = String::new();
    for (number, line) in text.lines() {
        if !is_wrapping(line) {
            bare += line;
        } else if !line.is_empty() {
            list.add(number, line, Reading::ignored("a comment or a fence"))?;
        }
        bare.push('\n');
    }
    let text = &Text::decode(bare.as_bytes())?;
    let mut reader = Reader { text, list };
    let top = Place {
        key: None,
        depth: 0,
        defaults,
    };
    for document in Deserializer::from_str(text.as_str()).into_iter::<&RawValue>() {
        let document =
            document.map_err(|it| Broken::at(it.line(), format!("it is not valid JSON: {it}")))?;
        reader.read_value(document, top)?;
    }
    Ok(())
}

impl Reader<'_> {
    fn add(&mut self, value: &RawValue, reading: Reading) -> Result {
        let offset = value.get().as_ptr().addr() - self.text.as_str().as_ptr().addr();
        let words: Vec<_> = value.get().split_whitespace().take(100).collect();
        (self.list).add(self.text.line_at(offset), &words.join(" "), reading)
    }

    fn read_value(&mut self, value: &RawValue, place: Place<'_>) -> Result {
        if place.depth > MAX_DEPTH {
            return self.add(value, Reading::rejected("it is nested too deeply"));
        }
        if let Ok(fields) = serde_json::from_str(value.get()) {
            return self.read_object(value, &fields, place);
        }
        let items = serde_json::from_str::<Vec<&RawValue>>(value.get());
        match (place.key, cell(value), items) {
            (Some(key), Some(text), _) if is_versions(&text) => {
                let reading = if METADATA.contains(&key.to_lowercase().as_str()) {
                    Reading::rejected(format!("{key:?} is not taken for a package's name"))
                } else {
                    line::read(&format!("{key}, {text}"), place.defaults)
                };
                self.add(value, reading)
            }
            (_, _, Ok(items)) => {
                let inner = Place {
                    key: None,
                    depth: place.depth + 1,
                    ..place
                };
                (items.into_iter()).try_for_each(|item| self.read_value(item, inner))
            }
            (None, Some(text), _) => self.add(value, line::read(&text, place.defaults)),
            _ => self.add(
                value,
                Reading::rejected("it is not a package with versions"),
            ),
        }
    }

    fn read_object(&mut self, object: &RawValue, fields: &Fields<'_>, place: Place<'_>) -> Result {
        if let Some(affected) = fields.get("affected")
            && let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(affected.get())
            && items.iter().all(|it| it.get().starts_with('{'))
        {
            let withdrawn = fields.get("withdrawn").and_then(|it| cell(it));
            if withdrawn.is_some_and(|it| !it.is_empty()) {
                return self.add(object, Reading::rejected("the record is withdrawn"));
            }
            if items.is_empty() {
                return self.add(object, Reading::rejected("the record names no package"));
            }
            return items.into_iter().try_for_each(|item| {
                let reading = osv::read_affected(item.get(), place.defaults);
                self.add(item, reading.unwrap_or_else(Reading::rejected))
            });
        }
        if let Some(reading) = read_row(fields, place) {
            return self.add(object, reading);
        }
        let mut fields: Vec<_> = fields.iter().collect();
        fields.sort_by_key(|(_, value)| value.get().as_ptr());
        fields.into_iter().try_for_each(|(key, value)| {
            let holds_many = value.get().starts_with(['{', '[']);
            if !holds_many && place.depth == 0 && key == "version" {
                return self.add(value, Reading::ignored("the version of the file"));
            }
            let ecosystem = ecosystems::named(key).filter(|_| holds_many);
            let inner = Place {
                key: Some(key),
                depth: place.depth + 1,
                defaults: place.defaults.within(ecosystem),
            };
            self.read_value(value, inner)
        })
    }
}

/// Reads an object that is about one package, as a table's row whose header is its keys.
fn read_row(fields: &Fields<'_>, place: Place<'_>) -> Option<Reading> {
    let is_list = |json: &str| json.starts_with('[') && json.contains(['{', '@']);
    if place.depth == 0 && fields.values().any(|it| is_list(it.get())) {
        return None;
    }
    let package = fields.get("package");
    let package: Option<Fields<'_>> = package.and_then(|it| serde_json::from_str(it.get()).ok());
    let all = fields.iter().chain(package.iter().flatten());
    let cells = all.filter_map(|(key, it)| Some((key.clone(), cell(it)?)));
    let (mut keys, mut cells): (Vec<_>, Vec<_>) = cells.unzip();
    let is_flat = keys.len() >= fields.len() && fields.len() < MAX_ROW_KEYS;
    if let Some(header) = Header::read(&keys) {
        let is_row = header.has_versions() || (is_flat && place.depth > 0);
        return is_row.then(|| header.read_row(cells, place.defaults));
    }
    // `"widget": {"versions": […]}`
    keys.push("name".to_owned());
    cells.push(place.key?.to_owned());
    let header = Header::read(&keys).filter(|_| fields.contains_key("versions"))?;
    Some(header.read_row(cells, place.defaults))
}

fn is_versions(text: &str) -> bool {
    matches!(text, "" | "*") || (looks_like_version(text) && !text.contains('@'))
}

/// A plain value or an array of strings, as the text of one cell.
fn cell(value: &RawValue) -> Option<String> {
    let text = match serde_json::from_str(value.get()).ok()? {
        Value::Null => String::new(),
        Value::String(text) => text,
        Value::Array(items) => {
            let items: Option<Vec<_>> = items.iter().map(Value::as_str).collect();
            items?.join(", ")
        }
        Value::Bool(_) | Value::Number(_) => value.get().to_owned(),
        Value::Object(_) => return None,
    };
    Some(plain(&text))
}
