//! `serve`, from the first check of the settings to the last flushed ledger row.

mod banner;
mod client_registries;
mod database;
mod default_remotes;
mod first_start;
mod password_reset;
mod secret_key;
mod shutdown;
mod starter_policies;

use std::{fs::DirBuilder, net::SocketAddr, os::unix::fs::DirBuilderExt, sync::Arc};

use anyhow::Context;
use gateway_outbound::{Outbound, RedisClient};
use gateway_pipeline::ports::Ports;
use gateway_signin::{Network, workload::Verifier};
use gateway_store::{RenewalRules, Store};
use tokio::net::TcpListener;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use url::Url;

use self::{database::Database, shutdown::StopSignals};
pub use self::{default_remotes::list_client_registries, password_reset::reset_password};
use crate::{
    Gateway, InvalidSetting, api,
    artifacts::{self, Artifacts},
    auth::{Authenticator, Renewals},
    deliveries,
    expiry_notices::ExpiryNotices,
    exposure,
    jobs::Jobs,
    ledger::{self, Ledger},
    listener::{self, Certificate, Dispatcher, Listener},
    mail::Mailer,
    password_resets::PasswordResets,
    peers::Peers,
    pipeline::{self, LoadedRules, StoredPins, StoredReleases},
    remote_health,
    settings::{ListenerSettings, Settings},
    snapshots::Snapshots,
    sso::SingleSignOn,
    threats::{self, Threats},
};

pub async fn serve(settings: Settings) -> anyhow::Result<()> {
    let mut signals = StopSignals::listen().context("could not listen for signals")?;
    listener::raise_open_file_limit();
    settings.memory.budget().log();
    // Check the addresses first, so that a mistake is reported before the database has started.
    let sockets = Sockets::open(&settings.listener)?;
    let address = sockets.main.local_addr()?;
    let public_url = public_url(&settings.listener, address)?;
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(&settings.data_dir)
        .map_err(|error| {
            let directory = settings.data_dir.display();
            InvalidSetting::new("DATA_DIR", format!("cannot create {directory}: {error}"))
        })?;

    let database = tokio::select! {
        database = Database::open(&settings) => database.map(Some),
        () = signals.next() => Ok(None),
    };
    let Ok(Some(database)) = database else {
        // After a failed start too, since a pod that waits to be restarted gets no signal.
        if let Err(error) = hand_over_spool(&settings).await {
            let error = format!("{error:#}");
            tracing::warn!(error, "could not hand the ledger spool over");
        }
        return database.map(drop);
    };
    let served = async {
        let gateway = assemble(settings, address, public_url, database.store.clone()).await?;
        let served = listen(&gateway, sockets, &mut signals).await;
        shutdown::finish_tasks(&gateway).await;
        served
    };
    let served = Box::pin(served).await;
    database.close().await;
    served.inspect(|()| tracing::info!("stopped"))
}

