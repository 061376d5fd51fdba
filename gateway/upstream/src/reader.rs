//! Reading through the caches, as fresh as a request needs.

use std::{
    hash::Hash,
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use futures::future::join_all;
use gateway_model::Visibility;
use gateway_protocols::UpstreamError;
use tracing::Instrument;
use url::Url;

use crate::{
    dependencies::{Dated, Dependencies, Lifetime, Source},
    documents,
    held::Held,
    limits::RECHECK_INTERVAL,
    memo::{Entry, Inputs, Memo, Memoizable},
    remote::Remote,
    step,
    transport::Purpose,
};

/// Which answers will do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Freshness {
    /// Those that have not expired.
    Current,
    /// Those that have not expired, and were asked for after this moment.
    Since(Instant),
    /// The last answer, from memory or disk, without waiting for a registry that has given one. An
    /// expired answer is refreshed in the background.
    Kept,
}

impl Freshness {
    pub fn within(age: Duration) -> Self {
        Instant::now()
            .checked_sub(age)
            .map_or(Self::Current, Self::Since)
    }

    fn accepts(self, lifetime: &Lifetime) -> bool {
        match self {
            Self::Current => !lifetime.has_expired(),
            Self::Since(moment) => !lifetime.has_expired() && moment <= lifetime.asked,
            Self::Kept => {
                !lifetime.has_expired()
                    || (lifetime.kept_until).is_none_or(|until| SystemTime::now() < until)
            }
        }
    }

    fn inputs(self) -> Inputs {
        match self {
            Self::Current | Self::Since(_) => Inputs::Current,
            Self::Kept => Inputs::Kept,
        }
    }
}

/// Reads for one piece of work, and collects its [`Dependencies`]. Clones collect together.
#[derive(Clone)]
pub struct Reader {
    dependencies: Arc<Dependencies>,
    ttl: Duration,
    freshness: Freshness,
    purpose: Purpose,
    /// Set if it makes a memo's entry, which other requests may be waiting for: when the outermost
    /// such work began.
    nested_since: Option<Instant>,
    /// Documents that failed a moment ago, in a renewal. They are not waited for twice.
    failures: Option<Arc<[(Source, UpstreamError)]>>,
}

impl Reader {
    pub(crate) fn new(ttl: Duration) -> Self {
        Self {
            dependencies: Arc::new(Dependencies::new(ttl)),
            ttl,
            freshness: Freshness::Current,
            purpose: Purpose::Serving,
            nested_since: None,
            failures: None,
        }
    }

    pub fn dependencies(&self) -> &Dependencies {
        &self.dependencies
    }

    pub fn freshness(&self) -> Freshness {
        self.freshness
    }

    pub fn purpose(&self) -> Purpose {
        self.purpose
    }

    #[must_use]
    pub fn with_purpose(self, purpose: Purpose) -> Self {
        Self { purpose, ..self }
    }

    #[must_use]
    pub fn with_freshness(self, freshness: Freshness) -> Self {
        Self { freshness, ..self }
    }

    /// A reader that collects its own dependencies.
    #[must_use]
    pub fn fork(&self, freshness: Freshness) -> Self {
        Self {
            dependencies: Arc::new(Dependencies::new(self.ttl)),
            freshness,
            ..self.clone()
        }
    }

    /// For what was learnt from something that cannot be revalidated as a document can.
    pub fn expire_with_metadata(&self) {
        self.dependencies.expire_within(self.ttl);
    }

