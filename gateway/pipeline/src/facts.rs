//! Reading the facts that a listing lacks, and keeping those that cannot change.
//!
//! A fact is looked for in memory, then in the release store, and only then at the registry. The
//! store holds no facts of internal remotes, whose owners can replace a release.

use std::{slice, sync::Arc, time::Duration};

use gateway_model::{
    FactKind, Facts, PackageName, ReleaseId, SettledFacts, Sha256, Version, Visibility,
};
use gateway_protocols::{Release, UpstreamError};
use gateway_upstream::{Memo, Memoizable, Reader, Remote, Session, Upstreams};
use moka::{policy::EvictionPolicy, sync::Cache};
use sha2::Digest;

use crate::{
    acquire::{Acquirer, ReleaseFiles},
    ports::{Ports, ReleaseStore},
    settings::Settings,
};

const KEPT_IN_MEMORY: Duration = Duration::from_hours(24);
/// Roughly what an entry takes with its key, less its licence.
const ENTRY_BYTES: usize = 300;

pub(crate) struct FactReader {
    settled: Cache<ReleaseKey, SettledFacts>,
    /// Shares a read among those who want it, and holds a fact that can change as metadata is held.
    reads: Memo<(ReleaseKey, Sha256, FactKind), ReadFacts>,
    store: Arc<dyn ReleaseStore>,
    files: Arc<Acquirer>,
}

/// Name and version count as spelled, because that is how registries are asked.
#[derive(Clone, PartialEq, Eq, Hash)]
struct ReleaseKey {
    remote: u64,
    name: Box<str>,
    version: Box<str>,
}

#[derive(Clone)]
struct ReadFacts(Facts);

/// The release that a fact is wanted of.
#[derive(Clone)]
struct Wanted {
    remote: Arc<Remote>,
    name: PackageName,
    version: Version,
}

impl FactReader {
    pub fn new(
        settings: &Settings,
        upstreams: &Upstreams,
        ports: &Ports,
        files: Arc<Acquirer>,
    ) -> Self {
        let capacity = settings.fact_bytes / 2;
        let settled = Cache::builder()
            .max_capacity(capacity)
            .eviction_policy(EvictionPolicy::lru())
            .weigher(|_, facts: &SettledFacts| {
                weight(&facts.to_facts()).try_into().unwrap_or(u32::MAX)
            })
            .time_to_live(KEPT_IN_MEMORY);
        Self {
            settled: settled.build(),
            reads: Memo::new(capacity, upstreams.workers().clone()),
            store: Arc::clone(&ports.releases),
            files,
        }
    }

    /// Reads `kind`, along with any other facts that are found in the same place. `listed` is the
    /// version's entry in the listing, if it has one.
    pub async fn read(
        self: &Arc<Self>,
        session: &Session,
        name: &PackageName,
        version: &Version,
        listed: Option<&Release>,
        kind: FactKind,
    ) -> Result<Facts, UpstreamError> {
        let (remote, files) = (session.remote(), files_digest(listed));
        let wanted = Wanted::new(remote, name, version);
        let key = wanted.key();
        // Without digests, `files` stays the same when an internal release is replaced.
        let can_settle = remote.visibility() == Visibility::Public || has_digests(listed);
        let settled = (self.settled.get(&key)).filter(|it| can_settle && it.files == files);
        if let Some(facts) = settled.and_then(|it| having(&it, kind)) {
            return Ok(facts);
        }
        let this = Arc::clone(self);
        let load = move |reader| Arc::clone(&this).load(reader, wanted.clone(), files, kind);
        let (reader, remotes) = (session.reader(), slice::from_ref(remote));
        let read = reader.memoized(&self.reads, (key, files, kind), remotes, load);
        Ok(read.await?.0)
    }

    /// The facts as they were last settled, if `kind` is among them. No registry is asked.
    pub async fn stored(
        &self,
        remote: &Arc<Remote>,
        name: &PackageName,
        version: &Version,
        kind: FactKind,
    ) -> Option<Facts> {
        let wanted = Wanted::new(remote, name, version);
        let in_memory = self.settled.get(&wanted.key());
        match in_memory.and_then(|it| having(&it, kind)) {
            Some(facts) => Some(facts),
            None => having(&self.ask_store(&wanted, kind).await?, kind),
        }
    }

