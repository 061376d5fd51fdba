//! The table of routes, and the answer for one request.

use std::{
    collections::BTreeSet,
    ffi::OsString,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::Context;
use clap::Args;
use gateway_model::{
    AgentRoutes, AgentView, DEFAULT_REPOSITORY, Ecosystem, EcosystemRoutes, KnownRegistry, Secret,
};
use http::{HeaderMap, HeaderValue, Method, header};
use parking_lot::RwLock;
use url::{Host, Url};

use super::{
    address::{Address, Site},
    built_in::{self, BuiltIn},
    composer::{self, Archives, Learnt},
    mounts::{Kind, Mounts, Registry},
    paths,
    project::Project,
};
use crate::Connection;

/// An address for `GOPROXY` that only the agent answers. Go uses no proxy for loopback addresses,
/// and on some systems trusts no CA but the system's.
pub const GO_PROXY: &str = "http://go.package-gateway.invalid/";

const ANSWER_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, Default, Args)]
pub struct RoutingOptions {
    /// Repository to use: KEY for each ecosystem that has it, or ECOSYSTEM=KEY. May be repeated.
    /// Left out: the one that the administrator has chosen, or else `default`.
    #[arg(
        long,
        env = "PACKAGE_GATEWAY_REPOSITORY",
        value_name = "KEY",
        value_delimiter = ','
    )]
    pub repository: Vec<String>,
}

#[derive(Debug)]
pub enum Route {
    Gateway(GatewayRequest),
    /// It goes where the client sent it, untouched.
    Registry,
    Refused(String),
}

/// What [`Routes::route_for_composer`] makes of a request.
#[derive(Debug)]
pub enum ComposerRoute {
    Usual(Route),
    /// It is part of an install, and yet goes to the registry. The user is told this text.
    Unjudged(String),
}

#[derive(Debug, Clone)]
pub struct GatewayRequest {
    pub ecosystem: Ecosystem,
    /// Relative to the gateway's address.
    pub path_and_query: String,
    /// They replace those of the client.
    pub headers: HeaderMap,
    /// Whether [`Routes::read_answer`] must see the whole answer before the client does.
    pub reads_answer: bool,
}

pub struct Routes {
    gateway: Url,
    mounts: Mounts,
    /// By the ecosystem's index.
    repositories: [String; Ecosystem::ALL.len()],
    bases: [Vec<Url>; Ecosystem::ALL.len()],
    sites: BTreeSet<Site>,
    locked: RwLock<Archives>,
    learnt: Arc<Learnt>,
    /// With the command, it says where lockfiles are.
    folder: PathBuf,
    command: Vec<OsString>,
    intercepts_code_hosts: bool,
    composer_processes: BTreeSet<u32>,
    /// The clients that would not tell their built-in registry.
    silent_clients: Vec<PathBuf>,
    is_publishing: bool,
}

impl Routes {
    /// For `command`, which runs in the folder `project`.
    pub async fn load(
        gateway: &Connection,
        token: &Secret,
        options: &RoutingOptions,
        project: &Path,
        command: &[OsString],
    ) -> anyhow::Result<Self> {
        let request = (gateway.http())
            .get(format!("{}api/agent/routes", gateway.url()))
            .query(&[("repository", options.repository.join(","))])
            .bearer_auth(token.expose())
            .timeout(ANSWER_TIMEOUT);
        let (project, command) = (project.to_owned(), command.to_vec());
        let local = tokio::task::spawn_blocking(move || {
            (built_in::find(&command), Project::read(&project, &command))
        });
        let table = (gateway.call(request).await)
            .context("could not learn which registries go through the gateway")?;
        let ((built_in, silent_clients), project) = local.await?;
        Ok(Self {
            silent_clients,
            ..Self::new(gateway.url(), table, &built_in, &project)
        })
    }

    /// With nothing but what the gateway lists.
    #[cfg(test)]
    pub fn from_table(gateway: &Url, table: AgentRoutes) -> Self {
        Self::new(gateway, table, &[], &Project::default())
    }

