use std::{path::PathBuf, time::Duration};

use url::Url;

#[derive(Debug, Clone)]
pub struct Settings {
    /// The base of every link that we write. It ends in a slash.
    pub public_url: Url,
    /// Memory for metadata as clients get it.
    pub reply_bytes: u64,
    /// Disk space for the replies that are too large for memory.
    pub reply_disk_bytes: u64,
    /// Memory for facts.
    pub fact_bytes: u64,
    pub ruling_bytes: u64,
    pub pin_bytes: u64,
    /// An existing directory, for large replies and for downloads that the cache does not keep.
    pub temporary_dir: PathBuf,
    pub temporary_bytes: u64,
    /// Where the cache follows the listing, a hit waits for a listing that is older than this.
    pub listing_max_age: Duration,
}
