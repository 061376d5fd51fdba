//! Reading the facts that a listing lacks, and keeping those that cannot change.
//!
//! A fact is looked for in memory, then in the release store, and only then at the registry. The
//! store holds no facts of internal remotes, whose owners can replace a release.

use std::{slice, sync::Arc, time::Duration};

use gateway_model::{
    FactKind, Facts, PackageName, ReleaseId, SettledFacts, Sha256, Version, Visibility,
};
use gateway_protocols::{Build, FileSource, Release, UpstreamError};
use gateway_upstream::{Memo, Memoizable, Reader, Remote, Session, Upstreams};
use moka::{policy::EvictionPolicy, sync::Cache};
use sha2::Digest;

use crate::{
    acquire::{Acquirer, ReleaseFiles},
    candidate::Candidate,
    ports::{Ports, ReleaseStore},
    settings::Settings,
};

const KEPT_IN_MEMORY: Duration = Duration::from_hours(24);
/// Roughly what an entry takes with its key, less its licence.
const ENTRY_BYTES: usize = 400;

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
    build: Option<Arc<str>>,
}

#[derive(Clone)]
struct ReadFacts(Facts);

/// The release, or the build, that a fact is wanted of.
#[derive(Clone)]
pub(crate) struct Wanted {
    remote: Arc<Remote>,
    name: PackageName,
    version: Version,
    build: Option<Arc<str>>,
    /// Where the build is, if it is listed.
    source: Option<Arc<FileSource>>,
    /// Changes when a file is added or replaced.
    files: Sha256,
    /// Without digests, `files` stays the same when an internal release is replaced.
    has_digests: bool,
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
            .weigher(|_, it: &SettledFacts| weight(&it.facts).try_into().unwrap_or(u32::MAX))
            .time_to_live(KEPT_IN_MEMORY);
        Self {
            settled: settled.build(),
            reads: Memo::new(capacity, upstreams.workers().clone()),
            store: Arc::clone(&ports.releases),
            files,
        }
    }

    /// The counted size of the facts in memory.
    pub fn bytes(&self) -> u64 {
        self.settled.weighted_size() + self.reads.bytes()
    }

    /// Reads `kind`, along with any other facts that are found in the same place.
    pub async fn read(
        self: &Arc<Self>,
        session: &Session,
        wanted: Wanted,
        kind: FactKind,
    ) -> Result<Facts, UpstreamError> {
        let (key, files) = (wanted.key(), self.files_of(&wanted));
        let can_settle = wanted.remote.visibility() == Visibility::Public || wanted.has_digests;
        let settled = (self.settled.get(&key)).filter(|it| can_settle && it.files == files);
        if let Some(facts) = settled.and_then(|it| having(it, kind)) {
            return Ok(facts);
        }
        let this = Arc::clone(self);
        let load = move |reader| Arc::clone(&this).load(reader, wanted.clone(), kind);
        let (reader, remotes) = (session.reader(), slice::from_ref(session.remote()));
        let read = reader.memoized(&self.reads, (key, files, kind), remotes, load);
        Ok(read.await?.0)
    }

    /// The facts as they were last settled, if `kind` is among them. No registry is asked.
    pub async fn stored(&self, wanted: &Wanted, kind: FactKind) -> Option<Facts> {
        let in_memory = self.settled.get(&wanted.key());
        match in_memory.and_then(|it| having(it, kind)) {
            Some(facts) => Some(facts),
            None => having(self.ask_store(wanted, kind).await?, kind),
        }
    }

    /// Keeps the settled ones among `facts`, for all replicas and for when there is no listing.
    pub fn keep(&self, wanted: &Wanted, facts: &Facts) {
        if let Some(settled) = self.remember(wanted, facts)
            && let Some(release) = wanted.public_id()
        {
            self.store.save_facts(release, settled);
        }
    }

    async fn load(
        self: Arc<Self>,
        reader: Reader,
        wanted: Wanted,
        kind: FactKind,
    ) -> Result<ReadFacts, UpstreamError> {
        let stored = self.ask_store(&wanted, kind).await;
        let stored = stored.filter(|it| it.files == self.files_of(&wanted));
        if let Some(facts) = stored.and_then(|it| having(it, kind)) {
            self.remember(&wanted, &facts);
            return Ok(ReadFacts(facts));
        }
        let (name, version) = (&wanted.name, &wanted.version);
        let session = Session::new(Arc::clone(&wanted.remote), reader);
        let archives = ReleaseFiles {
            files: &self.files,
            session: &session,
            name,
            version,
        };
        let protocol = wanted.remote.protocol();
        let reading = match &wanted.source {
            Some(build) => {
                protocol.read_build_fact(&session, &archives, (name, version), build, kind)
            }
            None => protocol.read_fact(&session, &archives, name, version, kind),
        };
        let facts = reading.await?;
        // An old document may not know the release's newest file, and after a failed request the
        // fact may be a second best. Neither is to be kept for good.
        let read = session.reader().dependencies();
        if read.is_outdated() || read.lifetime().is_fallback {
            return Ok(ReadFacts(facts));
        }
        if read.has_failure() {
            self.remember(&wanted, &facts);
        } else {
            self.keep(&wanted, &facts);
        }
        Ok(ReadFacts(facts))
    }

    fn files_of(&self, wanted: &Wanted) -> Sha256 {
        let pins = &self.files.storage.pins;
        pins.with_acceptances(&wanted.name, &wanted.version, wanted.files)
    }

    async fn ask_store(&self, wanted: &Wanted, kind: FactKind) -> Option<SettledFacts> {
        let release = wanted.public_id().filter(|_| kind.can_settle())?;
        self.store.facts(&release, wanted.build.as_deref()).await
    }

    /// Adds the settled ones among `facts` to those in memory, and returns all if any were new.
    fn remember(&self, wanted: &Wanted, facts: &Facts) -> Option<SettledFacts> {
        let (key, files) = (wanted.key(), self.files_of(wanted));
        let known = self.settled.get(&key).filter(|it| it.files == files);
        let known = known.map(|it| it.facts).unwrap_or_default();
        let mut facts = facts.settled(&wanted.version)?;
        facts.fill(known.clone());
        (facts != known).then(|| {
            let build = wanted.build.clone();
            let all = SettledFacts {
                build,
                files,
                facts,
            };
            self.settled.insert(key, all.clone());
            all
        })
    }
}

