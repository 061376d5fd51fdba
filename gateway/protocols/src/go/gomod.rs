//! The warnings in a `go.mod`: deprecation and retractions
//! (<https://go.dev/ref/mod#go-mod-file-module-deprecation>).

use std::ops::RangeInclusive;

use gateway_model::{Ecosystem, Version, WithoutBom};

const LONGEST_MESSAGE: usize = 300;

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Notices {
    deprecation: Option<String>,
    /// Each with its rationale, which may be empty.
    retractions: Vec<(RangeInclusive<Version>, String)>,
}

impl Notices {
    pub fn read(text: &str) -> Self {
        let mut notices = Self::default();
        // A directive's comments are those right above it and on its line, or else its block's.
        let mut comments = Vec::new();
        let mut block: Option<(&str, Vec<&str>)> = None;
        for line in text.without_bom().lines() {
            let (code, comment) = match line.split_once("//") {
                Some((code, comment)) => (code.trim(), Some(comment.trim())),
                None => (line.trim(), None),
            };
            comments.extend(comment);
            if code.is_empty() && comment.is_some() {
                continue;
            }
            let comments = std::mem::take(&mut comments);
            if code == ")" {
                block = None;
            } else if let Some((verb, inherited)) = &block {
                let comments = if comments.is_empty() {
                    inherited
                } else {
                    &comments
                };
                notices.note(verb, code, comments);
            } else if let Some(verb) = code.strip_suffix('(') {
                block = Some((verb.trim_end(), comments));
            } else if let Some(end) = code.find(|c: char| !c.is_ascii_lowercase()) {
                notices.note(&code[..end], code[end..].trim(), &comments);
            }
        }
        notices
    }

    fn note(&mut self, verb: &str, arguments: &str, comments: &[&str]) {
        match verb {
            "module" if !arguments.is_empty() => {
                let mut paragraphs = comments.split(|line| line.is_empty()).map(message);
                self.deprecation = paragraphs.find_map(|paragraph| {
                    Some(paragraph.strip_prefix("Deprecated:")?.trim().to_owned())
                });
            }
            "retract" => {
                let retraction = interval(arguments).map(|range| (range, message(comments)));
                self.retractions.extend(retraction);
            }
            _ => {}
        }
    }

    /// Why `version` should not be used, if its authors say so.
    pub fn about(&self, version: &Version) -> Option<String> {
        let mut retractions = self.retractions.iter();
        match retractions.find(|(range, _)| range.contains(version)) {
            Some((_, rationale)) if rationale.is_empty() => Some("retracted".to_owned()),
            Some((_, rationale)) => Some(format!("retracted: {rationale}")),
            None => self.deprecation.clone().filter(|text| !text.is_empty()),
        }
    }
}

/// `v1.0.0` or `[v1.0.0, v1.2.0]`.
fn interval(text: &str) -> Option<RangeInclusive<Version>> {
    let version = |text: &str| {
        let bare = text.trim_matches(|c: char| c.is_whitespace() || "[]\"`".contains(c));
        Version::parse(Ecosystem::Go, bare).ok()
    };
    let (low, high) = text.split_once(',').unwrap_or((text, text));
    Some(version(low)?..=version(high)?)
}

fn message(lines: &[&str]) -> String {
    let words = lines.iter().flat_map(|line| line.split_whitespace());
    let spaced = words.flat_map(|word| " ".chars().chain(word.chars()));
    spaced.skip(1).take(LONGEST_MESSAGE).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn about(file: &str, version: &str) -> Option<String> {
        Notices::read(file).about(&Version::parse(Ecosystem::Go, version).unwrap())
    }

    #[test]
    fn a_deprecation_is_a_paragraph_of_the_module_comment() {
        for file in [
            "// Deprecated: use b.\nmodule example.com/a\n",
            "\u{feff}// Deprecated: use\r\n// b.\r\nmodule example.com/a\r\n",
            "// A library.\n//\n// Deprecated: use b.\n//\n// More.\nmodule \"example.com/a\"",
            "module example.com/a // Deprecated: use b.",
            "// Deprecated: use b.\nmodule (\n\texample.com/a\n\n)",
        ] {
            assert_eq!(about(file, "v1.0.0").as_deref(), Some("use b."), "{file}");
        }
        for file in [
            "// Deprecated: detached.\n\nmodule example.com/a",
            "// Not Deprecated: at all.\nmodule example.com/a",
            "module example.com/a\n// Deprecated: old.\nrequire example.com/b v1.0.0",
        ] {
            assert_eq!(about(file, "v1.0.0"), None, "{file}");
        }
    }

    #[test]
    fn retractions_cover_versions_and_closed_intervals() {
        let file = "module example.com/a\n\
            retract v0.1.0\n\
            // Broken builds.\n\
            retract (\n\
                [v1.0.0, v1.2.0]\n\
                \"v1.4.0\" // Leaks.\n\
            )\n\
            exclude (\n example.com/b v1.3.0\n)\n";
        for (version, expected) in [
            ("v0.1.0", Some("retracted")),
            ("v1.0.0-rc.1", None),
            ("v1.0.0", Some("retracted: Broken builds.")),
            ("v1.2.0", Some("retracted: Broken builds.")),
            ("v1.3.0", None),
            ("v1.4.0", Some("retracted: Leaks.")),
        ] {
            assert_eq!(about(file, version).as_deref(), expected, "{version}");
        }
    }
}