    /// Keeps what a listing says of a release, for when there is no copy of that listing.
    pub fn keep_listed(&self, remote: &Arc<Remote>, name: &PackageName, release: &Release) {
        let wanted = Wanted::new(remote, name, &release.version);
        self.keep(&wanted, files_digest(Some(release)), &release.facts);
    }

    async fn load(
        self: Arc<Self>,
        reader: Reader,
        wanted: Wanted,
        files: Sha256,
        kind: FactKind,
    ) -> Result<ReadFacts, UpstreamError> {
        let stored = self.ask_store(&wanted, kind).await;
        if let Some(facts) = stored
            .filter(|it| it.files == files)
            .and_then(|it| having(&it, kind))
        {
            self.remember(&wanted, files, &facts);
            return Ok(ReadFacts(facts));
        }
        let Wanted {
            remote,
            name,
            version,
        } = &wanted;
        let session = Session::new(Arc::clone(remote), reader);
        let archives = ReleaseFiles {
            files: &self.files,
            session: &session,
            name,
            version,
        };
        let protocol = remote.protocol();
        let facts = protocol
            .read_fact(&session, &archives, name, version, kind)
            .await?;
        // An old document may not know the release's newest file, and after a failed request the
        // fact may be a second best. Neither is to be kept for good.
        let read = session.reader().dependencies();
        if read.is_outdated() || read.lifetime().is_fallback {
            return Ok(ReadFacts(facts));
        }
        if read.has_failure() {
            self.remember(&wanted, files, &facts);
        } else {
            self.keep(&wanted, files, &facts);
        }
        Ok(ReadFacts(facts))
    }

    async fn ask_store(&self, wanted: &Wanted, kind: FactKind) -> Option<SettledFacts> {
        let release = wanted.public_id().filter(|_| kind.can_settle())?;
        self.store.facts(&release).await
    }

    fn keep(&self, wanted: &Wanted, files: Sha256, facts: &Facts) {
        if let Some(settled) = self.remember(wanted, files, facts)
            && let Some(release) = wanted.public_id()
        {
            self.store.save_facts(release, settled);
        }
    }

    /// Adds the settled ones among `facts` to those in memory, and returns all if any were new.
    fn remember(&self, wanted: &Wanted, files: Sha256, facts: &Facts) -> Option<SettledFacts> {
        let key = wanted.key();
        let known = self.settled.get(&key).filter(|it| it.files == files);
        let mut all = SettledFacts::among(facts, &wanted.version, files)?.to_facts();
        all.fill(
            known
                .as_ref()
                .map(SettledFacts::to_facts)
                .unwrap_or_default(),
        );
        let all = SettledFacts::among(&all, &wanted.version, files)?;
        (known.as_ref() != Some(&all)).then(|| {
            self.settled.insert(key, all.clone());
            all
        })
    }
}

impl Wanted {
    fn new(remote: &Arc<Remote>, name: &PackageName, version: &Version) -> Self {
        Self {
            remote: Arc::clone(remote),
            name: name.clone(),
            version: version.clone(),
        }
    }

    fn key(&self) -> ReleaseKey {
        ReleaseKey {
            remote: self.remote.serial(),
            name: self.name.as_str().into(),
            version: self.version.as_str().into(),
        }
    }

    fn public_id(&self) -> Option<ReleaseId> {
        let is_public = self.remote.visibility() == Visibility::Public;
        is_public.then(|| self.remote.release_id(&self.name, &self.version))
    }
}

impl Memoizable for ReadFacts {
    fn weight(&self) -> usize {
        weight(&self.0)
    }

    fn retention(&self) -> Duration {
        KEPT_IN_MEMORY
    }
}

fn having(settled: &SettledFacts, kind: FactKind) -> Option<Facts> {
    Some(settled.to_facts()).filter(|facts| !facts.is_unread(kind))
}

fn weight(facts: &Facts) -> usize {
    let license = facts.license.known().and_then(Option::as_deref);
    ENTRY_BYTES + license.map_or(0, str::len)
}

fn has_digests(release: Option<&Release>) -> bool {
    release.is_some_and(|it| it.files.iter().any(|file| file.digest.is_some()))
}

/// Changes when a file is added to the release, or replaced.
fn files_digest(release: Option<&Release>) -> Sha256 {
    let mut hasher = sha2::Sha256::new();
    for file in release.iter().flat_map(|release| &release.files) {
        hasher.update(&file.file_name);
        hasher.update([0]);
        hasher.update(file.digest.as_ref().map_or(&[][..], |digest| &digest.bytes));
    }
    Sha256(hasher.finalize().into())
}