/// Builds the shared state and starts its background tasks.
async fn assemble(
    settings: Settings,
    address: SocketAddr,
    public_url: Url,
    store: Store,
) -> anyhow::Result<Arc<Gateway>> {
    let metrics = prometheus::Registry::new();
    let shutdown = CancellationToken::new();
    let tasks = TaskTracker::new();
    let snapshots = Snapshots::start(store.clone(), &metrics, &tasks, &shutdown).await?;
    let auth = start_auth(&settings, &store, &snapshots, &tasks, &shutdown).await?;
    let outbound = Outbound::new(settings.trust_roots()?)?;
    let ledger = start_ledger(&settings, &store, &outbound, &metrics, &shutdown).await?;
    let artifacts = Arc::new(Artifacts::new(
        &settings.artifacts,
        &settings.memory.budget(),
        &settings.data_dir,
        &metrics,
    )?);
    let peers = Peers::new(
        &settings,
        &outbound,
        address.port(),
        &snapshots,
        &artifacts,
        &metrics,
    )?;
    let mailer = Mailer::new(&settings.mail, &public_url, &outbound)?;
    if let Some(mailer) = &mailer {
        mailer.start_outbox(&store, &tasks, &shutdown);
    }
    let password_resets = (mailer.clone())
        .map(|mailer| PasswordResets::new(&store, mailer, settings.accounts, &tasks));
    let sso = SingleSignOn::new(&store, &snapshots, &outbound, &public_url)?;
    let workloads = Verifier::new(Network::new(&outbound)?);
    let threats = Threats::load(store.clone(), settings.feeds.clone(), &metrics).await?;
    threats.follow(&snapshots, &tasks, &shutdown);
    let ports = Ports {
        rules: Arc::new(LoadedRules {
            snapshots: Arc::clone(&snapshots),
            threats: Arc::clone(&threats),
        }),
        ledger: Arc::new(ledger.clone()),
        releases: Arc::new(StoredReleases::start(&store, &tasks, &shutdown)),
        pins: Arc::new(StoredPins::start(&store, &tasks, &shutdown)),
        cache: artifacts.shared_cache(),
    };
    let pipeline = pipeline::start(&settings, &public_url, &outbound, ports)?;
    pipeline::follow_pins(&pipeline, &store, &snapshots, &tasks, &shutdown).await?;
    pipeline::follow_sightings(&pipeline, &store, &snapshots, &tasks, &shutdown).await?;
    let mut workers = threats::sync_workers(&threats, &outbound, &settings.data_dir)?;
    workers.push(Arc::new(pipeline::ListingRefresh {
        pipeline: Arc::clone(&pipeline),
        store: store.clone(),
    }));
    workers.push(ExpiryNotices::new(&store, mailer.clone()));
    let deliveries = deliveries::worker(settings.webhooks, &store, &outbound, &metrics)?;
    tasks.spawn(Arc::clone(&deliveries).run(shutdown.clone()));
    let replica = peers.replica_name().to_owned();
    let jobs = Jobs::new(store.clone(), settings.jobs, replica, workers, &metrics)?;
    jobs.start(&tasks, &shutdown).await?;

    let gateway = Arc::new(Gateway {
        settings,
        public_url,
        metrics,
        store,
        snapshots,
        ledger,
        artifacts,
        peers,
        pipeline,
        threats,
        deliveries,
        jobs,
        auth,
        sso,
        workloads,
        mailer,
        password_resets,
        draining: CancellationToken::new(),
        shutdown,
        tasks,
    });
    start_cache(&gateway).await?;
    (gateway
        .peers
        .start(&gateway.store, &gateway.tasks, &gateway.shutdown))
    .await?;
    exposure::start(&gateway);
    remote_health::start(&gateway);
    Ok(gateway)
}

async fn start_auth(
    settings: &Settings,
    store: &Store,
    snapshots: &Arc<Snapshots>,
    tasks: &TaskTracker,
    shutdown: &CancellationToken,
) -> anyhow::Result<Authenticator> {
    let rules = RenewalRules {
        idle_lifetime: settings.registry_token_lifetime,
        max_age: settings.accounts.login_max_age.to_duration(),
    };
    let renewals = Renewals::start(store.clone(), rules, tasks, shutdown);
    let (snapshots, max_age) = (Arc::clone(snapshots), settings.snapshot_max_age);
    Authenticator::new(store.clone(), snapshots, max_age, renewals).await
}

async fn start_ledger(
    settings: &Settings,
    store: &Store,
    outbound: &Outbound,
    metrics: &prometheus::Registry,
    shutdown: &CancellationToken,
) -> anyhow::Result<Ledger> {
    let redis = ledger_redis(settings, outbound)?;
    let (own, data_dir) = (&settings.ledger, &settings.data_dir);
    let (store, memory) = (store.clone(), settings.memory.budget().ledger);
    Ledger::start(store, redis, own, memory, data_dir, metrics, shutdown).await
}

