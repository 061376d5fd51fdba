//! What a cached value was made from, and so how long it holds.

use std::{
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use gateway_protocols::UpstreamError;
use itertools::Itertools;
use parking_lot::Mutex;
use url::Url;

/// Nothing is reused for longer than this without being made again.
pub(crate) const LONGEST_RENEWAL: Duration = Duration::from_hours(24);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Lifetime {
    /// When the registry was last asked, whether or not it answered.
    pub asked: Instant,
    /// When the registry last gave this answer.
    pub confirmed: SystemTime,
    pub expires: Instant,
    /// Until then, an expired value holds again if none of its documents has changed.
    pub renewable_until: SystemTime,
    /// After this, it is too old even for [`Freshness::Kept`](crate::Freshness::Kept).
    pub kept_until: Option<SystemTime>,
    /// The registry is failing, and this is its last good answer.
    pub is_fallback: bool,
}

impl Lifetime {
    pub(crate) fn from_now(length: Duration) -> Self {
        let (asked, confirmed) = (Instant::now(), SystemTime::now());
        Self {
            asked,
            confirmed,
            expires: asked + length,
            renewable_until: confirmed + LONGEST_RENEWAL,
            kept_until: None,
            is_fallback: false,
        }
    }

    pub fn has_expired(&self) -> bool {
        self.expires <= Instant::now()
    }

    /// How long ago the registry last gave this answer.
    pub fn age(&self) -> Duration {
        self.confirmed.elapsed().unwrap_or_default()
    }

    fn shortest(self, other: Self) -> Self {
        Self {
            asked: self.asked.min(other.asked),
            confirmed: self.confirmed.min(other.confirmed),
            expires: self.expires.min(other.expires),
            renewable_until: self.renewable_until.min(other.renewable_until),
            kept_until: self.kept_until.into_iter().chain(other.kept_until).min(),
            is_fallback: self.is_fallback || other.is_fallback,
        }
    }
}

/// One document, as it was when it was read.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Source {
    /// The remote's serial.
    pub remote: u64,
    pub url: Url,
    pub accept: &'static str,
    /// A hash of the document, or `None` if the registry had none.
    pub content: Option<u64>,
}

/// A value with what it depends on.
#[derive(Debug)]
pub(crate) struct Dated<V> {
    pub value: V,
    pub lifetime: Lifetime,
    pub sources: Arc<[Source]>,
}

/// Collects what a piece of work reads. The work's result holds as long as all of that does.
#[derive(Debug)]
pub struct Dependencies(Mutex<Collected>);

#[derive(Debug, Clone)]
struct Collected {
    began: Instant,
    lifetime: Lifetime,
    sources: Vec<Arc<[Source]>>,
    is_outdated: bool,
    has_failure: bool,
    /// The last error by which a registry blocked a package or asked for a wait.
    objection: Option<UpstreamError>,
}

impl Dependencies {
    pub(crate) fn new(longest: Duration) -> Self {
        let lifetime = Lifetime::from_now(longest);
        Self(Mutex::new(Collected {
            began: lifetime.asked,
            lifetime,
            sources: Vec::new(),
            is_outdated: false,
            has_failure: false,
            objection: None,
        }))
    }

    pub fn lifetime(&self) -> Lifetime {
        self.0.lock().lifetime
    }

    /// Whether a kept answer was read where a current one might have differed.
    pub fn is_outdated(&self) -> bool {
        self.0.lock().is_outdated
    }

    pub fn mark_outdated(&self) {
        self.0.lock().is_outdated = true;
    }

    /// For a dependency that is no document, so that an unchanged registry does not renew it.
    pub fn expire_at(&self, moment: SystemTime) {
        let left = moment.duration_since(SystemTime::now()).unwrap_or_default();
        let lifetime = &mut self.0.lock().lifetime;
        lifetime.renewable_until = lifetime.renewable_until.min(moment);
        lifetime.expires = (lifetime.expires).min(Instant::now() + left.min(LONGEST_RENEWAL));
    }

    pub fn expire_within(&self, length: Duration) {
        self.expire_at(SystemTime::now() + length.min(LONGEST_RENEWAL));
    }

    pub fn has_failure(&self) -> bool {
        self.0.lock().has_failure
    }

    /// Something could not be read. A result that was made without it expires at once.
    pub fn note_failure(&self) {
        self.0.lock().has_failure = true;
        self.expire_within(Duration::ZERO);
    }

    /// As [`Self::note_failure`], for a registry's error.
    pub(crate) fn note_error(&self, error: &UpstreamError) {
        if let UpstreamError::Refused { .. } | UpstreamError::Throttled { .. } = error {
            self.0.lock().objection = Some(error.clone());
        }
        self.note_failure();
    }

    /// The error by which the remote with that key blocked a package or asked for a wait, if it did.
    pub fn objection_of(&self, key: &str) -> Option<UpstreamError> {
        use UpstreamError::{Refused, Throttled};
        let objection = self.0.lock().objection.clone();
        objection.filter(
            |it| matches!(it, Refused { remote, .. } | Throttled { remote, .. } if **remote == *key),
        )
    }

    /// The serial of the remote whose document was read, if that was fetched before the work began.
    pub fn spared_remote(&self) -> Option<u64> {
        let collected = self.0.lock();
        let mut sources = collected.sources.iter().flat_map(|part| part.iter());
        let supplier = sources.find(|source| source.content.is_some())?;
        (collected.lifetime.asked < collected.began).then_some(supplier.remote)
    }

    /// Adds all that `other` has collected.
    pub fn absorb(&self, other: &Self) {
        let other = other.0.lock().clone();
        let mut collected = self.0.lock();
        collected.lifetime = collected.lifetime.shortest(other.lifetime);
        collected.sources.extend(other.sources);
        collected.is_outdated |= other.is_outdated;
        collected.has_failure |= other.has_failure;
        collected.objection = other.objection.or(collected.objection.take());
    }

    pub(crate) fn include<V>(&self, part: &Dated<V>) {
        let mut collected = self.0.lock();
        collected.lifetime = collected.lifetime.shortest(part.lifetime);
        collected.sources.push(Arc::clone(&part.sources));
    }

    pub(crate) fn date<V>(&self, value: V) -> Dated<V> {
        let collected = self.0.lock();
        let sources = collected.sources.iter().flat_map(|part| part.iter());
        Dated {
            value,
            lifetime: collected.lifetime,
            sources: sources.unique().cloned().collect(),
        }
    }
}
