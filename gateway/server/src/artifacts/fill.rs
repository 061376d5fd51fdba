use bytes::Bytes;
use chrono::Utc;

/// A write uses a blocking thread, so smaller chunks are collected first.
const BATCH_BYTES: usize = 64 << 10;

/// The right to store one file. Dropping it discards what was written.
pub struct Fill {
    inner: gateway_cache::Fill,
    batch: Vec<Bytes>,
    batch_bytes: usize,
}

impl Fill {
    pub(super) fn new(inner: gateway_cache::Fill) -> Self {
        Self {
            inner,
            batch: Vec::new(),
            batch_bytes: 0,
        }
    }

    /// Never fails the download: after an error, the fill discards what it is given.
    pub async fn write(&mut self, chunk: Bytes) {
        self.batch_bytes += chunk.len();
        self.batch.push(chunk);
        if self.batch_bytes >= BATCH_BYTES {
            self.batch_bytes = 0;
            self.inner.append(std::mem::take(&mut self.batch)).await;
        }
    }

    /// To be called once the length and the digest have been verified.
    pub async fn commit(self) {
        self.inner.commit(self.batch, Utc::now()).await;
    }
}
