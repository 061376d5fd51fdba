//! Starting an agent, and keeping its routes and files current.

use std::{
    convert::Infallible,
    env,
    ffi::OsString,
    future,
    net::Ipv4Addr,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, bail};
use http::Uri;
use hyper_util::client::proxy::matcher::Matcher;
use parking_lot::{Mutex, RwLock};
use tokio::{net::TcpListener, sync::mpsc, task};
use url::Url;

use super::{
    admission::Admission,
    authority::Authority,
    dialer::{self, Dialer},
    files::{self, Readers},
    gateway::Gateway,
    listener,
    network::Network,
    notices::Notices,
    proxy::{Proxy, Reload},
    trust::Roots,
};
use crate::{
    credentials::Downloader,
    package_managers::{self, AgentAddress, BUNDLE_FILE, CA_FILE, OwnProxy},
    routing::{Routes, RoutingOptions},
};

const ANY_HTTP: &str = "http://any.invalid";
const ANY_HTTPS: &str = "https://any.invalid";

pub struct Settings {
    pub routing: RoutingOptions,
    /// 0 for any free port.
    pub port: u16,
    pub any_user: bool,
    /// Where the files for clients go. It must exist.
    pub folder: PathBuf,
    /// The folder whose lockfiles add to the routes.
    pub project: PathBuf,
    /// Empty if the agent runs for no particular command.
    pub command: Vec<OsString>,
    /// The proxy and the CAs (as PEM) in the client's own settings. A project's files may name
    /// them, so they play no part in reaching the gateway.
    pub client_proxy: Option<OwnProxy>,
    pub client_cas: String,
}

/// Serves for as long as the async runtime runs.
pub struct RunningAgent {
    settings: Settings,
    proxy: Arc<Proxy>,
    reloads: mpsc::Receiver<Reload>,
    url: Url,
    roots_pem: String,
    /// What the files hold of the agent's own CA.
    ca_pem: String,
}

impl RunningAgent {
    /// Fails if the gateway does not give its routes. The first request is served only when the
    /// caller next waits, so it can write further files before that.
    pub async fn start(downloader: Downloader, settings: Settings) -> anyhow::Result<Self> {
        let proxies = Matcher::from_system();
        refuse_own_address(&proxies, settings.port)?;

        // Reading the system's roots and seeding the random numbers overlap the gateway's answer.
        let ca_file = downloader.connection().ca_file().map(Path::to_owned);
        let roots = task::spawn_blocking(move || Roots::load(ca_file.as_deref()));
        let authority = task::spawn_blocking(Authority::new);
        let routes = load_routes(&downloader, &settings).await?;
        let (mut authority, roots) = (authority.await??, roots.await?);
        authority.cover(routes.hosts())?;

        let port = settings.port;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
        let listener = listener.with_context(|| format!("could not listen on 127.0.0.1:{port}"))?;
        let admission = if settings.any_user {
            Admission::Anyone
        } else {
            Admission::this_user()
        };
        let to_gateway = Dialer::new(proxies, roots.client_config("")?);
        let to_others = Dialer::new(
            proxies_for_clients(settings.client_proxy.as_ref()),
            roots.client_config(&settings.client_cas)?,
        );
        let notices = Arc::new(Notices::default());
        let (reload_sender, reloads) = mpsc::channel(1);
        let mut agent = Self {
            reloads,
            url: admission.proxy_url(listener.local_addr()?.port())?,
            proxy: Arc::new(Proxy {
                admission,
                authority: Mutex::new(authority),
                routes: RwLock::new(Arc::new(routes)),
                gateway: Gateway {
                    downloader,
                    network: Network::new(to_gateway),
                    notices: notices.clone(),
                    folder: settings.folder.clone(),
                },
                network: Network::new(to_others),
                notices,
                reloads: reload_sender,
            }),
            settings,
            roots_pem: roots.pem(),
            ca_pem: String::new(),
        };
        agent.write_certificates()?;
        tokio::spawn(listener::accept(listener, agent.proxy.clone()));
        Ok(agent)
    }

