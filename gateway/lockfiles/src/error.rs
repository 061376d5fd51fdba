use crate::quoting::quotable;

pub(crate) type Result<T = ()> = std::result::Result<T, Broken>;

/// Why a file cannot be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {reason}")]
pub struct Broken {
    pub line: usize,
    pub reason: String,
}

impl Broken {
    pub(crate) fn at(line: usize, reason: impl AsRef<str>) -> Self {
        Self {
            line: line.max(1),
            reason: quotable(reason.as_ref()),
        }
    }

    /// For a file that parses, yet has nothing that marks its format.
    pub(crate) fn lacking(mark: &str) -> Self {
        let reason = format!("it has no {mark}, so it is not the kind of file that its name says");
        Self::at(1, reason)
    }
}
