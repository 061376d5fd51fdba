//! `yarn.lock` as Yarn 1 writes it, which looks like YAML and is not.

use gateway_model::Ecosystem::Npm;

use super::{
    npm_specifier::{direct, outside_registries, split},
    yarn_berry,
};
use crate::{
    entries::{Entries, Source},
    error::{Broken, Result},
    text::Text,
};

struct Block<'a> {
    line: usize,
    /// The first of the `name@range` that resolve to it.
    descriptor: &'a str,
    version: Option<&'a str>,
    resolved: Option<&'a str>,
}

pub fn read(text: &Text, entries: &mut Entries) -> Result {
    if text.lines().any(|(_, line)| line == "__metadata:") {
        return yarn_berry::read(text, entries);
    }
    let mut open: Option<Block<'_>> = None;
    for (number, line) in text.lines() {
        let content = line.trim_start();
        if content.is_empty() || content.starts_with('#') {
            continue;
        }
        let broken = |reason| Broken::at(number, reason);
        match (line.len() - content.len(), &mut open) {
            (0, _) => {
                let block = Block::begin(number, content)
                    .ok_or_else(|| broken("expected a heading such as name@^1.0.0:"))?;
                if let Some(finished) = open.replace(block) {
                    finished.add_to(entries)?;
                }
            }
            (2, Some(block)) => block
                .set(content)
                .ok_or_else(|| broken("expected a field such as version \"1.0.0\""))?,
            (4, Some(_)) => {}
            (_, Some(_)) => return Err(broken("expected an indent of two or four spaces")),
            (_, None) => return Err(broken("this field belongs to no package")),
        }
    }
    open.map_or(Ok(()), |last| last.add_to(entries))
}

impl<'a> Block<'a> {
    fn begin(line: usize, heading: &'a str) -> Option<Self> {
        let first = heading.strip_suffix(':')?.split(", ").next()?;
        Some(Self {
            line,
            descriptor: first.trim_matches('"'),
            version: None,
            resolved: None,
        })
    }

    fn set(&mut self, field: &'a str) -> Option<()> {
        let Some((key, value)) = field.split_once(' ') else {
            return field.ends_with(':').then_some(());
        };
        let value = value.trim_start();
        let value = match value.strip_prefix('"') {
            Some(quoted) => quoted.strip_suffix('"')?,
            None => value,
        };
        // npm, which keeps such a file up to date too, has quoted the keys.
        match key.trim_matches(['"', ':']) {
            "version" => self.version = Some(value),
            "resolved" => self.resolved = Some(value),
            _ => {}
        }
        Some(())
    }

    fn add_to(self, entries: &mut Entries) -> Result {
        let Some(version) = self.version else {
            return Err(Broken::at(self.line, "this package has no version"));
        };
        let (name, range) = split(self.descriptor);
        let (name, range) = range.strip_prefix("npm:").map_or((name, range), split);
        let source = (self.resolved.and_then(outside_registries))
            .or_else(|| direct(range))
            .unwrap_or_else(|| Source::registry(version, self.resolved));
        entries.add(Npm, name, self.line, source)
    }
}
