use std::time::Duration;

/// How long an absence, or a fallback copy, counts as current. It is short so that a package can be
/// installed right after it is published.
pub(crate) const RECHECK_INTERVAL: Duration = Duration::from_secs(3);

#[derive(Debug, Clone)]
pub struct Limits {
    /// The longest wait for an answer to start, and for each further piece of it.
    pub timeout: Duration,
    /// Per remote: this many documents at once, and as many files.
    pub concurrency: usize,
    pub metadata_ttl: Duration,
    /// How long an internal remote's "absent" may be read as a kept answer.
    pub absence_kept_for: Duration,
    /// The largest document, decompressed.
    pub document_bytes: u64,
    /// Memory for the documents that are cached.
    pub document_cache_bytes: u64,
    pub listing_cache_bytes: u64,
    /// Memory for parsing and rendering.
    pub work_bytes: u64,
    pub disk_bytes: u64,
}

impl Limits {
    /// How long a whole document may take, and how far a file may fall behind the least rate.
    pub(crate) fn deadline(&self) -> Duration {
        self.timeout * 4
    }
}
