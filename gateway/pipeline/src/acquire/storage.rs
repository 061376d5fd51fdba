//! What is kept of a file after its download: its bytes in the cache, and its pin.

use std::sync::{Arc, OnceLock};

use chrono::Utc;
use gateway_cache::{Cache, FileId, Fill, Hit};
use gateway_model::FilePin;

use super::target::Target;
use crate::{pins::Pins, ports::Ports};

pub(crate) struct Storage {
    cache: Arc<OnceLock<Arc<Cache>>>,
    pub pins: Pins,
}

impl Storage {
    pub(super) fn new(ports: &Ports, pin_bytes: u64) -> Self {
        Self {
            cache: Arc::clone(&ports.cache),
            pins: Pins::new(Arc::clone(&ports.pins), pin_bytes),
        }
    }

    pub fn lookup(&self, file: FileId) -> Option<Hit> {
        self.cache.get()?.lookup(file, Utc::now())
    }

    pub fn is_cached(&self, target: &Target) -> bool {
        (self.cache.get()).is_some_and(|cache| cache.contains(&target.key()))
    }

    /// Whether this replica knows, without asking, that the file has been served.
    pub fn was_served_here(&self, target: &Target) -> bool {
        self.is_cached(target) || is_of(target, self.pins.known(&target.served_as()))
    }

    /// Asks the database whether any replica has served the file.
    pub async fn was_served_anywhere(&self, target: &Target) -> bool {
        is_of(target, self.pins.find(&target.served_as()).await)
    }

    pub fn cache(&self) -> Option<&Cache> {
        self.cache.get().map(Arc::as_ref)
    }

    pub(super) fn is_cache_on(&self) -> bool {
        self.cache.get().is_some_and(|cache| cache.limits().enabled)
    }

    /// `None` when the cache will not store the file.
    pub(super) fn begin_fill(&self, target: &Target, length: Option<u64>) -> Option<Fill> {
        let cache = self.cache.get()?;
        cache.begin_fill(&target.key(), length, Utc::now()).ok()
    }
}

fn is_of(target: &Target, pin: Option<Arc<FilePin>>) -> bool {
    pin.is_some_and(|pin| pin.was_certain && target.is_named_by(&pin.content))
}