async fn hand_over_spool(settings: &Settings) -> anyhow::Result<()> {
    let outbound = Outbound::new(settings.trust_roots()?)?;
    let Some(redis) = ledger_redis(settings, &outbound)? else {
        return Ok(());
    };
    ledger::hand_over_leftover(redis, &settings.ledger, &settings.data_dir).await
}

fn ledger_redis(
    settings: &Settings,
    outbound: &Outbound,
) -> Result<Option<RedisClient>, InvalidSetting> {
    (settings.redis_url.as_ref())
        .map(|url| RedisClient::new(url.expose(), outbound))
        .transpose()
        .map_err(|error| InvalidSetting::new("REDIS_URL", error))
}

async fn start_cache(gateway: &Arc<Gateway>) -> anyhow::Result<()> {
    let Gateway {
        artifacts,
        store,
        snapshots,
        tasks,
        shutdown,
        ..
    } = &**gateway;
    let reporter = Arc::clone(gateway);
    let report = move || reporter.peers.report_soon();
    Ok(artifacts::start(artifacts, store, snapshots, tasks, shutdown, report).await?)
}

async fn listen(
    gateway: &Arc<Gateway>,
    sockets: Sockets,
    signals: &mut StopSignals,
) -> anyhow::Result<()> {
    let address = sockets.main.local_addr()?;
    let metrics_address = sockets.metrics.as_ref().map(TcpListener::local_addr);
    let metrics_address = metrics_address.transpose()?;
    if let Some(socket) = sockets.metrics {
        tokio::spawn(axum::serve(socket, api::metrics_router(gateway)).into_future());
    }
    let tls = sockets.certificate.map(|certificate| {
        tokio::spawn(Arc::clone(&certificate).follow_renewals());
        certificate.acceptor()
    });
    let dispatcher = Dispatcher::new(Arc::clone(gateway), api::router(gateway))?;
    let listener = Listener::new(sockets.main, tls.transpose()?, dispatcher);
    let generated_password = first_start::fill_database(gateway, address).await?;
    tracing::info!(
        %address,
        metricsAddress = metrics_address.map(tracing::field::display),
        publicUrl = %gateway.public_url,
        version = env!("CARGO_PKG_VERSION"),
        "listening"
    );
    banner::print(gateway, generated_password.as_ref()).await;
    shutdown::serve_and_drain(gateway, listener, signals).await;
    Ok(())
}

struct Sockets {
    main: TcpListener,
    metrics: Option<TcpListener>,
    certificate: Option<Arc<Certificate>>,
}

impl Sockets {
    fn open(settings: &ListenerSettings) -> Result<Self, InvalidSetting> {
        let bind = |variable, address| {
            listener::bind(address).map_err(|error| {
                InvalidSetting::new(variable, format!("cannot listen on {address}: {error}"))
            })
        };
        let certificate = match (&settings.tls_cert_file, &settings.tls_key_file) {
            (Some(cert_file), Some(key_file)) => Some(Certificate::load(cert_file, key_file)?),
            _ => None,
        };
        let main = bind("LISTEN_ADDR", settings.listen_addr)?;
        let metrics = settings.metrics_addr.map(|at| bind("METRICS_ADDR", at));
        Ok(Self {
            main,
            metrics: metrics.transpose()?,
            certificate,
        })
    }
}

fn public_url(settings: &ListenerSettings, address: SocketAddr) -> anyhow::Result<Url> {
    if let Some(url) = &settings.public_url {
        return Ok(url.clone());
    }
    let scheme = match settings.tls_cert_file {
        Some(_) => "https",
        None => "http",
    };
    let url = if address.ip().is_unspecified() {
        tracing::warn!("PUBLIC_URL is not set, so links will work only on this machine");
        format!("{scheme}://localhost:{}/", address.port())
    } else {
        format!("{scheme}://{address}/")
    };
    Url::parse(&url).context("PUBLIC_URL: must be set, as LISTEN_ADDR does not make a URL")
}
