//! PEP 440 order, and below it the order that setuptools gave to any other text.

use std::fmt;

use pep440_rs::{LocalSegment, PrereleaseKind};

use super::{
    Parsed, ReleaseType,
    key::{Number, SortKey, is_made_of, runs, write_dotted},
};

const LOW: u8 = 0;
const MIDDLE: u8 = 1;
const HIGH: u8 = 2;

pub(super) enum Python {
    Standard(pep440_rs::Version),
    /// In lower case.
    Legacy(String),
}

pub(super) fn parse(text: &str) -> Result<Python, &'static str> {
    if !is_made_of(text, ".-_+!:") {
        return Err("write it like 1.2.3, 1.2rc1 or 1.2.post1");
    }
    Ok(text.parse().map_or_else(
        |_| Python::Legacy(text.to_ascii_lowercase()),
        Python::Standard,
    ))
}

/// The release without its trailing zeros, but never empty.
fn significant_release(version: &pep440_rs::Version) -> &[u64] {
    let release = version.release();
    let last = release.iter().rposition(|&part| part != 0).unwrap_or(0);
    &release[..=last]
}

fn write_standard_key(version: &pep440_rs::Version, key: &mut SortKey) {
    key.integer(version.epoch());
    for &part in significant_release(version) {
        key.rank(HIGH).integer(part);
    }
    key.rank(LOW);
    match version.pre() {
        Some(pre) => {
            let phase = match pre.kind {
                PrereleaseKind::Alpha => LOW,
                PrereleaseKind::Beta => MIDDLE,
                PrereleaseKind::Rc => HIGH,
            };
            key.rank(MIDDLE).rank(phase).integer(pre.number)
        }
        // 1.0.dev1 comes before 1.0a1.
        None if version.is_dev() && !version.is_post() => key.rank(LOW),
        None => key.rank(HIGH),
    };
    match version.post() {
        Some(post) => key.rank(MIDDLE).integer(post),
        None => key.rank(LOW),
    };
    match version.dev() {
        Some(dev) => key.rank(MIDDLE).integer(dev),
        None => key.rank(HIGH),
    };
    for segment in version.local() {
        match segment {
            LocalSegment::String(word) => key.rank(LOW).word(word),
            LocalSegment::Number(number) => key.rank(HIGH).integer(*number),
        };
    }
}

fn write_legacy_key(text: &str, key: &mut SortKey) {
    const END: &str = "final";
    const HYPHEN: &str = "final-";
    let is_zero = |part: &mut &str| Number::parse(part) == Some(Number::ZERO);

    let mut parts = Vec::new();
    for run in runs(text, |c| c.is_ascii_alphabetic()).chain([END]) {
        let part = match run {
            "." => continue,
            "-" => HYPHEN,
            "pre" | "preview" | "rc" => "c",
            "dev" => "@",
            other => other,
        };
        if Number::parse(part).is_none() {
            while part < END && parts.pop_if(|last| *last == HYPHEN).is_some() {}
            while parts.pop_if(is_zero).is_some() {}
        }
        parts.push(part);
    }
    for part in parts {
        match Number::parse(part) {
            Some(number) => key.rank(HIGH).number(number),
            None => key.rank(LOW).word(part),
        };
    }
    // Text with no defined meaning is only ever the same version as itself.
    key.word(text);
}

impl Parsed for Python {
    fn write_key(&self, key: &mut SortKey) {
        match self {
            Self::Legacy(text) => write_legacy_key(text, key.rank(LOW)),
            Self::Standard(version) => write_standard_key(version, key.rank(HIGH)),
        }
    }

    fn release_type(&self) -> ReleaseType {
        match self {
            Self::Standard(version) if version.is_dev() => ReleaseType::Dev,
            Self::Standard(version) if version.is_pre() => ReleaseType::Prerelease,
            _ => ReleaseType::Stable,
        }
    }

    fn is_comparable(&self) -> bool {
        matches!(self, Self::Standard(_))
    }
}

impl fmt::Display for Python {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let version = match self {
            Self::Legacy(text) => return f.write_str(text),
            Self::Standard(version) => version,
        };
        if version.epoch() != 0 {
            write!(f, "{}!", version.epoch())?;
        }
        write_dotted(f, significant_release(version))?;
        if let Some(pre) = version.pre() {
            write!(f, "{pre}")?;
        }
        if let Some(post) = version.post() {
            write!(f, ".post{post}")?;
        }
        if let Some(dev) = version.dev() {
            write!(f, ".dev{dev}")?;
        }
        if version.is_local() {
            f.write_str("+")?;
        }
        write_dotted(f, version.local())
    }
}