    pub(super) fn new(
        gateway: &Url,
        table: AgentRoutes,
        built_in: &[BuiltIn],
        project: &Project,
    ) -> Self {
        let mut mounts = Mounts::default();
        let mut repositories = Ecosystem::ALL.map(|_| DEFAULT_REPOSITORY.to_owned());
        for routes in table.ecosystems {
            repositories[routes.ecosystem.index()].clone_from(&routes.repository);
            mount_all(&mut mounts, routes, built_in, project);
        }
        for (index, folder) in &project.python_folders {
            mounts.add_files(Ecosystem::Pypi, index, folder.clone());
        }
        let composer = &repositories[Ecosystem::Composer.index()];
        let locked = Archives::locked(&project.composer, &mounts, composer, gateway);
        let bases: [Vec<Url>; Ecosystem::ALL.len()] = Ecosystem::ALL.map(|ecosystem| {
            let views = mounts.registries().iter().map(|it| &it.view);
            views
                .filter(|it| {
                    it.ecosystem == ecosystem && !it.registry.as_str().starts_with(GO_PROXY)
                })
                .map(|it| it.registry.clone())
                .collect()
        });
        if let Some(registry) = bases[Ecosystem::Composer.index()].first() {
            for host in locked.hosts() {
                mounts.add_files(Ecosystem::Composer, registry, host.clone());
            }
        }
        let sites = mounts.all().map(|(mount, _)| mount.folder.site.clone());
        Self {
            gateway: gateway.clone(),
            sites: sites.collect(),
            mounts,
            repositories,
            bases,
            locked: RwLock::new(locked),
            learnt: Arc::default(),
            folder: project.folder.clone(),
            command: project.command.clone(),
            intercepts_code_hosts: project.uses_composer,
            composer_processes: project.composer_processes.clone(),
            silent_clients: Vec::new(),
            is_publishing: project.is_publishing,
        }
    }

    /// The hosts for which the agent needs certificates.
    pub fn hosts(&self) -> BTreeSet<Host> {
        let mut hosts: BTreeSet<_> = self.sites.iter().flat_map(Site::hosts).collect();
        hosts.retain(|host| GO_PROXY != format!("http://{host}/"));
        hosts
    }

    /// Whether some requests to that server go to the gateway.
    pub fn intercepts(&self, host: &Host, port: u16) -> bool {
        self.sites.contains(&Site::new(host, port))
    }

    /// Whether Composer has started since the project was read, perhaps in another folder.
    pub fn misses_a_composer(&self) -> bool {
        let is_new = |id| !self.composer_processes.contains(&id);
        composer::running().into_keys().any(is_new)
    }

    /// Programs whose built-in registry is routed only if a remote has its address.
    pub fn silent_clients(&self) -> &[PathBuf] {
        &self.silent_clients
    }

    /// The addresses of the ecosystem's registries, as clients are given them.
    pub fn bases(&self, ecosystem: Ecosystem) -> &[Url] {
        &self.bases[ecosystem.index()]
    }

    /// The key of the repository that was chosen for the ecosystem.
    pub fn repository(&self, ecosystem: Ecosystem) -> &str {
        &self.repositories[ecosystem.index()]
    }

    pub fn gateway(&self) -> &Url {
        &self.gateway
    }

    /// The address under [`GO_PROXY`] that leads where `registry` does, if the gateway knows that.
    pub fn go_proxy(&self, registry: &Url) -> Option<String> {
        let repository = &self.mounts.owner(Ecosystem::Go, registry)?.repository;
        Some(go_proxy_for(repository, self.repository(Ecosystem::Go)))
    }

