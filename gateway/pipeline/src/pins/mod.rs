//! Holding each public file to the content that it had when we first served it.
//!
//! The pins are in the database. A replica remembers those of the packages that it has used lately,
//! and always holds the *disputed* ones: those under whose name other content has been seen. Only a
//! disputed pin can change, so a remembered one needs no second look.

mod changed;
mod disputes;
mod listed;
mod memory;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use gateway_model::{
    FileContent, FileKey, FilePin, Observation, PackageName, Seen, Sha256, Version,
};
use gateway_protocols::{FileSource, Upstream};
use gateway_upstream::{Freshness, Remote, Session};
use parking_lot::Mutex;
use sha2::Digest;

pub use self::changed::Changed;
pub(crate) use self::listed::{has_wrong_digest, is_listed_as_pinned, listed_content, listed_file};
use self::{disputes::Disputes, memory::Memory};
use crate::ports::PinStore;

/// A listing that contradicts a pin is read again, unless it is this recent.
const RECENT_LISTING: Duration = Duration::from_secs(3);

pub struct Pins {
    store: Arc<dyn PinStore>,
    memory: Memory,
    disputes: Disputes,
    /// Held while a pin is made, so that of two transfers of one file only the first makes it.
    pinning: Mutex<()>,
}

impl Pins {
    pub(crate) fn new(store: Arc<dyn PinStore>, memory_bytes: u64) -> Self {
        Self {
            store,
            memory: Memory::new(memory_bytes),
            disputes: Disputes::default(),
            pinning: Mutex::default(),
        }
    }

    /// The counted size of the pins in memory.
    pub(crate) fn bytes(&self) -> u64 {
        self.memory.bytes()
    }

    /// Takes in a disputed pin from the database. They may come in any order, and more than once.
    pub fn follow(&self, pin: FilePin) {
        self.disputes.follow(pin);
    }

    /// Grows whenever a dispute begins or changes, which outdates remembered answers.
    pub(crate) fn epoch(&self) -> u64 {
        self.disputes.epoch()
    }

    pub(crate) fn disputed(&self, name: &PackageName) -> Vec<Arc<FilePin>> {
        self.disputes.of_package(name)
    }

    /// The epoch since which a disputed pin has had its content.
    pub(crate) fn disputed_since(&self, file: &FileKey) -> Option<u64> {
        Some(self.disputes.get(file)?.since_epoch)
    }

    /// Does not ask the database.
    pub(crate) fn known(&self, file: &FileKey) -> Option<Arc<FilePin>> {
        let disputed = self.disputes.get(file).map(|dispute| dispute.pin);
        disputed.or_else(|| self.memory.get(file))
    }

    /// Of all registries. Does not ask the database.
    pub(crate) fn known_of(&self, name: &PackageName) -> Vec<Arc<FilePin>> {
        let (disputed, mut pins) = (self.disputed(name), self.memory.of_package(name));
        pins.retain(|pin| disputed.iter().all(|other| other.file != pin.file));
        pins.extend(disputed);
        pins
    }

    /// Reads a package's pins from the database, and says whether that answered.
    pub(crate) async fn load(&self, name: &PackageName) -> bool {
        let Some(stored) = self.store.pins(name).await else {
            return false;
        };
        for pin in stored.iter().filter(|pin| pin.generation.is_some()) {
            self.follow(pin.clone());
        }
        self.memory.load(name, stored);
        true
    }

    /// Asks the database for this file alone, unless its pin is in memory.
    pub(crate) async fn find(&self, file: &FileKey) -> Option<Arc<FilePin>> {
        if self.known(file).is_none()
            && let Some(stored) = self.store.pin(file).await
        {
            if stored.generation.is_some() {
                self.follow(stored.clone());
            }
            self.memory.insert(stored);
        }
        self.known(file)
    }

    /// As [`Self::find`], but reads the whole package, and takes its "no pin" from up to `age` ago.
    pub(crate) async fn find_within(&self, file: &FileKey, age: Duration) -> Option<Arc<FilePin>> {
        let name = &file.release.name;
        if self.known(file).is_none() && !self.memory.was_loaded_within(name, age) {
            self.load(name).await;
        }
        self.known(file)
    }

    /// Whether this replica has reported `content` in place of the file's pin.
    pub(crate) fn has_reported(&self, file: &FileKey, content: &FileContent) -> bool {
        let reported = self.disputes.get(file).and_then(|it| it.reported);
        reported.is_some_and(|it| it.is_same_as(content))
    }

