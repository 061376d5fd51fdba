//! The repositories that clients can ask, worked out once for each configuration.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use gateway_model::{
    BlockedVersions, Configuration, Ecosystem, Repository, Rulebook, ThreatData, Visibility,
};
use gateway_protocols::{Protocol, under};
use gateway_upstream::Remote;
use http::StatusCode;
use url::Url;
use uuid::Uuid;

use crate::{Gateway, Problem, settings::DefaultRemoteSettings};

/// All that a request is decided by, as of one moment.
#[derive(Default)]
pub(super) struct Table {
    /// Differs between any two tables, so that no reply outlives the rules that it was made under.
    pub serial: u64,
    pub rulebook: Arc<Rulebook>,
    pub threats: Arc<ThreatData>,
    endpoints: [HashMap<String, Result<Arc<Endpoint>, Problem>>; Ecosystem::ALL.len()],
}

/// A repository, remote or virtual, that is open to clients.
pub(super) struct Endpoint {
    pub id: Uuid,
    pub key: Arc<str>,
    pub ecosystem: Ecosystem,
    pub protocol: &'static dyn Protocol,
    pub address: Url,
    pub blocked_versions: BlockedVersions,
    /// Internal ones first.
    members: Vec<Member>,
}

#[derive(Clone)]
pub(super) struct Member {
    pub remote: Arc<Remote>,
    /// The repositories whose policies apply to what this remote supplies.
    pub through: Vec<Uuid>,
    pub trusts_author_dates: bool,
}

impl Table {
    /// Comparing with the snapshots on every request means that none can meet a stale table.
    pub fn current(gateway: &Gateway) -> Arc<Self> {
        static SERIALS: AtomicU64 = AtomicU64::new(1);
        let (rulebook, threats) = (gateway.snapshots.configuration(), gateway.threats.current());
        let known = gateway.registries.table.load_full();
        if Arc::ptr_eq(&known.rulebook, &rulebook) && Arc::ptr_eq(&known.threats, &threats) {
            return known;
        }
        let configuration = rulebook.configuration();
        let upstreams = gateway.registries.upstreams();
        upstreams.set_public_registries(public_addresses(configuration));
        let endpoints = Ecosystem::ALL.map(|ecosystem| {
            let repositories = configuration.repositories.iter();
            let endpoint = |it| Endpoint::open(gateway, configuration, it).map(Arc::new);
            repositories
                .filter(|repository| repository.spec.ecosystem == ecosystem)
                .map(|repository| (repository.spec.key.clone(), endpoint(repository)))
                .collect()
        });
        let serial = SERIALS.fetch_add(1, Ordering::Relaxed);
        let table = Arc::new(Self {
            serial,
            rulebook,
            threats,
            endpoints,
        });
        gateway.registries.table.store(Arc::clone(&table));
        table
    }

    pub fn endpoint(&self, ecosystem: Ecosystem, key: &str) -> Result<Arc<Endpoint>, Problem> {
        self.endpoints[ecosystem.index()]
            .get(key)
            .cloned()
            .unwrap_or_else(|| {
                let message = format!("There is no {ecosystem} repository with the key {key:?}.");
                Err(Problem::new(
                    StatusCode::NOT_FOUND,
                    "repository_not_found",
                    message,
                ))
            })
    }
}

impl Endpoint {
    fn open(
        gateway: &Gateway,
        configuration: &Configuration,
        repository: &Repository,
    ) -> Result<Self, Problem> {
        let Repository { id, spec, .. } = repository;
        let (ecosystem, key) = (spec.ecosystem, &spec.key);
        let closed = |code, why: &str| {
            Err(Problem::new(
                StatusCode::FORBIDDEN,
                code,
                format!("Repository {key} {why}."),
            ))
        };
        if !spec.enabled {
            return closed("repository_disabled", "is disabled");
        }
        if !spec.direct_access {
            return closed(
                "direct_access_off",
                "can be used only through a virtual repository",
            );
        }
        let sources = configuration.sources(repository);
        if sources.is_empty() {
            return closed("repository_disabled", "has no enabled member");
        }
        let protocol = gateway_protocols::protocol(ecosystem);
        let mut members = Vec::new();
        for source in sources {
            let remote = gateway.registries.upstreams.remote(source.remote, protocol);
            let remote = remote.ok_or_else(|| unaddressed(source.remote))?;
            members.push(Member {
                remote,
                through: source.through,
                trusts_author_dates: source.remote.spec.trust_author_dates,
            });
        }
        Ok(Self {
            id: *id,
            key: key.as_str().into(),
            ecosystem,
            protocol,
            address: under(&gateway.public_url, [ecosystem.as_str(), key, ""]),
            blocked_versions: spec.blocked_versions,
            members,
        })
    }

    pub fn members(&self) -> &[Member] {
        &self.members
    }

    pub fn internal_and_public(&self) -> (&[Member], &[Member]) {
        let is_internal = |member: &Member| member.remote.visibility() == Visibility::Internal;
        self.members
            .split_at(self.members.partition_point(is_internal))
    }
}

/// Those of disabled remotes too: they are no less public.
fn public_addresses(configuration: &Configuration) -> impl Iterator<Item = Url> {
    let specs = configuration.repositories.iter().map(|it| &it.spec);
    specs
        .filter(|spec| spec.visibility == Visibility::Public)
        .filter_map(|spec| spec.address().ok()?)
}

fn unaddressed(Repository { spec, .. }: &Repository) -> Problem {
    let variable = DefaultRemoteSettings::variable(spec.ecosystem);
    let message = format!(
        "The {} remote {} has no address. Start the gateway with {variable}, or set the repository's url.",
        spec.ecosystem, spec.key
    );
    Problem::new(
        StatusCode::SERVICE_UNAVAILABLE,
        "remote_unconfigured",
        message,
    )
}
