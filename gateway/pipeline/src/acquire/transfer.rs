//! One fetch of a file, as its writer and its readers share it.
//!
//! The writer adds segments at the registry's pace, and each reader goes through them at its own.
//! When there is no disk space for a segment, the transfer becomes paced: it takes no new readers,
//! and hands each further piece to the ones that it has.

use std::{
    io,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use bytes::Bytes;
use futures::{Stream, stream};
use gateway_cache::{Extent, TemporaryFile};
use gateway_model::{FileContent, Sha256};
use gateway_protocols::UpstreamError;
use gateway_upstream::Piece;
use tokio::{
    sync::{mpsc, oneshot, watch},
    time::timeout,
};

use crate::pins::Changed;

/// In a paced transfer, a reader that takes nothing for this long is dropped.
const STALL_TIMEOUT: Duration = Duration::from_mins(1);

#[derive(Debug, Clone, thiserror::Error)]
pub enum TransferError {
    #[error(transparent)]
    Upstream(#[from] UpstreamError),
    #[error(transparent)]
    Changed(#[from] Changed),
    #[error("the gateway could not read its own copy of the file")]
    Disk(#[source] Arc<io::Error>),
    #[error("the client stopped reading")]
    Stalled,
    #[error("the transfer was given up")]
    Abandoned,
}

/// What is known before the first byte is sent.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Head {
    pub length: Option<u64>,
    /// The file is going into the cache.
    pub is_stored: bool,
    pub doubt: Doubt,
}

/// What is known, before its bytes have come, of whether a file is the pinned one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Doubt {
    Unpinned,
    ListedAsPinned,
    /// The registry publishes no digest to go by.
    Unconfirmed,
    /// It was not, the last time that it was fetched.
    Replaced,
}

#[derive(Clone)]
pub(super) enum Segment {
    Memory(Bytes),
    Disk(Extent),
}

/// `None` when the registry has no such file.
type Outcome = Result<Option<Sha256>, TransferError>;

pub(super) struct Transfer {
    state: watch::Sender<State>,
    /// Holds the segments that the cache does not. It goes with the last reader.
    pub temporary: TemporaryFile,
    /// Of a file that is pinned or may be. Set before the last piece is handed over.
    pub content: OnceLock<FileContent>,
}

#[derive(Default)]
struct State {
    head: Option<Head>,
    segments: Vec<Segment>,
    /// Taken by the writer when the transfer becomes paced.
    readers: Vec<PacedReader>,
    is_paced: bool,
    end: Option<(Instant, Outcome)>,
    digest_waiters: Vec<oneshot::Sender<Sha256>>,
}

impl State {
    fn tell_digest(&mut self) {
        let Some((_, outcome)) = &self.end else {
            return;
        };
        for waiter in self.digest_waiters.drain(..) {
            if let Ok(Some(sha256)) = outcome {
                waiter.send(*sha256).ok();
            }
        }
    }
}

/// The writer's end of one reader's channel.
pub(super) struct PacedReader {
    pieces: mpsc::Sender<Piece>,
    position: Arc<AtomicUsize>,
}

/// One reader of a transfer.
pub(crate) struct Subscription {
    state: watch::Receiver<State>,
    /// The next segment.
    position: Arc<AtomicUsize>,
    /// How much of it has been read. One on disk is read in chunks, to keep each reader small.
    offset: u64,
    paced: mpsc::Receiver<Piece>,
    transfer: Arc<Transfer>,
}

impl Transfer {
    /// A new transfer, with its first reader.
    pub fn new(temporary: TemporaryFile) -> (Arc<Self>, Subscription) {
        let state = watch::Sender::default();
        let transfer = Arc::new(Self {
            state,
            temporary,
            content: OnceLock::new(),
        });
        let first = transfer.subscribe(|_| true);
        (transfer, first.expect("it has not begun"))
    }

    /// `None` if it is paced or has failed, or was completed at a time that is not `recent_enough`.
    pub fn subscribe(
        self: &Arc<Self>,
        recent_enough: impl FnOnce(Instant) -> bool,
    ) -> Option<Subscription> {
        // Counted as a reader from here on, so the writer cannot give up after the check below.
        let state = self.state.subscribe();
        let ((pieces, paced), position) = (mpsc::channel(1), Arc::default());
        let mut is_open = false;
        self.state.send_if_modified(|state| {
            is_open = match &state.end {
                _ if state.is_paced => false,
                None => true,
                Some((at, outcome)) => matches!(outcome, Ok(Some(_))) && recent_enough(*at),
            };
            state.readers.retain(|reader| !reader.pieces.is_closed());
            let position = Arc::clone(&position);
            state
                .readers
                .extend(is_open.then_some(PacedReader { pieces, position }));
            false
        });
        is_open.then(|| Subscription {
            state,
            position,
            paced,
            offset: 0,
            transfer: Arc::clone(self),
        })
    }

    /// `sha256` comes with the last segment.
    pub fn push(&self, head: Head, segment: Segment, sha256: Option<Sha256>) {
        self.state.send_modify(|state| {
            state.head = Some(head);
            state.segments.push(segment);
            state.end = sha256.map(|sha256| (Instant::now(), Ok(Some(sha256))));
            state.tell_digest();
        });
    }

    /// Does nothing once it has ended.
    pub fn end(&self, outcome: Outcome) {
        self.state.send_modify(|state| {
            state.end.get_or_insert((Instant::now(), outcome));
            state.tell_digest();
        });
    }

    pub fn start_pacing(&self) -> Vec<PacedReader> {
        let mut readers = Vec::new();
        self.state.send_modify(|state| {
            state.is_paced = true;
            readers = std::mem::take(&mut state.readers);
        });
        readers
    }

    pub fn has_begun(&self) -> bool {
        self.state.borrow().head.is_some()
    }

    /// Gives up `work` when the last reader leaves, unless the file is wanted for the cache.
    pub async fn while_wanted<T>(
        &self,
        is_for_cache: bool,
        work: impl Future<Output = Result<T, impl Into<TransferError>>>,
    ) -> Result<T, TransferError> {
        tokio::select! {
            biased;
            () = self.abandoned(), if !is_for_cache => Err(TransferError::Abandoned),
            outcome = work => outcome.map_err(Into::into),
        }
    }

    /// Ends the transfer when its last reader has left, and then returns.
    async fn abandoned(&self) {
        loop {
            self.state.closed().await;
            let has_ended = self.state.send_if_modified(|state| {
                let is_unread = self.state.receiver_count() == 0;
                if is_unread {
                    state.end = Some((Instant::now(), Err(TransferError::Abandoned)));
                }
                is_unread
            });
            if has_ended {
                return;
            }
        }
    }
}

impl PacedReader {
    /// `None` if the reader has left or stalled.
    pub async fn send(self, piece: Piece) -> Option<Self> {
        loop {
            let before = self.position.load(Relaxed);
            match timeout(STALL_TIMEOUT, self.pieces.send(piece.clone())).await {
                Ok(sent) => return sent.is_ok().then_some(self),
                // It is still working through the segments.
                Err(_) if self.position.load(Relaxed) != before => {}
                Err(_) => return None,
            }
        }
    }
}

impl Subscription {
    /// `None` when the registry has no such file.
    pub async fn head(&mut self) -> Result<Option<Head>, TransferError> {
        let state = self.wait_for(|state| state.head.is_some()).await?;
        Ok(state.head)
    }

    /// The last piece comes only once length and digest have proved right. It may be cancelled and
    /// called again, and no bytes are lost.
    pub async fn next(&mut self) -> Result<Piece, TransferError> {
        let position = self.position.load(Relaxed);
        let (segment, sha256) = {
            let is_ready = |state: &State| position < state.segments.len() || state.is_paced;
            let state = self.wait_for(is_ready).await?;
            let is_last = !state.is_paced && position + 1 == state.segments.len();
            let sha256 = match &state.end {
                Some((_, Ok(sha256))) if is_last => *sha256,
                _ => None,
            };
            (state.segments.get(position).cloned(), sha256)
        };
        let bytes = match segment {
            Some(Segment::Memory(bytes)) => bytes,
            Some(Segment::Disk(extent)) => {
                let chunk = extent.read_chunk(self.offset).await;
                let chunk = chunk.map_err(|error| TransferError::Disk(error.into()))?;
                self.offset += chunk.len() as u64;
                if self.offset < extent.len() {
                    return Ok(Piece::More(chunk));
                }
                self.offset = 0;
                chunk
            }
            None => return self.next_paced().await,
        };
        self.position.store(position + 1, Relaxed);
        Ok(match sha256 {
            Some(sha256) => Piece::Last(bytes, sha256),
            None => Piece::More(bytes),
        })
    }

    /// Known once the writer has the whole file, however far this reader is.
    pub fn sha256(&self) -> Option<Sha256> {
        *self.state.borrow().end.as_ref()?.1.as_ref().ok()?
    }

    /// Gives the digest when the transfer ends, or nothing if it fails. It is no reader, so it does
    /// not keep the transfer going.
    pub fn sha256_later(&self) -> oneshot::Receiver<Sha256> {
        let (sender, receiver) = oneshot::channel();
        self.transfer.state.send_if_modified(|state| {
            state.digest_waiters.push(sender);
            state.tell_digest();
            false
        });
        receiver
    }

    /// Known once the last piece has come.
    pub fn content(&self) -> Option<&FileContent> {
        self.transfer.content.get()
    }

    pub fn into_stream(self) -> impl Stream<Item = Result<Bytes, TransferError>> + Send {
        stream::try_unfold(Some(self), |subscription| async move {
            let Some(mut subscription) = subscription else {
                return Ok(None);
            };
            Ok(Some(match subscription.next().await? {
                Piece::More(bytes) => (bytes, Some(subscription)),
                Piece::Last(bytes, _) => (bytes, None),
            }))
        })
    }

    async fn next_paced(&mut self) -> Result<Piece, TransferError> {
        let piece = self.paced.recv().await;
        piece.ok_or_else(|| match &self.state.borrow().end {
            Some((_, Err(error))) => error.clone(),
            _ => TransferError::Stalled,
        })
    }

    /// Also returns when the transfer has ended.
    async fn wait_for(
        &mut self,
        is_ready: impl Fn(&State) -> bool,
    ) -> Result<watch::Ref<'_, State>, TransferError> {
        let waiting = (self.state).wait_for(|state| state.end.is_some() || is_ready(state));
        let state = waiting.await.expect("a subscription keeps its transfer");
        match &state.end {
            Some((_, Err(error))) => Err(error.clone()),
            _ => Ok(state),
        }
    }
}
