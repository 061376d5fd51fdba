//! The task that reads a file from its registry and writes it to a transfer.

use std::{io, sync::Arc};

use bytes::Bytes;
use chrono::Utc;
use futures::future::join_all;
use gateway_cache::{Extent, Fill};
use gateway_model::{FileContent, Seen};
use gateway_upstream::{Piece, Session};

use super::{
    source::{Fetch, Locate, Source},
    storage::Storage,
    target::Target,
    transfer::{Head, Segment, Subscription, Transfer, TransferError},
};

pub(super) enum Origin {
    Registry {
        locate: Locate,
        session: Session,
    },
    /// An earlier transfer of the same file, which was to keep less of it.
    Transfer(Subscription),
}

/// What is kept of a file, least first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Keep {
    Nothing,
    Pin,
    PinAndBytes,
}

pub(super) struct Writer {
    pub transfer: Arc<Transfer>,
    pub target: Target,
    pub storage: Arc<Storage>,
    pub keep: Keep,
}

impl Writer {
    pub async fn run(self, origin: Origin) {
        // Not even a panic leaves the readers waiting.
        scopeguard::defer!(self.transfer.end(Err(TransferError::Abandoned)));
        let Err(error) = self.write(origin).await else {
            return;
        };
        // Before the first byte, each client is told the cause instead.
        if self.transfer.has_begun() && !matches!(error, TransferError::Abandoned) {
            tracing::warn!(%error, "broke off a download");
        }
        self.transfer.end(Err(error));
    }

    async fn write(&self, origin: Origin) -> Result<(), TransferError> {
        let may_store = self.keep == Keep::PinAndBytes && self.storage.is_cache_on();
        let Some(mut source) = self.open(origin, may_store).await? else {
            self.transfer.end(Ok(None));
            return Ok(());
        };
        let (length, doubt) = (source.length, source.doubt);
        let first = source.first_segment();
        let mut piece = self.transfer.while_wanted(may_store, first).await?;
        let storage = may_store.then_some(&self.storage);
        let mut fill = storage.and_then(|storage| storage.begin_fill(&self.target, length));
        let is_stored = fill.is_some();
        let (head, mut written) = (
            Head {
                length,
                is_stored,
                doubt,
            },
            0,
        );
        loop {
            let bytes = match piece {
                Piece::More(bytes) => bytes,
                Piece::Last(bytes, sha256) => {
                    let epoch = self.storage.pins.epoch();
                    self.share_content(&mut source);
                    self.pin()?;
                    // Stored before the last bytes are sent, so a client's next request is a hit.
                    if let (Some(fill), Some(cache)) = (fill, self.storage.cache())
                        && fill.commit(vec![bytes.clone()], Utc::now()).await
                    {
                        cache.note_sha256(self.target.id(), sha256);
                        cache.mark_checked(self.target.id(), epoch);
                    }
                    self.transfer
                        .push(head, Segment::Memory(bytes), Some(sha256));
                    return Ok(());
                }
            };
            if written == 0 {
                // The first segment stays in memory, so the first byte does not wait for the disk.
                (self.transfer).push(head, Segment::Memory(bytes.clone()), None);
                append(&mut fill, &bytes).await;
            } else {
                let remaining = length.map_or(0, |length| length - written);
                match self.place(&bytes, &mut fill, remaining).await {
                    Ok(extent) => self.transfer.push(head, Segment::Disk(extent), None),
                    Err(error) => {
                        tracing::info!(%error, "no temporary space; sending at the clients' pace");
                        return self.pace(source, bytes).await;
                    }
                }
            }
            written += bytes.len() as u64;
            let next = source.segment();
            piece = self.transfer.while_wanted(fill.is_some(), next).await?;
        }
    }

    /// `None` when the registry has no such file.
    async fn open(&self, origin: Origin, may_store: bool) -> Result<Option<Source>, TransferError> {
        match origin {
            Origin::Registry { locate, session } => {
                let fetch = Fetch {
                    transfer: &self.transfer,
                    target: &self.target,
                    storage: &self.storage,
                    session,
                    is_for_cache: may_store,
                };
                fetch.open(locate).await
            }
            Origin::Transfer(earlier) => {
                let opening = Source::of_transfer(earlier);
                self.transfer.while_wanted(may_store, opening).await
            }
        }
    }

    /// Puts a segment where readers can find it: in the cache's file, or else in the temporary one.
    async fn place(
        &self,
        bytes: &Bytes,
        fill: &mut Option<Fill>,
        remaining: u64,
    ) -> io::Result<Extent> {
        match append(fill, bytes).await {
            Some(extent) => Ok(extent),
            None => {
                (self
                    .transfer
                    .temporary
                    .append(vec![bytes.clone()], remaining))
                .await
            }
        }
    }

    /// Hands each further piece straight to the readers. The remote's permit is given back first,
    /// so that slow readers hold up no other download.
    async fn pace(&self, mut source: Source, first: Bytes) -> Result<(), TransferError> {
        source.release_permit();
        let (mut readers, mut piece) = (self.transfer.start_pacing(), Piece::More(first));
        loop {
            let sent = join_all(readers.into_iter().map(|reader| reader.send(piece.clone())));
            readers = sent.await.into_iter().flatten().collect();
            if readers.is_empty() {
                return Err(TransferError::Abandoned);
            }
            if let Piece::Last(_, sha256) = piece {
                self.pin()?;
                self.transfer.end(Ok(Some(sha256)));
                return Ok(());
            }
            let next = self.transfer.while_wanted(false, source.segment()).await;
            self.share_content(&mut source);
            // The cause has to be there before the readers find their channels closed.
            piece = next.inspect_err(|error| self.transfer.end(Err(error.clone())))?;
        }
    }

    fn share_content(&self, source: &mut Source) {
        if let Some(content) = source.content.take() {
            self.transfer.content.get_or_init(|| content);
        }
    }

    /// Fails if another transfer has pinned other bytes meanwhile. A file that may change has no
    /// content on record, and is only noted as served.
    fn pin(&self) -> Result<(), TransferError> {
        let blank = FileContent::default();
        let content = self.transfer.content.get().unwrap_or(&blank);
        if self.keep == Keep::Nothing {
            return Ok(());
        }
        let (pins, remote) = (&self.storage.pins, &self.target.remote);
        let was_certain = self.keep == Keep::PinAndBytes;
        if let Err(pin) = pins.serve(remote, &self.target.served_as(), content, was_certain) {
            pins.check(remote, &pin, Seen::Fetched, content)?;
        }
        Ok(())
    }
}

/// Adds to the cache's file, and drops a fill that has been abandoned.
async fn append(fill: &mut Option<Fill>, bytes: &Bytes) -> Option<Extent> {
    let extent = fill.as_mut()?.append(vec![bytes.clone()]).await;
    fill.take_if(|_| extent.is_none());
    extent
}