    /// The result of `make`, shared with all who ask for `key`.
    ///
    /// `make` must read only from `remotes`, and only through the reader that it is given. The
    /// result then holds until the first thing that it read expires. After that it is renewed
    /// without calling `make`, if the registries give the same documents again.
    pub async fn memoized<K, V, F>(
        &self,
        memo: &Memo<K, V>,
        key: K,
        remotes: &[Arc<Remote>],
        make: impl Fn(Self) -> F + Clone + Send + Sync + 'static,
    ) -> Result<V, UpstreamError>
    where
        K: Hash + Eq + Clone + Send + Sync + 'static,
        V: Memoizable,
        F: Future<Output = Result<V, UpstreamError>> + Send + 'static,
    {
        let last = memo.last(&key);
        let entry = match last.filter(|entry| self.freshness.accepts(&entry.lifetime)) {
            Some(entry) => Ok(entry),
            None => Box::pin(self.make(memo, key.clone(), remotes, make.clone())).await,
        };
        if let [remote, ..] = remotes
            && self.should_refresh(&entry)
        {
            let (reader, remotes) = (self.fork(Freshness::Current), remotes.to_vec());
            let (same_memo, same_key) = (memo.clone(), key.clone());
            let refresh = async move { reader.make(&same_memo, same_key, &remotes, make).await };
            memo.refresh_once(key, in_background(Arc::clone(remote), refresh));
        }
        self.take(entry)
    }

    pub(crate) async fn document(
        &self,
        remote: &Arc<Remote>,
        url: Url,
        accept: &'static str,
    ) -> Result<Option<Held>, UpstreamError> {
        let entry = self.document_entry(remote, &url, accept).await;
        if self.should_refresh(&entry) {
            let (reader, same) = (self.fork(Freshness::Current), Arc::clone(remote));
            let key = documents::key(remote, &url, accept);
            let refresh = async move { reader.document_entry(&same, &url, accept).await };
            let memo = &remote.shared.documents;
            memo.refresh_once(key, in_background(Arc::clone(remote), refresh));
        }
        self.take(entry)
    }

    async fn document_entry(
        &self,
        remote: &Arc<Remote>,
        url: &Url,
        accept: &'static str,
    ) -> Entry<Option<Held>> {
        let mut failures = self.failures.iter().flat_map(|failures| failures.iter());
        let is_it = |it: &Source| (it.remote, &it.url, it.accept) == (remote.serial, url, accept);
        if let Some((_, error)) = failures.find(|(source, _)| is_it(source)) {
            return Err(error.clone());
        }
        let (memo, key) = (
            &remote.shared.documents,
            documents::key(remote, url, accept),
        );
        let acceptable = |entry: &Dated<_>| self.accepts_document(entry);
        if let Some(entry) = memo.last(&key).filter(|entry| acceptable(entry)) {
            return Ok(entry);
        }
        if self.freshness == Freshness::Kept
            && let Some(copy) = documents::kept(remote, url, accept)
                .await
                .filter(acceptable)
        {
            return Ok(Arc::new(copy));
        }
        let fetch = |_| documents::fetch(Arc::clone(remote), url.clone(), accept, self.purpose);
        let fetching = memo.get(key, Inputs::Current, acceptable, fetch);
        let span = step!("document", gateway.remote = &**remote.key());
        fetching.instrument(span).await
    }

    /// Work on a large document may have waited for memory. If the document was current when the work
    /// began, it is not fetched a second time.
    fn accepts_document(&self, entry: &Dated<Option<Held>>) -> bool {
        let expires = entry.lifetime.expires;
        self.freshness.accepts(&entry.lifetime)
            || (self.freshness == Freshness::Current
                && entry.value.as_ref().is_some_and(Held::is_large)
                && self.nested_since.is_some_and(|began| began < expires))
    }

