//! What every step of one request works with.

use std::sync::Arc;

use gateway_model::{AgentView, Caller, Ecosystem, Finding, PackageName, Version};
use gateway_protocols::{Listing, Upstream, under};
use gateway_upstream::{Dependencies, Freshness, Reader, Session, Upstreams};
use url::Url;

use crate::{
    acquire::Acquirer,
    coverage::Coverage,
    denial::{Denial, Explanation},
    facts::FactReader,
    file_folders::FileFolders,
    malware_reports::MalwareReports,
    pins::Pins,
    ports::{Ledger, Ports},
    rulings::Rulings,
    settings::Settings,
    sightings::Sightings,
    table::{Endpoint, Member, Table},
};

/// What all requests share.
pub(crate) struct Services {
    pub settings: Settings,
    pub upstreams: Upstreams,
    pub sightings: Sightings,
    pub facts: Arc<FactReader>,
    pub coverage: Coverage,
    pub malware_reports: MalwareReports,
    pub files: Arc<Acquirer>,
    pub file_folders: FileFolders,
    pub rulings: Rulings,
    pub ledger: Arc<dyn Ledger>,
}

/// One caller at one repository, under one set of rules from start to end.
#[derive(Clone)]
pub(crate) struct Context {
    pub services: Arc<Services>,
    pub table: Arc<Table>,
    pub endpoint: Arc<Endpoint>,
    pub caller: Caller,
    /// Where the request came through the agent.
    pub agent: Option<Arc<AgentView>>,
    /// All metadata is read through it, so that it knows how long the request's answer holds.
    pub reader: Reader,
}

impl Services {
    pub fn new(settings: Settings, upstreams: Upstreams, ports: &Ports) -> Self {
        let files = Arc::new(Acquirer::new(&settings, &upstreams, ports));
        let facts = FactReader::new(&settings, &upstreams, ports, Arc::clone(&files));
        Self {
            rulings: Rulings::new(settings.ruling_bytes),
            settings,
            upstreams,
            sightings: Sightings::new(Arc::clone(&ports.releases)),
            facts: Arc::new(facts),
            coverage: Coverage::new(Arc::clone(&ports.releases)),
            malware_reports: MalwareReports::new(Arc::clone(&ports.releases)),
            files,
            file_folders: FileFolders::default(),
            ledger: Arc::clone(&ports.ledger),
        }
    }

    pub fn pins(&self) -> &Pins {
        &self.files.storage.pins
    }

    /// For a refusal at the repository with that key.
    pub fn explain(
        &self,
        repository: &str,
        name: &PackageName,
        version: Option<&Version>,
        finding: &Finding,
    ) -> Box<Explanation> {
        Box::new(Explanation {
            subject: version.map_or_else(|| name.to_string(), |it| format!("{name} {it}")),
            finding: finding.clone(),
            check_url: self.check_url(repository, name, version),
            held_fix: None,
        })
    }

    pub fn check_url(
        &self,
        repository: &str,
        name: &PackageName,
        version: Option<&Version>,
    ) -> Url {
        let mut url = under(&self.settings.public_url, ["check"]);
        url.query_pairs_mut()
            .append_pair("ecosystem", name.ecosystem().as_str())
            .append_pair("package", name.as_str())
            .extend_pairs(version.map(|version| ("version", version.as_str())))
            .append_pair("repository", repository);
        url
    }
}

impl Context {
    pub fn open(
        services: &Arc<Services>,
        table: &Arc<Table>,
        caller: &Caller,
        (ecosystem, key): (Ecosystem, &str),
    ) -> Result<Self, Denial> {
        Ok(Self {
            endpoint: table.endpoint(ecosystem, key)?,
            services: Arc::clone(services),
            table: Arc::clone(table),
            caller: caller.clone(),
            agent: None,
            reader: services.upstreams.reader(),
        })
    }

    pub fn with_reader(&self, reader: Reader) -> Self {
        Self {
            reader,
            ..self.clone()
        }
    }

    /// Takes a registry's last answer, and does not wait for a current one.
    pub fn with_kept_answers(&self) -> Self {
        self.with_reader(self.reader.clone().with_freshness(Freshness::Kept))
    }

    /// Where the client believes the repository to be.
    pub fn address(&self) -> Url {
        let own = || self.endpoint.address.clone();
        self.agent.as_deref().map_or_else(own, AgentView::root)
    }

    pub fn dependencies(&self) -> &Dependencies {
        self.reader.dependencies()
    }

    pub fn may_read(&self, member: &Member) -> bool {
        member.readers.include(&self.caller.teams)
    }

    /// Whether the caller may read nothing at all in this repository.
    pub fn is_forbidden(&self) -> bool {
        !self.endpoint.members.iter().any(|it| self.may_read(it))
    }

    /// The internal and the public members to ask for `name`, each in search order.
    ///
    /// Internal members that the caller may not read come last among the internal ones. They are
    /// asked all the same, since a name of theirs must not be taken from a public member.
    pub fn members_for(&self, name: &PackageName) -> (Vec<&Arc<Member>>, Vec<&Arc<Member>>) {
        let (mut internal, public): (Vec<_>, _) = (self.endpoint.members.iter())
            .filter(|it| it.may_have(name) && (it.is_internal() || self.may_read(it)))
            .partition(|it| it.is_internal());
        internal.sort_by_key(|it| !self.may_read(it));
        (internal, public)
    }

    /// The public members that could have `name`, and that the caller may not read.
    pub fn forbidden_public(&self, name: &PackageName) -> Vec<&Arc<Member>> {
        (self.endpoint.members.iter())
            .filter(|it| !it.is_internal() && !self.may_read(it) && it.may_have(name))
            .collect()
    }

    pub fn is_reserved(&self, name: &PackageName) -> bool {
        self.table.rulebook.maybe_reserved_by(name).is_some()
    }

    pub fn session(&self, member: &Member) -> Session {
        Session::new(Arc::clone(&member.remote), self.reader.clone())
    }

    pub fn upstream(&self, member: &Member) -> Arc<dyn Upstream> {
        Arc::new(self.session(member))
    }

    /// For a listing that this context has read from `member`.
    pub fn note_reports(&self, member: &Member, name: &PackageName, listing: &Listing) {
        if self.endpoint.protocol.reports_malware() {
            let (reports, session) = (&self.services.malware_reports, self.session(member));
            reports.note(&self.table.threats, &session, name, listing);
        }
    }

    /// The console's package check, filled in.
    pub fn check_url(&self, name: &PackageName, version: Option<&Version>) -> Url {
        self.services.check_url(&self.endpoint.key, name, version)
    }

    pub fn explain(
        &self,
        name: &PackageName,
        version: Option<&Version>,
        finding: &Finding,
    ) -> Box<Explanation> {
        (self.services).explain(&self.endpoint.key, name, version, finding)
    }
}
