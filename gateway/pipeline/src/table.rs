//! The repositories that clients can ask, worked out once for each configuration.

use std::{collections::HashMap, sync::Arc};

use gateway_model::{
    BlockedVersions, Configuration, Ecosystem, Finding, NamePattern, PackageName, Readers,
    Repository, Rulebook, ThreatData, Visibility,
};
use gateway_protocols::{Protocol, under};
use gateway_upstream::{Remote, Upstreams};
use url::Url;
use uuid::Uuid;

use crate::denial::Denial;

type Endpoints = HashMap<String, Result<Arc<Endpoint>, Denial>>;

/// All that a request is decided by, as of one moment.
#[derive(Default)]
pub(crate) struct Table {
    /// Differs between any two tables, so that no answer outlives the rules that it was made under.
    pub serial: u64,
    /// The epoch of the pins when it was made.
    pub pins: u64,
    pub rulebook: Arc<Rulebook>,
    pub threats: Arc<ThreatData>,
    endpoints: [Endpoints; Ecosystem::ALL.len()],
}

/// A repository, remote or virtual, that is open to clients.
pub(crate) struct Endpoint {
    pub id: Uuid,
    pub key: Arc<str>,
    pub protocol: &'static dyn Protocol,
    pub address: Url,
    pub blocked_versions: BlockedVersions,
    /// Internal ones first.
    pub members: Vec<Arc<Member>>,
    /// Those of the members, in the same order.
    pub remotes: Vec<Arc<Remote>>,
}

/// A remote, as one repository reaches it.
pub(crate) struct Member {
    pub remote: Arc<Remote>,
    /// The repositories whose policies apply to what this remote supplies.
    pub through: Vec<Uuid>,
    pub readers: Readers,
}

impl Table {
    pub fn new(
        (serial, pins): (u64, u64),
        (rulebook, threats): (Arc<Rulebook>, Arc<ThreatData>),
        upstreams: &Upstreams,
        public_url: &Url,
    ) -> Self {
        let configuration = rulebook.configuration();
        upstreams.set_public_registries(public_addresses(configuration));
        let mut endpoints = Ecosystem::ALL.map(|_| Endpoints::new());
        for repository in &configuration.repositories {
            let endpoint = Endpoint::open(repository, configuration, upstreams, public_url);
            let spec = &repository.spec;
            endpoints[spec.ecosystem.index()].insert(spec.key.clone(), endpoint.map(Arc::new));
        }
        for Repository { spec, .. } in configuration.unreadable.salvaged_repositories() {
            let denial = Denial::UnreadableRepository(spec.key.as_str().into());
            endpoints[spec.ecosystem.index()].insert(spec.key, Err(denial));
        }
        Self {
            serial,
            pins,
            rulebook,
            threats,
            endpoints,
        }
    }

    /// Any open repository that reaches the remote with that key.
    pub fn route_to(&self, ecosystem: Ecosystem, remote: &str) -> Option<(&Endpoint, &Member)> {
        let endpoints = &self.endpoints[ecosystem.index()];
        let own_first = endpoints.get(remote).into_iter().chain(endpoints.values());
        own_first.flatten().find_map(|endpoint| {
            let member = (endpoint.members.iter()).find(|it| **it.remote.key() == *remote)?;
            Some((&**endpoint, &**member))
        })
    }

    pub fn endpoint(&self, ecosystem: Ecosystem, key: &str) -> Result<Arc<Endpoint>, Denial> {
        let endpoint = self.endpoints[ecosystem.index()].get(key).cloned();
        endpoint.unwrap_or_else(|| Err(Denial::NoRepository(ecosystem, key.into())))
    }
}

impl Endpoint {
    fn open(
        repository: &Repository,
        configuration: &Configuration,
        upstreams: &Upstreams,
        public_url: &Url,
    ) -> Result<Self, Denial> {
        let Repository { id, spec, .. } = repository;
        let (ecosystem, key): (_, Arc<str>) = (spec.ecosystem, spec.key.as_str().into());
        if !spec.enabled {
            return Err(Denial::Disabled(key));
        }
        if !spec.direct_access {
            return Err(Denial::DirectAccessOff(key));
        }
        if let Some(member) = configuration.unreadable_member(repository) {
            return Err(Denial::UnreadableRepository(member.into()));
        }
        let mut members = Vec::new();
        for source in configuration.sources(repository) {
            let Some(remote) = upstreams.remote(source.remote) else {
                let key = source.remote.spec.key.as_str().into();
                return Err(Denial::NoAddress { ecosystem, key });
            };
            members.push(Arc::new(Member {
                remote,
                through: source.through,
                readers: source.readers,
            }));
        }
        if members.is_empty() {
            return Err(Denial::NoMember(key));
        }
        Ok(Self {
            id: *id,
            protocol: gateway_protocols::protocol(ecosystem),
            address: under(public_url, [ecosystem.as_str(), &key, ""]),
            key,
            blocked_versions: spec.blocked_versions,
            remotes: members.iter().map(|it| Arc::clone(&it.remote)).collect(),
            members,
        })
    }

    /// Whether a reserved name that the internal members lack is answered as absent, not as blocked.
    pub fn hides_reservations(&self, ecosystem: Ecosystem) -> bool {
        ecosystem.capabilities().probes_for_names && self.members.iter().any(|it| it.is_internal())
    }

    pub fn not_found(&self, what: String) -> Denial {
        let repository = Arc::clone(&self.key);
        Denial::NotFound { repository, what }
    }
}

impl Member {
    pub fn is_internal(&self) -> bool {
        self.remote.visibility() == Visibility::Internal
    }

    /// Whether its `names` admit `name`.
    pub fn may_have(&self, name: &PackageName) -> bool {
        NamePattern::admit(self.remote.names(), name)
    }

    /// The refusal of a caller who is not among its readers.
    pub fn forbidden(&self) -> Finding {
        Finding::forbidden(self.remote.key())
    }

    pub fn trusts_author_dates(&self) -> bool {
        self.remote.spec().trust_author_dates
    }
}

/// Those of disabled and unreadable remotes too: they are no less public.
fn public_addresses(configuration: &Configuration) -> impl Iterator<Item = Url> {
    let unreadable = configuration.unreadable.salvaged_repositories();
    (configuration.repositories.iter().cloned().chain(unreadable))
        .map(|repository| repository.spec)
        .filter(|spec| spec.visibility == Visibility::Public)
        .filter_map(|spec| spec.address().ok()?)
}
