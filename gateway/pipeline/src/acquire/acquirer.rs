//! Finding the running transfer of a file, or starting one.

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use futures::FutureExt;
use gateway_cache::{FileId, TemporarySpace};
use gateway_protocols::{FileSource, UpstreamError};
use gateway_upstream::{Freshness, Purpose, Reader, Session, Upstreams, Workers, step};
use parking_lot::Mutex;
use tracing::Instrument;

use super::{
    copies::Copies,
    storage::Storage,
    target::Target,
    transfer::{Subscription, Transfer},
    writer::{Keep, Origin, Writer},
};
use crate::{ports::Ports, settings::Settings};

/// A download and the reading of a fact share bytes that were fetched this recently.
const FACT_GRACE: Duration = Duration::from_secs(10);

/// By the remote's serial and the file.
type Slots = Mutex<HashMap<(u64, FileId), Weak<Slot>>>;

pub(crate) struct Acquirer {
    pub storage: Arc<Storage>,
    pub copies: Copies,
    /// The largest file that is read for a fact.
    pub(super) archive_bytes: u64,
    pub(super) temporary_dir: PathBuf,
    slots: Arc<Slots>,
    temporary: Arc<TemporarySpace>,
    network: Workers,
    /// Forked for each transfer.
    reader: Reader,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Intent {
    /// For a client, and the file may be kept.
    SendAndKeep,
    /// For a client. The file is pinned, but not stored.
    SendAndPin,
    Send,
    /// The file has not been allowed yet, so nothing of it is kept.
    ReadFact(Purpose),
}

impl Intent {
    fn keep(self) -> Keep {
        match self {
            Self::SendAndKeep => Keep::PinAndBytes,
            Self::SendAndPin => Keep::Pin,
            Self::Send | Self::ReadFact(_) => Keep::Nothing,
        }
    }

    fn purpose(self) -> Purpose {
        match self {
            Self::SendAndKeep | Self::SendAndPin | Self::Send => Purpose::Serving,
            Self::ReadFact(purpose) => purpose,
        }
    }
}

/// A request's interest in a file. A transfer that ends while the hold exists can still be read, so
/// a fact that is read from the file and the download after it share one fetch.
#[derive(Clone)]
pub(crate) struct Hold {
    slot: Arc<Slot>,
    since: Instant,
}

/// Exists while a request holds the file or a transfer of it runs.
struct Slot {
    latest: Mutex<Option<(Arc<Transfer>, Intent)>>,
    key: (u64, FileId),
    slots: Arc<Slots>,
}

pub(crate) struct Acquired {
    pub subscription: Subscription,
    /// This call started the transfer.
    pub is_first: bool,
}

impl Acquirer {
    pub fn new(settings: &Settings, upstreams: &Upstreams, ports: &Ports) -> Self {
        let directory = settings.temporary_dir.clone();
        let storage = Arc::new(Storage::new(ports, settings.pin_bytes));
        Self {
            copies: Copies::start(Arc::clone(&storage), upstreams),
            storage,
            reader: upstreams.reader(),
            temporary_dir: settings.temporary_dir.clone(),
            archive_bytes: upstreams.limits().document_bytes,
            slots: Arc::default(),
            temporary: TemporarySpace::new(directory, settings.temporary_bytes),
            network: upstreams.network().clone(),
        }
    }

    pub fn hold(&self, target: &Target) -> Hold {
        let key = (target.remote.serial(), target.id());
        let mut slots = self.slots.lock();
        let slot = slots.get(&key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let slot = Arc::new(Slot {
                latest: Mutex::default(),
                key,
                slots: Arc::clone(&self.slots),
            });
            slots.insert(key, Arc::downgrade(&slot));
            slot
        });
        let since = Instant::now();
        Hold { slot, since }
    }

    /// Verified bytes of `target`, which `hold` is for. `locate` runs only if the registry has to
    /// be asked.
    pub fn acquire(
        &self,
        hold: &Hold,
        target: Target,
        intent: Intent,
        locate: impl Future<Output = Result<Option<FileSource>, UpstreamError>> + Send + 'static,
    ) -> Acquired {
        let mut latest = hold.slot.latest.lock();
        let origin = match latest.as_ref().and_then(|it| hold.subscribe(it, intent)) {
            Some((earlier, its_intent)) if its_intent.keep() < intent.keep() => {
                Origin::Transfer(earlier)
            }
            Some((subscription, _)) => {
                return Acquired {
                    subscription,
                    is_first: false,
                };
            }
            None => {
                let reader = self.reader.fork(Freshness::Current);
                let reader = reader.with_purpose(intent.purpose());
                Origin::Registry {
                    locate: locate.boxed(),
                    session: Session::new(Arc::clone(&target.remote), reader),
                }
            }
        };
        let (transfer, subscription) = Transfer::new(self.temporary.file());
        *latest = Some((Arc::clone(&transfer), intent));
        let writer = Writer {
            transfer,
            target,
            storage: Arc::clone(&self.storage),
            keep: intent.keep(),
        };
        let slot = Arc::clone(&hold.slot);
        let writing = Box::pin(writer.run(origin)).map(|()| drop(slot));
        self.network
            .spawn(writing.instrument(step!("transfer").or_current()));
        Acquired {
            subscription,
            is_first: true,
        }
    }
}

impl Hold {
    /// A transfer that ended before the hold began is not read: the file may have changed since.
    fn subscribe(
        &self,
        (transfer, its_intent): &(Arc<Transfer>, Intent),
        intent: Intent,
    ) -> Option<(Subscription, Intent)> {
        let grace = match (its_intent, intent) {
            (Intent::ReadFact(_), _) | (_, Intent::ReadFact(_)) => FACT_GRACE,
            _ => Duration::ZERO,
        };
        let subscription = transfer.subscribe(|ended| self.since <= ended + grace)?;
        Some((subscription, *its_intent))
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let mut slots = self.slots.lock();
        // A new slot may have taken the key already.
        if slots
            .get(&self.key)
            .is_some_and(|it| it.strong_count() == 0)
        {
            slots.remove(&self.key);
        }
    }
}
