//! The way into the pipeline.

use std::{
    ops::RangeInclusive,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use arc_swap::ArcSwap;
use chrono::{DateTime, Utc};
use gateway_cache::Cache;
use gateway_lockfiles::{Format, Lockfile, Pin};
use gateway_model::{
    AgentRoutes, AgentView, Caller, Ecosystem, PackageName, ReleaseId, Repository, Visibility,
};
use gateway_protocols::{ClientRequest, Route, RouteError, Upstream, UpstreamError, protocol};
use gateway_upstream::{Purpose, SavedKind, Session, Upstreams, step};
use http::{Method, Response, request::Parts};
use tracing::Instrument;
use url::Url;

use crate::{
    agent_routes::{self, RepositoryChoice, UnknownChoice},
    check::{self, LockfileReport, PackageReport, Selection},
    context::{Context, Services},
    denial::Denial,
    download, first_sight,
    licenses::{self, License, ServedFrom},
    listed_file,
    memory::MemoryUse,
    message::{Body, Request, body_length},
    metadata::{Question, Replies},
    pins::Pins,
    ports::{History, Ports, Rules},
    record,
    replay::{self, Draft, Planned, Tally},
    settings::Settings,
    sightings::Sightings,
    table::Table,
};

pub struct Pipeline {
    rules: Arc<dyn Rules>,
    table: ArcSwap<Table>,
    table_serials: AtomicU64,
    services: Arc<Services>,
    replies: Replies,
}

pub enum Answer {
    Response(Response<Body>),
    /// The request is a `POST` that asks a question. Its body has to be read first.
    NeedsBody(Box<Question>),
}

impl Pipeline {
    pub fn new(settings: Settings, upstreams: Upstreams, ports: Ports) -> Self {
        Self {
            table: ArcSwap::default(),
            table_serials: AtomicU64::new(1),
            replies: Replies::new(settings.reply_bytes, upstreams.workers().clone()),
            services: Arc::new(Services::new(settings, upstreams, &ports)),
            rules: ports.rules,
        }
    }

    pub fn upstreams(&self) -> &Upstreams {
        &self.services.upstreams
    }

    pub fn sightings(&self) -> &Sightings {
        &self.services.sightings
    }

    pub fn pins(&self) -> &Pins {
        self.services.pins()
    }

    /// The parts of the memory budget that the pipeline keeps.
    pub fn memory_use(&self) -> Vec<MemoryUse> {
        let (services, upstreams) = (&self.services, self.upstreams());
        let (settings, limits) = (&services.settings, upstreams.limits());
        let files = services.files.storage.cache().map(Cache::memory_use);
        let (files, most_files) = files.unwrap_or_default();
        let (documents, listings) = (upstreams.document_bytes(), upstreams.listing_bytes());
        let work = upstreams.work_memory();
        let parts = [
            ("files", files, most_files),
            ("documents", documents, limits.document_cache_bytes),
            ("listings", listings, limits.listing_cache_bytes),
            ("replies", self.replies.bytes(), settings.reply_bytes),
            ("facts", services.facts.bytes(), settings.fact_bytes),
            ("rulings", services.rulings.bytes(), settings.ruling_bytes),
            ("pins", self.pins().bytes(), settings.pin_bytes),
            ("work", work.used(), work.capacity()),
        ];
        (parts.map(|(part, used, limit)| MemoryUse { part, used, limit })).into()
    }

    pub fn temporary_dir(&self) -> &Path {
        &self.services.settings.temporary_dir
    }

    /// Answers a package manager, and records the decision if there was one.
    pub async fn serve(&self, request: &Request<'_>) -> Result<Answer, Denial> {
        let table = self.table();
        let path = request.head.uri.path();
        if matches!(request.head.method, Method::GET | Method::HEAD)
            && let Some(ruling) = self.services.rulings.get(&table, path, request.caller)
        {
            let response = download::serve_ruled(&self.services, request, &ruling).await;
            return response.map(Answer::Response);
        }
        // Boxed to keep the future of a remembered ruling small.
        Box::pin(self.route(&table, request).instrument((request.span)())).await
    }

    /// The console's package check for the file that a request asks for. Only the path is read, so
    /// the answer says nothing of what exists.
    pub fn check_url(&self, ecosystem: Ecosystem, head: &Parts) -> Option<Url> {
        let mut parts = head.uri.path().splitn(4, '/').skip(2);
        let (key, path) = (parts.next()?, parts.next()?);
        let query = head.uri.query();
        let client = ClientRequest::new(&head.method, path, query, &head.headers).ok()?;
        let (name, version) = match protocol(ecosystem).classify(&client).ok()? {
            Route::File(file) => (file.name, Some(file.version)),
            Route::Listed(name, _) => (name, None),
            Route::Package(..) | Route::Service(_) => return None,
        };
        Some(self.services.check_url(key, &name, version.as_ref()))
    }

    /// The registries whose requests the caller's agent is to bring here.
    pub async fn agent_routes(
        &self,
        caller: &Caller,
        choices: &[RepositoryChoice],
    ) -> Result<AgentRoutes, UnknownChoice> {
        agent_routes::list(&self.services, &self.table().rulebook, caller, choices).await
    }

    /// What a download of some versions of a package would meet.
    pub async fn check_package(
        &self,
        caller: &Caller,
        repository: &str,
        name: PackageName,
        selection: Selection,
    ) -> Result<PackageReport, Denial> {
        let place = (name.ecosystem(), repository);
        let context = Context::open(&self.services, &self.table(), caller, place)?;
        let report = async move { check::package(&context, &name, selection).await };
        self.upstreams().workers().run(report).await
    }

    /// Judges an entry in `repository`, unless its address names another of this gateway's.
    pub async fn check_lockfile(
        &self,
        caller: &Caller,
        repository: &str,
        (filename, format): (String, Format),
        lockfile: Lockfile,
    ) -> Result<LockfileReport, Denial> {
        let (services, table) = (&self.services, self.table());
        check::lockfile(
            services,
            &table,
            caller,
            repository,
            (filename, format),
            lockfile,
        )
        .await
    }

    /// What the facts of each release are stored under. `None` for one that is not public.
    pub fn public_ids(&self, served: &[ServedFrom]) -> Vec<Option<ReleaseId>> {
        let table = self.table();
        served.iter().map(|it| it.public_id(&table)).collect()
    }

    /// Asks the remote that supplied a release for its licence. `None` if that cannot say.
    pub async fn license(&self, served: ServedFrom) -> Option<License> {
        let (services, table) = (Arc::clone(&self.services), self.table());
        let reading = Box::pin(async move { licenses::read(&services, &table, &served).await });
        self.upstreams().workers().run(reading).await
    }

    /// The downloads that `caller` would make of `pins`, as a history to replay.
    pub async fn plan_downloads(
        &self,
        caller: &Caller,
        repository: &str,
        pins: Vec<Pin>,
    ) -> Result<Planned, Denial> {
        Planned::new(&self.services, &self.table(), (caller, repository), pins).await
    }

    /// Judges the downloads of `period` again, with `draft` among the policies. Registries are asked
    /// for facts until `facts_timeout` has passed.
    pub async fn replay<H: History>(
        &self,
        history: H,
        draft: Draft,
        period: RangeInclusive<DateTime<Utc>>,
        facts_timeout: Duration,
    ) -> Result<Tally, H::Error> {
        let table = self.table();
        Box::pin(replay::run(
            &self.services,
            &table,
            history,
            draft,
            period,
            facts_timeout,
        ))
        .await
    }

    /// Reads a package's listing from the remote with that key, if the age of its next release may
    /// go by first sight. Says whether it did.
    pub async fn refresh_listing(
        &self,
        remote: &str,
        name: &PackageName,
    ) -> Result<bool, UpstreamError> {
        let (rulebook, sightings) = (self.rules.rulebook(), self.sightings());
        let repository = rulebook
            .configuration()
            .repository(name.ecosystem(), remote);
        let is_open = |it: &&Repository| {
            let is_public = it.spec.visibility == Visibility::Public;
            it.spec.enabled && !(is_public && rulebook.maybe_reserved_by(name).is_some())
        };
        let remote = (repository.filter(is_open)).and_then(|it| self.upstreams().remote(it));
        let Some(remote) = remote.filter(|it| first_sight::counts(sightings, it, name)) else {
            return Ok(false);
        };
        // As monitoring, so that a failure of these requests does not pause those of downloads.
        let reader = self.upstreams().reader().with_purpose(Purpose::Monitoring);
        let session = Session::new(Arc::clone(&remote), reader).afresh();
        if let Some(listing) = session.listing(name).await? {
            first_sight::note_listing(sightings, &remote, name, &listing);
            let threats = self.rules.threats();
            (self.services.malware_reports).note(&threats, &session, name, &listing);
        }
        Ok(true)
    }

    async fn route(&self, table: &Arc<Table>, request: &Request<'_>) -> Result<Answer, Denial> {
        let ((key, path), head) = (request.key_and_path(), request.head);
        let place = (request.ecosystem, key);
        let mut context = Context::open(&self.services, table, request.caller, place)?;
        if let Some(header) = head.headers.get(AgentView::HEADER) {
            let view = AgentView::from_header(request.ecosystem, header.as_bytes());
            let view = view.map_err(|error| RouteError::Malformed(error.to_string()))?;
            context.agent = Some(Arc::new(view));
        }
        let client = ClientRequest::new(&head.method, path, head.uri.query(), &head.headers)?;
        let route = step!("classify").in_scope(|| context.endpoint.protocol.classify(&client));
        if context.is_forbidden() {
            let key = &context.endpoint.key;
            let entry = record::of_forbidden(request, key, route.as_ref().ok());
            self.services.ledger.record(entry);
            return Err(Denial::Forbidden(Arc::clone(key)));
        }
        let response = match (route, client.is_read()) {
            (Ok(Route::File(file)), true) => {
                Box::pin(listed_file::serve_named(&context, request, &file)).await
            }
            (Ok(Route::Listed(name, file_name)), true) => {
                Box::pin(listed_file::serve(&context, request, &name, &file_name)).await
            }
            (Ok(Route::Package(name, view)), true) => {
                let span = step!("metadata", gateway.package = name.as_str());
                let reply = self.replies.package(&context, request, name, view);
                let reply = reply.instrument(span).await;
                reply.inspect(|it| count_if_saved(&context, head, it))
            }
            (Ok(Route::Service(service)), true) if !service.takes_body() => {
                let reply = self.replies.service(&context, head, service);
                let reply = reply.instrument(step!("metadata")).await;
                reply.inspect(|it| count_if_saved(&context, head, it))
            }
            (Ok(Route::Service(service)), false) if service.takes_body() => {
                return Ok(Answer::NeedsBody(Box::new(Question::new(context, service))));
            }
            (Err(error), true) => Err(error.into()),
            _ => Err(RouteError::ReadOnly.into()),
        };
        response.map(Answer::Response)
    }

    /// It is compared with the rules on every request, so that none can meet an old table.
    fn table(&self) -> Arc<Table> {
        let (rulebook, threats) = (self.rules.rulebook(), self.rules.threats());
        let (known, pins) = (self.table.load_full(), self.pins().epoch());
        if known.pins == pins
            && Arc::ptr_eq(&known.rulebook, &rulebook)
            && Arc::ptr_eq(&known.threats, &threats)
        {
            return known;
        }
        let serial = self.table_serials.fetch_add(1, Ordering::Relaxed);
        let public_url = &self.services.settings.public_url;
        let table = Arc::new(Table::new(
            (serial, pins),
            (rulebook, threats),
            self.upstreams(),
            public_url,
        ));
        self.table.store(Arc::clone(&table));
        table
    }
}

/// Counts a reply that was made from cached documents among the requests that its remote was spared.
fn count_if_saved(context: &Context, request: &Parts, reply: &Response<Body>) {
    let spared = context.dependencies().spared_remote();
    let mut remotes = context.endpoint.remotes.iter();
    if let Some(remote) = remotes.find(|it| Some(it.serial()) == spared) {
        remote.count_saved(SavedKind::Metadata, body_length(&request.method, reply));
    }
}