    async fn make<K, V, F>(
        &self,
        memo: &Memo<K, V>,
        key: K,
        remotes: &[Arc<Remote>],
        make: impl Fn(Self) -> F + Send + Sync + 'static,
    ) -> Entry<V>
    where
        K: Hash + Eq + Clone + Send + Sync + 'static,
        V: Memoizable,
        F: Future<Output = Result<V, UpstreamError>> + Send + 'static,
    {
        // Paused monitoring is refused here, before it can start work that a download would share.
        if self.purpose == Purpose::Monitoring && self.nested_since.is_none() {
            for remote in remotes {
                remote.transport.admit_monitoring()?;
            }
        }
        let mut reader = Self {
            nested_since: self.nested_since.or_else(|| Some(Instant::now())),
            ..self.fork(self.freshness)
        };
        let remotes = remotes.to_vec();
        let work = |last: Option<Arc<Dated<V>>>| async move {
            if let Some(last) = last
                && let Some(renewed) = reader.renew(&last, &remotes).await
            {
                return Ok(renewed);
            }
            let value = make(reader.clone()).await?;
            Ok(reader.dependencies.date(value))
        };
        let acceptable = |entry: &Dated<V>| self.freshness.accepts(&entry.lifetime);
        memo.get(key, self.freshness.inputs(), acceptable, work)
            .await
    }

    /// `last` with a new lifetime, if all the documents that it was made from are unchanged.
    async fn renew<V: Clone>(
        &mut self,
        last: &Dated<V>,
        remotes: &[Arc<Remote>],
    ) -> Option<Dated<V>> {
        let until = last.lifetime.renewable_until;
        if until <= SystemTime::now() {
            return None;
        }
        let (mut internal, mut public) = (Vec::new(), Vec::new());
        for source in last.sources.iter() {
            let remote = remotes
                .iter()
                .find(|remote| remote.serial == source.remote)?;
            match remote.visibility() {
                Visibility::Internal => internal.push((source, remote)),
                Visibility::Public => public.push((source, remote)),
            }
        }
        // A name must not reach a public remote once it has become ours, or while that is unknown.
        let renewed = Dependencies::new(self.ttl);
        let is_unchanged = self.revalidate(&internal, &renewed).await
            && !renewed.lifetime().is_fallback
            && self.revalidate(&public, &renewed).await;
        renewed.expire_at(until);
        is_unchanged.then(|| renewed.date(last.value.clone()))
    }

    /// Reads `sources` again, into `renewed`, and says whether all are unchanged.
    async fn revalidate(
        &mut self,
        sources: &[(&Source, &Arc<Remote>)],
        renewed: &Dependencies,
    ) -> bool {
        let mut questions = Vec::new();
        for (source, remote) in sources {
            questions.push(self.document_entry(remote, &source.url, source.accept));
        }
        let answers = join_all(questions).await;
        let (mut is_unchanged, mut failures) = (true, Vec::new());
        for (&(source, _), answer) in sources.iter().zip(answers) {
            match answer {
                Ok(document) => {
                    is_unchanged &= document.sources.contains(source);
                    renewed.include(&document);
                }
                Err(error) => failures.push((source.clone(), error)),
            }
        }
        if failures.is_empty() {
            return is_unchanged;
        }
        self.failures = Some(failures.into());
        false
    }

    /// A nested read leaves this to the entry that it is part of.
    fn should_refresh<V>(&self, entry: &Entry<V>) -> bool {
        self.is_outdated(entry) && self.nested_since.is_none()
    }

    fn is_outdated<V>(&self, entry: &Entry<V>) -> bool {
        self.freshness == Freshness::Kept
            && (entry.as_ref()).is_ok_and(|entry| entry.lifetime.has_expired())
    }

    fn take<V: Clone>(&self, entry: Entry<V>) -> Result<V, UpstreamError> {
        if self.is_outdated(&entry) {
            self.dependencies.mark_outdated();
        }
        let entry = entry.inspect_err(|error| self.dependencies.note_error(error))?;
        self.dependencies.include(&entry);
        Ok(entry.value.clone())
    }
}

/// Few run at once, so that refreshes never queue ahead of requests that clients wait for.
async fn in_background<V>(remote: Arc<Remote>, refresh: impl Future<Output = Entry<V>>) {
    let permit = remote.refresh_permits.acquire().await;
    let Err(error) = refresh.await else { return };
    drop(permit);
    tracing::info!(%error, "could not refresh a kept answer");
    tokio::time::sleep(RECHECK_INTERVAL).await;
}
