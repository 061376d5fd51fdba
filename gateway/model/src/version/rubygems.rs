//! `Gem::Version` order: numbers and words, padded with zeros, a word sorting below any number.

use std::fmt;

use super::{
    Parsed, ReleaseType,
    key::{Number, SortKey, is_made_of, runs, without_v, write_dotted},
};

const WORD: u8 = 0;
/// Against the padding of a shorter version, zeros weigh as whatever follows them.
const ZERO_BEFORE_WORD: u8 = 1;
const END: u8 = 2;
const NUMBER: u8 = 3;

#[derive(PartialEq)]
enum Segment<'a> {
    Word(&'a str),
    Number(Number<'a>),
}

const ZERO: Segment<'_> = Segment::Number(Number::ZERO);

pub(super) struct Gem<'a>(Vec<Segment<'a>>);

pub(super) fn parse(text: &str) -> Result<Gem<'_>, &'static str> {
    let text = without_v(text);
    if !is_made_of(text, ".-") || Number::take(text).is_none() || text.split('.').any(str::is_empty)
    {
        return Err("write it like 1.2.3 or 1.2.3.rc1");
    }
    let mut gem = Gem(Vec::new());
    for run in runs(text, |c| c.is_ascii_alphabetic()).filter(|&run| run != ".") {
        if let Some(number) = Number::parse(run) {
            gem.0.push(Segment::Number(number));
            continue;
        }
        if !gem.is_prerelease() {
            gem.drop_trailing_zeros();
        }
        gem.0
            .push(Segment::Word(if run == "-" { "pre" } else { run }));
    }
    gem.drop_trailing_zeros();
    Ok(gem)
}

impl Gem<'_> {
    fn is_prerelease(&self) -> bool {
        self.0
            .iter()
            .any(|segment| matches!(segment, Segment::Word(_)))
    }

    fn drop_trailing_zeros(&mut self) {
        while self.0.pop_if(|last| *last == ZERO).is_some() {}
    }
}

impl Parsed for Gem<'_> {
    fn write_key(&self, key: &mut SortKey) {
        for (index, segment) in self.0.iter().enumerate() {
            let next_significant = self.0[index..].iter().find(|&later| *later != ZERO);
            match (segment, next_significant) {
                (Segment::Word(word), _) => key.rank(WORD).word(word),
                (Segment::Number(_), Some(Segment::Word(_))) => key.rank(ZERO_BEFORE_WORD),
                (Segment::Number(number), _) => key.rank(NUMBER).number(*number),
            };
        }
        key.rank(END);
    }

    fn release_type(&self) -> ReleaseType {
        if self.is_prerelease() {
            ReleaseType::Prerelease
        } else {
            ReleaseType::Stable
        }
    }
}

impl fmt::Display for Segment<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Word(word) => f.write_str(word),
            Self::Number(number) => write!(f, "{number}"),
        }
    }
}

impl fmt::Display for Gem<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let starts_with_number = matches!(self.0.first(), Some(Segment::Number(_)));
        let major = (!starts_with_number).then_some(&ZERO);
        write_dotted(f, major.into_iter().chain(&self.0))
    }
}