impl Wanted {
    /// `release` is any of the candidate's package.
    pub fn listed(candidate: Candidate<'_>, release: &Release, build: Option<&Build>) -> Self {
        let source = build.map(|build| release.file_of(build));
        let files = source.map_or(&release.files[..], slice::from_ref);
        Self {
            remote: Arc::clone(&candidate.member.remote),
            name: candidate.name.clone(),
            version: release.version.clone(),
            build: source.map(|it| it.file_name.as_str().into()),
            source: source.cloned().map(Arc::new),
            files: files_digest(files),
            has_digests: files.iter().any(|file| file.digest.is_some()),
        }
    }

    pub fn unlisted(candidate: Candidate<'_>, kind: FactKind) -> Self {
        Self {
            remote: Arc::clone(&candidate.member.remote),
            name: candidate.name.clone(),
            version: candidate.version.clone(),
            build: (candidate.build.filter(|_| kind.is_per_build())).map(Arc::from),
            source: None,
            files: files_digest(&[]),
            has_digests: false,
        }
    }

    fn key(&self) -> ReleaseKey {
        ReleaseKey {
            remote: self.remote.serial(),
            name: self.name.as_str().into(),
            version: self.version.as_str().into(),
            build: self.build.clone(),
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

fn having(settled: SettledFacts, kind: FactKind) -> Option<Facts> {
    Some(settled.facts).filter(|facts| !facts.is_unread(kind))
}

fn weight(facts: &Facts) -> usize {
    let license = facts.license.known().and_then(Option::as_deref);
    ENTRY_BYTES + license.map_or(0, str::len)
}

fn files_digest(files: &[FileSource]) -> Sha256 {
    let mut hasher = sha2::Sha256::new();
    for file in files {
        hasher.update(&file.file_name);
        hasher.update([0]);
        hasher.update(file.digest.as_ref().map_or(&[][..], |digest| &digest.bytes));
    }
    Sha256(hasher.finalize().into())
}
