//! A document as the memo holds it: a small one unpacked, and a large one as it was sent.

use std::{
    hash::{BuildHasher, Hash, Hasher},
    io::{self, Read},
    sync::Arc,
    time::Duration,
};

use bytes::Bytes;
use flate2::read::MultiGzDecoder;
use gateway_protocols::{Document, DocumentStream, UpstreamError};
use tokio::task::spawn_blocking;

use crate::{
    body::{Answer, SMALL, Sent, is_web_page},
    dependencies::LONGEST_RENEWAL,
    fault::Fault,
    memo::Memoizable,
    work_memory::{Stage, WorkMemory},
};

/// The body, what is parsed from it, and the reply that is written from that.
const MEMORY_PER_LOADED_BYTE: u64 = 4;
/// It bounds how many files the memo keeps open.
const OPEN_FILE_WEIGHT: usize = 32 << 10;
/// For the jobs that have waited for memory since before it expired.
const LARGE_RETENTION: Duration = Duration::from_mins(2);

#[derive(Clone)]
pub(crate) struct Held {
    /// Its body is empty if the document is `large`.
    document: Document,
    large: Option<Large>,
    /// Of all that it says. `Last-Modified` is part of it, since some facts are read from there.
    pub hash: u64,
    pub is_web_page: bool,
}

#[derive(Clone)]
struct Large {
    sent: Sent,
    is_gzipped: bool,
    unpacked_length: u64,
}

impl Held {
    /// Reads the answer once, to check and hash it. Blocks.
    pub fn inspect(answer: Answer, limit: u64, hasher: &impl BuildHasher) -> Result<Self, Fault> {
        let Answer { head, body: sent } = answer;
        let is_gzipped = head.gzipped && sent.length() > 0;
        let mut hasher = hasher.build_hasher();
        (&head.url, &head.content_type, head.last_modified).hash(&mut hasher);

        let mut reader = unpacking(&sent, is_gzipped);
        let mut length = 0;
        // The hash depends on where the blocks end, so each is filled.
        let mut read_block = |block: &mut Vec<u8>| {
            block.clear();
            let read = (&mut reader).take(SMALL as u64 + 1).read_to_end(block);
            length += read.map_err(|error| match error.raw_os_error() {
                Some(_) => Fault::Disk(error),
                None => Fault::BadGzip(error),
            })? as u64;
            hasher.write(block);
            (length <= limit)
                .then_some(())
                .ok_or(Fault::TooLarge(limit))
        };
        let mut block = Vec::new();
        read_block(&mut block)?;
        let (is_web_page, is_large) = (is_web_page(&block), block.len() > SMALL);
        while is_large && !block.is_empty() {
            read_block(&mut block)?;
        }
        Ok(Self {
            document: Document {
                url: head.url,
                content_type: head.content_type,
                last_modified: head.last_modified,
                body: Bytes::copy_from_slice(&block),
            },
            large: is_large.then_some(Large {
                sent,
                is_gzipped,
                unpacked_length: length,
            }),
            hash: hasher.finish(),
            is_web_page,
        })
    }

    pub fn is_large(&self) -> bool {
        self.large.is_some()
    }

    /// The whole document in memory. A large one waits until there is room for it.
    pub async fn load(self, memory: &Arc<WorkMemory>) -> Result<Document, UpstreamError> {
        let Some(large) = self.large else {
            return Ok(self.document);
        };
        let needed = large.unpacked_length * MEMORY_PER_LOADED_BYTE;
        memory.hold(needed, Stage::Starting).await;
        let read = spawn_blocking(move || {
            let mut body = Vec::with_capacity(large.unpacked_length.try_into().unwrap_or(0));
            unpacking(&large.sent, large.is_gzipped).read_to_end(&mut body)?;
            io::Result::Ok(Bytes::from(body))
        });
        let body = read.await.unwrap_or_else(|panic| Err(panic.into()));
        let body = body.map_err(|error| self.document.unreadable(error))?;
        Ok(Document {
            body,
            ..self.document
        })
    }

    /// For a reader that keeps only a summary of what it has read.
    pub async fn stream(self, memory: &Arc<WorkMemory>) -> DocumentStream {
        let Some(large) = self.large else {
            return self.document.into();
        };
        (memory.hold(large.unpacked_length / 2, Stage::Starting)).await;
        DocumentStream::new(self.document, move || {
            unpacking(&large.sent, large.is_gzipped)
        })
    }
}

fn unpacking(sent: &Sent, is_gzipped: bool) -> Box<dyn Read + Send> {
    if is_gzipped {
        Box::new(MultiGzDecoder::new(sent.reader()))
    } else {
        sent.reader()
    }
}

impl Memoizable for Option<Held> {
    fn weight(&self) -> usize {
        let Some(held) = self else { return 0 };
        match held.large.as_ref().map(|large| &large.sent) {
            None => held.document.body.len(),
            Some(Sent::Memory(bytes)) => bytes.len(),
            Some(Sent::File(..)) => OPEN_FILE_WEIGHT,
        }
    }

    /// An expired document is read from its copy on disk.
    fn retention(&self) -> Duration {
        match self {
            Some(held) if held.is_large() => LARGE_RETENTION,
            Some(_) => Duration::ZERO,
            None => LONGEST_RENEWAL,
        }
    }
}

#[cfg(test)]
mod tests {
    use flate2::{Compression, read::GzEncoder};

    use super::*;
    use crate::body::Head;

    fn inspect(body: &[u8], gzipped: bool, limit: usize) -> Result<Held, Fault> {
        let head = Head {
            url: "https://registry.example/a".parse().unwrap(),
            content_type: String::new(),
            last_modified: None,
            etag: None,
            gzipped,
        };
        let body = Sent::Memory(Bytes::copy_from_slice(body));
        let hasher = ahash::RandomState::with_seeds(1, 2, 3, 4);
        Held::inspect(Answer { head, body }, limit as u64, &hasher)
    }

    #[tokio::test]
    async fn a_document_of_any_size_reads_and_hashes_alike_packed_or_not() {
        let memory = WorkMemory::new(1);
        for length in [1, SMALL, SMALL + 1, 3 * SMALL] {
            let mut plain: Vec<u8> = (0..=250).cycle().take(length).collect();
            let mut packed = Vec::new();
            let mut encoder = GzEncoder::new(&plain[..], Compression::fast());
            encoder.read_to_end(&mut packed).unwrap();

            let held = inspect(&packed, true, length).unwrap();
            assert_eq!(held.is_large(), length > SMALL);
            assert!(held.clone().load(&memory).await.unwrap().body == plain);
            assert_eq!(inspect(&plain, false, length).unwrap().hash, held.hash);
            plain[length - 1] ^= 1;
            assert_ne!(inspect(&plain, false, length).unwrap().hash, held.hash);

            let too_long = inspect(&packed, true, length - 1);
            assert!(matches!(too_long, Err(Fault::TooLarge(_))));
            let cut = inspect(&packed[..packed.len() - 4], true, length);
            assert!(matches!(cut, Err(Fault::BadGzip(_))));
        }
    }
}