    /// Pins `content`, which is being served. Fails with the pin if that has other content.
    pub(crate) fn serve(
        &self,
        remote: &Remote,
        file: &FileKey,
        content: &FileContent,
        was_certain: bool,
    ) -> Result<(), Arc<FilePin>> {
        let _pinning = self.pinning.lock();
        let (known, seen) = (self.known(file), Seen::Served { was_certain });
        let first = || FilePin::new(file.clone(), content.clone());
        let mut pin = known.as_deref().cloned().unwrap_or_else(first);
        if pin.observe(seen, content) {
            return Err(Arc::new(pin));
        }
        if known.as_deref() != Some(&pin) {
            self.disputes.complete(file, seen, content);
            self.memory.insert(pin);
            self.save(remote, file, seen, content);
        }
        Ok(())
    }

    /// Compares what was seen with its pin, and reports what the other replicas may not know yet.
    pub(crate) fn check(
        &self,
        remote: &Remote,
        pin: &Arc<FilePin>,
        seen: Seen,
        content: &FileContent,
    ) -> Result<(), Changed> {
        let pin = self.known(&pin.file).unwrap_or_else(|| Arc::clone(pin));
        let is_restored = seen == Seen::Fetched && pin.is_replaced;
        if !is_restored && !pin.content.differs_from(content) {
            return Ok(());
        }
        let outcome = self.disputes.observe(&pin, seen, content);
        if outcome.is_first {
            // The pin itself may have been dropped from a full queue during an outage.
            let was_certain = pin.was_certain;
            let served = Seen::Served { was_certain };
            self.save(remote, &pin.file, served, &pin.content);
        }
        if outcome.is_news {
            self.save(remote, &pin.file, seen, content);
        }
        if !outcome.differs {
            return Ok(());
        }
        let changed = Changed::new(&outcome.pin, Some(content));
        if outcome.is_news {
            let (name, version) = (&pin.file.release.name, &pin.file.release.version);
            tracing::warn!(remote = %remote.key(), "{name} {version}: {changed}");
        }
        Err(changed)
    }

    /// Holds what the registry says of a file against its pin. Nothing is refused on an old listing,
    /// so this may return another place for the file than `located`.
    pub(crate) async fn admit(
        &self,
        session: &Session,
        pin: &Arc<FilePin>,
        located: Option<FileSource>,
    ) -> Result<Option<FileSource>, Changed> {
        let remote = session.remote();
        let content = |source: &FileSource| listed_content(remote, pin, source);
        if (located.as_ref()).is_some_and(|it| !pin.content.differs_from(&content(it))) {
            return Ok(located);
        }
        if !remote.protocol().lists_digests() {
            // The digest is from a checksum file that has just been fetched.
            if let Some(source) = &located {
                self.check(remote, pin, Seen::Fetched, &content(source))?;
            }
            return Ok(located);
        }
        let session = self.afresh(session, &pin.file);
        let listing = session.listing(&pin.file.release.name).await.ok().flatten();
        let listed = (listing.as_deref()).and_then(|it| listed_file(remote, it, &pin.file));
        let source = listed.cloned().or(located);
        if let Some(source) = &source {
            self.check(remote, pin, Seen::Listed, &content(source))?;
        }
        Ok(source)
    }

    /// A session that takes only recent metadata, and none from before `file` was last accepted.
    pub(crate) fn afresh(&self, session: &Session, file: &FileKey) -> Session {
        let accepted = self.disputes.get(file).filter(|it| it.pin.is_accepted);
        let recent = Instant::now().checked_sub(RECENT_LISTING);
        let since = accepted.map(|dispute| dispute.since).max(recent);
        let freshness = since.map_or(Freshness::Current, Freshness::Since);
        Session::new(
            Arc::clone(session.remote()),
            session.reader().fork(freshness),
        )
    }

    /// `files` stands for the files of a release. The result also changes when Security accepts
    /// other content for one of them, so that facts are read again.
    pub(crate) fn with_acceptances(
        &self,
        name: &PackageName,
        version: &Version,
        files: Sha256,
    ) -> Sha256 {
        let mut accepted = self.disputed(name);
        accepted.retain(|pin| pin.is_accepted && pin.file.release.version == *version);
        accepted.sort_by(|a, b| a.file.file_name.cmp(&b.file.file_name));
        accepted.iter().fold(files, |files, pin| {
            let label = pin.content.label_beside(&pin.content);
            let hasher = sha2::Sha256::new_with_prefix(files.0);
            Sha256(hasher.chain_update(label).finalize().into())
        })
    }

    pub(crate) fn save(&self, remote: &Remote, file: &FileKey, seen: Seen, content: &FileContent) {
        self.store.save(Observation {
            file: file.clone(),
            remote: Arc::clone(remote.key()),
            content: content.clone(),
            seen,
        });
    }
}
