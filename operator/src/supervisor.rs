//! Keeps one task running per gateway, and answers the objects that no such task will.

use std::{collections::HashMap, convert::Infallible, sync::Arc};

use chrono::Utc;
use kube::{CustomResourceExt, ResourceExt};
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use crate::{
    cluster::{
        Cluster, Finding, Object, READY, StatusUpdate, findings_as_conditions, is_deleted,
        qualified_name, status_of,
    },
    crd::{GatewayStatus, ManifestKind, PackageGateway},
    error::Reason,
    gateway,
    manifests::{Binding, Directory, Verdict, status_update},
};

/// Serves the gateways in `namespaces`, or with none given in all.
pub async fn run(cluster: Arc<Cluster>, namespaces: Vec<String>) -> Infallible {
    cluster.listed().await;
    let is_ours = |gateway: &Object| {
        namespaces.is_empty()
            || gateway
                .namespace()
                .is_some_and(|home| namespaces.contains(&home))
    };
    let mut tasks: HashMap<_, AbortOnDropHandle<()>> = HashMap::new();
    let mut pace = cluster.pace("supervise");
    loop {
        let gateways = cluster
            .gateways
            .all()
            .into_iter()
            .filter(|gateway| !is_deleted(gateway));
        let (ours, others): (Vec<_>, Vec<_>) = gateways.partition(is_ours);
        tasks.retain(|uid, task| {
            !task.is_finished() && ours.iter().any(|gateway| gateway.uid() == *uid)
        });
        for gateway in ours {
            tasks.entry(gateway.uid()).or_insert_with(|| {
                let span = tracing::info_span!("gateway", gateway = qualified_name(&gateway));
                let work = gateway::run(Arc::clone(&cluster), gateway);
                AbortOnDropHandle::new(tokio::spawn(work.instrument(span)))
            });
        }
        count_not_ready(&cluster);
        let mut updates = answer_strays(&cluster);
        updates.extend(others.iter().filter_map(answer_unserved));
        pace.wait_after(cluster.write_statuses(updates).await).await;
    }
}

/// Every operator in the cluster says the same about these, so they do not fight.
fn answer_strays(cluster: &Cluster) -> Vec<StatusUpdate> {
    let directory = Directory::of(cluster);
    let answer = |(kind, object): &(ManifestKind, Object)| match directory.bind(object) {
        Binding::Bound { .. } => None,
        Binding::Refused(error) | Binding::Unclear(error) => {
            status_update(*kind, object, &Verdict::Refused(error), Utc::now())
        }
    };
    cluster.manifests().iter().filter_map(answer).collect()
}

/// Speaks only where nobody has: another operator may serve that namespace.
fn answer_unserved(gateway: &Object) -> Option<StatusUpdate> {
    if !status_of::<GatewayStatus>(gateway).conditions.is_empty() {
        return None;
    }
    let message =
        "no operator has taken this gateway; add its namespace to an operator's GATEWAY_NAMESPACES";
    let findings = vec![Finding::fails(READY, Reason::NoOperator.because(message))];
    let status = GatewayStatus {
        conditions: findings_as_conditions(&findings, gateway.metadata.generation, &[]),
        ..GatewayStatus::default()
    };
    Some(StatusUpdate::new(
        PackageGateway::api_resource(),
        gateway,
        &status,
        Vec::new(),
        &[],
    ))
}

fn count_not_ready(cluster: &Cluster) {
    let is_not_ready = |object: &&Object| {
        let mut conditions = object.data["status"]["conditions"]
            .as_array()
            .into_iter()
            .flatten();
        !conditions.any(|condition| condition["type"] == READY && condition["status"] == "True")
    };
    let set = |kind: &str, count: usize| {
        let gauge = cluster.metrics.not_ready.with_label_values(&[kind]);
        gauge.set(count.try_into().unwrap_or(i64::MAX));
    };
    set(
        "PackageGateway",
        cluster.gateways.all().iter().filter(is_not_ready).count(),
    );
    for kind in ManifestKind::ALL {
        set(
            &format!("{kind:?}"),
            cluster.all_of(kind).iter().filter(is_not_ready).count(),
        );
    }
}