    pub fn route(&self, method: &Method, url: &Url) -> Route {
        let (Some(address), Some(lenient)) = (Address::of(url), Address::lenient(url)) else {
            return Route::Registry;
        };
        let request = self.request(method, url, &address);
        if address == lenient {
            return request.map_or(Route::Registry, Route::Gateway);
        }
        match request.or_else(|| self.request(method, url, &lenient)) {
            Some(_) => Route::Refused(format!(
                "servers differ in what the path {} means",
                url.path()
            )),
            None => Route::Registry,
        }
    }

    /// For a request of Composer that [`Self::route`] leaves to the registry. It may read the
    /// lockfiles again, as `create-project` and `git clone` bring one after the agent has started.
    pub fn route_for_composer(&self, method: &Method, url: &Url) -> ComposerRoute {
        if composer::reports_downloads(method, url) && !self.intercepts_code_hosts {
            return ComposerRoute::Unjudged(
                "Composer has fetched locked archives without the gateway, because the agent did \
                 not find its composer.lock. Start `exec` in that folder, or use `setup --write`"
                    .to_owned(),
            );
        }
        let is_at_gateway = url.as_str().starts_with(self.gateway.as_str());
        if is_at_gateway || !composer::asks_for_archive(method, url) {
            return ComposerRoute::Usual(Route::Registry);
        }
        let projects = Project::read(&self.folder, &self.command).composer;
        let chosen = self.repository(Ecosystem::Composer);
        let locked = Archives::locked(&projects, &self.mounts, chosen, &self.gateway);
        *self.locked.write() = locked;
        match self.route(method, url) {
            Route::Registry => ComposerRoute::Unjudged(format!(
                "Composer fetches {}{} without the gateway, because the agent finds it in no \
                 composer.lock as a package of a known registry",
                url.host_str().unwrap_or_default(),
                url.path()
            )),
            route => ComposerRoute::Usual(route),
        }
    }

    /// Learns which archives a package's Composer metadata leads to.
    pub fn read_answer(&self, request: &GatewayRequest, body: &[u8]) {
        if request.ecosystem == Ecosystem::Composer
            && let Some(repository) = request.path_and_query.split('/').nth(1)
        {
            self.learnt.read(repository, body);
        }
    }

    /// For routes that replace `previous` while a client may be running.
    pub fn keep_archives_of(&mut self, previous: &Self) {
        self.learnt = Arc::clone(&previous.learnt);
    }

    /// The repositories that Composer would clone if the gateway refused a package's archive.
    pub fn composer_sources(&self) -> BTreeSet<String> {
        let mut sources = self.learnt.sources();
        sources.extend(self.locked.read().sources().iter().cloned());
        sources
    }

    fn request(&self, method: &Method, url: &Url, address: &Address) -> Option<GatewayRequest> {
        let is_read = matches!(*method, Method::GET | Method::HEAD);
        if is_read && let Some(path) = self.archive(url, address) {
            let view = AgentView::new(Ecosystem::Composer, self.gateway.clone());
            return Some(GatewayRequest::new(&view, &path));
        }
        let own = Address::of(&self.gateway).and_then(|it| address.below(&it));
        for (mount, registry) in self.mounts.all() {
            let Some(rest) = address.below(&mount.folder) else {
                continue;
            };
            // A client that is set up for the gateway itself sends its own token.
            if own.as_ref().is_some_and(|own| own.len() <= rest.len()) {
                return None;
            }
            let ecosystem = registry.view.ecosystem;
            let path = match mount.kind {
                Kind::Document(path) if is_read && rest.is_empty() => Some(path.to_owned()),
                Kind::Files if is_read && !url.path().ends_with('/') => {
                    paths::of_file(ecosystem, &rest, address.site != registry.address.site)
                }
                Kind::Document(_) | Kind::Files => None,
                Kind::Index(_) if !self.is_download(method, url, registry, &rest) => return None,
                Kind::Index(folder) => Some(index_path(folder, &rest, url)),
            };
            if let Some(path) = path {
                let view = self.mounts.view(registry, url);
                let mut request =
                    GatewayRequest::new(&view, &format!("{}/{path}", registry.repository));
                if ecosystem == Ecosystem::Composer && path.starts_with("p2/") {
                    let plain = HeaderValue::from_static("identity");
                    request.headers.insert(header::ACCEPT_ENCODING, plain);
                    request.reads_answer = true;
                }
                return Some(request);
            }
        }
        None
    }

