//! Making sure that a cached file is the pinned one.
//!
//! A transfer is checked before it is stored. A copy can still be wrong, or have no pin: it may be
//! older than its pin, or than this process, and another replica may have pinned other bytes first.
//! So each copy carries the epoch of the pins in which it was last checked. One whose pin is
//! in memory is checked before it is served, unless it is large and looks right. Any other is checked
//! in the background.

use std::{sync::Arc, time::Duration};

use futures::future::join_all;
use gateway_cache::{Cache, Content, FileId, Hit};
use gateway_model::{DigestAlgorithm, FileContent, FilePin, Seen, Sha256};
use gateway_protocols::Upstream;
use gateway_upstream::{Freshness, Hashers, Reader, Session, Upstreams};
use tokio::{
    sync::{Semaphore, mpsc},
    time::{sleep, timeout},
};

use super::{storage::Storage, target::Target};
use crate::{fallback::LISTING_WAIT, pins::listed_file};

/// Beyond this many, a copy waits for a later download.
const MOST_WAITING: usize = 10_000;
const BATCH: usize = 200;
/// Leaves the processors and the database to downloads after a restart.
const PAUSE: Duration = Duration::from_millis(100);
/// Lower than any epoch of the pins.
const QUEUED: u64 = 1;
/// A download waits for this much to be hashed, even if nothing speaks against the copy.
const QUICK_BYTES: u64 = 4 << 20;

pub(crate) struct Copies {
    storage: Arc<Storage>,
    reader: Reader,
    waiting: mpsc::Sender<Target>,
    /// One at a time, so that many hits on one file hash it once.
    hashing: Semaphore,
}

impl Copies {
    pub(super) fn start(storage: Arc<Storage>, upstreams: &Upstreams) -> Self {
        let (waiting, mut queue) = mpsc::channel::<Target>(MOST_WAITING);
        let (weak, reader) = (Arc::downgrade(&storage), upstreams.reader());
        upstreams.workers().spawn(async move {
            let mut batch = Vec::new();
            while queue.recv_many(&mut batch, BATCH).await > 0
                && let Some(storage) = weak.upgrade()
            {
                let files: Vec<_> = batch.iter().map(Target::served_as).collect();
                let lookups: Vec<_> = files.iter().map(|it| storage.pins.find(it)).collect();
                join_all(lookups).await;
                for target in batch.drain(..) {
                    check(&storage, &reader, &target).await;
                }
                drop(storage);
                sleep(PAUSE).await;
            }
        });
        Self {
            storage,
            reader: upstreams.reader(),
            waiting,
            hashing: Semaphore::new(1),
        }
    }

    /// Removes a copy that contradicts a pin in memory. Asks nobody.
    pub async fn drop_if_outdated(&self, target: &Target) {
        if self.is_due(target) {
            // Boxed to keep the future of a download small.
            Box::pin(self.check(target)).await;
        }
    }

    pub fn is_checked(&self, target: &Target) -> bool {
        self.mark(target) > Some(QUEUED)
    }

    /// Whether an unchecked copy has another length or name than `pin` gives. Nothing is read.
    pub fn is_suspect(&self, target: &Target, pin: &FilePin) -> bool {
        let is_unlike = |hit: Hit| {
            pin.content.size.is_some_and(|size| size != hit.length())
                || !target.is_named_by(&pin.content)
        };
        !self.is_checked(target) && self.inspect(target).is_some_and(is_unlike)
    }

    /// Has the copy checked in the background, unless this process has done that.
    pub fn check_later(&self, target: &Target) {
        let id = target.id();
        if let Some(cache) = self.storage.cache()
            && cache.checked(id) == Some(0)
            && self.waiting.try_send(target.clone()).is_ok()
        {
            cache.mark_checked(id, QUEUED);
        }
    }

    /// Pins the copy, or removes it if the pin has other content. Takes only the pins in memory.
    pub async fn check(&self, target: &Target) {
        check(&self.storage, &self.reader, target).await;
    }

    /// A cached file, without counting as a use of it.
    pub fn inspect(&self, target: &Target) -> Option<Hit> {
        self.storage.cache()?.inspect(target.id())
    }

