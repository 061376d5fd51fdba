//! Parts of stored files, lent to a reader that can send them without copying.

use std::{fs::File, ops::Range, sync::Arc};

use bytes::Bytes;

/// Part of an open file that is in the page cache, so that reading it does not wait for the disk.
#[derive(Debug)]
pub struct Extent {
    pub file: Arc<File>,
    /// No longer than [`Self::LONGEST`].
    pub range: Range<u64>,
}

impl Extent {
    pub const LONGEST: u64 = 4 << 20;
}

/// Takes extents in place of their content.
pub trait Borrower: Send + Sync {
    /// A chunk of the extent's length, by which the borrower will know it when its turn comes.
    fn stand_in(&self, extent: Extent) -> Bytes;
}
