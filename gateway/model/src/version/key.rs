//! Sort keys, and the lexing that the version schemes share.

use std::{fmt, sync::Arc};

/// Builds a string whose byte order is the order of the parts written to it.
pub(super) struct SortKey(String);

impl SortKey {
    pub(super) fn after(spelling: &str) -> Self {
        let mut text = String::with_capacity(spelling.len() * 3 + 16);
        text.push_str(spelling);
        Self(text)
    }

    /// Writes which kind of part follows. A lower rank sorts first.
    pub(super) fn rank(&mut self, rank: u8) -> &mut Self {
        self.0.push(char::from(rank));
        self
    }

    /// Writes the length before the digits, so a number of any size sorts by value.
    pub(super) fn number(&mut self, number: Number<'_>) -> &mut Self {
        let length =
            u8::try_from(number.0.len() - 1).expect("a version has at most 256 characters");
        self.rank(length).0.push_str(number.0);
        self
    }

    pub(super) fn integer(&mut self, value: u64) -> &mut Self {
        self.number(Number(&value.to_string()))
    }

    /// Writes text that sorts before any longer text that starts with it.
    pub(super) fn word(&mut self, word: &str) -> &mut Self {
        self.0.push_str(word);
        self.rank(0)
    }

    pub(super) fn finish(self) -> Arc<str> {
        self.0.into()
    }
}

/// A number of any size, without leading zeros.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Number<'a>(&'a str);

impl<'a> Number<'a> {
    pub(super) const ZERO: Self = Self("0");

    pub(super) fn parse(digits: &'a str) -> Option<Self> {
        if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        Some(match digits.trim_start_matches('0') {
            "" => Self::ZERO,
            significant => Self(significant),
        })
    }

    /// Splits off the number that `text` starts with.
    pub(super) fn take(text: &'a str) -> Option<(Self, &'a str)> {
        let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
        Some((Self::parse(&text[..text.len() - rest.len()])?, rest))
    }
}

impl fmt::Display for Number<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

/// Cuts ASCII text into runs of digits, runs of word characters, and single separators.
pub(super) fn runs(mut text: &str, is_word: impl Fn(char) -> bool) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let rest = if first.is_ascii_digit() {
            text.trim_start_matches(|c: char| c.is_ascii_digit())
        } else if is_word(first) {
            text.trim_start_matches(|c: char| !c.is_ascii_digit() && is_word(c))
        } else {
            &text[first.len_utf8()..]
        };
        let run = &text[..text.len() - rest.len()];
        text = rest;
        Some(run)
    })
}

/// Whether `text` has a letter or digit, and beyond those only the given punctuation.
pub(super) fn is_made_of(text: &str, punctuation: &str) -> bool {
    text.contains(|c: char| c.is_ascii_alphanumeric())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

pub(super) fn without_v(text: &str) -> &str {
    text.strip_prefix(['v', 'V']).unwrap_or(text)
}

pub(super) fn write_dotted(
    f: &mut fmt::Formatter<'_>,
    parts: impl IntoIterator<Item = impl fmt::Display>,
) -> fmt::Result {
    for (index, part) in parts.into_iter().enumerate() {
        let separator = if index == 0 { "" } else { "." };
        write!(f, "{separator}{part}")?;
    }
    Ok(())
}
