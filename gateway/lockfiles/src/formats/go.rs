//! `go.mod` (<https://go.dev/ref/mod#go-mod-file>): its requirements, after its replacements.

use std::collections::HashMap;

use gateway_model::{Ecosystem::Go, Version};

use crate::{
    entries::{Entries, Source},
    error::{Broken, Result},
    text::Text,
};

const DIRECTIVES: &[&str] = &[
    "module",
    "go",
    "toolchain",
    "godebug",
    "require",
    "replace",
    "exclude",
    "retract",
    "tool",
    "ignore",
];
/// More than any directive takes.
const MOST_WORDS: usize = 16;

#[derive(Clone, Copy)]
struct Module<'a> {
    line: usize,
    path: &'a str,
    /// `None` for a folder.
    version: Option<&'a str>,
}

#[derive(Default)]
struct File<'a> {
    is_module: bool,
    required: Vec<Module<'a>>,
    /// By the path, and the version if only one is replaced.
    replacements: HashMap<(&'a str, Option<&'a str>), Module<'a>>,
}

pub fn read(text: &Text, entries: &mut Entries) -> Result {
    let file = File::parse(text)?;
    if !file.is_module && file.required.is_empty() {
        return Err(Broken::lacking("module directive"));
    }
    for required in &file.required {
        let replacement = |version| file.replacements.get(&(required.path, version));
        let used = replacement(required.version).or_else(|| replacement(None));
        let used = used.unwrap_or(required);
        let (name, source) = match used.version {
            None => (required.path, Source::Path),
            Some(version) if is_query(version) => (used.path, Source::unpinned()),
            Some(version) => (used.path, Source::registry(version, None)),
        };
        entries.add(Go, name, used.line, source)?;
    }
    Ok(())
}

/// A branch, a commit or a prefix such as `v1.2`, which the go command would resolve.
fn is_query(version: &str) -> bool {
    version.matches('.').count() < 2 || Version::parse(Go, version).is_err()
}

impl<'a> File<'a> {
    fn parse(text: &'a Text) -> Result<Self> {
        let mut file = Self::default();
        let mut block = None;
        for (number, line) in text.lines() {
            let broken = |reason| Broken::at(number, reason);
            let words = words(line).ok_or_else(|| broken("a quote is not closed"))?;
            match (block, &words[..]) {
                (_, []) => {}
                (Some(_), [")"]) => block = None,
                (Some((_, verb)), arguments) => file.note(number, verb, arguments)?,
                (None, [verb, ..]) if !DIRECTIVES.contains(verb) => {
                    return Err(broken("expected a directive such as require"));
                }
                (None, [_, "(", ")"]) => {}
                (None, &[verb, "("]) => block = Some((number, verb)),
                (None, [verb, arguments @ ..]) => file.note(number, verb, arguments)?,
            }
        }
        match block {
            Some((number, _)) => Err(Broken::at(number, "this block is not closed")),
            None => Ok(file),
        }
    }

    fn note(&mut self, line: usize, verb: &str, arguments: &[&'a str]) -> Result {
        let module = |words: &[&'a str]| match *words {
            [path] => Some((path, None)),
            [path, version] if version != "(" => Some((path, Some(version))),
            _ => None,
        };
        let located = |(path, version)| Module {
            line,
            path,
            version,
        };
        match verb {
            "module" => self.is_module = true,
            "require" => {
                let required = module(arguments).filter(|(_, version)| version.is_some());
                let required = required
                    .ok_or_else(|| Broken::at(line, "expected a module and its version"))?;
                self.required.push(located(required));
            }
            "replace" => {
                let mut sides = arguments.split(|word| *word == "=>").map(module);
                let (Some(Some(old)), Some(Some(new)), None) =
                    (sides.next(), sides.next(), sides.next())
                else {
                    let reason = "expected module => folder, or module => module version";
                    return Err(Broken::at(line, reason));
                };
                self.replacements.insert(old, located(new));
            }
            _ => {}
        }
        Ok(())
    }
}

/// The words before any comment, unquoted. `None` if a quote is left open.
fn words(line: &str) -> Option<Vec<&str>> {
    let mut words = Vec::new();
    let mut rest = line.trim_start();
    while !rest.is_empty() && !rest.starts_with("//") && words.len() < MOST_WORDS {
        let (word, after) = match rest.chars().next()? {
            quote @ ('"' | '`') => rest[1..].split_once(quote)?,
            '(' | ')' => rest.split_at(1),
            _ => {
                let is_end = |c: char| c.is_whitespace() || matches!(c, '(' | ')');
                let word = rest.split(is_end).next()?.split("//").next()?;
                rest.split_at(word.len())
            }
        };
        words.push(word);
        rest = after.trim_start();
    }
    Some(words)
}