    pub fn address(&self) -> AgentAddress<'_> {
        AgentAddress {
            proxy: self.url.clone(),
            ca_pem: &self.ca_pem,
            bundle: self.settings.folder.join(BUNDLE_FILE),
            folder: &self.settings.folder,
        }
    }

    pub fn routes(&self) -> Arc<Routes> {
        self.proxy.routes()
    }

    /// Lines to print if the command has failed.
    pub fn hints(&self) -> Vec<String> {
        self.proxy.notices.hints()
    }

    /// Takes the gateway's current routes, and lets earlier notices be printed again. Returns
    /// whether there is a new CA.
    pub async fn refresh(&mut self) -> anyhow::Result<bool> {
        self.proxy.notices.forget();
        self.reload().await
    }

    /// Reads the routes again whenever the command has started Composer somewhere.
    pub async fn follow_command(&mut self) -> Infallible {
        while let Some(asker) = self.reloads.recv().await {
            let outcome = self.follow_composer().await;
            asker.send(outcome).ok();
        }
        future::pending().await
    }

    async fn follow_composer(&mut self) -> anyhow::Result<()> {
        // Composer opens many connections at once, and each asks.
        if self.routes().misses_a_composer() {
            self.reload().await?;
        }
        package_managers::forbid_clones(&self.settings.folder, &self.routes().composer_sources())
    }

    async fn reload(&mut self) -> anyhow::Result<bool> {
        let mut routes = load_routes(&self.proxy.gateway.downloader, &self.settings).await?;
        routes.keep_archives_of(&self.routes());
        self.proxy.authority.lock().cover(routes.hosts())?;
        *self.proxy.routes.write() = Arc::new(routes);
        self.write_certificates()
    }

    fn write_certificates(&mut self) -> anyhow::Result<bool> {
        let ca_pem = self.proxy.authority.lock().pem();
        if ca_pem == self.ca_pem {
            return Ok(false);
        }
        let folder = &self.settings.folder;
        let bundle = format!("{}{ca_pem}", self.roots_pem);
        files::replace(folder, CA_FILE, &ca_pem, Readers::Everyone)?;
        files::replace(folder, BUNDLE_FILE, &bundle, Readers::Everyone)?;
        self.ca_pem = ca_pem;
        Ok(true)
    }
}

async fn load_routes(downloader: &Downloader, settings: &Settings) -> anyhow::Result<Routes> {
    let (gateway, token) = (downloader.connection(), downloader.token().await?);
    let (project, command) = (&settings.project, &settings.command);
    Routes::load(gateway, &token, &settings.routing, project, command).await
}

/// The proxy in a client's own settings stands in where the environment names none.
fn proxies_for_clients(own: Option<&OwnProxy>) -> Matcher {
    let system = Matcher::from_system();
    let has_proxy = system.intercept(&Uri::from_static(ANY_HTTPS)).is_some();
    let Some(own) = own.filter(|_| !has_proxy) else {
        return system;
    };
    let variable = || env::var("NO_PROXY").or_else(|_| env::var("no_proxy")).ok();
    let exempt = own.exempt.clone().or_else(variable).unwrap_or_default();
    let builder = Matcher::builder().all(own.address.as_str());
    builder.no(exempt).build()
}

/// An agent that was given its clients' variables would send each request to itself.
fn refuse_own_address(proxies: &Matcher, port: u16) -> anyhow::Result<()> {
    let is_own = |proxy: &Uri| dialer::is_loopback(proxy) && proxy.port_u16() == Some(port);
    for (variable, anywhere) in [("HTTPS_PROXY", ANY_HTTPS), ("HTTP_PROXY", ANY_HTTP)] {
        let proxy = proxies.intercept(&Uri::from_static(anywhere));
        if proxy.is_some_and(|proxy| is_own(proxy.uri())) {
            bail!("{variable} names the agent itself; set it only for the agent's clients");
        }
    }
    Ok(())
}
