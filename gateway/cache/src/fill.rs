use std::time::Duration;

use bytes::Bytes;
use chrono::{DateTime, Utc};
use tokio::{task::spawn_blocking, time::timeout};

use crate::{extent::Extent, partial::Partial, stored::micros};

/// After a write has taken this long, the download goes on without storing the file.
const WRITE_TIMEOUT: Duration = Duration::from_secs(5);

/// The right to store one file.
///
/// The file counts only once [`Self::commit`] succeeds; dropping the fill removes what was written.
/// A write error, a purge, a passed limit or a cancelled call abandons the fill, which then discards
/// what it is given. None of these should fail the download.
pub struct Fill {
    /// `None` during a write, and once the fill is abandoned.
    partial: Option<Box<Partial>>,
}

impl Fill {
    pub(crate) fn new(partial: Partial) -> Self {
        let partial = Some(Box::new(partial));
        Self { partial }
    }

    /// Writes the chunks and returns where they lie, or `None` once the fill is abandoned.
    ///
    /// Each call uses a blocking thread, so pass all the chunks that are at hand.
    pub async fn append(&mut self, chunks: Vec<Bytes>) -> Option<Extent> {
        let partial = self.partial.take()?;
        let (partial, extent) = on_blocking_thread(move || partial.append(&chunks)).await?;
        self.partial = Some(Box::new(partial));
        Some(extent)
    }

    /// Writes the last chunks, and says whether the file was stored. If so, the next lookup finds it.
    pub async fn commit(self, last_chunks: Vec<Bytes>, now: DateTime<Utc>) -> bool {
        let Some(partial) = self.partial else {
            return false;
        };
        let publish = move || {
            let (partial, _) = partial.append(&last_chunks)?;
            Some(partial.publish(micros(now)))
        };
        on_blocking_thread(publish).await == Some(true)
    }
}

async fn on_blocking_thread<T: Send + 'static>(
    write: impl FnOnce() -> Option<T> + Send + 'static,
) -> Option<T> {
    let finished = timeout(WRITE_TIMEOUT, spawn_blocking(write)).await;
    finished.ok()?.ok()?
}