    /// Hashes a copy that has not been hashed in this process.
    pub async fn sha256(&self, id: FileId) -> Option<Sha256> {
        let _permit = self.hashing.acquire().await;
        let cache = self.storage.cache()?;
        let hit = cache.inspect(id)?;
        if hit.sha256().is_none() {
            read(cache, id, hit, Hashers::new([]), FileContent::default()).await;
        }
        cache.inspect(id)?.sha256()
    }

    pub fn remove(&self, target: &Target) {
        if let Some(cache) = self.storage.cache() {
            cache.remove(target.id());
        }
    }

    fn is_due(&self, target: &Target) -> bool {
        let (pins, Some(mark)) = (&self.storage.pins, self.mark(target)) else {
            return false;
        };
        if mark > QUEUED && pins.disputed(&target.name).is_empty() {
            return false;
        }
        let file = target.served_as();
        if let Some(since) = pins.disputed_since(&file) {
            return mark < since;
        }
        let is_quick = || (self.inspect(target)).is_some_and(|it| it.length() <= QUICK_BYTES);
        let is_worth_it = |pin: Arc<FilePin>| is_quick() || self.is_suspect(target, &pin);
        mark <= QUEUED && pins.known(&file).is_some_and(is_worth_it)
    }

    fn mark(&self, target: &Target) -> Option<u64> {
        self.storage.cache()?.checked(target.id())
    }
}

async fn check(storage: &Storage, reader: &Reader, target: &Target) {
    let (pins, file, id) = (&storage.pins, target.served_as(), target.id());
    let Some((cache, hit)) = storage.cache().and_then(|it| Some((it, it.inspect(id)?))) else {
        return;
    };
    let mut content = FileContent::default();
    if let Some((_, named)) = target.pinned_as() {
        let pin = pins.known(&file);
        let mut wanted = target.wanted_digests(pin.as_deref());
        if pin.is_none() && named.commit.is_some() {
            wanted.extend(listed_algorithm(reader, target).await);
        }
        let hashers = Hashers::new(wanted);
        let Some(read) = read(cache, id, hit, hashers, named).await else {
            return;
        };
        content = read;
    }
    let epoch = pins.epoch();
    let Err(pin) = pins.serve(&target.remote, &file, &content, true) else {
        return cache.mark_checked(id, epoch);
    };
    cache.remove(id);
    // What Security has replaced is no news.
    if !pin.is_accepted {
        let served = Seen::Served { was_certain: true };
        pins.check(&target.remote, &pin, served, &content).ok();
    }
}

/// The kind of digest that the listing gives. It shows that an archive is not built on demand.
async fn listed_algorithm(reader: &Reader, target: &Target) -> Option<DigestAlgorithm> {
    let session = Session::new(Arc::clone(&target.remote), reader.fork(Freshness::Kept));
    let answer = timeout(LISTING_WAIT, session.listing(&target.name)).await;
    let listing = answer.ok()?.ok()??;
    let listed = listed_file(&target.remote, &listing, &target.served_as())?;
    Some(listed.digest.as_ref()?.algorithm)
}

/// `None` if the file cannot be read. The cache has then dropped it.
async fn read(
    cache: &Cache,
    id: FileId,
    hit: Hit,
    mut hashers: Hashers,
    named: FileContent,
) -> Option<FileContent> {
    let size = hit.length();
    match hit.read(0..size).await.ok()? {
        Content::Whole(bytes) => hashers.update(&bytes),
        Content::Chunks(mut chunks) => {
            while let Some(chunk) = chunks.next_chunk().await.ok()? {
                hashers.update(&chunk);
                tokio::task::yield_now().await;
            }
        }
    }
    let digests = hashers.digests();
    let sha256 = digests
        .iter()
        .find(|it| it.algorithm == DigestAlgorithm::Sha256)?;
    cache.note_sha256(id, Sha256((*sha256.bytes).try_into().ok()?));
    Some(FileContent {
        size: Some(size),
        ..named.with_digests(&digests)
    })
}
