//! Writes a gateway's manifests to its database, all in one transaction.

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures::future::try_join_all;
use gateway_model::Secret;
use gateway_store::{KeyRing, Store};
use k8s_openapi::{
    api::core::v1::Namespace,
    apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition,
};
use kube::{
    Api, CustomResourceExt,
    api::{ApiResource, DynamicObject},
};
use tokio::time::{Instant, timeout};

use super::{Context, database::connect_lazily, peers};
use crate::{
    cluster::{PassResult, Schedule, Secrets, qualified_name, spec_of},
    crd::{ManifestKind, PackageGateway, PackageGatewaySpec},
    credentials::Credentials,
    error::{Reason, ReconcileError},
    manifests::{Desired, GatewayIndex, Verdict},
    reconciler::{ManifestSet, Reconciled, reconcile},
};

/// Ends a pass whose connection was cut off without a reset.
const TIME_LIMIT: Duration = Duration::from_mins(2);

/// How the last pass went.
#[derive(PartialEq)]
pub struct Outcome {
    /// Rows that could not be pruned, or why nothing could be written.
    pub result: Result<Vec<String>, ReconcileError>,
    /// By uid, with the generation that was judged.
    pub verdicts: HashMap<String, (Option<i64>, Verdict)>,
}

#[derive(PartialEq)]
struct Login {
    url: Secret,
    ca_bundle: Option<String>,
    key: Secret,
    previous_key: Option<Secret>,
}

struct Database {
    login: Login,
    store: Store,
    last_write: Option<(ManifestSet, Reconciled, Instant)>,
}

pub async fn run(context: &Context) {
    let mut schedule = context.cluster.schedule("sync");
    let mut database = None;
    while let Some(gateway) = context.gateway() {
        schedule
            .wait_after(pass(context, &gateway, &mut database).await)
            .await;
    }
}

async fn pass(
    context: &Context,
    gateway: &DynamicObject,
    database: &mut Option<Database>,
) -> PassResult {
    let cluster = &context.cluster;
    let secrets = context.secrets();
    let name = qualified_name(gateway);
    let mut desired = Desired::collect(
        &name,
        cluster.manifests(),
        &GatewayIndex::of(cluster),
        &secrets,
    );
    let write = write(context, gateway, &mut desired.set, &secrets, database);
    let written = timeout(TIME_LIMIT, write).await.unwrap_or_else(|_| {
        Err(Reason::DatabaseUnavailable.because("the database did not answer in time"))
    });
    let outcome = Outcome {
        verdicts: desired.verdicts(written.as_ref()),
        result: written.map(|reconciled| reconciled.unpruned),
    };
    let pass = match &outcome.result {
        Err(error) if error.reason != Reason::Suspended => Err(error.clone()),
        _ => Ok(Schedule::RESYNC),
    };
    let mut published = context.synced.lock();
    if published.as_deref() != Some(&outcome) {
        *published = Some(Arc::new(outcome));
        cluster.wake();
    }
    pass
}

async fn write(
    context: &Context,
    gateway: &DynamicObject,
    set: &mut ManifestSet,
    secrets: &Secrets,
    database: &mut Option<Database>,
) -> Result<Reconciled, ReconcileError> {
    let spec: PackageGatewaySpec = spec_of(gateway)?;
    if spec.suspend {
        return Err(Reason::Suspended.because("the gateway has spec.suspend set"));
    }
    set.allow_closed_remotes = spec
        .teams
        .as_ref()
        .is_some_and(|teams| teams.allow_closed_remotes);
    let credentials = Credentials::of(&context.name, &spec);
    let login = Login::read(&credentials, secrets, context.ca_bundle(&spec)?)?;
    let database = match database.take().filter(|database| database.login == login) {
        Some(open) => database.insert(open),
        None => database.insert(Database::open(login)?),
    };
    if let Some((last_set, reconciled, at)) = &database.last_write
        && last_set == set
        && at.elapsed() < Schedule::RESYNC
    {
        return Ok(reconciled.clone());
    }
    database.last_write = None;

    check_nothing_is_being_removed(context).await?;
    let reconciled = reconcile(&database.store, set).await?.ok_or_else(|| {
        Reason::DatabaseNotSetUp.because("waiting for the gateway to set up its database")
    })?;
    if reconciled.changed {
        context.cluster.metrics.count_write("database");
    }
    let installation = database.store.installation_id().await?;
    let redis_url = credentials
        .redis_url
        .and_then(|url| secrets.required(&url).ok());
    let address = redis_url.map(|url| peers::Address {
        url,
        ca_bundle: database.login.ca_bundle.clone(),
        installation,
    });
    context.redis.send_if_modified(|known| {
        let has_changed = reconciled.changed || *known != address;
        *known = address;
        has_changed
    });
    database.last_write = Some((set.clone(), reconciled.clone(), Instant::now()));
    Ok(reconciled)
}

/// Manifests also vanish when their gateway's namespace or their definition is deleted, and that
/// must not lift a block. The caches of different kinds are not in step, so this asks the API
/// server, after the manifests were read.
async fn check_nothing_is_being_removed(context: &Context) -> Result<(), ReconcileError> {
    let cluster = &context.cluster;
    let unscoped = |resource: ApiResource| Api::all_with(cluster.client.clone(), &resource);
    let mut holders = vec![
        (
            "PackageGateway",
            cluster.api(&context.namespace, &PackageGateway::api_resource()),
            context.name.clone(),
        ),
        (
            "namespace",
            unscoped(ApiResource::erase::<Namespace>(&())),
            context.namespace.clone(),
        ),
    ];
    holders.extend(ManifestKind::ALL.map(|kind| {
        let ApiResource { plural, group, .. } = kind.resource();
        let api = unscoped(ApiResource::erase::<CustomResourceDefinition>(&()));
        ("definition", api, format!("{plural}.{group}"))
    }));
    let mut checks = Vec::new();
    for (kind, api, name) in holders {
        checks.push(async move {
            match api.get_metadata_opt(&name).await {
                Ok(Some(holder)) if holder.metadata.deletion_timestamp.is_none() => Ok(()),
                Ok(_) => Err(Reason::Suspended.because(format!(
                    "the {kind} {name} is being deleted, so the database is left as it is"
                ))),
                Err(error) => Err(ReconcileError::from_api(
                    format!("read the {kind} {name}"),
                    &error,
                )),
            }
        });
    }
    try_join_all(checks).await.map(drop)
}

impl Login {
    fn read(
        credentials: &Credentials,
        secrets: &Secrets,
        ca_bundle: Option<String>,
    ) -> Result<Self, ReconcileError> {
        let previous_key = credentials.previous_secret_key.as_ref();
        Ok(Self {
            url: secrets.required(&credentials.database_url)?,
            ca_bundle,
            key: secrets.required(&credentials.secret_key)?,
            previous_key: previous_key.map(|key| secrets.required(key)).transpose()?,
        })
    }
}

impl Database {
    fn open(login: Login) -> Result<Self, ReconcileError> {
        let keys = KeyRing::new(
            login.key.expose(),
            login.previous_key.as_ref().map(Secret::expose),
        );
        let store = connect_lazily(&login.url, login.ca_bundle.as_deref(), keys)?;
        Ok(Self {
            login,
            store,
            last_write: None,
        })
    }
}