    fn archive(&self, url: &Url, address: &Address) -> Option<String> {
        let locked = self.locked.read().find(address, url.query());
        locked.or_else(|| self.learnt.find(address, url.query()))
    }

    /// Whether a request below a registry's index is part of installing.
    fn is_download(&self, method: &Method, url: &Url, registry: &Registry, path: &[&str]) -> bool {
        let ecosystem = registry.view.ecosystem;
        // What a publisher writes back must be current, and must keep the blocked versions.
        let is_written_back = ecosystem == Ecosystem::Maven
            && self.is_publishing
            && registry.is_internal
            && paths::is_maven_metadata(path);
        match *method {
            Method::GET | Method::HEAD => {
                !is_written_back && !paths::is_for_registry(ecosystem, path, url.query())
            }
            Method::POST => paths::is_audit(ecosystem, path),
            _ => false,
        }
    }
}

impl GatewayRequest {
    /// `path` starts with the repository's key.
    fn new(view: &AgentView, path: &str) -> Self {
        let value = HeaderValue::try_from(view.to_header()).expect("it is percent-encoded");
        let mut headers = HeaderMap::new();
        headers.insert(AgentView::HEADER, value);
        Self {
            ecosystem: view.ecosystem,
            path_and_query: format!("{}/{path}", view.ecosystem),
            headers,
            reads_answer: false,
        }
    }
}

/// No module's path starts with `repository`, as the first element of one has a dot.
fn go_proxy_for(repository: &str, chosen: &str) -> String {
    if repository == chosen {
        GO_PROXY.to_owned()
    } else {
        format!("{GO_PROXY}repository/{repository}/")
    }
}

fn index_path(folder: &str, rest: &[&str], url: &Url) -> String {
    let is_folder = !rest.is_empty() && url.path().ends_with('/');
    let slash = if is_folder { "/" } else { "" };
    let query = url.query().map(|it| format!("?{it}")).unwrap_or_default();
    format!("{folder}{}{slash}{query}", paths::encode(rest))
}

/// The chosen repository's registries come first, then the built-in ones, then those of other remotes.
fn mount_all(
    mounts: &mut Mounts,
    routes: EcosystemRoutes,
    built_in: &[BuiltIn],
    project: &Project,
) {
    let EcosystemRoutes {
        ecosystem,
        repository,
        public_remote,
        mut registries,
    } = routes;
    // Composer's archives are on code hosts, whose other traffic is better left unread.
    if ecosystem == Ecosystem::Composer && !project.uses_composer {
        for registry in &mut registries {
            registry.files.clear();
        }
    }
    let public = |url: Url, files: Vec<Url>| KnownRegistry {
        url,
        repository: repository.clone(),
        remote: public_remote.clone(),
        internal: false,
        files,
    };
    let (chosen, others): (Vec<_>, Vec<_>) =
        (registries.into_iter()).partition(|it| it.repository == repository);
    for known in chosen {
        mounts.add(ecosystem, known);
    }
    for it in built_in.iter().filter(|it| it.ecosystem == ecosystem) {
        if let Some(registry) = mounts.add(ecosystem, public(it.url.clone(), it.files.clone())) {
            registry.view.files = it.files.first().cloned();
            registry.view.api.clone_from(&it.api);
        }
    }
    if ecosystem == Ecosystem::Go {
        for key in others.iter().map(|it| &it.repository).chain([&repository]) {
            if let Ok(address) = go_proxy_for(key, &repository).parse() {
                let known = KnownRegistry {
                    repository: key.clone(),
                    ..public(address, Vec::new())
                };
                mounts.add(ecosystem, known);
            }
        }
    }
    for known in others {
        mounts.add(ecosystem, known);
    }
}
