use std::{fmt, path::PathBuf, str::FromStr};

use url::Url;

/// A feed's setting: where it is, or that it is not synced.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Source {
    Off,
    At(Location),
}

impl Source {
    pub fn location(&self) -> Option<&Location> {
        match self {
            Self::Off => None,
            Self::At(location) => Some(location),
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("must be an http:// or https:// address, a file:///absolute/path, or off")]
pub struct InvalidSource;

impl FromStr for Source {
    type Err = InvalidSource;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.trim().eq_ignore_ascii_case("off") {
            return Ok(Self::Off);
        }
        let url = Url::parse(text).map_err(|_| InvalidSource)?;
        Ok(Self::At(match url.scheme() {
            "http" | "https" => Location::Http(url),
            "file" => Location::File(url.to_file_path().map_err(|()| InvalidSource)?),
            _ => return Err(InvalidSource),
        }))
    }
}

/// A file or folder of a feed. It prints without the user, password and query of its address.
#[derive(Clone, PartialEq, Eq)]
pub enum Location {
    Http(Url),
    File(PathBuf),
}

impl Location {
    /// What lies in this folder under `name`.
    pub(crate) fn child(&self, name: &str) -> Self {
        match self {
            Self::File(path) => Self::File(path.join(name)),
            Self::Http(url) => {
                let mut url = url.clone();
                if let Ok(mut segments) = url.path_segments_mut() {
                    segments.pop_if_empty().push(name);
                }
                Self::Http(url)
            }
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Http(url) => write!(f, "{}{}", url.origin().ascii_serialization(), url.path()),
            Self::File(path) => write!(f, "file://{}", path.display()),
        }
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn archive(base: &str) -> Location {
        let source: Source = base.parse().unwrap();
        source.location().unwrap().child("npm").child("all.zip")
    }

    #[test]
    fn a_base_reads_alike_with_and_without_a_last_slash() {
        for base in ["https://mirror.example/osv", "file:///srv/my feeds"] {
            assert_eq!(archive(base), archive(&format!("{base}/")));
            assert_eq!(archive(base).to_string(), format!("{base}/npm/all.zip"));
        }
    }

    #[test]
    fn credentials_are_kept_but_never_printed() {
        let location = archive("https://me:hunter2@mirror.example/osv?sig=hunter2");
        assert!(!format!("{location} {location:?}").contains("hunter2"));
        let Location::Http(url) = location else {
            panic!("not an address");
        };
        assert_eq!(url.password(), Some("hunter2"));
        assert_eq!(url.query(), Some("sig=hunter2"));
    }

    #[test]
    fn only_addresses_and_off_are_sources() {
        assert_eq!("OFF".parse::<Source>().unwrap(), Source::Off);
        for text in ["", "/srv/osv", "file://srv/osv", "ftp://mirror.example/"] {
            assert!(text.parse::<Source>().is_err(), "{text}");
        }
    }
}
