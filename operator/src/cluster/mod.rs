//! What the operator knows of the cluster.

mod conditions;
mod mirror;
mod object;
mod pace;
mod secrets;

use std::sync::Arc;

use k8s_openapi::api::core::v1::Namespace;
use kube::{
    Api, Client, CustomResourceExt, ResourceExt,
    api::{ApiResource, DynamicObject},
    runtime::events::Recorder,
};
use tokio::sync::watch;

pub use self::{
    conditions::{Finding, READY, StatusUpdate, findings_as_conditions},
    mirror::{Mirror, Watch},
    object::{is_deleted, qualified_name, spec_of, status_of},
    pace::{Pace, Pass},
    secrets::Secrets,
};
use crate::{
    OPERATOR,
    crd::{ManifestKind, PackageGateway},
    telemetry::Metrics,
};

/// Objects are held untyped and read on use, so a malformed one concerns only itself.
pub type Object = Arc<DynamicObject>;

pub struct Cluster {
    pub client: Client,
    pub metrics: Arc<Metrics>,
    pub default_image: Option<String>,
    pub gateways: Mirror,
    pub namespaces: Mirror,
    manifests: [(ManifestKind, Mirror); 4],
    recorder: Recorder,
    changes: watch::Sender<()>,
}

impl Cluster {
    pub fn mirror(
        client: Client,
        default_image: Option<String>,
        metrics: Arc<Metrics>,
    ) -> Arc<Self> {
        let changes = watch::Sender::new(());
        let everywhere = |resource: ApiResource| {
            let api = Api::all_with(client.clone(), &resource);
            Mirror::start(api, Watch::new(resource).specs_only(), &changes, &metrics)
        };
        Arc::new(Self {
            gateways: everywhere(PackageGateway::api_resource()),
            namespaces: everywhere(ApiResource::erase::<Namespace>(&())),
            manifests: ManifestKind::ALL.map(|kind| (kind, everywhere(kind.resource()))),
            recorder: Recorder::new(client.clone(), OPERATOR.into()),
            client,
            metrics,
            default_image,
            changes,
        })
    }

    pub fn mirror_in(&self, namespace: &str, watch: Watch) -> Mirror {
        let api = self.api(namespace, &watch.resource);
        Mirror::start(api, watch, &self.changes, &self.metrics)
    }

    pub fn api(&self, namespace: &str, resource: &ApiResource) -> Api<DynamicObject> {
        Api::namespaced_with(self.client.clone(), namespace, resource)
    }

    /// Waits until every kind has been listed in full. Before that, absence means nothing.
    pub async fn listed(&self) {
        self.gateways.listed().await;
        self.namespaces.listed().await;
        for (_, mirror) in &self.manifests {
            mirror.listed().await;
        }
    }

    pub fn all_of(&self, kind: ManifestKind) -> Vec<Object> {
        let mirrors = self.manifests.iter().filter(|(other, _)| *other == kind);
        mirrors.flat_map(|(_, mirror)| mirror.all()).collect()
    }

    /// Oldest first, which is who wins a conflict.
    pub fn manifests(&self) -> Vec<(ManifestKind, Object)> {
        let mut all: Vec<_> = (self.manifests.iter())
            .flat_map(|(kind, mirror)| mirror.all().into_iter().map(|object| (*kind, object)))
            .collect();
        all.sort_by_cached_key(|(_, object)| {
            (
                object.creation_timestamp().map(|time| time.0),
                qualified_name(object),
            )
        });
        all
    }

    /// Makes every stage take another look.
    pub fn wake(&self) {
        self.changes.send_replace(());
    }

    pub fn pace(&self, stage: &'static str) -> Pace {
        Pace::new(stage, self.changes.subscribe(), Arc::clone(&self.metrics))
    }
}
