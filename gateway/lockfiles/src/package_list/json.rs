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

struct Reader<'a> {
    text: &'a Text,
    list: &'a mut Builder,
}

pub(super) fn is_json(text: &str) -> bool {
    let text = text.trim_start();
    let first_item = text.strip_prefix('[').map(str::trim_start);
    text.starts_with('{') || first_item.is_some_and(|it| it.starts_with(['{', '[', '"', ']']))
}

/// Takes one document, or several in a row.
pub(super) fn read(text: &Text, defaults: Defaults, list: &mut Builder) -> Result {
    let mut reader = Reader { text, list };
    for document in Deserializer::from_str(text.as_str()).into_iter::<&RawValue>() {
        let document =
            document.map_err(|it| Broken::at(it.line(), format!("it is not valid JSON: {it}")))?;
        reader.read_value(document, None, defaults, 0)?;
    }
    Ok(())
}

impl Reader<'_> {
    fn add(&mut self, value: &RawValue, reading: Reading) -> Result {
        let offset = value.get().as_ptr().addr() - self.text.as_str().as_ptr().addr();
        let words: Vec<_> = value.get().split_whitespace().take(100).collect();
        (self.list).add(self.text.line_at(offset), &words.join(" "), reading)
    }

    /// `key` is the one under which the value stands.
    fn read_value(
        &mut self,
        value: &RawValue,
        key: Option<&str>,
        defaults: Defaults,
        depth: usize,
    ) -> Result {
        let json = value.get();
        if depth > MAX_DEPTH {
            return self.add(value, Reading::rejected("it is nested too deeply"));
        }
        if let Ok(fields) = serde_json::from_str::<BTreeMap<String, &RawValue>>(json) {
            return self.read_object(value, &fields, defaults, depth);
        }
        let cell = cell(value);
        let is_versions = cell.as_deref().is_some_and(|it| {
            it.is_empty() || it == "*" || (looks_like_version(it) && !it.contains('@'))
        });
        match (key, cell, serde_json::from_str::<Vec<&RawValue>>(json)) {
            // `"version": "1.0.0"` beside the list is that of the file itself.
            (Some(key), Some(versions), items) if is_versions => {
                let is_about_file = items.is_err() && depth == 1 && is_metadata(key);
                if is_about_file {
                    return self.add(value, Reading::ignored(format!("the file's {key}")));
                }
                self.add(value, line::read(&format!("{key}, {versions}"), defaults))
            }
            (_, _, Ok(items)) => (items.into_iter())
                .try_for_each(|item| self.read_value(item, None, defaults, depth + 1)),
            (None, Some(text), _) => self.add(value, line::read(&text, defaults)),
            _ => self.add(
                value,
                Reading::rejected("it is not a package with versions"),
            ),
        }
    }

    fn read_object(
        &mut self,
        object: &RawValue,
        fields: &BTreeMap<String, &RawValue>,
        defaults: Defaults,
        depth: usize,
    ) -> Result {
        if let Some(affected) = fields.get("affected")
            && let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(affected.get())
            && items.iter().all(|it| it.get().starts_with('{'))
        {
            if fields
                .get("withdrawn")
                .is_some_and(|it| cell(it).is_some_and(|it| !it.is_empty()))
            {
                return self.add(object, Reading::rejected("the record is withdrawn"));
            }
            if items.is_empty() {
                return self.add(object, Reading::rejected("the record names no package"));
            }
            return items.into_iter().try_for_each(|item| {
                let reading =
                    osv::read_affected(item.get(), defaults).unwrap_or_else(Reading::rejected);
                self.add(item, reading)
            });
        }
        let cells = fields
            .iter()
            .map(|(key, it)| Some((key.clone(), cell(it)?)));
        let (keys, cells): (Vec<_>, Vec<_>) = cells.flatten().unzip();
        let is_flat = keys.len() == fields.len();
        let holds_list = fields.contains_key("packages") && !is_flat;
        if let Some(header) = Header::read(&keys)
            && (header.has_versions() || (is_flat && depth > 0 && fields.len() < 20))
            && !holds_list
        {
            return self.add(object, header.read_row(cells, defaults));
        }
        let mut fields: Vec<_> = fields.iter().collect();
        fields.sort_by_key(|(_, value)| value.get().as_ptr());
        fields.into_iter().try_for_each(|(key, value)| {
            let holds_many = value.get().starts_with(['{', '[']);
            let defaults = defaults.within(ecosystems::named(key).filter(|_| holds_many));
            self.read_value(value, Some(key), defaults, depth + 1)
        })
    }
}

fn is_metadata(key: &str) -> bool {
    let key = key.to_lowercase();
    ["version", "date", "updated", "count", "total"]
        .iter()
        .any(|it| key.ends_with(it))
}

/// A string, a null or an array of strings, as the text of one cell.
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
